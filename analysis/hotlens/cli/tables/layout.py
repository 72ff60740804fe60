"""Fits a table to a width.

Figures keep their width. Text shares what they leave, and wraps. Where they leave too little, the table is
split into several, each with the columns that tell its rows apart. A pipe gets one line for each row.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

from rich.cells import cell_len
from rich.segment import Segment

from hotlens.cli.tables.function_cells import GAP, FunctionCell, fitted_functions, full_width
from hotlens.cli.tables.rows import Row, row_of, text_width, trimmed, width_of
from hotlens.cli.tables.wrapping import widest_word, wrapped_cell

_NARROW_TERMINAL = 100
_NARROWEST_TEXT = 16
_WIDEST_UNBROKEN_WORD = 26
_NARROWEST_FUNCTION = 24
_WIDEST_PIPED_TEXT = 60  # a longer cell pushes the rest of its own row aside, and not all rows


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str | FunctionCell]
    is_text: bool
    is_key: bool = False

    @cached_property
    def functions(self) -> list[FunctionCell]:
        return [cell for cell in self.cells if isinstance(cell, FunctionCell)]

    @cached_property
    def widest(self) -> int:
        widths = (text_width(cell) if isinstance(cell, str) else full_width(cell) for cell in self.cells)
        return max(cell_len(self.heading), *widths)

    @cached_property
    def narrowest(self) -> int:
        if self.functions:
            return min(self.widest, _NARROWEST_FUNCTION + max(len(cell.indent) for cell in self.functions))
        if not self.is_text:
            return self.widest
        word = min(max(widest_word(str(cell)) for cell in self.cells), _WIDEST_UNBROKEN_WORD)
        return min(self.widest, max(_NARROWEST_TEXT, word, len(self.heading)))

    def fitted(self, width: int, is_piped: bool) -> list[list[Row]]:
        if self.functions:
            return fitted_functions(self.functions, width, is_piped)
        return [[row_of(row) for row in _wrapped(str(cell), width, is_piped)] for cell in self.cells]


def table_rows(columns: Sequence[Column], width: int, is_piped: bool) -> Iterator[Row]:
    """With an empty row before each part."""
    if width < _NARROW_TERMINAL and _span([column.widest for column in columns]) > width:
        # The column after "Self %" says what it is a share of.
        columns = [replace(each, heading="%") if each.heading.endswith(" %") else each for each in columns]
    for part in [columns] if is_piped else _parts(columns, width):
        widths = _piped_widths(part, width) if is_piped else _shared_widths(part, width)
        fitted = [column.fitted(room, is_piped) for column, room in zip(part, widths, strict=True)]
        body = [
            _joined(part, widths, texts)
            for cells in zip(*fitted, strict=True)
            for texts in zip_longest(*cells, fillvalue=row_of(""))
        ]
        headings = _joined(part, widths, [row_of(column.heading, "bold") for column in part])
        yield []
        if headings:
            yield headings
            yield row_of("─" * min(max(map(width_of, (headings, *body))), width), "dim")
        yield from body


def _parts(columns: Sequence[Column], width: int) -> list[list[Column]]:
    keys = [at for at, column in enumerate(columns) if column.is_key]
    parts = [keys.copy()]
    for at in (at for at in range(len(columns)) if at not in keys):
        if parts[-1] != keys and _span([columns[each].narrowest for each in (*parts[-1], at)]) > width:
            parts.append(keys.copy())
        parts[-1].append(at)
    return [[columns[at] for at in sorted(part)] for part in parts]


def _shared_widths(columns: Sequence[Column], width: int) -> list[int]:
    """The column that wants least is served first, so that a short one need not wrap."""
    widths = [column.narrowest for column in columns]
    waiting = sorted(
        (at for at, each in enumerate(columns) if each.is_text), key=lambda at: columns[at].widest
    )
    for served, at in enumerate(waiting):
        spare = max(width - _span(widths), 0)
        share = (spare + sum(widths[each] for each in waiting[served:])) // (len(waiting) - served)
        widths[at] = min(columns[at].widest, widths[at] + spare, max(share, widths[at]))
    return widths


def _piped_widths(columns: Sequence[Column], width: int) -> list[int]:
    widths = [min(column.widest, _WIDEST_PIPED_TEXT) for column in columns[:-1]]
    last = columns[-1]
    return [*widths, min(last.widest, max(width - _span([*widths, 0]), last.narrowest))]


def _span(widths: Sequence[int]) -> int:
    return sum(widths) + len(GAP) * (len(widths) - 1)


def _wrapped(cell: str, width: int, is_piped: bool) -> list[str]:
    if is_piped or text_width(cell) <= width:
        return [cell]
    indent = " " * min(len(cell) - len(cell.lstrip()), width // 2)
    return [indent + row for row in wrapped_cell(cell.lstrip(), width - len(indent))]


def _joined(columns: Sequence[Column], widths: Sequence[int], cells: Sequence[Row]) -> Row:
    row, spaces = [], 0
    for column, width, cell in zip(columns, widths, cells, strict=True):
        padding = max(width - width_of(cell), 0)
        row += [Segment(" " * (spaces if column.is_text else spaces + padding)), *cell]
        spaces = len(GAP) + padding * column.is_text
    return trimmed(row)
