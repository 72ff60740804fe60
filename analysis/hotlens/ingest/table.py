"""Columns of their own widths that grow batch by batch, for the rows that come by the million."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Table:
    def __init__(self, **types: DTypeLike) -> None:
        self._columns = {name: np.empty(0, kind) for name, kind in types.items()}
        self._count = 0

    def add(self, **columns: NDArray[Any]) -> None:
        start = self._count
        self._count += len(next(iter(columns.values())))
        for name, column in self._columns.items():
            if self._count > len(column):
                self._columns[name] = np.empty(2 * self._count, column.dtype)  # untouched pages cost nothing
                self._columns[name][:start] = column[:start]
            self._columns[name][start : self._count] = columns[name]

    def view(self, name: str) -> NDArray[Any]:
        """Valid until the next `add`."""
        return self._columns[name][: self._count]

    def take(self, name: str) -> NDArray[Any]:
        """Hand a column over, once, so that its memory is freed when the caller is done with it."""
        return self._columns.pop(name)[: self._count]
