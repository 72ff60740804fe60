"""The metrics `cpu`, `blocked` and `wall` of a recording that `hotlens record` made with the kernel's
sampler.

A thread's CPU time is known exactly: from its clock, and between readings from its switches. Each sample
accounts for one interval of it. What the samples leave over is shown under a name that says so. Without
privileges that is the time in the kernel, where no sample is taken.
"""

from dataclasses import replace

import numpy as np

from hotlens.binary.columns import UNKNOWN, Indexes, Longs
from hotlens.binary.history import MISSING, History
from hotlens.formats.nettrace import notes
from hotlens.formats.nettrace.cpu_clocks import (
    NOT_SAMPLED,
    Clock,
    Unsampled,
    joined,
    with_start,
    with_unsampled,
)
from hotlens.formats.nettrace.recorder_log import RecorderLog
from hotlens.ingest.builder import NO_STACK_RECORDED, TraceBuilder
from hotlens.ingest.thread_time import thread_time_metrics
from hotlens.model.schedule import Schedule, State
from hotlens.model.trace import Metric, Sampler

KERNEL_NOT_SAMPLED = "[kernel, not sampled]"

_MOST_ROWS_PER_THREAD = 2**22
_NOTABLE_SHARE = 0.02


def measured_cpu(
    builder: TraceBuilder, sampled: Metric, log: RecorderLog, clocks: dict[int, Clock], main_thread: int
) -> Metric:
    schedule, weight, parts = builder.schedule, sampled.weight.copy(), []
    order = np.argsort(sampled.thread, kind="stable")
    for thread in range(len(schedule.first_span) - 1) if schedule else ():
        assert schedule
        rows = order[slice(*np.searchsorted(sampled.thread, (thread, thread + 1), sorter=order))]
        spans = slice(*schedule.first_span[thread : thread + 2])
        if spans.stop > spans.start:
            edges_ns, is_running = schedule.start_ns[spans], schedule.state[spans][:-1] == State.RUNNING
            # In a file that is cut short, the last samples are ahead of the switches.
            rows = rows[sampled.time_ns[rows] <= edges_ns[-1]]
            ran = Clock(edges_ns, np.append(0, np.cumsum(np.diff(edges_ns) * is_running)))
            scale, time_ns, rest = _left_over(ran, clocks.get(thread), sampled.time_ns[rows], weight[rows])
            weight[rows] = weight[rows] * scale
            parts.append(Unsampled(time_ns, np.full(len(rest), thread), rest))
    left = joined(parts)

    in_kernel = not log.setup.samples_kernel
    name = KERNEL_NOT_SAMPLED if in_kernel and not log.lost_samples else NOT_SAMPLED
    sampler = Sampler.KERNEL_WITHOUT_SYSTEM_CALLS if in_kernel else Sampler.KERNEL
    cpu = with_unsampled(builder, replace(sampled, weight=weight, sampler=sampler), left, name)
    if in_kernel and len(left.weight):
        builder.notes.append(
            notes.unsampled_kernel_time(name, left.weight.sum() / cpu.weight.sum(), len(left.weight))
        )
    return with_start(builder, cpu, log.setup.cpu_before_ns, main_thread)


