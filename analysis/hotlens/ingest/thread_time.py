"""The metrics `wall` and `blocked`, from a schedule.

Time off the CPU is exact, and has the stack with which the thread came back. Time on the CPU is
exact for each thread, and is shared out among that thread's CPU samples.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hotlens.ingest.parking import parked
from hotlens.model.columns import UNKNOWN, Indexes, Longs
from hotlens.model.schedule import NOBODY, Schedule, State
from hotlens.model.trace import Metric, Tags

# A thread that ran for longer than this many times its samples was not being sampled throughout.
_MOST_STRETCH = 2

_Samples = tuple[Longs, Indexes, Indexes, Longs]


def thread_time_metrics(
    schedule: Schedule, cpu: Metric | None, no_stack: int, name_of: Callable[[int], str]
) -> list[Metric]:
    """`name_of` words a readier."""
    state, start_ns, first = schedule.state, schedule.start_ns, schedule.first_span
    thread = parked(np.repeat(np.arange(len(first) - 1, dtype=np.int32), np.diff(first)))

    def samples(rows: Indexes, ends: Indexes) -> _Samples:
        time_ns, length, stack, was = start_ns[rows], start_ns[ends], schedule.stack[rows], state[rows]
        length -= time_ns
        stack[(stack == UNKNOWN) | (was > State.BLOCKED) | (was == State.READIED)] = no_stack
        return parked(time_ns), parked(thread[rows]), parked(stack), parked(length)

    # A wait and the wake-up that ends it have one stack, and make one sample of `wall`.
    is_woken = np.zeros(len(state), np.bool_)
    is_woken[1:] = (state[1:] == State.READIED) & (state[:-1] == State.BLOCKED)
    off = np.flatnonzero((state != State.RUNNING) & (state != State.GONE) & ~is_woken).astype(np.int32)
    off = off[np.argsort(start_ns[off], kind="stable")]
    waits = off[(state[off] == State.BLOCKED) & (start_ns[off + 1] > start_ns[off])]
    tags = _readiers(schedule.readier[waits + 1], name_of) if schedule.has_readies else None
    blocked = Metric("blocked", "ms", False, *samples(waits, waits + 1), lasts=True, tags=tags)
    del waits

    runs = np.flatnonzero((state[:-1] == State.RUNNING) & (start_ns[1:] > start_ns[:-1])).astype(np.int32)
    parts = _running(schedule, samples(runs, runs + 1), cpu)
    del runs
    ends = off + 1 + is_woken[off + 1]
    lasts = start_ns[ends] > start_ns[off]
    parts.insert(0, samples(off[lasts], ends[lasts]))
    del off, ends, lasts, is_woken
    wall = Metric("wall", "ms", False, *_by_time(parts), lasts=True)
    return [metric for metric in (wall, blocked) if len(metric.weight)]


def _readiers(readier: Indexes, name_of: Callable[[int], str]) -> Tags:
    readier -= NOBODY
    seen = np.bincount(readier) > 0
    names = tuple(name_of(each + NOBODY) for each in np.flatnonzero(seen).tolist())
    return Tags("Readied by", names, parked((np.cumsum(seen, dtype=np.int32) - 1)[readier]))


def _running(schedule: Schedule, runs: _Samples, cpu: Metric | None) -> list[_Samples]:
    """The CPU samples with new weights, and whatever they cannot account for without a stack."""
    if cpu is None:
        return [runs]
    start_ns, thread, stack, length = runs
    first, threads = schedule.first_span, len(schedule.first_span) - 1
    ran = np.bincount(thread, length, threads)
    # For each thread, when its samples count. The last row is for those that the schedule does not have.
    since, until = np.zeros((2, threads + 1), np.int64)
    known = np.flatnonzero(ran > 0)
    since[known], until[known] = schedule.start_ns[first[known]], schedule.start_ns[first[known + 1] - 1]
    owner = np.minimum(cpu.thread, threads)
    counts = (cpu.time_ns >= since[owner]) & (cpu.time_ns < until[owner])
    owner, weight = owner[counts], cpu.weight[counts]
    sampled = np.bincount(owner, weight, threads)
    covered = np.minimum(ran, sampled * _MOST_STRETCH) if cpu.unit == "ms" else ran * (sampled > 0)
    weight = parked(_scaled(weight, (covered / np.maximum(sampled, 1))[owner]))
    rest = _scaled(length, (1 - covered / np.maximum(ran, 1))[thread])
    left = rest > 0
    return [
        (parked(cpu.time_ns[counts]), parked(owner), parked(cpu.stack[counts]), weight),
        (start_ns[left], thread[left], stack[left], rest[left]),
    ]


def _scaled(values: Longs, factors: NDArray[np.float64]) -> Longs:
    factors *= values
    return np.rint(factors, out=factors).astype(np.int64)


def _by_time(parts: list[_Samples]) -> _Samples:
    """Empties `parts`, so that no column is held twice for long."""
    columns = [list(column) for column in zip(*parts, strict=True)]
    parts.clear()
    time_ns = np.concatenate(columns.pop(0))
    order = np.argsort(time_ns, kind="stable")
    time_ns = parked(time_ns[order])
    thread, stack, weight = (parked(np.concatenate(columns.pop(0))[order]) for _ in range(3))
    return time_ns, thread, stack, weight
