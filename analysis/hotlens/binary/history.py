"""Looks up ids that are reused, such as thread ids, stack keys and file keys, at a point in time."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Indexes, Longs
from hotlens.binary.grouping import grouped
from hotlens.binary.integers import widened
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.pairs import Pairs, PairTable, find_pair
from hotlens.binary.prefetch import AHEAD, prefetch
from hotlens.binary.spilling import spilled
from hotlens.binary.two_cores import in_halves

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
        numbers = np.empty(len(ids), np.int32)
        for start in range(0, len(ids), _CHUNK):
            chunk = ids[start : start + _CHUNK]
            numbers[start : start + _CHUNK] = self._ids.intern(chunk, np.zeros(len(chunk), np.int64))
        order = np.argsort(time_ns, kind="stable").astype(np.int32)
        places, self._bounds = grouped(numbers[order])
        self._rows = spilled(order[places])
        del numbers, order, places
        self._times = spilled(time_ns[self._rows])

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
        found, table = np.empty(len(ids), np.int32), self._ids.make_room(0)

        def look_up(first: int, end: int) -> None:
            last_place = self._bounds.copy()
            for start in range(first, end, _CHUNK):
                rows = slice(start, min(start + _CHUNK, end))
                whose, when = (np.ascontiguousarray(column[rows], np.int64) for column in (ids, time_ns))
                _find(
                    table, self._bounds, last_place, self._times, self._rows, whose, when, side, found[rows]
                )

        in_halves(look_up, len(ids))
        return found


def take(column: NDArray[_Value], rows: Indexes, missing: int) -> NDArray[_Value]:
    """The column's value for each row that a lookup gave."""
    if len(column) == 0:
        return np.full(len(rows), missing, column.dtype)
    values = column[rows]
    values[rows == MISSING] = missing
    return values


@lean_kernel
def _find(
    table: PairTable,
    bounds: Longs,
    last_place: Longs,
    times: Longs,
    rows: Indexes,
    ids: Longs,
    asked: Longs,
    side: int,
    found: Indexes,
) -> None:
    for query in range(len(asked)):
        found[query] = find_pair(table, ids[query], widened(0))
    for query in range(len(asked)):
        if query + AHEAD < len(asked) and found[query + AHEAD] >= 0:
            prefetch(times, last_place[found[query + AHEAD]] + 2)
            prefetch(rows, last_place[found[query + AHEAD]])
        number, found[query] = found[query], MISSING
        if number < 0:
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
