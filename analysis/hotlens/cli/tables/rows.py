"""Rows that are laid out already. As rich's Text, each would be copied, split and measured again."""

from collections.abc import Iterable

from rich.cells import cell_len
from rich.segment import Segment, Segments
from rich.style import Style

Row = list[Segment]


def row_of(text: str, style: str = "") -> Row:
    return [Segment(text, Style.parse(style) if style else None)]


def width_of(row: Row) -> int:
    return sum(text_width(each.text) for each in row)


def text_width(text: str) -> int:
    """Of printable text."""
    return len(text) if text.isascii() else cell_len(text)


def trimmed(row: Row) -> Row:
    """Without spaces at its end."""
    for end in range(len(row), 0, -1):
        if text := row[end - 1].text.rstrip():
            return [*row[: end - 1], Segment(text, row[end - 1].style)]
    return []


def as_lines(rows: Iterable[Row]) -> Segments:
    ending = Segment.line()
    return Segments([segment for row in rows for segment in (*row, ending)])
