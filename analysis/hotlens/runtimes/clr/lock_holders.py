"""Names the holder of each contended lock by what it was running.

The event has only the id of the thread that held the lock when the wait began. That thread's stack at the
same moment, or else its first sample during the wait, tells the rest.
"""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Indexes, Longs, each_row, expand_ranges
from hotlens.binary.history import MISSING, History, take
from hotlens.ingest.builder import TraceBuilder
from hotlens.model.code import Function
from hotlens.model.pool import Call
from hotlens.model.schedule import Schedule, State
from hotlens.model.stacks import ROOT, Role
from hotlens.model.trace import Metric, Tags
from hotlens.runtimes.clr.blocking_calls import Elsewhere, places_of
from hotlens.runtimes.clr.frame_roles import is_framework

_LATEST_SAMPLE_NS = 20_000_000  # a holder without CPU samples until then waited in a place that is not known
_IN_CALL = {
    Call.TASK: " waiting for a task",
    Call.SLEEP: " sleeping",
    Call.WAIT: " waiting",
    Call.IO: " waiting for I/O",
}


def holder_tags(builder: TraceBuilder, waits: Metric, holder_tid: Longs) -> Tags | None:
    if not holder_tid.any():
        return None
    stack = _stacks_of_holders(builder, waits, holder_tid)
    tids, holder = np.unique(holder_tid, return_inverse=True)
    pairs, pair_of_wait = np.unique(stack.astype(np.int64) * len(tids) + holder, return_inverse=True)
    modules = [*(module.name for module in builder.modules), ""]  # the last for NO_MODULE
    distinct = np.unique(stack[stack != UNKNOWN])
    work = {
        each: _work(builder, modules, each, place)
        for each, place in each_row(distinct, places_of(builder, distinct))
    }
    names: dict[str, int] = {}
    rows = each_row(pairs // len(tids), tids[pairs % len(tids)])
    tag = [names.setdefault(_name(work.get(each), tid), len(names)) for each, tid in rows]
    return Tags("Lock held by", tuple(names), np.array(tag, np.int32)[pair_of_wait])


def _name(work: str | None, tid: int) -> str:
    thread = f"thread {tid}" if tid else "[unknown thread]"
    return f"{work}, on {thread}" if work else thread


def _stacks_of_holders(builder: TraceBuilder, waits: Metric, holder_tid: Longs) -> Indexes:
    """UNKNOWN where the holder was not seen."""
    metrics = {metric.id: metric for metric in builder.metrics}
    # With context switches, `wall` also has the stack that a preempted thread was last seen with, which may
    # be from before it took the lock.
    kinds = ("cpu", "blocked") if "blocked" in metrics else ("wall",) if "wall" in metrics else ("cpu",)
    process = np.array([thread.process for thread in builder.threads], np.int64) << 32
    key = process | np.array([(thread.tid or 0) & 0xFFFFFFFF for thread in builder.threads], np.int64)
    holder = np.where(holder_tid != 0, process[waits.thread] | holder_tid & 0xFFFFFFFF, UNKNOWN)
    stack, seen_ns = np.full(len(holder), UNKNOWN, np.int32), waits.time_ns + waits.weight
    if kinds == ("cpu",):
        seen_ns = np.minimum(seen_ns, waits.time_ns + _LATEST_SAMPLE_NS)
    if "blocked" in metrics and builder.schedule:
        metrics["blocked"] = _waits_as_seen(builder.schedule, np.flatnonzero(np.isin(key, holder)))
    for seen in (metrics[kind] for kind in kinds if kind in metrics):
        rows = np.flatnonzero(np.isin(key, holder)[seen.thread])
        time_ns = seen.time_ns[rows]
        last_ns = time_ns + seen.weight[rows] * seen.lasts
        first = History(key[seen.thread[rows]], last_ns).next(holder, waits.time_ns)
        first_ns = np.maximum(take(time_ns, first, 0), waits.time_ns)
        is_earlier = (first != MISSING) & (first_ns < seen_ns)
        stack[is_earlier], seen_ns[is_earlier] = seen.stack[rows[first[is_earlier]]], first_ns[is_earlier]
    return stack


def _waits_as_seen(schedule: Schedule, threads: Longs) -> Metric:
    """The metric `blocked` lends a wait that was not looked at the stack of another. Here it has UNKNOWN."""
    threads = threads[threads < len(schedule.first_span) - 1]
    counts = np.diff(schedule.first_span)[threads]
    spans, thread = expand_ranges(schedule.first_span[threads], counts), np.repeat(threads, counts)
    is_wait = schedule.state[spans] == State.BLOCKED
    spans, thread = spans[is_wait], thread[is_wait].astype(np.int32)
    start_ns, end_ns = schedule.start_ns[spans], schedule.start_ns[spans + 1]
    return Metric(
        "blocked", "ms", False, start_ns, thread, schedule.stack[spans], end_ns - start_ns, lasts=True
    )


def _work(builder: TraceBuilder, modules: list[str], stack: int, place: int) -> str | None:
    """The innermost method that is not .NET's own, or else the innermost outside its threading. A holder that
    waits for a lock has most likely let go of this one, and wants it again."""
    if place in (Elsewhere.IDLE, Elsewhere.NO_STACK, Call.LOCK):
        return None
    found: Function | None = None
    while stack != ROOT and builder.frames.role[frame := builder.stacks.frame[stack]] != Role.HANDOVER:
        function, stack = builder.functions[builder.frames.function[frame]], builder.stacks.parent[stack]
        if not function.clr_methods or not function.clr_methods[0].token:
            continue
        if not is_framework(modules[function.module]):
            found = function
            break
        if not function.name.startswith(("System.Threading.", "System.Diagnostics.Tracing.", "Interop")):
            found = found or function
        if modules[function.module].startswith("Microsoft.AspNetCore"):
            break  # what lies beyond is the middleware that every request passes through
    return found.short_name + (_IN_CALL[Call(place)] if place < len(Call) else "") if found else None
