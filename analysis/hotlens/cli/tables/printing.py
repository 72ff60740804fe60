"""Lines, tables and notes on a terminal. Every string goes through `printable`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from rich.console import Console
from rich.text import Text

from hotlens.cli.tables.function_cells import GAP, FunctionCell, fitted_functions
from hotlens.cli.tables.layout import Column, table_rows
from hotlens.cli.tables.rows import Row, as_lines, row_of
from hotlens.cli.tables.wrapping import wrapped_prose
from hotlens.reports.results import NoteFields
from hotlens.wording.text import printable
from hotlens.wording.units import UNKNOWN_TEXT

_PIPED_WIDTH = 160  # only names of functions are shortened to this; nothing in a pipe wraps
_SEVERITY_STYLES = {"error": "bold red", "warning": "yellow", "info": "dim"}
_LEAD = re.compile(r"^ *([-»] )?")
LISTED_PROCESSES = 20


def new_console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    return console


def print_line(text: str = "", style: str = "") -> None:
    """As one line, however long: for what may be copied."""
    new_console().print(Text(printable(text), style))


def print_paragraph(text: str, style: str = "") -> None:
    """A terminal gets it wrapped between words, under its indentation or its bullet."""
    console = new_console()
    console.print(Text(paragraph(console, text), style))


def paragraph(console: Console, text: str) -> str:
    text = printable(text)
    if not console.is_terminal:
        return text
    lead = text[: len(text) - len(_LEAD.sub("", text))]
    return lead + f"\n{' ' * len(lead)}".join(wrapped_prose(text[len(lead) :], console.width - len(lead)))


def print_table(
    headings: Sequence[str],
    rows: Iterable[Sequence[object]],
    text_columns: Sequence[str] = (),
    key_columns: Sequence[str] = (),
) -> None:
    """`text_columns` are aligned left and may wrap. `key_columns` are in each part of a table that has to be
    split. By default, both are the last column."""
    cells = [[_cell(each) for each in row] for row in rows]
    if not cells:
        return
    columns = [
        Column(name, column, name in (text_columns or headings[-1:]), name in (key_columns or headings[-1:]))
        for name, column in zip(headings, zip(*cells, strict=True), strict=True)
    ]
    console = new_console()
    console.print(as_lines(table_rows(columns, console.width, not console.is_terminal)))


def print_frames(frames: Sequence[FunctionCell]) -> None:
    console = new_console()
    console.print(as_lines(frame_rows(console, frames)))


def frame_rows(console: Console, frames: Sequence[FunctionCell]) -> Iterator[Row]:
    """A deep stack repeats few functions, so each is laid out once."""
    distinct = list(dict.fromkeys(frames))
    fitted = fitted_functions(distinct, console.width - len(GAP), not console.is_terminal)
    rows = {frame: [row_of(GAP) + row for row in each] for frame, each in zip(distinct, fitted, strict=True)}
    return chain.from_iterable(map(rows.__getitem__, frames))


def paragraph_rows(console: Console, text: str, style: str) -> list[Row]:
    return [row_of(line, style) for line in paragraph(console, text).split("\n")]


def notes(rows: Iterable[NoteFields], stderr: bool = False) -> None:
    console = new_console(stderr)
    for note in rows:
        heading = f"{note['severity']} ({note['code']}):"
        message = Text(paragraph(console, f"{heading} {note['message']}"))
        message.stylize(_SEVERITY_STYLES[note["severity"]], 0, len(heading))
        console.print(message)
        console.print(Text(paragraph(console, f"  {note['remedy']}"), "dim"))


def _cell(value: object) -> str | FunctionCell:
    if isinstance(value, FunctionCell):
        return value
    return UNKNOWN_TEXT if value is None else printable(str(value))
