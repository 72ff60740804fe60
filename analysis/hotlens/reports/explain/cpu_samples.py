"""Who ran on a GC thread's CPU, as far as samples tell where the trace has no context switches.

A join event says which CPU its thread was on. If that CPU's samples before it are another thread's, and the
GC thread has none anywhere, then the other thread probably kept it from running. It may also have been
blocked, and the other thread only used a free CPU: samples cannot tell the two apart.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hotlens.model.trace import IDLE_PID, Metric, Trace

_FEWEST_SAMPLES = 5


class Intrusion(NamedTuple):
    start_ns: int
    end_ns: int
    thread: int


def measured_cpu(trace: Trace) -> Metric | None:
    """The CPU samples, if they come from a timer that sees every thread during a pause too."""
    return next((m for m in trace.metrics if m.id == "cpu" and m.unit == "ms" and not m.estimated), None)


def intrusions(trace: Trace, thread: int, cpu: int, from_ns: int, to_ns: int) -> Iterator[Intrusion]:
    """In time order. A sample stands for half an interval on either side."""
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
        run = Intrusion(max(start_ns, run.end_ns) if run else start_ns, end_ns, other)
    if run:
        yield run
