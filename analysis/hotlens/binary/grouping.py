"""Sorts rows by a small number, such as their process or thread, in linear time."""

import numpy as np

from hotlens.binary.columns import Indexes, Longs
from hotlens.binary.kernel import lean_kernel


def grouped(numbers: Indexes) -> tuple[Indexes, Longs]:
    """The rows in stable order of their numbers, and the bounds of each number's rows among them."""
    bounds = np.zeros(int(numbers.max(initial=-1)) + 3, np.int64)
    rows = np.empty(len(numbers), np.int32)
    _group(numbers, bounds, rows)
    return rows, bounds[:-1]


@lean_kernel
def _group(numbers: Indexes, bounds: Longs, rows: Indexes) -> None:
    for row in range(len(numbers)):
        bounds[numbers[row] + 2] += 1
    for number in range(2, len(bounds)):
        bounds[number] += bounds[number - 1]
    for row in range(len(numbers)):
        rows[bounds[numbers[row] + 1]] = row
        bounds[numbers[row] + 1] += 1
