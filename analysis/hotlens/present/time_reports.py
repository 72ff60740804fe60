"""The JSON results about time: the timeline and GC pauses."""

import numpy as np

from hotlens.model.columns import UNKNOWN, Longs
from hotlens.model.gc import GcLog
from hotlens.model.notes import counted
from hotlens.model.trace import Trace
from hotlens.present.reports import Json, totals
from hotlens.present.text import printable
from hotlens.present.units import format_moment, format_ms, known, to_ms, value_of
from hotlens.query import gc
from hotlens.query.filter import Scope
from hotlens.query.profile import Profile
from hotlens.query.timeline import timeline as bin_samples

_MOST_TRACK_VALUES = 40_000
_MOST_TRACKS = 32
_MOST_PAUSES = 1000


def timeline(profile: Profile, buckets: int) -> Json:
    scope, metric, log = profile.scope, profile.scope.metric, profile.scope.trace.gc
    binned = bin_samples(scope, buckets, min(_MOST_TRACKS, _MOST_TRACK_VALUES // buckets))
    start, end = scope.span_ns

    def values(weights: Longs) -> list[float]:
        return [value_of(metric, weight) for weight in weights.tolist()] if metric else []

    def track(row: int, weights: Longs) -> Json:
        thread = scope.trace.threads[row]
        pid = scope.trace.processes[thread.process].pid
        return {"pid": pid, "tid": thread.tid, "name": thread.name, "values": values(weights)}

    pauses = paused_ms = None
    if log is not None:
        rows = gc.overlapping_pauses(scope, log)
        pauses, paused_ms = (
            _longest_pauses(scope.trace, log, rows),
            gc.paused_between(log, rows, binned.edges_ns),
        )
    return {
        **totals(profile),
        "startMs": start / 1e6,
        "bucketMs": (end - start) / 1e6 / buckets,
        "values": values(binned.weights),
        "threads": [track(row, weights) for row, weights in binned.tracks],
        "threadCount": binned.thread_count,
        "gcPauseMs": None if paused_ms is None else (paused_ms / 1e6).tolist(),
        "gcPauses": pauses,
    }


def gc_pauses(scope: Scope, limit: int) -> Json:
    log = scope.trace.gc
    if log is None:
        label = "GC pauses are unknown: the trace has no GC events"
        return {"count": None, "totalPauseMs": None, "estimated": False, "label": label, "collections": []}
    rows = gc.collections_by_pause(scope, log)
    pause_ns = log.collections.pause_ns[rows]
    measured = pause_ns[pause_ns != UNKNOWN]
    total_ms = int(measured.sum()) / 1e6 if len(measured) or not len(rows) else None
    label = "No GC was sampled" if log.estimated else "No GC ran"
    if len(rows):
        at_least = (
            "at least "
            if total_ms is not None and (len(measured) < len(rows) or scope.trace.lost_events)
            else ""
        )
        label = f"{counted(len(rows), 'GC')} · paused {at_least}{format_ms(total_ms)}"
        label += f" · longest {format_ms(to_ms(pause_ns[0]))}"
        if log.estimated:
            label += " · estimated from samples"
    collections = [_collection(scope.trace, log, row) for row in rows[:limit].tolist()]
    return {
        "count": len(rows),
        "totalPauseMs": total_ms,
        "estimated": log.estimated,
        "label": label,
        "collections": collections,
    }


def _collection(trace: Trace, log: GcLog, row: int) -> Json:
    table = log.collections
    number, generation = known(table.number[row]), known(table.generation[row])
    gc_type, reason = (
        None if at == UNKNOWN else table.labels[at] for at in (table.type[row], table.reason[row])
    )
    function = None if log.interrupted is None else known(log.interrupted[row])
    interrupted = None if function is None else trace.functions[function].name
    start_ms, pause_ms = int(table.start_ns[row]) / 1e6, to_ms(table.pause_ns[row])
    title = (
        f"{'~' if log.estimated else ''}{format_ms(pause_ms)} · GC{'' if number is None else f' {number}'}"
    )
    during = interrupted and f"in {printable(interrupted)}"
    facts = [fact for fact in (gc_type, reason, during, f"at {format_moment(start_ms)}") if fact]
    return {
        "pid": trace.processes[table.process[row]].pid,
        "number": number,
        "generation": generation,
        "type": gc_type,
        "reason": reason,
        "startMs": start_ms,
        "pauseMs": pause_ms,
        "suspendMs": to_ms(table.suspend_ns[row]),
        "durationMs": to_ms(table.duration_ns[row]),
        "heapCount": known(table.heap_count[row]),
        "estimated": log.estimated,
        "interrupted": interrupted,
        "title": title,
        "label": " · ".join(facts if generation is None else [f"gen {generation}", *facts]),
    }


def _longest_pauses(trace: Trace, log: GcLog, rows: Longs) -> list[Json]:
    pauses, table = log.pauses, log.collections
    length = pauses.end_ns - pauses.start_ns
    longest = np.sort(rows[np.argsort(-length[rows], kind="stable")[:_MOST_PAUSES]])
    return [
        {
            "pid": trace.processes[table.process[collection]].pid,
            "number": known(table.number[collection]),
            "generation": known(table.generation[collection]),
            "startMs": int(pauses.start_ns[row]) / 1e6,
            "pauseMs": int(length[row]) / 1e6,
            "estimated": log.estimated,
        }
        for row, collection in zip(longest.tolist(), pauses.collection[longest].tolist(), strict=True)
    ]