def _left_over(
    ran: Clock, clock: Clock | None, sample_ns: Longs, weight: Longs
) -> tuple[float, Longs, Longs]:
    """What one thread's samples are multiplied by, and the times and weights of what they leave over.

    The clock is the truth. It also counts a few microseconds for each wake-up, and leaves out the time in
    which a hypervisor ran something else.
    """
    readings = clock or Clock(ran.time_ns[:0], ran.time_ns[:0])
    is_inside = (ran.time_ns[0] <= readings.time_ns) & (readings.time_ns <= ran.time_ns[-1])
    at_ns = np.concatenate([ran.time_ns[:1], readings.time_ns[is_inside], ran.time_ns[-1:]])
    running = np.interp(at_ns, *ran)
    steps = np.diff(running)
    steps[1:-1] = np.diff(readings.cpu_ns[is_inside])
    spent = np.append(0, np.cumsum(steps))
    sampled = np.append(0, np.cumsum(weight))[np.searchsorted(sample_ns, at_ns, "right")]
    sampled[-1] = weight.sum()
    total = spent[-1] - sampled[-1]
    if total <= 0:
        return spent[-1] / max(sampled[-1], 1), at_ns[:0], at_ns[:0]

    # Samples are behind and ahead by turns. Only a lag that is never made up counts.
    lag = np.clip(np.minimum.accumulate((spent - sampled)[::-1])[::-1], 0, total)
    count = min(int(total // 1e6) + 1, _MOST_ROWS_PER_THREAD)
    edges = np.linspace(0, total, count + 1)
    middle = np.interp((edges[:-1] + edges[1:]) / 2, lag, running)
    time_ns: Longs = np.interp(middle, ran.cpu_ns, ran.time_ns).astype(np.int64)
    return 1, time_ns, np.diff(edges.round()).astype(np.int64)


def add_thread_time(
    builder: TraceBuilder, cpu: Metric, seen_ns: Longs, thread: Longs, stack: Indexes
) -> None:
    """The last three are columns of the looks at waiting threads."""
    schedule = builder.schedule
    assert schedule
    owner = np.repeat(np.arange(len(schedule.first_span) - 1), np.diff(schedule.first_span))
    span = History(owner, schedule.start_ns).latest(thread, seen_ns)
    is_wait = (span != MISSING) & (schedule.state[span] == State.BLOCKED)
    known = np.full(len(owner), UNKNOWN, np.int32)
    known[span[is_wait]] = stack[is_wait]
    builder.schedule = replace(schedule, stack=known)

    length_ns = np.diff(schedule.start_ns, append=0)
    filled = _with_likely_stacks(builder.schedule, owner, length_ns, cpu)
    is_blocked = schedule.state == State.BLOCKED
    borrowed = length_ns[is_blocked & (filled != known)].sum() / max(length_ns[is_blocked].sum(), 1)
    no_stack = builder.lone_stack(NO_STACK_RECORDED)
    for metric in thread_time_metrics(replace(schedule, stack=filled), cpu, no_stack, str):
        builder.add_metric(replace(metric, estimated=bool(borrowed > _NOTABLE_SHARE), sampler=cpu.sampler))
    if not is_wait.any():
        builder.notes.append(notes.no_wait_stacks())
    elif borrowed > 0:
        builder.notes.append(notes.sampled_waits(borrowed))


def _with_likely_stacks(schedule: Schedule, owner: Longs, length_ns: Longs, cpu: Metric) -> Indexes:
    """The recorder sees every long wait, and a sample of the short ones. Each of the others takes the stack
    of its thread's nearest seen wait of about its length. A preempted thread stands where it was last
    sampled."""
    stack = schedule.stack.copy()
    waits = np.flatnonzero(schedule.state == State.BLOCKED)
    kind = 64 * owner[waits] + np.log2(np.maximum(length_ns[waits], 1)).astype(np.int64)
    is_seen = stack[waits] != UNKNOWN
    seen, unseen = waits[is_seen], waits[~is_seen]
    history = History(kind[is_seen], seen)
    for look_up in (history.latest, history.next):
        alike = look_up(kind[~is_seen], unseen)
        is_found = (alike != MISSING) & (stack[unseen] == UNKNOWN)
        stack[unseen[is_found]] = stack[seen[alike[is_found]]]
    preempted = np.flatnonzero(schedule.state == State.PREEMPTED)
    last = History(cpu.thread.astype(np.int64), cpu.time_ns).latest(
        owner[preempted], schedule.start_ns[preempted]
    )
    stack[preempted[last != MISSING]] = cpu.stack[last[last != MISSING]]
    return stack
