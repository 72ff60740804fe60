"""The lines of a text profile."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Bytes, Longs, each_row
from hotlens.binary.kernel import inlined_kernel, lean_kernel
from hotlens.errors import TraceError
from hotlens.ingest.decoding import Utf8Reader
from hotlens.ingest.recording import ByteSource

_LONGEST_LINE = 64 * 2**20
_USUAL_PIECE = 16  # bytes, at least
_LINE_FEED = ord("\n")
_ONES, _LOW_BITS = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F


@dataclass
class Skipped:
    """Lines that were of no use."""

    count: int = 0
    first: int = 0

    def add(self, line: int, count: int = 1) -> None:
        self.count, self.first = self.count + count, min(self.first or line, line)


class Block(NamedTuple):
    """Whole lines, each with a line feed at its `end`."""

    text: bytearray
    data: Bytes  # the same
    start: Longs
    end: Longs
    first_line: int  # its number in the file, from 1

    def lines(self, first: int, end: int) -> list[bytes]:
        return bytes(self.text[self.start[first] : self.end[end - 1]]).split(b"\n")

    def lines_at(self, rows: Longs) -> list[bytes]:
        text = memoryview(self.text)
        return [text[start:end].tobytes() for start, end in each_row(self.start[rows], self.end[rows])]


class Lines:
    """A last line that has no ending is left in `rest`: it may have been cut."""

    def __init__(self, source: ByteSource) -> None:
        self._source = source
        self.rest = b""
        self.count = 0  # of those in blocks

    def blocks(self) -> Iterator[Block]:
        reader = Utf8Reader(self._source)
        while (text := reader.next_after(self.rest)) is not None:
            if b"\r" in text:
                held = b"\r" * text.endswith(b"\r")  # its line feed may be in the next chunk
                text = text.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\r", b"\n") + held
            whole = text.rfind(b"\n") + 1
            self.rest = bytes(text[whole:])
            if len(self.rest) > _LONGEST_LINE:
                raise TraceError("it has a line far longer than that of any real profile")
            if whole:
                yield self._block(text, whole)
        if self.rest.endswith(b"\r"):
            text, self.rest = bytearray(self.rest[:-1] + b"\n"), b""
            yield self._block(text, len(text))

    def _block(self, text: bytearray, size: int) -> Block:
        data = np.frombuffer(text, np.uint8, size)
        end = ends_of_pieces(data, _LINE_FEED)
        first_line, self.count = self.count + 1, self.count + len(end)
        return Block(text, data, np.append(0, end[:-1] + 1), end, first_line)


def ends_of_pieces(data: Bytes, separator: int) -> Longs:
    """Where this byte and the line feeds are."""
    words, ends = data[: len(data) & -8].view(np.int64), np.empty(len(data) // _USUAL_PIECE, np.int64)
    if (count := _find(words, separator, ends)) > len(ends):
        _find(words, separator, ends := np.empty(count, np.int64))
    last = data[words.nbytes :]
    return np.append(ends[:count], words.nbytes + np.flatnonzero((last == separator) | (last == _LINE_FEED)))


@lean_kernel
def _find(words: Longs, separator: int, ends: Longs) -> int:
    """Returns how many there are, even if they do not fit."""
    count = 0
    for at in range(len(words)):
        found = _zero_bytes(words[at] ^ _ONES * _LINE_FEED) | _zero_bytes(words[at] ^ _ONES * separator)
        while found:
            lowest = found & -found
            if count < len(ends):
                ends[count] = 8 * at + (lowest * 0x0001020304050607 >> 56)  # the top byte tells which it is
            count, found = count + 1, found ^ lowest
    return count


@inlined_kernel
def _zero_bytes(word: int) -> int:
    """A 1 in each byte that is zero."""
    return ~(((word & _LOW_BITS) + _LOW_BITS) | word) >> 7 & _ONES
