"""Looks up ids that are reused, such as thread ids, stack keys and file keys, at a point in time."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.kernel import lean_kernel
from hotlens.binary.pairs import Pairs
from hotlens.ingest.grouping import grouped
from hotlens.ingest.parking import parked
from hotlens.model.columns import Indexes, Longs

MISSING = -1

_Ids = NDArray[np.integer]
_Value = TypeVar("_Value", bound=np.generic)
_BEFORE, _AT, _AFTER = range(3)
_CHUNK = 2**15


class History:
    """Rows of an id and a time, in any order. Each lookup gives row numbers, or MISSING.

    Lookups are fastest when the times asked of each id mostly rise.
    """

    def __init__(self, ids: _Ids, time_ns: Longs) -> None:
        self._ids = Pairs()
        numbers = self._number(ids)
        order = np.argsort(time_ns, kind="stable").astype(np.int32)
        places, self._bounds = grouped(numbers[order])
        self._rows = parked(order[places])
        del numbers, order, places
        self._times = parked(time_ns[self._rows])

    def latest(self, ids: _Ids, time_ns: Longs) -> Indexes:
        """The last row at or before each time."""
        return self._look_up(ids, time_ns, _BEFORE)

    def exact(self, ids: _Ids, time_ns: Longs) -> Indexes:
        """The first row at each time."""
        return self._look_up(ids, time_ns, _AT)

    def next(self, ids: _Ids, time_ns: Longs) -> Indexes:
        """The first row at or after each time."""
        return self._look_up(ids, time_ns, _AFTER)

    def _look_up(self, ids: _Ids, time_ns: Longs, side: int) -> Indexes:
        times = np.ascontiguousarray(time_ns, np.int64)
        found = self._number(ids)
        _find(self._bounds, self._bounds.copy(), self._times, self._rows, times, side, found)
        return found

    def _number(self, ids: _Ids) -> Indexes:
        numbers = np.empty(len(ids), np.int32)
        for start in range(0, len(ids), _CHUNK):
            chunk = ids[start : start + _CHUNK]
            numbers[start : start + _CHUNK] = self._ids.intern(chunk, np.zeros(len(chunk), np.int64))
        return numbers


def take(column: NDArray[_Value], rows: Indexes, missing: int) -> NDArray[_Value]:
    """The column's value for each row that a lookup gave."""
    if len(column) == 0:
        return np.full(len(rows), missing, column.dtype)
    values = column[rows]
    values[rows == MISSING] = missing
    return values


@lean_kernel
def _find(
    bounds: Longs, last_place: Longs, times: Longs, rows: Indexes, asked: Longs, side: int, found: Indexes
) -> None:
    """`found` comes with the number of each id."""
    for query in range(len(asked)):
        number, found[query] = found[query], MISSING
        if number >= len(bounds) - 1:
            continue
        first, end = bounds[number], bounds[number + 1]
        wanted = asked[query] + (side == _BEFORE)
        # Find the first place whose time is at least `wanted`, trying near the last answer first.
        low, high, hint = first, end, last_place[number]
        if hint > first and times[hint - 1] < wanted:
            low = hint
            if hint + 4 < end and times[hint + 4] >= wanted:
                high = hint + 4
        while low < high:
            middle = (low + high) >> 1
            if times[middle] < wanted:
                low = middle + 1
            else:
                high = middle
        last_place[number] = low
        if side == _BEFORE:
            if low > first:
                found[query] = rows[low - 1]
        elif low < end and (side == _AFTER or times[low] == wanted):
            found[query] = rows[low]
