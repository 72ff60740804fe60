"""The figures of the GC table: their order, their spread in each process, and heap sizes over time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.model.gc import GcLog, HeapSizes, JoinRole
from hotlens.model.trace import Trace
from hotlens.query import gc
from hotlens.query.filter import Scope
from hotlens.query.profile import sum_by
from hotlens.reports.gc.results import GcSort
from hotlens.reports.ordering import alphabetical_ranks
from hotlens.runtimes.v8.gc_types import V8_GC_TYPES

_ASCENDING = ("time", "number", "process", "reason", "interrupted")
_SORT_KEYS: dict[GcSort, Callable[[GcLog], Longs]] = {
    "pause": lambda log: log.collections.pause_ns,
    "time": lambda log: np.arange(len(log.collections.start_ns)),
    "number": lambda log: log.collections.number,
    "suspend": lambda log: log.collections.suspend_ns,
    "duration": lambda log: log.collections.duration_ns,
    "generation": lambda log: log.collections.generation,
    "before": lambda log: sizes_of(log).before,
    "after": lambda log: sizes_of(log).after,
    "promoted": lambda log: sizes_of(log).promoted,
    "allocated": lambda log: sizes_of(log).allocated,
    "rate": lambda log: allocation_rates(sizes_of(log)),
}


class ProcessPauses(NamedTuple):
    process: int
    gcs: int
    pause_ns: Longs  # of those GCs for which it is known, shortest first
    other_pause_ns: int  # outside any GC
    paused_ns: int  # within the range
    observed_ns: int


def sizes_of(log: GcLog) -> HeapSizes:
    return log.sizes or HeapSizes(*[np.full(len(log.collections.process), UNKNOWN, np.int64)] * 6)


def allocation_rates(sizes: HeapSizes) -> Longs:
    """In bytes a second."""
    known = (sizes.allocated != UNKNOWN) & (sizes.allocating_ns > 0)
    rate = np.minimum(sizes.allocated * 1e9 / np.maximum(sizes.allocating_ns, 1), 2**62)
    return np.where(known, np.rint(rate), UNKNOWN).astype(np.int64)


def sorted_by(trace: Trace, log: GcLog, rows: Longs, sort: GcSort, reverse: bool) -> Longs:
    """Unknown comes last either way, and ties keep their order."""
    keys = _sort_keys(trace, log, sort)[rows].astype(np.int64)
    return rows[np.lexsort((keys if (sort in _ASCENDING) != reverse else -keys, keys == UNKNOWN))]


def _sort_keys(trace: Trace, log: GcLog, sort: GcSort) -> Longs:
    table = log.collections
    if sort == "process":
        return np.array([UNKNOWN if each.pid is None else each.pid for each in trace.processes])[
            table.process
        ]
    if sort == "reason":
        return np.append(alphabetical_ranks(table.labels), UNKNOWN)[table.reason]
    if sort == "interrupted":
        ranks = np.append(alphabetical_ranks(trace.functions.names), UNKNOWN)
        return np.full(len(table.process), UNKNOWN) if log.interrupted is None else ranks[log.interrupted]
    return _SORT_KEYS[sort](log)


def by_process(scope: Scope, log: GcLog, rows: Longs) -> list[ProcessPauses]:
    """Most time paused first."""
    table, overlapping = log.collections, gc.overlapping_pauses(scope, log)
    owner, found = table.process[log.pauses.collection[overlapping]], []
    is_gc = table.is_gc
    for process in np.unique(table.process[rows]).tolist():
        own = rows[table.process[rows] == process]
        pause_ns, other_ns = table.pause_ns[own[is_gc[own]]], int(table.pause_ns[own[~is_gc[own]]].sum())
        life = scope.trace.processes[process]
        start = max(scope.span_ns[0], life.start_ns or 0)
        end = max(min(scope.span_ns[1], life.end_ns or scope.trace.duration_ns), start)
        paused = gc.paused_between(log, overlapping[owner == process], np.array([start, end]))
        known = np.sort(pause_ns[pause_ns != UNKNOWN])
        found.append(ProcessPauses(process, len(pause_ns), known, other_ns, int(paused[0]), end - start))
    return sorted(found, key=lambda each: -int(each.pause_ns.sum()) - each.other_pause_ns)


def percentile(ascending: Longs, percent: int) -> int:
    """By nearest rank, so that it is the length of a real pause."""
    return int(ascending[-(-percent * len(ascending) // 100) - 1]) if len(ascending) else UNKNOWN


def join_waits(scope: Scope, log: GcLog, process: int) -> Longs | None:
    """For each heap, also outside pauses, where background GCs do most of their work."""
    if (joins := log.joins) is None:
        return None
    first, end = np.searchsorted(joins.start_ns, (scope.from_ns, scope.to_ns)).tolist()
    is_own = scope.trace.process_of_thread == process
    rows = first + np.flatnonzero(is_own[joins.thread[first:end]])
    if len(rows) == 0:
        return None
    waits = rows[(joins.role[rows] == JoinRole.WAITER) & (joins.end_ns[rows] != UNKNOWN)]
    length_ns = joins.end_ns[waits] - joins.start_ns[waits]
    return sum_by(joins.heap[waits].astype(np.int64), length_ns, int(joins.heap[rows].max()) + 1)


def by_heap(log: GcLog, rows: Longs) -> dict[int | None, Longs]:
    """A process's GCs by thread, if several threads collected heaps of their own. Otherwise under None."""
    table = log.collections
    is_of_v8 = np.array([*(label in V8_GC_TYPES for label in table.labels), False])[table.type[rows]]
    if log.suspensions is None or not is_of_v8.all():
        return {None: rows}
    thread = np.full(len(table.type), UNKNOWN)
    thread[log.pauses.collection] = log.suspensions.thread
    threads = np.unique(thread[rows]).tolist()
    return {each: rows[thread[rows] == each] for each in threads} if len(threads) > 1 else {None: rows}


def sizes_over_time(log: GcLog, rows: Longs, edges_ns: Longs) -> tuple[Longs, Longs]:
    """In each bucket, the largest size before one of these GCs and the size after the last."""
    sizes, rows = sizes_of(log), np.sort(rows)
    bucket = np.searchsorted(edges_ns[1:-1], log.collections.start_ns[rows], "right")
    before, last = (np.full(len(edges_ns) - 1, UNKNOWN, np.int64) for _ in range(2))
    np.maximum.at(before, bucket, sizes.before[rows])
    np.maximum.at(last, bucket, np.where(sizes.after[rows] == UNKNOWN, UNKNOWN, rows))
    return before, np.where(last == UNKNOWN, UNKNOWN, sizes.after[last])
