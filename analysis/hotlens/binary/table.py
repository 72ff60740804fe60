"""Columns of their own widths that grow batch by batch, for the rows that come by the million."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hotlens.binary.two_cores import shared_out


class Table:
    def __init__(self, **types: DTypeLike) -> None:
        self._columns = {name: np.empty(0, kind) for name, kind in types.items()}
        self._count = 0

    def add(self, **columns: NDArray[Any]) -> None:
        start = self._count
        self._count += len(next(iter(columns.values())))
        for name, column in self._columns.items():
            if self._count > len(column):
                _lengthen(column, self._count + self._count // 4)
            column[start : self._count] = columns[name]

    def at(self, name: str, rows: NDArray[np.integer]) -> NDArray[Any]:
        return self._columns[name].take(rows)

    def take(self, name: str) -> NDArray[Any]:
        """Hand a column over, once, so that its memory is freed when the caller is done with it."""
        column = self._columns.pop(name)
        column.resize(self._count, refcheck=False)
        return column

    def take_in(self, order: NDArray[np.integer], *names: str) -> list[NDArray[Any]]:
        return shared_out(lambda name: self.take(name)[order], names, len(order))


def _lengthen(column: NDArray[Any], length: int) -> None:
    """In place, where the system can. No view of a column exists before it is taken."""
    column.flags.writeable = False  # or numpy fills the new rows with zeros, and holds the GIL meanwhile
    column.resize(length, refcheck=False)
    column.flags.writeable = True
