"""Finds the thread that a slow suspension waited for: it kept running until about then, and no longer.

A thread in native code need not stop, and runs on through the pause.
"""

from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN
from hotlens.model.schedule import Schedule, State
from hotlens.model.trace import Metric, Trace
from hotlens.query.schedule import priority_in, spans_of
from hotlens.reports.explain.cpu_samples import measured_cpu
from hotlens.reports.explain.phases import Pause

_SPIN_NS = 200_000  # a thread that has reached a safe point spins for a moment before it sleeps
_NOTICING_NS = 16_000_000  # the suspending thread may look again only at the next clock tick
_MISSED_SAMPLES = 2


class Straggler(NamedTuple):
    thread: int
    priority: int
    until_ns: int
    ready_ns: int  # of its time, what it spent waiting for a CPU; UNKNOWN without switches


def straggler(trace: Trace, pause: Pause) -> Straggler | None:
    """None if no thread stands out."""
    if trace.schedule:
        return _straggler_by_switches(trace, trace.schedule, pause)
    cpu = measured_cpu(trace)
    return _straggler_by_samples(trace, cpu, pause) if cpu else None


def _straggler_by_switches(trace: Trace, schedule: Schedule, pause: Pause) -> Straggler | None:
    half_ns = (pause.stopped_ns - pause.start_ns) // 2
    earliest = pause.stopped_ns - min(half_ns, _NOTICING_NS)
    latest = min(pause.stopped_ns + _SPIN_NS, pause.end_ns)
    found = []
    for thread, owner in enumerate(trace.threads):
        if owner.process != pause.process or thread == pause.suspender:
            continue
        spans = list(spans_of(schedule, thread, pause.start_ns, pause.end_ns))
        active = [span for span in spans if span.state < State.BLOCKED]
        if active and spans[-1].state == State.BLOCKED and earliest <= active[-1].end_ns <= latest:
            lengths = [(span.state, span.end_ns - span.start_ns) for span in active]
            if sum(length for _, length in lengths) >= half_ns:
                ready_ns = sum(length for state, length in lengths if state != State.RUNNING)
                found.append(
                    Straggler(thread, priority_in(schedule, active[-1].row), active[-1].end_ns, ready_ns)
                )
    wakers = [
        schedule.waker[span.row]
        for span in spans_of(schedule, pause.suspender, earliest, pause.stopped_ns)
        if span.state == State.READIED
    ]
    return max(found, key=lambda each: (each.thread in wakers[-1:], each.until_ns), default=None)


def _straggler_by_samples(trace: Trace, cpu: Metric, pause: Pause) -> Straggler | None:
    first, end = np.searchsorted(cpu.time_ns, (pause.start_ns, pause.end_ns)).tolist()
    thread_of, time_ns, weight = cpu.thread[first:end], cpu.time_ns[first:end], cpu.weight[first:end]
    found = []
    for thread in np.unique(thread_of).tolist():
        if trace.threads[thread].process == pause.process and thread != pause.suspender:
            own = thread_of == thread
            last_ns, slack_ns = int(time_ns[own][-1]), _MISSED_SAMPLES * int(weight[own][-1])
            ran_long = 2 * int(weight[own].sum()) >= pause.stopped_ns - pause.start_ns > slack_ns
            if ran_long and pause.stopped_ns - slack_ns <= last_ns <= pause.stopped_ns + _SPIN_NS:
                found.append(Straggler(thread, UNKNOWN, min(last_ns + 1, pause.stopped_ns), UNKNOWN))
    return found[0] if len(found) == 1 else None
