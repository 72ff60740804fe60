"""Breaks text into lines of a terminal's width, which counts a CJK character as two."""

import re

from rich.cells import cell_len, chop_cells

_FIGURE = r"\S*\d (?:ms|s|[KMGT]?B)\b\S*"
_WORD = re.compile(rf"(?:{_FIGURE}|\S+) *")
_WORD_OR_COMMAND = re.compile(rf"(?:[^\s`]*`[^`]*`\S*|{_FIGURE}|\S+) *")
_PART_OF_NAME = re.compile(r"[^.:/\\]*[.:/\\]* *")
_UP_TO_BRACKET = re.compile(r".[^(<]*")


def wrapped_prose(text: str, width: int) -> list[str]:
    """A command or a path stays on one line however long it is, to be copied."""
    return _filled(_WORD_OR_COMMAND.findall(text), width)


def wrapped_cell(text: str, width: int) -> list[str]:
    """No line is too wide. A long name breaks after a dot or a slash, if it has one."""
    return _filled(_pieces(text, width, (_WORD, _PART_OF_NAME, _UP_TO_BRACKET)), width)


def widest_word(text: str) -> int:
    return max((cell_len(part) for word in text.split() for part in _PART_OF_NAME.findall(word)), default=0)


def _pieces(text: str, width: int, patterns: tuple[re.Pattern[str], ...]) -> list[str]:
    """Each pattern divides only what the one before it left too wide."""
    if cell_len(text.rstrip()) <= width:
        return [text]
    if not patterns:
        return chop_cells(text, width)
    return [piece for part in patterns[0].findall(text) for piece in _pieces(part, width, patterns[1:])]


def _filled(pieces: list[str], width: int) -> list[str]:
    rows = [""]
    for piece in pieces:
        if rows[-1] and cell_len(rows[-1] + piece.rstrip()) > width:
            rows.append("")
        rows[-1] += piece
    return [row.rstrip() for row in rows]
