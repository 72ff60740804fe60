"""Puts together what a trace tells of its processes' thread pools."""

from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Longs
from hotlens.ingest.builder import TraceBuilder
from hotlens.model.pool import (
    LONG_QUEUE_DELAY_NS,
    PoolLog,
    Pools,
    PoolSizes,
    QueueDelays,
    Starvations,
    WorkerWaits,
)
from hotlens.model.trace import Metric
from hotlens.runtimes.clr.pool.events import PoolEvent, PoolRows
from hotlens.runtimes.clr.pool.starvation import Observed, Stretches, starved_stretches
from hotlens.runtimes.clr.pool.workers import Spans, follow_workers
from hotlens.runtimes.clr.work_items import Dequeued, Queued

_NEVER: Stretches = np.empty(0, np.int64), np.empty(0, np.int64)


class Queue(NamedTuple):
    """Processes and threads are the builder's."""

    taken: Dequeued
    never_taken: Queued
    rundown_began_ns: int


def pool_log(
    builder: TraceBuilder, events: PoolRows, told: Queue, handle_waits: Metric | None, processors: int | None
) -> PoolLog | None:
    """Call when the builder has its metrics, GCs and start-up, and before stacks follow awaits."""
    processes = np.union1d(events.process, np.unique(told.taken.process)).astype(np.int32)
    if len(processes) == 0:
        return None
    workers = follow_workers(builder, events, told.taken.thread, handle_waits)
    queue = _delays(builder, told, workers.is_worker)
    process_of = np.array([thread.process for thread in builder.threads], np.int32)

    def own(spans: Spans, process: int) -> Spans:
        return spans.where(process_of[spans.thread] == process)

    starved: list[tuple[int, int, int, bool]] = []
    for process in np.unique(process_of[workers.waits.thread]).tolist():
        queued = queue.process == process
        seen = Observed(
            builder.duration_ns,
            processors,
            events.where(events.process == process),
            (queue.queued_ns[queued], queue.taken_ns[queued]) if queued.any() else None,
            own(workers.waits, process),
            (own(workers.runnable[0], process), own(workers.runnable[1], process)),
            _compiling(builder, workers.is_worker & (process_of == process)),
            _paused(builder, process),
        )
        stretches, is_certain = starved_stretches(seen)
        starved += [(process, start, end, is_certain) for start, end in zip(*stretches, strict=True)]
    whose, start_ns, end_ns, certain = np.array(starved, np.int64).reshape(-1, 4).T.copy()
    thread, began_ns, ended_ns, stack, call = workers.waits
    is_followed = np.isin(processes, process_of[workers.is_worker])
    return PoolLog(
        Pools(processes, is_followed & workers.sees_all_waits),
        _sizes(events.of(PoolEvent.WORKER_STARTS, PoolEvent.WORKER_STOPS, PoolEvent.WORKER_IDLES)),
        queue,
        WorkerWaits(process_of[thread], thread, began_ns, ended_ns, stack, call.astype(np.uint8)),
        Starvations(whose.astype(np.int32), start_ns, end_ns, certain != 0),
    )


def _delays(builder: TraceBuilder, told: Queue, is_worker: Flags) -> QueueDelays:
    """With the items that are still queued at the end, as in a deadlock. Those of workers may have run
    inline, and one that a later item has overtaken has most likely lost its event."""
    taken, left = told.taken, told.never_taken
    known = taken.queued_ns != UNKNOWN
    from_outside = np.flatnonzero(known)[~is_worker[taken.queued_by[known]]]
    newest_ns = np.full(len(builder.processes), UNKNOWN)
    np.maximum.at(newest_ns, taken.process[from_outside], taken.queued_ns[from_outside])
    # EventPipe records nothing else during its rundown. ETW does, and may have one at its start.
    is_closing = told.rundown_began_ns >= max(taken.time_ns.max(initial=0), left.time_ns.max(initial=0))
    last_ns = min(builder.duration_ns, told.rundown_began_ns) if is_closing else builder.duration_ns
    end_ns = np.array([min(each.end_ns or last_ns, last_ns) for each in builder.processes])[left.process]
    waits = ~is_worker[left.thread] & (left.time_ns > newest_ns[left.process]) & (not builder.lost_events)
    waits &= end_ns - left.time_ns >= LONG_QUEUE_DELAY_NS
    taken_ns = np.append(taken.time_ns[known], end_ns[waits])
    order = np.argsort(taken_ns, kind="stable")
    return QueueDelays(
        np.append(taken.process[known], left.process[waits]).astype(np.int32)[order],
        np.append(taken.queued_ns[known], left.time_ns[waits])[order],
        taken_ns[order],
    )


def _sizes(told: PoolRows) -> PoolSizes:
    order: Longs = np.argsort(told.process, kind="stable")
    process, workers = told.process[order].astype(np.int32), told.threads[order].astype(np.int64)
    is_new = (np.diff(process, prepend=-1) != 0) | (np.diff(workers, prepend=-1) != 0)
    return PoolSizes(process[is_new], told.time_ns[order][is_new], workers[is_new])


def _compiling(builder: TraceBuilder, threads: Flags) -> Stretches:
    if builder.startup is None:
        return _NEVER
    table = builder.startup.compilations
    chosen = threads[table.thread] & ~table.is_background
    return table.start_ns[chosen], table.end_ns[chosen]


def _paused(builder: TraceBuilder, process: int) -> Stretches:
    if builder.gc is None:
        return _NEVER
    pauses = builder.gc.pauses
    chosen = builder.gc.collections.process[pauses.collection] == process
    return pauses.start_ns[chosen], pauses.end_ns[chosen]
