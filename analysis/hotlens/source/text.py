"""Source text: the forms that it is stored in, and moving between positions and the byte offsets of
parsers."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import product

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.source.outline import Position, Span, made


def with_newlines(text: str) -> str:
    """The text with every line ending made \\n, which moves no position."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def stored_forms(text: str) -> Iterator[bytes]:
    """The bytes that this text may have had in a file, whatever its encoding and line endings."""
    text = text.removeprefix("\ufeff")
    plain = with_newlines(text)
    endings = dict.fromkeys((text, plain, plain.replace("\n", "\r\n")))
    encodings = [("", "utf-8"), *(("\ufeff", each) for each in ("utf-8", "utf-16-le", "utf-16-be"))]
    if not text.isascii():
        encodings += [("", "cp1252"), ("", "latin-1")]
    for (mark, encoding), variant in product(encodings, endings):
        with suppress(UnicodeEncodeError):
            yield (mark + variant).encode(encoding)


class SourceText:
    """One version of a file, as UTF-8 with \\n line endings."""

    def __init__(self, text: str) -> None:
        self.original = text
        # A lone surrogate, which an editor can send, becomes one `?` and so moves no column.
        self.data = with_newlines(text).encode("utf-8", "replace")

    @cached_property
    def line_starts(self) -> list[int]:
        starts: list[int] = self._line_starts.tolist()
        return starts

    @cached_property
    def _line_starts(self) -> Longs:
        return np.append(0, np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord("\n")) + 1)

    def line_of(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset) - 1

    def lines(self, numbers: range) -> bytes:
        starts = self.line_starts
        if not numbers or numbers.start >= len(starts):
            return b""
        return self.data[starts[numbers.start] : starts[numbers.stop] if numbers.stop < len(starts) else None]

    def position(self, offset: int) -> Position:
        line = self.line_of(offset)
        return Position(line, len(self.data[self.line_starts[line] : offset].decode("utf-8", "replace")))

    def span(self, extent: tuple[int, int]) -> Span:
        return Span(self.position(extent[0]), self.position(extent[1]))

    def spans(self, extents: Longs) -> list[Span]:
        """`span` for each row."""
        offsets = extents.ravel()
        lines = np.searchsorted(self._line_starts, offsets, "right") - 1
        starts = self._line_starts[lines]
        columns = offsets - starts
        if not self.data.isascii():  # a code point is counted at its first byte
            later = np.flatnonzero(np.frombuffer(self.data, np.uint8) & 0xC0 == 0x80)
            columns -= np.searchsorted(later, offsets) - np.searchsorted(later, starts)
        positions = made(Position, lines.tolist(), columns.tolist())
        return list(made(Span, positions, positions))

    def offset(self, position: Position) -> int:
        """A position past the end of its line, or of the text, stands for that end."""
        if position.line >= len(self.line_starts):
            return len(self.data)
        start = self.line_starts[max(position.line, 0)]
        end = self.data.find(b"\n", start)
        line = self.data[start : end if end >= 0 else None].decode()
        return start + len(line[: max(position.column, 0)].encode())


class Utf16Offsets:
    """Converts offsets in UTF-8 without decoding their line, which in a bundle may hold megabytes."""

    def __init__(self, data: bytes) -> None:
        # Where each character beyond ASCII ends, in bytes and in units.
        self._bytes, self._units = [0], [0]
        for found in () if data.isascii() else re.finditer(rb"[\xc0-\xff][\x80-\xbf]+", data):
            self._units.append(self._units[-1] + found.start() - self._bytes[-1] + 1 + (len(found[0]) == 4))
            self._bytes.append(found.end())

    def of_bytes(self, offset: int) -> int:
        last = bisect_right(self._bytes, offset) - 1
        return self._units[last] + offset - self._bytes[last]

    def to_bytes(self, units: int) -> int:
        last = bisect_right(self._units, units) - 1
        return self._bytes[last] + units - self._units[last]
