"""The array types that tables are made of."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Indexes = NDArray[np.int32]
Longs = NDArray[np.int64]

UNKNOWN = -1
"""In a column of counts or lengths: the trace cannot tell. Reported as null, never as 0."""


def expand_ranges(starts: Longs, counts: Longs) -> Longs:
    """start, start + 1, ... for each range, end to end."""
    expanded: Longs = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    expanded += np.arange(len(expanded))
    return expanded


def rows_where(chosen: Flags) -> Longs | slice:
    """To index several columns with. That is quicker than flags, and copies nothing if all are chosen."""
    return slice(None) if chosen.all() else np.flatnonzero(chosen)


def each_row(*columns: NDArray[Any] | list[Any]) -> Iterator[tuple[Any, ...]]:
    """With Python's own numbers in place of numpy's."""
    return zip(*(each if isinstance(each, list) else each.tolist() for each in columns), strict=True)


def map_distinct(function: Callable[[int], object], column: NDArray[np.integer]) -> Longs:
    """The function's answer for each row. It is asked once for each value, in rising order."""
    values, position = np.unique(column, return_inverse=True)
    return np.array([function(value) for value in values.tolist()], np.int64)[position]
