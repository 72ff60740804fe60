"""Turns context switches and wake-ups into each thread's spans.

Each switch ends a run of one thread and begins a run of another, and the two halves are followed
apart. So a trace that was trimmed to some processes still gives their whole lives, and where a
thread begins or ends two runs in a row, only the time between them is unknown.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import UNKNOWN, Bytes, Indexes, Longs
from hotlens.binary.kernel import kernel
from hotlens.model.schedule import UNKNOWN_BYTE, State

# A thread may be woken while it is still on its way off the CPU.
_LEAVING_NS = 100_000


class Switches(NamedTuple):
    """A thread is negative where there is none to follow."""

    time_ns: Longs
    cpu: NDArray[np.int16]
    old: Indexes
    new: Indexes
    old_priority: Bytes
    new_priority: Bytes
    old_state: Bytes
    reason: Bytes
    new_stack: Indexes  # where the new thread had stopped


class Readies(NamedTuple):
    """By time."""

    time_ns: Longs
    thread: Indexes
    waker: Indexes
    stack: Indexes


class Spans(NamedTuple):
    """The columns of a Schedule."""

    start_ns: Longs
    state: Bytes
    cpu: NDArray[np.int16]
    priority: Bytes
    reason: Bytes
    waker: Indexes
    stack: Indexes


def thread_spans(
    switches: Switches, order: Longs, holder: Indexes, readies: Readies, threads: int, until_ns: int
) -> tuple[Longs, Spans]:
    """Each thread's first span, and the spans. A thread's last state lasts to `until_ns`, if that is later.

    `order` sorts the switches by time. `holder` is each switch's new thread, or UNKNOWN where the CPU's next
    switch is missing.
    """
    counts = np.zeros(threads, np.int64)
    _follow(order, switches, holder, readies, until_ns, counts, _new_spans(0))
    first = np.append(0, np.cumsum(counts))
    spans = _new_spans(int(first[-1]))
    _follow(order, switches, holder, readies, until_ns, first[:-1].copy(), spans)
    return first, spans


def _new_spans(count: int) -> Spans:
    return Spans(
        np.zeros(count, np.int64),
        np.zeros(count, np.uint8),
        np.full(count, UNKNOWN, np.int16),
        np.full(count, UNKNOWN_BYTE, np.uint8),
        np.full(count, UNKNOWN_BYTE, np.uint8),
        np.full(count, UNKNOWN, np.int32),
        np.full(count, UNKNOWN, np.int32),
    )


@kernel
def _follow(
    order: Longs,
    switches: Switches,
    holder: Indexes,
    readies: Readies,
    until_ns: int,
    next_row: Longs,
    spans: Spans,
) -> None:
    """Given no room for spans, it only counts them."""
    time_ns, cpu, old, new, old_priority, new_priority, old_state, reason, new_stack = switches
    ready_ns, ready_thread, waker, ready_stack = readies
    start_ns, state, span_cpu, priority, span_reason, span_waker, stack = spans
    writes = len(start_ns) > 0
    now = np.full(len(next_row), State.GONE.value, np.int64)
    since = np.zeros(len(next_row), np.int64)
    stopped_row = np.full(len(next_row), -1, np.int64)
    early_ready = np.full(len(next_row), -1, np.int64)
    ready = 0
    for step in range(len(order) + 1):
        switch = order[min(step, len(order) - 1)]
        time = time_ns[switch]
        while ready < len(ready_ns) and ready_ns[ready] <= time:
            thread = ready_thread[ready]
            if now[thread] == State.RUNNING.value:
                early_ready[thread] = ready
            elif now[thread] == State.BLOCKED.value or now[thread] == State.GONE.value:
                row = next_row[thread]
                next_row[thread] += 1
                now[thread], since[thread] = State.READIED.value, ready_ns[ready]
                if writes:
                    start_ns[row], state[row] = ready_ns[ready], State.READIED.value
                    span_waker[row], stack[row] = waker[ready], ready_stack[ready]
            ready += 1
        if step == len(order):
            break

        thread = old[switch]
        if thread >= 0:
            row = next_row[thread]
            next_row[thread] += 1
            if writes:
                if now[thread] != State.RUNNING.value and now[thread] != State.GONE.value:
                    state[row - 1] = State.UNKNOWN.value
                start_ns[row], state[row], span_cpu[row] = time, old_state[switch], cpu[switch]
                priority[row], span_reason[row] = old_priority[switch], reason[switch]
            now[thread], since[thread] = old_state[switch], time
            stopped_row[thread] = row if old_state[switch] != State.GONE.value else -1

        thread = new[switch]
        if thread >= 0:
            early = early_ready[thread]
            if (
                now[thread] == State.BLOCKED.value
                and early >= 0
                and since[thread] - ready_ns[early] < _LEAVING_NS
            ):
                row = next_row[thread]
                next_row[thread] += 1
                if writes:
                    start_ns[row], state[row] = since[thread], State.READIED.value
                    span_waker[row], stack[row] = waker[early], ready_stack[early]
            row = next_row[thread]
            next_row[thread] += 1
            if writes:
                if now[thread] == State.RUNNING.value:
                    state[row - 1] = State.UNKNOWN.value
                elif stopped_row[thread] >= 0:
                    stack[stopped_row[thread]] = new_stack[switch]
                start_ns[row] = time
                state[row] = State.RUNNING.value if holder[switch] == thread else State.UNKNOWN.value
                span_cpu[row], priority[row] = cpu[switch], new_priority[switch]
            now[thread], since[thread] = State.RUNNING.value, time
            stopped_row[thread] = early_ready[thread] = -1

    for thread in range(len(next_row)):
        if now[thread] != State.GONE.value:
            if writes:
                start_ns[next_row[thread]] = max(since[thread], until_ns)
                state[next_row[thread]] = State.GONE.value
            next_row[thread] += 1
