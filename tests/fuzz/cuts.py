"""A trace that is cut short holds nothing that the whole one does not."""

from collections import Counter

from hotlens.binary.columns import UNKNOWN
from hotlens.formats.nettrace.cpu_clocks import BEFORE_RECORDING, NOT_SAMPLED
from hotlens.formats.nettrace.kernel_time import KERNEL_NOT_SAMPLED

_NO_EVENTS = (BEFORE_RECORDING, NOT_SAMPLED, KERNEL_NOT_SAMPLED)
"""Rows for the CPU time that the samples leave over."""


def events_of(trace):
    """Without names, stacks and weights, which depend on what comes later in the file."""
    tids = [thread.tid for thread in trace.threads]
    events = Counter({"record": trace.events})
    for metric in trace.metrics:
        if metric.part_of or (
            metric.lasts and trace.format != "speedscope"
        ):  # chosen or pieced together from other events
            continue
        counts = [1] * len(metric.thread) if metric.count is None else metric.count.tolist()
        innermost = trace.frames.function[trace.stacks.frame[metric.stack]].tolist()
        for time_ns, thread, count, function in zip(
            metric.time_ns.tolist(), metric.thread.tolist(), counts, innermost, strict=True
        ):
            if trace.functions[function].name not in _NO_EVENTS:
                events[metric.id, time_ns, tids[thread]] += count
    if trace.gc and not trace.gc.estimated:
        events.update(("gc", each) for each in trace.gc.collections.number.tolist() if each != UNKNOWN)
    if trace.io:
        events.update(zip(trace.io.operation.tolist(), trace.io.time_ns.tolist(), strict=True))
    if trace.app_events:
        events.update(("event", time_ns) for time_ns in trace.app_events.time_ns.tolist())
    return events


def is_streamed(trace):
    """The other formats have their names or times last, and may be refused without them."""
    return trace.format in ("etl", "nettrace", "v8log", "perf", "folded")


def check_part_of(part, whole):
    invented = events_of(part) - events_of(whole)
    assert not invented, f"{len(invented)} are not in the whole trace, such as {next(iter(invented))}"
