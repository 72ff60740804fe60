"""Folded stacks, which have one bare number for each stack."""

import re
from typing import BinaryIO

from hotlens.query.selection import Selection


def counts_samples(selection: Selection) -> bool:
    """Samples of unequal weight would give other shares, so then the numbers are the weights."""
    each = selection.rows.weight / selection.rows.count
    return bool(each.min() == each.max())


def write(selection: Selection, file: BinaryIO) -> None:
    rows = selection.rows.merged(selection.rows.node)
    numbers = rows.count if counts_samples(selection) else rows.weight
    for node in rows.node.tolist():
        selection.stack(node)
    names = [re.sub(r"\s", " ", name.replace(";", ",")).strip() for name in selection.shown_names()]
    for node, number in zip(rows.node.tolist(), numbers.tolist(), strict=True):
        stack = ";".join(names[function] for function in selection.stack(node))
        file.write(f"{stack or '[no stack]'} {number}\n".encode("utf-8", "replace"))
