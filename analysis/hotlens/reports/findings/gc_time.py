"""The time for which a process's GCs stopped it."""

from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Longs
from hotlens.query import gc
from hotlens.reports.findings.blame import Samples
from hotlens.reports.findings.case import Case, during, during_on_threads
from hotlens.reports.findings.routes import time_of_requests
from hotlens.reports.findings.words import share_of_time, time_text
from hotlens.reports.gc.figures import by_heap
from hotlens.runtimes.v8.gc_types import V8_GC_TYPES


class GcTime(NamedTuple):
    rows: Longs  # longest pause first
    pause_ns: Longs
    paused_ns: int
    share: float
    held_up: float  # how many running threads, or requests, a pause stops on average; at least 1
    text: str


def gc_time(case: Case) -> GcTime | None:
    """Where each thread has a heap of its own, of the one that was paused most."""
    log = case.trace.gc
    rows = gc.rows_by_pause(case.scope, log) if log else np.empty(0, np.int64)
    if log is None or not case.length_ns or not len(rows := rows[log.collections.pause_ns[rows] != UNKNOWN]):
        return None
    pause_ns = log.collections.pause_ns
    heaps = by_heap(log, rows)
    thread, rows = max(heaps.items(), key=lambda heap: int(pause_ns[heap[1]].sum()))
    paused_ns = min(int(pause_ns[rows].sum()), case.length_ns)
    whom = "the program" if thread is None else f"thread {case.trace.threads[thread].tid}"
    count = int(log.collections.is_gc[rows].sum())
    text = (
        f"{count:,} GC{'s' * (count != 1)} paused {whom} for {'about ' * log.is_estimated(rows[0])}"
        f"{time_text(paused_ns)}, {share_of_time(case, paused_ns)}"
    )
    return GcTime(
        rows, pause_ns[rows], paused_ns, paused_ns / case.length_ns, _held_up(case, paused_ns), text
    )


def _held_up(case: Case, paused_ns: int) -> float:
    cpu, requests = case.samples("cpu"), case.trace.requests
    running_ns = cpu.where(~in_pauses(case, cpu)).weight if cpu and cpu.metric.unit == "ms" else 0
    served_ns = time_of_requests(case, case.start_ns, case.end_ns) if requests else 0
    return max(1, running_ns / max(case.length_ns - paused_ns, 1), served_ns / case.length_ns)


def in_pauses(case: Case, samples: Samples) -> Flags:
    log = case.trace.gc
    if log is None:
        return np.zeros(len(samples.rows), np.bool_)
    rows = gc.overlapping_pauses(case.scope, log)
    start_ns, end_ns = log.pauses.start_ns[rows], log.pauses.end_ns[rows]
    if log.suspensions and (log.estimated or set(V8_GC_TYPES) & set(log.collections.labels)):
        return during_on_threads(samples, log.suspensions.thread[rows].astype(np.int64), start_ns, end_ns)
    return during(samples.metric.time_ns[samples.rows], start_ns, end_ns)
