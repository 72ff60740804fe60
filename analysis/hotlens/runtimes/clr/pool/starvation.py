"""Finds the stretches of time in which a thread pool starved.

A pool starves when work waits for a thread while the workers that it has stand in waits and leave processors
unused. No single event says so: a long queue and a growing pool also come of computing, and blocked workers
do no harm while others are free. So time is cut into slices, and a slice is *exhausted* if

1. as many workers are in a work item as the pool lets run,
2. most of those are blocked, and too few could run to fill the processors,
3. and no GC pause explains it. Where workers compile, waits for locks are part of warming up and do not
count.

It is starved if work also waited. The queue's events tell that. Without them, the pool's own events show it:
it adds a worker that starts at once, or a worker finishes an item and goes on to the next without idling.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Flags, Longs
from hotlens.model.intervals import time_between
from hotlens.model.pool import LONG_QUEUE_DELAY_NS, Call
from hotlens.runtimes.clr.pool.events import FOR_BLOCKED_TASKS, FOR_STARVATION, PoolEvent, PoolRows
from hotlens.runtimes.clr.pool.workers import Spans

_SLICE_NS = 50_000_000
_MOST_SLICES = 2**18
_BUSY_PROCESSOR_SHARE = 0.75
_BUSY_WORKER_SHARE = 0.75  # enough where the queue shows that work waited
_GATE_NS = 1_000_000_000  # the pool takes about this long to notice that its queue stands still
_LONGEST_GAP_NS = 300_000_000
_SHORTEST_STRETCH_NS, _LEAST_IN_ALL_NS = 250_000_000, 500_000_000

Stretches = tuple[Longs, Longs]
_Means = NDArray[np.float64]


@dataclass(frozen=True)
class Observed:
    """One process."""

    duration_ns: int
    processors: int | None
    events: PoolRows
    queue: Stretches | None
    waits: Spans
    runnable: tuple[Spans, Spans]
    compiling: Stretches
    paused: Stretches


def starved_stretches(seen: Observed) -> tuple[Stretches, bool]:
    """And whether they are certain. If not, the pool was exhausted but work may not have waited."""
    slices = _Slices(seen.duration_ns)
    waits, (there, off_cpu) = seen.waits, seen.runnable
    runnable = slices.mean(there.start_ns, there.end_ns) - slices.mean(off_cpu.start_ns, off_cpu.end_ns)
    asked_for = waits.where(np.isin(waits.place, (Call.TASK, Call.SLEEP)))
    blocked = np.where(
        _widened(slices.mean(*seen.compiling) > 0),
        slices.mean(asked_for.start_ns, asked_for.end_ns),
        slices.mean(waits.start_ns, waits.end_ns),
    )
    limits = seen.events.of(PoolEvent.LIMITS)
    # In a container the pool's first minimum is the number of processors that the process may use.
    processors = max(min(filter(None, (seen.processors, *limits.threads[:1].tolist())), default=1), 1)
    goal = _goal(slices, seen.events, processors)
    stands = (blocked > np.maximum(runnable, 0)) & (runnable < _BUSY_PROCESSOR_SHARE * processors)
    stands &= slices.mean(*seen.paused) < 0.5
    if seen.queue:
        queued_ns, taken_ns = seen.queue
        is_long = taken_ns - queued_ns >= LONG_QUEUE_DELAY_NS
        work_waits = slices.mean(queued_ns[is_long], taken_ns[is_long]) >= 0.5
        return slices.stretches(stands & work_waits & (blocked + runnable >= _BUSY_WORKER_SHARE * goal)), True
    idles = slices.hold(seen.events.of(PoolEvent.WORKER_IDLES).time_ns)
    exhausted = stands & (blocked + runnable > goal - 0.5) & ~idles
    found = slices.stretches(_before_demand(slices, exhausted, _demand(slices, seen.events, idles)))
    return (found, True) if len(found[0]) else (slices.stretches(exhausted), False)


class _Slices:
    def __init__(self, duration_ns: int) -> None:
        self.length_ns = max(_SLICE_NS, duration_ns // _MOST_SLICES)
        self.edges_ns = np.arange(duration_ns // self.length_ns + 2) * self.length_ns
        self._duration_ns = duration_ns

    def mean(self, start_ns: Longs, end_ns: Longs) -> _Means:
        """How many of the stretches go on at a time."""
        return time_between(start_ns, end_ns, self.edges_ns) / self.length_ns

    def hold(self, time_ns: Longs) -> Flags:
        return np.diff(np.searchsorted(time_ns, self.edges_ns)) > 0

    def stretches(self, chosen: Flags) -> Stretches:
        """Those that are long enough to matter."""
        rows = np.flatnonzero(chosen)
        group = np.cumsum(np.diff(rows, prepend=rows[:1]) * self.length_ns > _LONGEST_GAP_NS + self.length_ns)
        counts = np.bincount(group)
        last = np.cumsum(counts) - 1
        kept = counts * self.length_ns >= _SHORTEST_STRETCH_NS
        kept &= counts[kept].sum() * self.length_ns >= _LEAST_IN_ALL_NS
        start_ns, end_ns = self.edges_ns[rows[last - counts + 1]], self.edges_ns[rows[last] + 1]
        return start_ns[kept], np.minimum(end_ns[kept], self._duration_ns)


def _widened(chosen: Flags) -> Flags:
    wide: Flags = chosen | np.append(chosen[1:], False) | np.append(False, chosen[:-1])
    return wide


def _goal(slices: _Slices, events: PoolRows, processors: int) -> Longs:
    """How many workers the pool lets run: the lesser of what held at each slice's two ends."""
    at_edges = np.zeros(len(slices.edges_ns), np.int64)
    for kind in (PoolEvent.NEW_GOAL, PoolEvent.LIMITS):
        told = events.of(kind)
        values = np.append(told.threads[:1] - 1 if len(told.threads) else 0, told.threads)
        at_edges = np.maximum(at_edges, values[np.searchsorted(told.time_ns, slices.edges_ns)])
    at_edges[at_edges == 0] = processors
    return np.minimum(at_edges[1:], at_edges[:-1])


