"""What CPU samples tell about the threads of a pause: their stacks, and who ran on which CPU."""

from collections.abc import Iterator, Sequence

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.model.trace import IDLE_PID, Metric, Trace
from hotlens.query.schedule import Turn

_FEWEST_SAMPLES = 5


def measured_cpu(trace: Trace) -> Metric | None:
    """The CPU samples, if they come from a timer that sees every thread during a pause too."""
    return next((m for m in trace.metrics if m.id == "cpu" and m.unit == "ms" and not m.estimated), None)


def samples_in(metric: Metric, thread: int, intervals: Sequence[tuple[int, int]]) -> Longs:
    bounds = np.searchsorted(metric.time_ns, np.array(intervals, np.int64).reshape(-1, 2)).tolist()
    found = [first + np.flatnonzero(metric.thread[first:end] == thread) for first, end in bounds]
    return np.unique(np.concatenate([np.empty(0, np.int64), *found]))


def hottest_stack(trace: Trace, thread: int, intervals: Sequence[tuple[int, int]]) -> list[int] | None:
    """Its functions, outermost first. None if the thread was not sampled then."""
    cpu = next((metric for metric in trace.metrics if metric.id == "cpu" and not metric.estimated), None)
    if cpu is None or len(rows := samples_in(cpu, thread, intervals)) == 0:
        return None
    _, first, counts = np.unique(trace.calls.node_of_stack[cpu.stack[rows]], True, return_counts=True)
    return functions_of(trace, int(cpu.stack[rows[first[counts.argmax()]]]))


def functions_of(trace: Trace, stack: int) -> list[int] | None:
    return None if stack == UNKNOWN else trace.calls.functions_to(int(trace.calls.node_of_stack[stack]))


def sampled_turns(trace: Trace, thread: int, cpu: int, from_ns: int, to_ns: int) -> Iterator[Turn]:
    """The other threads that ran on a GC thread's CPU while it ran nowhere, in time order.

    They probably kept it from running. It may also have been blocked, and its CPU free: samples cannot tell
    the two apart. A sample stands for half an interval on either side.
    """
    samples = measured_cpu(trace)
    if samples is None or samples.cpu is None or cpu < 0:
        return
    first, end = np.searchsorted(samples.time_ns, (from_ns, to_ns)).tolist()
    own_ns = samples.time_ns[first:end][samples.thread[first:end] == thread]
    rows = first + np.flatnonzero(samples.cpu[first:end] == cpu)
    time_ns, weight = samples.time_ns[rows], samples.weight[rows]
    # This also drops its own samples, and those of a time in which it ran on another CPU.
    was_absent = np.searchsorted(own_ns, time_ns - weight * 0.75) == np.searchsorted(
        own_ns, time_ns + weight * 0.75
    )
    others = [
        (at_ns, length_ns, other)
        for at_ns, length_ns, other in zip(
            *(column[was_absent].tolist() for column in (time_ns, weight, samples.thread[rows])), strict=True
        )
        if trace.processes[trace.threads[other].process].pid != IDLE_PID
    ]
    if len(others) < _FEWEST_SAMPLES:
        return
    run = None
    for at_ns, length_ns, other in others:
        start_ns, end_ns = max(at_ns - length_ns // 2, from_ns), min(at_ns + length_ns // 2, to_ns)
        if run and run.thread == other and start_ns - run.end_ns < length_ns // 2:
            run = run._replace(end_ns=end_ns)
            continue
        if run:
            yield run
        run = Turn(max(start_ns, run.end_ns) if run else start_ns, end_ns, other)
    if run:
        yield run
