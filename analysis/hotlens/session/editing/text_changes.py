"""Applies an editor's changes to the text of a buffer."""

import io
from collections.abc import Iterable

from hotlens.source.columns import Columns, Point, Range

Change = tuple[Range | None, str]
"""What is replaced, or None for all, and the text that takes its place."""


def changed(text: str, changes: Iterable[Change], encoding: str) -> str:
    """Each change is in the text that those before it have left, and costs only the lines that it touches."""
    lines = _lines_of(text)
    for replaced, new_text in changes:
        if replaced is None:
            lines = _lines_of(new_text)
            continue
        (first, start), (last, end) = sorted(
            _place(lines, at, encoding) for at in (replaced["start"], replaced["end"])
        )
        # The line above is split anew too, since its \r and a new \n would be one line break.
        above = max(first - 1, 0)
        new_lines = _lines_of(
            "".join((*lines[above:first], lines[first][:start], new_text, lines[last][end:]))
        )
        lines[above : last + 1] = new_lines if last == len(lines) - 1 else new_lines[:-1]
    return "".join(lines)


def _lines_of(text: str) -> list[str]:
    """With their endings, of which editors know three. The last line has none, and may be empty."""
    lines = io.StringIO(text, newline="").readlines()
    return [*lines, ""] if not text or text[-1] in "\r\n" else lines


def _place(lines: list[str], at: Point, encoding: str) -> tuple[int, int]:
    """A point past the end of its line, or of the text, stands for that end."""
    if at["line"] >= len(lines):
        return len(lines) - 1, len(lines[-1])
    line = lines[at["line"]].rstrip("\r\n")
    if line.isascii():
        return at["line"], min(at["character"], len(line))
    return at["line"], Columns([line], encoding).position(0, at["character"]).column
