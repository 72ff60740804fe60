"""Functions in a table: the longest form of their names that fits, and where the workspace's are."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hotlens.cli.tables.rows import Row, row_of, text_width
from hotlens.cli.tables.wrapping import wrapped_cell
from hotlens.model.code import NO_MODULE
from hotlens.reports.results import Names
from hotlens.session.session import Session
from hotlens.wording.text import printable

GAP = "  "

_PARAMETERS = re.compile(r"(?<=[\w>\]])\([^()]{4,}\)")
_SCRIPT_LINE = re.compile(r" \([^():]+:\d+\)$")
_MOST_ROWS_OF_NAME = 3
_SHORTEST_NAME = 16
_NAMED_BY_FOLDER = ("index.", "__init__.", "mod.")
_PLACE_STYLE = "cyan"


class FunctionCell(NamedTuple):
    name: str
    short_name: str
    place: str | None = None  # such as src/app.js:12
    indent: str = ""
    prefers_short: bool = False


def function_cell(session: Session, function: int, indent: str = "") -> FunctionCell:
    found, sources = session.trace.functions[function], session.sources
    cell = FunctionCell(found.name, found.short_name, None, indent)
    if sources.index.is_own(function):
        return cell._replace(place=sources.place(sources.locations([function])[0]))
    module = None if found.module == NO_MODULE else session.trace.modules[found.module]
    # Nothing else tells one package's index.js from another's.
    return with_module(cell, module.name) if module and "node_modules" in module.path else cell


def row_cell(session: Session, row: Names, number: int | None) -> FunctionCell:
    """Of a row that may instead be a group, whose number is no function's, or a function that is gone."""
    functions = session.trace.functions
    if number is not None and number < len(functions) and functions[number].name == row["name"]:
        return function_cell(session, number)
    return FunctionCell(row["name"], row["shortName"])


def with_module(cell: FunctionCell, module: str) -> FunctionCell:
    return cell._replace(name=f"{cell.name} ({module})", short_name=f"{cell.short_name} ({module})")


def full_width(cell: FunctionCell) -> int:
    return len(cell.indent) + text_width(printable(cell.name + (GAP + cell.place if cell.place else "")))


def fitted_functions(cells: Sequence[FunctionCell], width: int, is_piped: bool) -> list[list[Row]]:
    """The rows of each cell. Functions whose names differ still do, however little room there is."""
    all_fit = all(full_width(cell) <= width for cell in cells)

    def stays_whole(cell: FunctionCell) -> bool:
        # A terminal reads best with one form for all. In a pipe, each full name is one more that grep finds.
        return not cell.prefers_short and (full_width(cell) <= width if is_piped else all_fit)

    shown = list(cells)
    if not all_fit or any(cell.prefers_short for cell in cells):
        shortened = _shortened(cells, width, 1 if is_piped else _MOST_ROWS_OF_NAME)
        shown = [cell if stays_whole(cell) else short for cell, short in zip(cells, shortened, strict=True)]
    shown = [cell._replace(name=printable(cell.name), place=printable(cell.place or "")) for cell in shown]
    placed = [cell for cell in shown if cell.place]
    column = max((len(cell.indent) + text_width(cell.name) + len(GAP) for cell in placed), default=0)
    column = min([column, *(width - text_width(cell.place or "") for cell in placed)])
    return [_rows_of(cell, width, column, is_piped) for cell in shown]


def _shortened(cells: Sequence[FunctionCell], width: int, most_rows: int) -> list[FunctionCell]:
    """All lose their namespaces. While they are too wide, they then lose their folders, their parameters and
    their middles."""

    def renamed(now: Sequence[FunctionCell], name_of: Callable[[FunctionCell], str]) -> list[FunctionCell]:
        """But for those that could then not be told apart."""
        new = [cell if (name := name_of(cell)) == cell.name else cell._replace(name=name) for cell in now]
        pairs = {(each.name, cell.name) for each, cell in zip(new, cells, strict=True)}
        owners = Counter(name for name, _ in pairs)
        return [each if owners[each.name] == 1 else old for each, old in zip(new, now, strict=True)]

    def without_parameters(cell: FunctionCell) -> str:
        return _PARAMETERS.sub("(…)", cell.name) if full_width(cell) > width else cell.name

    def without_middle(cell: FunctionCell) -> str:
        name, most = cell.name, most_rows * max(width - len(cell.indent) - len(GAP), _SHORTEST_NAME)
        return name if len(name) <= most else f"{name[: most // 2]}…{name[-(most // 4) :]}"

    short = renamed(cells, lambda cell: cell.short_name)
    short = renamed(short, lambda cell: _SCRIPT_LINE.sub("", cell.name) if cell.place else cell.name)
    if any(cell.place and full_width(cell) > width for cell in short):
        ends = file_ends([cell.place or "" for cell in short])
        short = [cell._replace(place=end) for cell, end in zip(short, ends, strict=True)]
    return renamed(renamed(short, without_parameters), without_middle)


def file_ends(places: Sequence[str]) -> list[str]:
    """Each `path:line` with only as many folders as tell its file from the others."""
    split = [place.rpartition(":") for place in places]
    ends_of = {
        path: ["/".join(path.split("/")[-count:]) for count in range(1, path.count("/") + 2)]
        for path, _, _ in split
    }
    files = Counter(end for ends in ends_of.values() for end in ends)
    return [
        next((end for end in ends_of[path] if files[end] == 1 and not end.startswith(_NAMED_BY_FOLDER)), path)
        + colon
        + line
        for path, colon, line in split
    ]


def _rows_of(cell: FunctionCell, width: int, place_column: int, is_piped: bool) -> list[Row]:
    rows = [cell.indent + cell.name]
    if not is_piped and text_width(rows[0]) > width:
        hanging = " " * len(cell.indent) + GAP
        first, *others = wrapped_cell(cell.name, width - len(hanging))
        rows = [cell.indent + first, *(hanging + row for row in others)]
    texts = [row_of(row) for row in rows]
    if cell.place and (is_piped or text_width(rows[-1] + GAP + cell.place) <= width):
        texts[-1] += row_of(GAP.ljust(place_column - text_width(rows[-1]))) + row_of(cell.place, _PLACE_STYLE)
    elif cell.place:
        indent = " " * max(place_column, 0)
        texts += [row_of(indent + row, _PLACE_STYLE) for row in wrapped_cell(cell.place, width - len(indent))]
    return texts
