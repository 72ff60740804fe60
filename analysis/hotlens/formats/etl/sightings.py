"""When each thread id was seen in each process: all that is known of threads without thread events."""

import numpy as np

from hotlens.binary.columns import Longs, each_row
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.pairs import Pairs, PairTable, intern_pair, lacks_room
from hotlens.ingest.address_map import ALWAYS, FOREVER


class Sightings:
    def __init__(self) -> None:
        self._pairs = Pairs()
        self._times = np.empty((0, 2), np.int64)  # the first and the last

    def add(self, pid: Longs, tid: Longs, time_ns: Longs) -> None:
        done = 0
        while done < len(pid):
            pairs = self._pairs.make_room(1)
            if more := len(pairs[1]) - len(self._times):
                self._times = np.append(self._times, np.tile((FOREVER, ALWAYS), (more, 1)), axis=0)
            done = _add(pairs, self._times, pid, tid, time_ns, done)

    def rows(self) -> list[tuple[int, int, int]]:
        """Time, pid and tid, for the first and the last sighting of each pair."""
        return [
            (time_ns, pid, tid)
            for times in self._times[: len(self._pairs)].T
            for time_ns, pid, tid in each_row(times, *self._pairs.columns())
            if pid >= 0 and tid >= 0
        ]


@lean_kernel
def _add(pairs: PairTable, times: Longs, pid: Longs, tid: Longs, time_ns: Longs, first: int) -> int:
    """Goes on until room runs out, and returns how many rows are done."""
    number = 0
    for row in range(first, len(pid)):
        if row == first or tid[row] != tid[row - 1] or pid[row] != pid[row - 1]:
            if lacks_room(pairs, 1):
                return row
            number = intern_pair(pairs, pid[row] << 32 >> 32, tid[row] << 32 >> 32)
        times[number, 0] = min(times[number, 0], time_ns[row])
        times[number, 1] = max(times[number, 1], time_ns[row])
    return len(pid)