def _demand(slices: _Slices, events: PoolRows, idles: Flags) -> Flags:
    """The slices in which the pool's events show that work had been waiting."""
    goals = events.of(PoolEvent.NEW_GOAL)
    starts = _widened(slices.hold(events.of(PoolEvent.WORKER_STARTS).time_ns))
    rises = np.diff(goals.threads, prepend=0) > 0
    # A worker that is added or has finished an item, and then idles, has found no work.
    goes_on = slices.hold(goals.time_ns[goals.reason == FOR_STARVATION])
    goes_on |= slices.hold(events.of(PoolEvent.THROUGHPUT).time_ns)
    makes_up = slices.hold(goals.time_ns[rises & (goals.reason == FOR_BLOCKED_TASKS)])
    return (goes_on | makes_up) & ~_widened(idles) | makes_up & starts


def _before_demand(slices: _Slices, exhausted: Flags, demand: Flags) -> Flags:
    """Of each run of exhausted slices, those from a little before its first sign of demand to its last. A
    sign may come in the slice that ends the run."""
    index = np.arange(len(demand))
    signs = np.concatenate([[-1], np.flatnonzero(demand), [len(demand) + 1]])
    after = np.searchsorted(signs, index)
    run_start = np.maximum.accumulate(np.where(exhausted, 0, index))
    run_end = np.minimum.accumulate(np.where(exhausted, len(index), index)[::-1])[::-1]
    is_near = ((signs[after] - index) * slices.length_ns <= _GATE_NS) | (signs[after - 1] > run_start)
    found: Flags = exhausted & (signs[after] <= run_end) & is_near
    return found
