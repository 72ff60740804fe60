"""When each thread id was seen in each process: all that is known of threads without thread events."""

import numpy as np

from hotlens.binary.columns import Longs, each_row
from hotlens.binary.pairs import Pairs
from hotlens.ingest.address_map import ALWAYS, FOREVER


class Sightings:
    def __init__(self) -> None:
        self._pairs = Pairs()
        self._first, self._last = np.empty(0, np.int64), np.empty(0, np.int64)

    def add(self, pid: Longs, tid: Longs, time_ns: Longs) -> None:
        number = self._pairs.intern(pid.astype(np.int32), tid.astype(np.int32))
        if more := len(self._pairs) - len(self._first):
            self._first = np.append(self._first, np.full(more, FOREVER))
            self._last = np.append(self._last, np.full(more, ALWAYS))
        np.minimum.at(self._first, number, time_ns)
        np.maximum.at(self._last, number, time_ns)

    def rows(self) -> list[tuple[int, int, int]]:
        """Time, pid and tid, for the first and the last sighting of each pair."""
        return [
            (time_ns, pid, tid)
            for times in (self._first, self._last)
            for time_ns, pid, tid in each_row(times, *self._pairs.columns())
            if pid >= 0 and tid >= 0
        ]
