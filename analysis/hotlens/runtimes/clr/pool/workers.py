"""When the pool's workers could run, and where they stood when they could not.

Context switches tell that exactly. The runtime's sampler tells it by each sample's stack. The runtime's own
events about waits have the surest stacks, but they miss sleeps and I/O, so they stand alone only where the
trace has nothing else.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.binary.history import MISSING, History, take
from hotlens.ingest.builder import TraceBuilder
from hotlens.model.pool import Call
from hotlens.model.trace import Metric
from hotlens.runtimes.clr.blocking_calls import Elsewhere, is_in_pool, places_of
from hotlens.runtimes.clr.pool.events import PoolEvent, PoolRows

_MOST_LOOKS = 10_000
_STANDING_CPU_SHARE = 0.02  # even on a loaded machine, code that computes gets more of its wall time


class Spans(NamedTuple):
    thread: Indexes
    start_ns: Longs
    end_ns: Longs
    stack: Indexes
    place: Longs  # a Call or an Elsewhere

    def where(self, chosen: Flags | Longs) -> "Spans":
        columns: Iterable[Any] = self
        return Spans(*(column[chosen] for column in columns))


class Workers(NamedTuple):
    is_worker: Flags  # for each thread
    waits: Spans  # each in a Call
    runnable: tuple[Spans, Spans]  # all of the first that is not in the second
    sees_all_waits: bool


def follow_workers(
    builder: TraceBuilder, events: PoolRows, took_work: Longs, handle_waits: Metric | None
) -> Workers:
    metrics = {metric.id: metric for metric in builder.metrics}
    wall, cpu, blocked = metrics.get("wall"), metrics.get("cpu"), metrics.get("blocked")
    is_worker = np.zeros(len(builder.threads), np.bool_)
    is_worker[took_work] = True
    is_worker[events.of(PoolEvent.WORKER_STARTS, PoolEvent.WORKER_IDLES).thread] = True
    for metric in filter(None, (wall or cpu, handle_waits)):
        is_worker[_seen_in_pool(builder, metric)] = True

    def spans(metric: Metric | None) -> Spans:
        if metric is None:
            return Spans(*(np.empty(0, kind) for kind in ("i4", "i8", "i8", "i4", "i8")))
        rows = np.flatnonzero(is_worker[metric.thread])
        start_ns, stack = metric.time_ns[rows], metric.stack[rows]
        return Spans(
            metric.thread[rows], start_ns, start_ns + metric.weight[rows], stack, places_of(builder, stack)
        )

    logged = _logged_waits(spans(handle_waits), spans(metrics.get("contention")))
    if wall is None:
        return Workers(is_worker, logged.where(logged.place < len(Call)), (spans(cpu), spans(None)), False)
    if wall.lasts:
        off_cpu = spans(blocked)
        runnable = spans(wall), off_cpu
        waits, _ = _named_by(logged, _without_idling(off_cpu, events.of(PoolEvent.WORKER_IDLES)))
    else:
        samples = spans(wall)
        samples = samples.where(samples.place != Elsewhere.IDLE)
        stands = (samples.place < len(Call)) | _hardly_runs(builder, wall, cpu)[samples.stack]
        runnable = samples.where(~stands), spans(None)
        waits = _joined(*_named_by(logged, samples.where(stands)))
    waits.place[waits.place == Elsewhere.PROGRAM] = Call.IO
    waits.place[waits.place == Elsewhere.NO_STACK] = Call.WAIT
    return Workers(is_worker, waits.where(waits.place < len(Call)), runnable, True)


def _seen_in_pool(builder: TraceBuilder, metric: Metric) -> Indexes:
    """A worker that was blocked before the recording began has no event. A few of its stacks show it."""
    count = len(metric.thread)
    last = np.zeros(len(builder.threads), np.int64)
    last[metric.thread] = np.arange(count)
    rows = np.append(last, np.arange(0, count, count // _MOST_LOOKS + 1))
    threads: Indexes = metric.thread[rows[is_in_pool(builder, metric.stack[rows])]]
    return threads


def _logged_waits(on_handles: Spans, on_locks: Spans) -> Spans:
    on_handles.place[np.isin(on_handles.place, (Elsewhere.PROGRAM, Elsewhere.RUNTIME))] = Call.WAIT
    on_locks.place[on_locks.place != Elsewhere.NO_STACK] = Call.LOCK
    pairs: Iterable[Any] = zip(on_handles, on_locks, strict=True)
    both = Spans(*(np.concatenate(pair) for pair in pairs))
    return both.where(both.place != Elsewhere.NO_STACK)


def _without_idling(off_cpu: Spans, idles: PoolRows) -> Spans:
    """For waits without a stack. A worker says so before it idles, unless it did before the recording."""
    starts = History(off_cpu.thread, off_cpu.start_ns)
    is_idle = np.zeros(len(off_cpu.thread) + 1, np.bool_)
    is_idle[starts.next(idles.thread, idles.time_ns)] = True
    is_idle[np.unique(off_cpu.thread, return_index=True)[1]] = True
    return off_cpu.where(~is_idle[:-1] | (off_cpu.place != Elsewhere.NO_STACK))


def _hardly_runs(builder: TraceBuilder, wall: Metric, cpu: Metric | None) -> Flags:
    """For each stack, whether its innermost function was seen next to never running."""
    function = np.append(builder.frames.function, len(builder.functions))[builder.stacks.frame]
    size = len(builder.functions) + 1
    ran_ns = np.bincount(function[cpu.stack], cpu.weight, size) if cpu else np.zeros(size)
    wall_ns = np.bincount(function[wall.stack], wall.weight, size)
    found: Flags = (ran_ns < _STANDING_CPU_SHARE * wall_ns)[function]
    return found


def _named_by(logged: Spans, waits: Spans) -> tuple[Spans, Indexes]:
    """The waits with the stacks of the logged ones in which they lie, and the rows of those."""
    middle_ns = waits.start_ns + (waits.end_ns - waits.start_ns) // 2
    row = History(logged.thread, logged.start_ns).latest(waits.thread, middle_ns)
    row[take(logged.end_ns, row, 0) < middle_ns] = MISSING
    found = np.flatnonzero(row != MISSING)
    stack, place = waits.stack.copy(), waits.place.copy()
    stack[found], place[found] = logged.stack[row[found]], logged.place[row[found]]
    return waits._replace(stack=stack, place=place), row


def _joined(samples: Spans, logged_row: Indexes) -> Spans:
    """A thread's samples on one stack are one wait, unless a tick passed between them or the log has two."""
    order = np.argsort(samples.thread, kind="stable")
    samples, logged_row = samples.where(order), logged_row[order]
    thread, start_ns, end_ns, stack, _ = samples
    is_first = np.ones(len(order) + 1, np.bool_)
    is_first[1:-1] = (
        (thread[1:] != thread[:-1]) | (stack[1:] != stack[:-1]) | (logged_row[1:] != logged_row[:-1])
    )
    is_first[1:-1] |= (start_ns[1:] - end_ns[:-1] > (end_ns - start_ns)[1:]) & (logged_row[1:] == MISSING)
    waits = samples.where(is_first[:-1])._replace(end_ns=end_ns[is_first[1:]])
    # Ticks are irregular, so a sample's weight can reach beyond the thread's next sample.
    follows = np.flatnonzero(waits.thread[1:] == waits.thread[:-1])
    waits.end_ns[follows] = np.minimum(waits.end_ns[follows], waits.start_ns[follows + 1])
    return waits.where(np.argsort(waits.start_ns, kind="stable"))
