"""Walks tree-sitter's syntax trees, in any language."""

from collections.abc import Container, Iterator, Sequence
from itertools import chain
from typing import Final, Protocol

import numpy as np
from tree_sitter import Node

from hotlens.binary.columns import Longs
from hotlens.source.text import SourceText

Extent = tuple[int, int]  # byte offsets; the end is exclusive

Offsets = tuple[int, int, int, int]
"""The extents of a declaration's name and of its whole."""
NAME_START: Final = 0
WHOLE_START: Final = 2
WHOLE_END: Final = 3
LOST = -1  # for each of them, of a declaration that an edit has removed


class Declared(Protocol):
    @property
    def text(self) -> SourceText: ...

    @property
    def offsets(self) -> Offsets: ...


def offsets_of(declarations: Sequence[Declared | None]) -> Longs:
    """A row for each."""
    rows = [each.offsets if each else (LOST,) * 4 for each in declarations]
    return np.fromiter(chain.from_iterable(rows), np.int64, 4 * len(rows)).reshape(-1, 4)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode("utf-8", "replace") if node else ""


def extent_of(node: Node) -> Extent:
    return node.start_byte, node.end_byte


def covers(outer: Extent, inner: Extent) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def child(node: Node | None, *kinds: str) -> Node | None:
    return next((each for each in node.children if each.type in kinds), None) if node else None


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def descendants(node: Node, not_into: Container[str] = ()) -> Iterator[Node]:
    """The node and all named nodes below it, in text order."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        if current is node or current.type not in not_into:
            pending += reversed(current.named_children)
