"""Names the holder of each contended lock by what it was running.

The event has only the id of the thread that held the lock when the wait began. That thread's stack at the
same moment, or else its first sample during the wait, tells the rest.
"""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Indexes, Longs, each_row
from hotlens.binary.history import History, take
from hotlens.ingest.builder import TraceBuilder
from hotlens.model.pool import Call
from hotlens.model.stacks import ROOT, Role
from hotlens.model.trace import Metric, Tags
from hotlens.runtimes.clr.blocking_calls import Elsewhere, places_of
from hotlens.runtimes.clr.frame_roles import is_framework

_LATEST_SAMPLE_NS = 20_000_000  # later than this, the holder may well have gone on to other work
_IN_CALL = {
    Call.TASK: " waiting for a task",
    Call.SLEEP: " sleeping",
    Call.LOCK: " waiting for a lock",
    Call.WAIT: " waiting",
    Call.IO: " waiting for I/O",
}


def holder_tags(builder: TraceBuilder, waits: Metric, holder_tid: Longs) -> Tags | None:
    if not holder_tid.any():
        return None
    stack = _stacks_of_holders(builder, waits, holder_tid)
    tids, holder = np.unique(holder_tid, return_inverse=True)
    pairs, pair_of_wait = np.unique(stack.astype(np.int64) * len(tids) + holder, return_inverse=True)
    is_dotnets = [*(is_framework(module.name) for module in builder.modules), False]  # and for NO_MODULE
    distinct = np.unique(stack[stack != UNKNOWN])
    work = {
        each: _work(builder, is_dotnets, each, place)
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
    seen = metrics.get("wall") or metrics.get("cpu")
    if seen is None:
        return np.full(len(holder_tid), UNKNOWN, np.int32)
    process = np.array([thread.process for thread in builder.threads], np.int64) << 32
    key = process | np.array([(thread.tid or 0) & 0xFFFFFFFF for thread in builder.threads], np.int64)
    holder = np.where(holder_tid != 0, process[waits.thread] | holder_tid & 0xFFFFFFFF, UNKNOWN)
    rows = np.flatnonzero(np.isin(key, holder)[seen.thread])
    time_ns, history = seen.time_ns[rows], History(key[seen.thread[rows]], seen.time_ns[rows])
    stacks = seen.stack[rows]

    following = history.next(holder, waits.time_ns)
    stack = take(stacks, following, UNKNOWN)
    is_late = take(time_ns, following, 0) > waits.time_ns + np.minimum(waits.weight, _LATEST_SAMPLE_NS)
    # A holder that waits for a lock by then has most likely let go of this one, and wants it again.
    stack[is_late | (places_of(builder, np.maximum(stack, ROOT)) == Call.LOCK)] = UNKNOWN
    if seen.lasts:
        latest = history.latest(holder, waits.time_ns)
        before = take(stacks, latest, UNKNOWN)
        covers = take(time_ns + seen.weight[rows], latest, 0) > waits.time_ns
        stack = np.where(covers & (places_of(builder, np.maximum(before, ROOT)) != Call.LOCK), before, stack)
    return stack


def _work(builder: TraceBuilder, is_dotnets: list[bool], stack: int, place: int) -> str | None:
    """The innermost method that is not .NET's own, or else the innermost outside its threading."""
    if place in (Elsewhere.IDLE, Elsewhere.NO_STACK):
        return None
    managed = []
    while stack != ROOT and builder.frames.role[frame := builder.stacks.frame[stack]] != Role.HANDOVER:
        function = builder.functions[builder.frames.function[frame]]
        if function.clr_methods and function.clr_methods[0].token:
            managed.append(function)
        stack = builder.stacks.parent[stack]
    chosen = [each for each in managed if not is_dotnets[each.module]]
    chosen += [each for each in managed if not each.name.startswith(("System.Threading.", "Interop"))]
    return chosen[0].short_name + (_IN_CALL[Call(place)] if place < len(Call) else "") if chosen else None
