"""The table of GCs, and the heap's size over time."""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.model.gc import HEAP_COUNT_CHANGE, NO_COLLECTION, GcLog
from hotlens.model.notes import counted
from hotlens.model.thread_labels import process_label
from hotlens.model.trace import Process, Thread, Trace
from hotlens.query import gc
from hotlens.query.filter import Scope
from hotlens.reports.gc import figures
from hotlens.reports.gc.results import Collection, GcPauses, GcProcess, GcSort, HeapSizes, HeapTrack
from hotlens.wording.text import printable
from hotlens.wording.units import format_moment, format_ms, format_share, known, to_ms

_MOST_PROCESSES = 100
_MOST_TRACKS = 8


def gc_pauses(scope: Scope, sort: GcSort, offset: int, limit: int, reverse: bool = False) -> GcPauses:
    log = scope.trace.gc
    if log is None:
        return {
            "count": None,
            "totalPauseMs": None,
            "estimated": False,
            "label": "GC pauses are unknown: the trace has no GC events",
            "processes": [],
            "collections": [],
            "otherPauses": [],
        }
    table, every_row = log.collections, gc.rows_by_pause(scope, log)
    rows, others = every_row[table.is_gc[every_row]], every_row[~table.is_gc[every_row]]
    pause_ns = table.pause_ns[every_row]
    measured = pause_ns[pause_ns != UNKNOWN]
    total_ms = int(measured.sum()) / 1e6 if len(measured) or not len(rows) else None
    label = "No GC was sampled" if log.estimated else "No GC ran"
    if len(rows):
        at_least = (
            "at least "
            if total_ms is not None and (len(measured) < len(pause_ns) or scope.trace.lost_events)
            else ""
        )
        label = f"{counted(len(rows), 'GC')} · paused {at_least}{format_ms(total_ms)}"
        label += f" · longest {format_ms(to_ms(table.pause_ns[rows[0]]))}"
        if log.estimated:
            label += " · estimated from samples"
    if len(others):
        label += f" · {_other_pauses(log, others, 'including' if len(rows) else 'paused')}"
    page = figures.sorted_by(scope.trace, log, rows, sort, reverse)[offset : offset + limit]
    processes = figures.by_process(scope, log, every_row)[:_MOST_PROCESSES]
    return {
        "count": len(rows),
        "totalPauseMs": total_ms,
        "estimated": log.estimated,
        "label": label,
        "processes": [_process(scope, log, found) for found in processes],
        "collections": collection_rows(scope.trace, log, page),
        "otherPauses": collection_rows(scope.trace, log, others[:limit]),
    }


def _other_pauses(log: GcLog, rows: Longs, verb: str) -> str:
    table = log.collections
    length = format_ms(int(table.pause_ns[rows].sum()) / 1e6)
    if all(table.labels[reason] == HEAP_COUNT_CHANGE for reason in table.reason[rows].tolist()):
        return f"{verb} {length} in {counted(len(rows), 'change')} of the heap count"
    return f"{verb} {length} in {counted(len(rows), 'pause')} between GCs"


def collection_rows(trace: Trace, log: GcLog, rows: Longs) -> list[Collection]:
    table, sizes = log.collections, figures.sizes_of(log)
    rates, end_ns = figures.allocation_rates(sizes), np.full(len(sizes.after), UNKNOWN, np.int64)
    np.maximum.at(end_ns, log.pauses.collection, log.pauses.end_ns)
    found: list[Collection] = []
    for row in rows.tolist():
        number, generation = known(table.number[row]), known(table.generation[row])
        gc_type, reason = (
            None if at == UNKNOWN else table.labels[at] for at in (table.type[row], table.reason[row])
        )
        function = None if log.interrupted is None else known(log.interrupted[row])
        interrupted = None if function is None else trace.functions[function].name
        start_ms, pause_ms = int(table.start_ns[row]) / 1e6, to_ms(table.pause_ns[row])
        name = "between GCs" if gc_type == NO_COLLECTION else "GC" if number is None else f"GC {number}"
        title = f"{'~' * log.is_estimated(row)}{format_ms(pause_ms)} · {name}"
        during = interrupted and f"in {printable(interrupted)}"
        facts = [fact for fact in (gc_type, reason, during, f"at {format_moment(start_ms)}") if fact]
        collection: Collection = {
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
            "estimated": log.is_estimated(row),
            "interrupted": interrupted,
            "title": title,
            "label": " · ".join(facts if generation is None else [f"gen {generation}", *facts]),
            "endMs": to_ms(end_ns[row]),
            "heapBeforeBytes": known(sizes.before[row]),
            "heapAfterBytes": known(sizes.after[row]),
            "promotedBytes": known(sizes.promoted[row]),
            "allocatedBytes": known(sizes.allocated[row]),
            "allocatedBytesPerSecond": known(rates[row]),
            "compacted": None if sizes.compacted[row] == UNKNOWN else bool(sizes.compacted[row]),
        }
        found.append(collection)
    return found


def _process(scope: Scope, log: GcLog, found: figures.ProcessPauses) -> GcProcess:
    process = scope.trace.processes[found.process]
    is_known = len(found.pause_ns) > 0 or found.other_pause_ns > 0
    p50, p90, p99, longest = (to_ms(figures.percentile(found.pause_ns, p)) for p in (50, 90, 99, 100))
    # Sampled GCs of different threads overlap.
    share = min(found.paused_ns / found.observed_ns, 1) if is_known and found.observed_ns else None
    waits = figures.join_waits(scope, log, found.process)
    facts = [printable(process_label(process)), counted(found.gcs, "GC")]
    if share is not None:
        facts.append(f"paused {format_share(share, 1, log.estimated)} of the time")
    if share is not None and len(found.pause_ns):
        facts.append(f"median {format_ms(p50)}, 99th percentile {format_ms(p99)}")
    return {
        "pid": process.pid,
        "name": process.name,
        "count": found.gcs,
        "totalPauseMs": (int(found.pause_ns.sum()) + found.other_pause_ns) / 1e6 if is_known else None,
        "pausedShare": share,
        "p50Ms": p50,
        "p90Ms": p90,
        "p99Ms": p99,
        "maxMs": longest,
        "joinWaitMs": None if waits is None else (waits / 1e6).tolist(),
        "label": " · ".join(facts),
    }


def heap_sizes(scope: Scope, buckets: int) -> HeapSizes:
    log, (start, end) = scope.trace.gc, scope.span_ns
    tracks = _heap_tracks(scope, log, buckets) if log and log.sizes else None
    return {"startMs": start / 1e6, "bucketMs": (end - start) / 1e6 / buckets, "processes": tracks}


def _heap_tracks(scope: Scope, log: GcLog, buckets: int) -> list[HeapTrack]:
    edges = scope.bucket_edges(buckets)
    rows, tracks = gc.collections_by_pause(scope, log), []
    for found in figures.by_process(scope, log, rows)[:_MOST_TRACKS]:
        own = rows[log.collections.process[rows] == found.process]
        process = scope.trace.processes[found.process]
        for thread, of_heap in figures.by_heap(log, own).items():
            sizes = figures.sizes_over_time(log, of_heap, edges)
            before, after = (list(map(known, each.tolist())) for each in sizes)
            name = process.name if thread is None else _heap_name(process, scope.trace.threads[thread])
            tracks.append(HeapTrack(pid=process.pid, name=name, beforeBytes=before, afterBytes=after))
    return tracks[:_MOST_TRACKS]


def _heap_name(process: Process, thread: Thread) -> str:
    return ", ".join(filter(None, (process.name, f"{thread.name or 'thread'} {thread.tid}")))
