"""Columns in the unit that an editor counts in: VS Code uses UTF-16, Neovim UTF-8, we code points."""

from typing import TypedDict

from hotlens.source.outline import Position, Span
from hotlens.source.text import with_newlines

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Point(TypedDict):
    line: int
    character: int


class Range(TypedDict):
    start: Point
    end: Point


def split_lines(text: str) -> list[str]:
    """Unlike str.splitlines, only at the three line endings that editors know."""
    return with_newlines(text).split("\n")


class Columns:
    def __init__(self, lines: list[str], encoding: str) -> None:
        self._lines = lines
        self._codec, self._unit = _CODECS[encoding]

    def position(self, line: int, character: int) -> Position:
        before = self._encode(self._line(line))[: character * self._unit]
        return Position(line, len(before.decode(self._codec, "replace")))

    def character(self, position: Position) -> int:
        before = self._line(position.line)[: position.column]
        return len(before) if before.isascii() else len(self._encode(before)) // self._unit

    def length(self, line: int) -> int:
        return len(self._encode(self._line(line))) // self._unit

    def range(self, span: Span) -> Range:
        (line, first), (last_line, last) = start, end = span
        text = self._line(line)
        if line == last_line and text.isascii() and first <= last <= len(text):  # as nearly every name is
            return {"start": {"line": line, "character": first}, "end": {"line": line, "character": last}}
        return {
            "start": {"line": start.line, "character": self.character(start)},
            "end": {"line": end.line, "character": self.character(end)},
        }

    def _line(self, line: int) -> str:
        return self._lines[line] if line < len(self._lines) else ""

    def _encode(self, text: str) -> bytes:
        return text.encode(self._codec, "replace")
