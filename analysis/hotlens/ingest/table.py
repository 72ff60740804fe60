"""Columns of their own widths that grow batch by batch, for the rows that come by the million."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Table:
    def __init__(self, **types: DTypeLike) -> None:
        self._types = {name: np.dtype(kind) for name, kind in types.items()}
        # A bytearray grows in place, where joining a list of batches would need the memory twice.
        self._columns = {name: bytearray() for name in types}

    def add(self, **columns: NDArray[Any]) -> None:
        for name, kind in self._types.items():
            self._columns[name] += np.ascontiguousarray(columns[name], kind).data

    def take(self, name: str) -> NDArray[Any]:
        """Hand a column over, once, so that its memory is freed when the caller is done with it."""
        return np.frombuffer(self._columns.pop(name), self._types[name])
