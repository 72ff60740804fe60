"""The metrics `wall` and `blocked`, from a schedule.

Time off the CPU is exact, and has the stack with which the thread came back. Time on the CPU is
exact for each thread, and is shared out among that thread's CPU samples.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import UNKNOWN, Bytes, Flags, Indexes, Longs
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.prefetch import AHEAD, prefetch
from hotlens.binary.spilling import parked
from hotlens.binary.two_cores import both
from hotlens.ingest.address_map import FOREVER
from hotlens.model.schedule import NOBODY, Schedule, State
from hotlens.model.trace import Metric, Tags

# A thread that ran for longer than this many times its samples was not being sampled throughout.
_MOST_STRETCH = 2


class _Samples(NamedTuple):
    time_ns: Longs
    thread: Indexes
    stack: Indexes
    weight: Longs


class _Spans(NamedTuple):
    start_ns: Longs
    thread: Indexes
    state: Bytes
    stack: Indexes
    readier: Indexes


class _Shares(NamedTuple):
    """For each thread: when its CPU samples count, what their weights are multiplied by, and the share
    of its running time that they cannot account for."""

    since_ns: Longs
    until_ns: Longs
    stretch: NDArray[np.float64]
    rest: NDArray[np.float64]


def thread_time_metrics(
    schedule: Schedule, cpu: Metric | None, no_stack: int, name_of: Callable[[int], str]
) -> list[Metric]:
    """`name_of` words a readier."""
    state, first = schedule.state, schedule.first_span
    thread = parked(np.repeat(np.arange(len(first) - 1, dtype=np.int32), np.diff(first)))
    spans = _Spans(schedule.start_ns, thread, state, schedule.stack, schedule.readier)
    samples = _Samples(cpu.time_ns, cpu.thread, cpu.stack, cpu.weight) if cpu else _room_for(0)

    def off_cpu() -> Indexes:
        chosen = (state != State.RUNNING) & (state != State.GONE)
        # A wait and the wake-up that ends it have one stack, and make one sample.
        chosen[1:] &= (state[1:] != State.READIED) | (state[:-1] != State.BLOCKED)
        return _by_time(chosen, spans)

    def on_cpu() -> tuple[_Shares, Indexes]:
        shares = _shares(first, spans, samples, cpu is not None and cpu.unit == "ms")
        return shares, _by_time((state == State.RUNNING) & np.repeat(shares.rest > 0, np.diff(first)), spans)

    off, running = both(off_cpu, on_cpu)
    shares, runs = running

    def wall() -> Metric:
        room = _room_for(len(off) + len(samples.time_ns) + len(runs))
        return _metric("wall", room, _merge(spans, off, samples, shares, runs, no_stack, room))

    def blocked() -> Metric:
        room, readier = _room_for(len(off)), np.empty(len(off), np.int32)
        count = _waits(spans, off, no_stack, room, readier)
        return _metric(
            "blocked", room, count, _tags(readier[:count], name_of) if schedule.has_readies else None
        )

    return [metric for metric in both(wall, blocked) if len(metric.weight)]


def _room_for(count: int) -> _Samples:
    """Untouched pages cost nothing."""
    thread, stack = np.empty(count, np.int32), np.empty(count, np.int32)
    return _Samples(np.empty(count, np.int64), thread, stack, np.empty(count, np.int64))


def _metric(name: str, room: _Samples, count: int, tags: Tags | None = None) -> Metric:
    time_ns, weight = parked(room.time_ns[:count]), parked(room.weight[:count])
    thread, stack = parked(room.thread[:count]), parked(room.stack[:count])
    return Metric(name, "ms", False, time_ns, thread, stack, weight, lasts=True, tags=tags)


def _by_time(chosen: Flags, spans: _Spans) -> Indexes:
    rows = np.flatnonzero(chosen).astype(np.int32)
    return rows[np.argsort(spans.start_ns[rows], kind="stable")]


def _tags(readier: Indexes, name_of: Callable[[int], str]) -> Tags:
    readier -= NOBODY
    seen = np.zeros(readier.max(initial=0) + 1, np.bool_)
    seen[readier] = True
    names = tuple(name_of(each + NOBODY) for each in np.flatnonzero(seen).tolist())
    return Tags("Readied by", names, parked((np.cumsum(seen, dtype=np.int32) - 1)[readier]))


def _shares(first: Longs, spans: _Spans, samples: _Samples, weights_are_times: bool) -> _Shares:
    ran, sampled = np.zeros((2, len(first) - 1))
    since_ns, until_ns = np.zeros((2, len(ran)), np.int64)
    _sum_by_thread(first, spans, samples, ran, sampled, since_ns, until_ns)
    covered = np.minimum(ran, sampled * _MOST_STRETCH) if weights_are_times else ran * (sampled > 0)
    return _Shares(since_ns, until_ns, covered / np.maximum(sampled, 1), 1 - covered / np.maximum(ran, 1))


@lean_kernel
def _sum_by_thread(
    first: Longs,
    spans: _Spans,
    samples: _Samples,
    ran: NDArray[np.float64],
    sampled: NDArray[np.float64],
    since_ns: Longs,
    until_ns: Longs,
) -> None:
    for thread in range(len(ran)):
        for row in range(first[thread], first[thread + 1] - 1):
            if spans.state[row] == State.RUNNING.value:
                ran[thread] += max(spans.start_ns[row + 1] - spans.start_ns[row], 0)
        if ran[thread] > 0:
            since_ns[thread], until_ns[thread] = (
                spans.start_ns[first[thread]],
                spans.start_ns[first[thread + 1] - 1],
            )
    for row in range(len(samples.time_ns)):
        owner = samples.thread[row]
        if owner < len(ran) and since_ns[owner] <= samples.time_ns[row] < until_ns[owner]:
            sampled[owner] += samples.weight[row]


@lean_kernel
def _merge(
    spans: _Spans,
    off: Indexes,
    samples: _Samples,
    shares: _Shares,
    runs: Indexes,
    no_stack: int,
    wall: _Samples,
) -> int:
    """Time off the CPU, the CPU samples and the rest of the runs, in time order. Returns their count."""
    count = next_off = next_sample = next_run = 0
    for _ in range(len(wall.time_ns)):
        off_ns = spans.start_ns[off[next_off]] if next_off < len(off) else FOREVER
        sample_ns = samples.time_ns[next_sample] if next_sample < len(samples.time_ns) else FOREVER
        run_ns = spans.start_ns[runs[next_run]] if next_run < len(runs) else FOREVER
        if off_ns <= min(sample_ns, run_ns):
            _expect(spans, off, next_off + AHEAD)
            row, next_off = off[next_off] + 0, next_off + 1
            is_wait = spans.state[row] == State.BLOCKED.value
            end = row + 1 + (is_wait and spans.state[row + 1] == State.READIED.value)
            thread, stack, weight = (
                spans.thread[row],
                _stack_of(spans, row, no_stack),
                spans.start_ns[end] - off_ns,
            )
            is_kept = weight > 0
        elif sample_ns <= run_ns:
            row, next_sample = next_sample, next_sample + 1
            thread, stack, weight = samples.thread[row], samples.stack[row] + 0, 0
            is_kept = (
                thread < len(shares.rest) and shares.since_ns[thread] <= sample_ns < shares.until_ns[thread]
            )
            if is_kept:
                weight = int(np.rint(samples.weight[row] * shares.stretch[thread]))
        else:
            row, next_run = runs[next_run] + 0, next_run + 1
            thread, stack = spans.thread[row], _stack_of(spans, row, no_stack)
            weight = int(np.rint((spans.start_ns[row + 1] - run_ns) * shares.rest[thread]))
            is_kept = weight > 0
        wall.time_ns[count], wall.weight[count] = min(off_ns, sample_ns, run_ns), weight
        wall.thread[count], wall.stack[count] = thread, stack
        count += is_kept
    return count


@lean_kernel
def _waits(spans: _Spans, off: Indexes, no_stack: int, blocked: _Samples, readier: Indexes) -> int:
    count = 0
    for step in range(len(off)):
        _expect(spans, off, step + AHEAD)
        row = off[step] + 0
        length = spans.start_ns[row + 1] - spans.start_ns[row]
        if spans.state[row] == State.BLOCKED.value and length > 0:
            blocked.time_ns[count], blocked.weight[count] = spans.start_ns[row], length
            blocked.thread[count], blocked.stack[count] = spans.thread[row], _stack_of(spans, row, no_stack)
            readier[count] = spans.readier[row + 1]
            count += 1
    return count


@lean_kernel
def _stack_of(spans: _Spans, row: int, no_stack: int) -> int:
    """That of a wake-up is the waker's."""
    state, stack = spans.state[row], int(np.int64(spans.stack[row]))
    return (
        no_stack if stack == UNKNOWN or state > State.BLOCKED.value or state == State.READIED.value else stack
    )


@lean_kernel
def _expect(spans: _Spans, rows: Indexes, step: int) -> None:
    if step < len(rows):
        prefetch(spans.start_ns, rows[step] + 2)
        prefetch(spans.thread, rows[step] + 0)
        prefetch(spans.stack, rows[step] + 0)
        prefetch(spans.readier, rows[step] + 1)
