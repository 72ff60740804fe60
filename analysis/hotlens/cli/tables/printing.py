"""Lines, tables and notes on a terminal. Every string goes through `printable`."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hotlens.reports.results import NoteFields
from hotlens.wording.text import printable
from hotlens.wording.units import UNKNOWN_TEXT

_PIPED_WIDTH = 100_000  # a pipe gets whole lines
_MOST_FOLDED_COLUMNS = 7
_SEVERITY_STYLES = {"error": "bold red", "warning": "yellow", "info": "dim"}
LISTED_PROCESSES = 20


def new_console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    return console


def print_line(text: str = "", style: str = "") -> None:
    new_console().print(Text(printable(text), style), soft_wrap=True)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: Sequence[str] = ()
) -> None:
    """`text_columns` are aligned left and may fold. By default that is the last."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        is_text = heading in (text_columns or headings[-1:])
        table.add_column(
            heading, justify="left" if is_text else "right", no_wrap=not is_text, overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(UNKNOWN_TEXT if cell is None else printable(str(cell))) for cell in row))
    if table.row_count:
        console = new_console()
        # A figure is never cut short: a table of many columns is left for the terminal to wrap.
        if len(headings) > _MOST_FOLDED_COLUMNS:
            console.width = _PIPED_WIDTH
        console.print()
        for line in console.render_lines(table, pad=False):
            text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
            text.rstrip()
            console.print(text, soft_wrap=True)


def notes(rows: Iterable[NoteFields], stderr: bool = False) -> None:
    console = new_console(stderr)
    for note in rows:
        heading = Text(f"{note['severity']} ({note['code']}): ", _SEVERITY_STYLES[note["severity"]])
        console.print(heading + Text(printable(note["message"])), soft_wrap=True)
        console.print(Text(f"  {printable(note['remedy'])}", "dim"), soft_wrap=True)
