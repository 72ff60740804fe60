"""How much time each sample stands for.

On each tick the sampler stops the runtime and records every managed thread. Ticks come later than
declared, and none comes during a GC pause, so a sample weighs the time since the tick before it.
"""

from dataclasses import dataclass

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.binary.kernel import kernel
from hotlens.model.gc import Pauses

# A longer gap is a hole in the recording, of which nothing is known.
_CAP_IN_USUAL_GAPS = 10
_LEAST_CAP_NS = 25_000_000
_DEFAULT_INTERVAL_NS = 1_000_000


@dataclass(frozen=True)
class Ticks:
    of_sample: Longs
    start_ns: Longs
    elapsed_ns: Longs
    unpaused_ns: Longs  # the part of elapsed_ns outside GC pauses


def find_ticks(time_ns: Longs, thread: Longs, pauses: Pauses | None, declared_ns: int | None) -> Ticks:
    """For at least one sample, in time order."""
    is_first = _tick_starts(time_ns, thread)
    start_ns = time_ns[is_first != 0]
    paused = np.diff(_paused_until(start_ns, pauses))
    unpaused = np.diff(start_ns) - paused
    usual = int(np.median(unpaused)) if len(unpaused) else declared_ns or _DEFAULT_INTERVAL_NS
    unpaused = np.append(usual, np.minimum(unpaused, max(usual * _CAP_IN_USUAL_GAPS, _LEAST_CAP_NS)))
    return Ticks(np.cumsum(is_first) - 1, start_ns, unpaused + np.append(0, paused), unpaused)


def _paused_until(time_ns: Longs, pauses: Pauses | None) -> Longs:
    if pauses is None or len(pauses.start_ns) == 0:
        return np.zeros_like(time_ns)
    length = pauses.end_ns - pauses.start_ns
    latest = np.maximum(np.searchsorted(pauses.start_ns, time_ns, "right") - 1, 0)
    inside = np.clip(time_ns - pauses.start_ns[latest], 0, length[latest])
    # Pauses of several processes may overlap; time still passes only once.
    total: Longs = time_ns - np.maximum.accumulate(time_ns - (np.cumsum(length) - length)[latest] - inside)
    return total


@kernel
def _tick_starts(time_ns: Longs, thread: Longs) -> Longs:
    """A thread seen twice means a new tick, which began at the longest gap since its last sample."""
    is_first = np.zeros(len(time_ns), np.int64)
    is_first[0] = 1
    last_sample = np.full(thread.max() + 1, -1, np.int64)
    tick_start = 0
    for sample in range(len(time_ns)):
        previous = last_sample[thread[sample]]
        if previous >= tick_start:
            tick_start = previous + 1
            for later in range(previous + 2, sample + 1):
                if time_ns[later] - time_ns[later - 1] > time_ns[tick_start] - time_ns[tick_start - 1]:
                    tick_start = later
            is_first[tick_start] = 1
        last_sample[thread[sample]] = sample
    return is_first
