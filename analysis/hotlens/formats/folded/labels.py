"""The texts between a line's semicolons, numbered. Most lines need nothing but to be cut there."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Bytes, Flags, Longs, each_row
from hotlens.binary.integers import widened
from hotlens.binary.kernel import lean_kernel
from hotlens.formats.folded import COMMENTS, syntax
from hotlens.ingest.named_stacks import Runs
from hotlens.named_frames.distinct import DistinctTexts
from hotlens.named_frames.lines import Block, ends_of_pieces

_SPACE, _ZERO = b" 0"
_MOST_DIGITS = 15
_NO_COUNT = -1
_NO_PLAIN_START = re.compile(rf"\s|$|process |{'|'.join(COMMENTS)}")


class Cut(NamedTuple):
    """A block, cut at every semicolon and before each count."""

    block: Block
    pieces: Runs  # of each line, as the numbers of their texts
    new_texts: list[tuple[int, int]]  # where each starts and ends
    number: Longs  # that ends each line, or _NO_COUNT


def cut(blocks: Iterator[Block]) -> Iterator[Cut]:
    """The work on every byte, which needs no GIL."""
    texts = DistinctTexts()
    for block in blocks:
        data = block.data
        end = ends_of_pieces(data, ord(";"))
        start, last = np.append(0, end[:-1] + 1), np.searchsorted(end, block.end)
        number = np.empty_like(last)
        _take_counts(data, start, end, last, number)
        text, new = texts.number(data, start, end)
        pieces = Runs.end_to_end(text, np.diff(last, prepend=-1))
        yield Cut(block, pieces, list(each_row(start[new], end[new])), number)


class Labels:
    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self._of_text = np.empty(0, np.int32)
        self._may_be_part, self._may_start, self._may_end = (np.empty(0, np.bool_) for _ in range(3))

    def number(self, label: str) -> int:
        return self.numbers.setdefault(label, len(self.numbers))

    def of_lines(self, lines: Cut) -> tuple[Runs, Flags]:
        """Each line's labels, and whether those and its number are all that `syntax` would make of it."""
        content, (text, start, length) = lines.block.text, lines.pieces
        new = [content[at:end].decode("utf-8", "replace") for at, end in lines.new_texts]
        self._of_text = np.append(self._of_text, np.fromiter(map(self.number, new), np.int32))
        self._may_be_part = _with(self._may_be_part, map(syntax.may_be_part, new))
        self._may_start = _with(self._may_start, (not _NO_PLAIN_START.match(each) for each in new))
        self._may_end = _with(self._may_end, (not each[-1:].isspace() for each in new))
        is_plain = (lines.number != _NO_COUNT) & self._may_start[text[start]]
        is_plain &= self._may_end[text[start + length - 1]]
        is_plain &= ~np.logical_or.reduceat(self._may_be_part.take(text), start)
        return Runs(self._of_text.take(text), start, length), is_plain


def _with(flags: Flags, more: Iterator[bool]) -> Flags:
    return np.append(flags, np.fromiter(more, np.bool_))


@lean_kernel
def _take_counts(data: Bytes, start: Longs, end: Longs, last: Longs, number: Longs) -> None:
    """Takes a space and a whole number off the `last` piece of each line."""
    for line in range(len(last)):
        piece = last[line]
        at, value, unit = end[piece] - 1, 0, 1
        while at > max(start[piece], end[piece] - 1 - _MOST_DIGITS) and _ZERO <= data[at] <= _ZERO + 9:
            value, unit, at = value + unit * (widened(data[at]) - _ZERO), unit * 10, at - 1
        if unit > 1 and data[at] == _SPACE:
            number[line], end[piece] = value, at
        else:
            number[line] = _NO_COUNT
