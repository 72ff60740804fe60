"""The metrics `wall` and `blocked`, from a schedule and the CPU samples.

Context switches tell exactly how long a thread ran and waited, and where it waited. Only samples tell where
it ran, so their weights are *scaled* to add up to its running time, but at most doubled. What they still
leave is *unsampled*, and is spread over the thread's runs without a stack. For one thread, in ms:

    from   state                  CPU samples of 1 ms      wall                         blocked
    0      running                in Parse, at 1, 3, 5     3 * 2 Parse, 1.5 [no stack]
    6      blocked in Read                                 6 Read                       5 Read, readied by B
    11     readied by thread B
    12     running, until 14                               0.5 [no stack]

It ran for 8 ms. The samples, doubled, account for 6, so a quarter of each run is unsampled.

1. `_scaling` works out those two factors for each thread.
2. `_merge` makes `wall` of the spans off the CPU, the scaled samples and the unsampled parts of runs.
3. `_waits` makes `blocked` of the waits alone, which end at the wake-up.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import UNKNOWN, Bytes, Flags, Indexes, Longs
from hotlens.binary.integers import widened
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.prefetch import AHEAD, prefetch
from hotlens.binary.spilling import spilled
from hotlens.binary.two_cores import both
from hotlens.ingest.address_map import FOREVER
from hotlens.model.metrics import METRICS
from hotlens.model.schedule import NOBODY, Schedule, State
from hotlens.model.trace import Metric, Tags

# A thread that ran for longer than this many times its samples was not being sampled throughout.
_MOST_SCALE = 2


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
    waker: Indexes


class _Scaling(NamedTuple):
    """For each thread."""

    since_ns: Longs  # its CPU samples count only while the schedule follows it
    until_ns: Longs
    scale: NDArray[np.float64]
    unsampled: NDArray[np.float64]  # as a share of its running time


def thread_time_metrics(
    schedule: Schedule, cpu: Metric | None, no_stack: int, thread_name: Callable[[int], str]
) -> list[Metric]:
    """`thread_name` is asked for the threads that ended a wait, and for NOBODY and UNKNOWN."""
    state, first = schedule.state, schedule.first_span
    thread = spilled(np.repeat(np.arange(len(first) - 1, dtype=np.int32), np.diff(first)))
    spans = _Spans(schedule.start_ns, thread, state, schedule.stack, schedule.waker)
    samples = _Samples(cpu.time_ns, cpu.thread, cpu.stack, cpu.weight) if cpu else _empty_samples(0)

    def off_cpu() -> Indexes:
        chosen = (state != State.RUNNING) & (state != State.GONE)
        # A wait and the wake-up that ends it have one stack, and make one sample.
        chosen[1:] &= (state[1:] != State.READIED) | (state[:-1] != State.BLOCKED)
        return _by_time(chosen, spans)

    def on_cpu() -> tuple[_Scaling, Indexes]:
        scaling = _scaling(first, spans, samples, cpu is not None and cpu.unit == "ms")
        is_undersampled = np.repeat(scaling.unsampled > 0, np.diff(first))
        return scaling, _by_time((state == State.RUNNING) & is_undersampled, spans)

    off, running = both(off_cpu, on_cpu)
    scaling, runs = running

    def wall() -> Metric:
        room = _empty_samples(len(off) + len(samples.time_ns) + len(runs))
        return _metric("wall", room, _merge(spans, off, samples, scaling, runs, no_stack, room))

    def blocked() -> Metric:
        room, waker = _empty_samples(len(off)), np.empty(len(off), np.int32)
        count = _waits(spans, off, no_stack, room, waker)
        tags = _tags(waker[:count], thread_name) if schedule.has_readies else None
        return _metric("blocked", room, count, tags)

    return [metric for metric in both(wall, blocked) if len(metric.weight)]


def _empty_samples(count: int) -> _Samples:
    """Untouched pages cost nothing."""
    thread, stack = np.empty(count, np.int32), np.empty(count, np.int32)
    return _Samples(np.empty(count, np.int64), thread, stack, np.empty(count, np.int64))


def _metric(name: str, room: _Samples, count: int, tags: Tags | None = None) -> Metric:
    time_ns, weight = spilled(room.time_ns[:count]), spilled(room.weight[:count])
    thread, stack = spilled(room.thread[:count]), spilled(room.stack[:count])
    return Metric(name, METRICS[name].unit, False, time_ns, thread, stack, weight, lasts=True, tags=tags)


def _by_time(chosen: Flags, spans: _Spans) -> Indexes:
    rows = np.flatnonzero(chosen).astype(np.int32)
    return rows[np.argsort(spans.start_ns[rows], kind="stable")]


def _tags(waker: Indexes, thread_name: Callable[[int], str]) -> Tags:
    waker -= NOBODY
    seen = np.zeros(waker.max(initial=0) + 1, np.bool_)
    seen[waker] = True
    names = tuple(thread_name(each + NOBODY) for each in np.flatnonzero(seen).tolist())
    return Tags("Readied by", names, spilled((np.cumsum(seen, dtype=np.int32) - 1)[waker]))


def _scaling(first: Longs, spans: _Spans, samples: _Samples, weights_are_times: bool) -> _Scaling:
    ran, sampled = np.zeros((2, len(first) - 1))
    since_ns, until_ns = np.zeros((2, len(ran)), np.int64)
    _sum_by_thread(first, spans, samples, ran, sampled, since_ns, until_ns)
    covered = np.minimum(ran, sampled * _MOST_SCALE) if weights_are_times else ran * (sampled > 0)
    return _Scaling(since_ns, until_ns, covered / np.maximum(sampled, 1), 1 - covered / np.maximum(ran, 1))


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
            since_ns[thread] = spans.start_ns[first[thread]]
            until_ns[thread] = spans.start_ns[first[thread + 1] - 1]
    for row in range(len(samples.time_ns)):
        owner = samples.thread[row]
        if owner < len(ran) and since_ns[owner] <= samples.time_ns[row] < until_ns[owner]:
            sampled[owner] += samples.weight[row]


@lean_kernel
def _merge(
    spans: _Spans,
    off: Indexes,
    samples: _Samples,
    scaling: _Scaling,
    runs: Indexes,
    no_stack: int,
    wall: _Samples,
) -> int:
    """A three-way merge by time. Returns the count of samples."""
    count = next_off = next_sample = next_run = 0
    for _ in range(len(wall.time_ns)):
        off_ns = spans.start_ns[off[next_off]] if next_off < len(off) else FOREVER
        sample_ns = samples.time_ns[next_sample] if next_sample < len(samples.time_ns) else FOREVER
        run_ns = spans.start_ns[runs[next_run]] if next_run < len(runs) else FOREVER
        if off_ns <= min(sample_ns, run_ns):
            _prefetch_span(spans, off, next_off + AHEAD)
            row, next_off = widened(off[next_off]), next_off + 1
            is_wait = spans.state[row] == State.BLOCKED.value
            end = row + 1 + (is_wait and spans.state[row + 1] == State.READIED.value)
            thread, stack = spans.thread[row], _stack_of(spans, row, no_stack)
            weight = spans.start_ns[end] - off_ns
            is_kept = weight > 0
        elif sample_ns <= run_ns:
            row, next_sample = next_sample, next_sample + 1
            thread, stack, weight = samples.thread[row], widened(samples.stack[row]), 0
            is_followed = thread < len(scaling.scale)
            is_kept = is_followed and scaling.since_ns[thread] <= sample_ns < scaling.until_ns[thread]
            if is_kept:
                weight = int(np.rint(samples.weight[row] * scaling.scale[thread]))
        else:
            row, next_run = widened(runs[next_run]), next_run + 1
            thread, stack = spans.thread[row], _stack_of(spans, row, no_stack)
            weight = int(np.rint((spans.start_ns[row + 1] - run_ns) * scaling.unsampled[thread]))
            is_kept = weight > 0
        wall.time_ns[count], wall.weight[count] = min(off_ns, sample_ns, run_ns), weight
        wall.thread[count], wall.stack[count] = thread, stack
        count += is_kept  # or else the next one overwrites it
    return count


@lean_kernel
def _waits(spans: _Spans, off: Indexes, no_stack: int, blocked: _Samples, waker: Indexes) -> int:
    count = 0
    for step in range(len(off)):
        _prefetch_span(spans, off, step + AHEAD)
        row = widened(off[step])
        length = spans.start_ns[row + 1] - spans.start_ns[row]
        if spans.state[row] == State.BLOCKED.value and length > 0:
            blocked.time_ns[count], blocked.weight[count] = spans.start_ns[row], length
            blocked.thread[count], blocked.stack[count] = spans.thread[row], _stack_of(spans, row, no_stack)
            waker[count] = spans.waker[row + 1]
            count += 1
    return count


@lean_kernel
def _stack_of(spans: _Spans, row: int, no_stack: int) -> int:
    """A READIED span holds the waker's stack, not this thread's."""
    state, stack = spans.state[row], widened(spans.stack[row])
    is_own = state <= State.BLOCKED.value and state != State.READIED.value
    return stack if is_own and stack != UNKNOWN else no_stack


@lean_kernel
def _prefetch_span(spans: _Spans, rows: Indexes, step: int) -> None:
    if step < len(rows):
        prefetch(spans.start_ns, rows[step] + 2)
        prefetch(spans.thread, rows[step])
        prefetch(spans.stack, rows[step])
        prefetch(spans.waker, rows[step] + 1)
