"""The metrics `wall` and `blocked`, from a schedule.

Time off the CPU is exact, and has the stack with which the thread came back. Time on the CPU is
exact for each thread, and is shared out among that thread's CPU samples.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hotlens.model.columns import UNKNOWN, Flags, Indexes, Longs
from hotlens.model.schedule import NOBODY, Schedule, State
from hotlens.model.trace import Metric, Tags

# A thread that ran for longer than this many times its samples was not being sampled throughout.
_MOST_STRETCH = 2

_Samples = tuple[Longs, Indexes, Indexes, Longs]


def thread_time_metrics(
    schedule: Schedule, cpu: Metric | None, no_stack: int, name_of: Callable[[int], str]
) -> list[Metric]:
    """`name_of` words a readier."""
    state, threads = schedule.state, len(schedule.first_span) - 1
    thread = np.repeat(np.arange(threads, dtype=np.int32), np.diff(schedule.first_span))
    length = np.diff(schedule.start_ns, append=0)

    def chosen(wanted: Flags) -> _Samples:
        rows = np.flatnonzero(wanted & (length > 0))
        stack = schedule.stack[rows]
        stack[(stack == UNKNOWN) | (state[rows] > State.BLOCKED) | (state[rows] == State.READIED)] = no_stack
        return schedule.start_ns[rows], thread[rows], stack, length[rows]

    blocked = _metric("blocked", [chosen(state == State.BLOCKED)])
    if schedule.has_readies:
        waits = np.flatnonzero((state == State.BLOCKED) & (length > 0))
        readier = schedule.readier[waits + 1][np.argsort(schedule.start_ns[waits], kind="stable")] - NOBODY
        seen = np.bincount(readier) > 0
        names = tuple(name_of(each + NOBODY) for each in np.flatnonzero(seen).tolist())
        blocked = replace(
            blocked, tags=Tags("Readied by", names, (np.cumsum(seen, dtype=np.int32) - 1)[readier])
        )
        del waits, readier
    running = _running(schedule, chosen(state == State.RUNNING), cpu)
    # A wait and the wake-up that ends it have one stack, and make one sample.
    woken = np.flatnonzero((state[1:] == State.READIED) & (state[:-1] == State.BLOCKED)) + 1
    length[woken - 1] += length[woken]
    length[woken] = 0
    del woken
    parts = [chosen((state != State.RUNNING) & (state != State.GONE)), *running]
    del running
    return [metric for metric in (_metric("wall", parts), blocked) if len(metric.weight)]


def _running(schedule: Schedule, runs: _Samples, cpu: Metric | None) -> list[_Samples]:
    """The CPU samples with new weights, and whatever they cannot account for without a stack."""
    if cpu is None:
        return [runs]
    start_ns, thread, stack, length = runs
    first, threads = schedule.first_span, len(schedule.first_span) - 1
    ran = np.bincount(thread, length, threads)
    rows = np.flatnonzero(cpu.thread < threads)
    rows = rows[ran[cpu.thread[rows]] > 0]
    owner, time_ns = cpu.thread[rows], cpu.time_ns[rows]
    rows = rows[
        (time_ns >= schedule.start_ns[first[owner]]) & (time_ns < schedule.start_ns[first[owner + 1] - 1])
    ]
    owner, weight = cpu.thread[rows], cpu.weight[rows]
    sampled = np.bincount(owner, weight, threads)
    covered = np.minimum(ran, sampled * _MOST_STRETCH) if cpu.unit == "ms" else ran * (sampled > 0)
    stretched = np.rint(weight * (covered / np.maximum(sampled, 1))[owner]).astype(np.int64)
    rest = np.rint(length * (1 - covered / np.maximum(ran, 1))[thread]).astype(np.int64)
    left = np.flatnonzero(rest > 0)
    return [
        (cpu.time_ns[rows], owner, cpu.stack[rows], stretched),
        (start_ns[left], thread[left], stack[left], rest[left]),
    ]


def _metric(name: str, parts: list[_Samples]) -> Metric:
    """Empties `parts`, so that no column is held twice for long."""
    columns = [list(column) for column in zip(*parts, strict=True)]
    parts.clear()
    time_ns = np.concatenate(columns.pop(0))
    order = np.argsort(time_ns, kind="stable")
    time_ns = time_ns[order]
    thread, stack, weight = (np.concatenate(columns.pop(0))[order] for _ in range(3))
    return Metric(name, "ms", False, time_ns, thread, stack, weight, lasts=True)
