"""What one request was doing at each moment."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Longs, expand_ranges
from hotlens.model.requests import Phase, Requests, Segments
from hotlens.model.schedule import Schedule, State
from hotlens.model.trace import Metric, Sampler, Trace
from hotlens.query.requests import with_parts

_AFTER_PAUSE_NS = 1_000_000  # work that goes on this soon after a GC pause was waiting for its end


class Doing(IntEnum):
    """Where a request does several at once, the last counts."""

    AWAITING = 0
    QUEUED = 1
    UNKNOWN = 2  # it has a thread, of which the trace does not say whether it ran
    BLOCKED = 3
    RUNNING = 4
    PAUSED = 5  # by a GC


_DOING_IN_STATE = np.full(len(State), Doing.UNKNOWN, np.int64)
_DOING_IN_STATE[[State.RUNNING, State.BLOCKED]] = Doing.RUNNING, Doing.BLOCKED
_DOING_IN_STATE[[State.PREEMPTED, State.READIED]] = Doing.QUEUED


class Stretches(NamedTuple):
    start_ns: Longs
    end_ns: Longs
    doing: Longs
    thread: Longs


class RequestWork:
    """Of a request that is followed, and of those inside it."""

    def __init__(self, trace: Trace, requests: Requests, segments: Segments, row: int) -> None:
        self.trace, self.requests, self.segments, self.row = trace, requests, segments, row
        self.start_ns, self.handled_ns = int(requests.start_ns[row]), int(requests.handled_ns[row])
        self.end_ns = int(requests.end_ns[row])
        self.is_own: Flags = with_parts(requests, np.arange(len(requests.route)) == row)
        first, last = np.searchsorted(segments.start_ns, (self.start_ns, self.end_ns)).tolist()
        self.own_segments: Longs = first + np.flatnonzero(self.is_own[segments.request[first:last]])
        self.on_threads = self._on_threads()
        held = _joined([self.on_threads, *self._held_up()])
        self.pauses = self._pauses(held)
        awaits = self.in_phase(Phase.AWAITS)
        awaiting = self._stretches(awaits, segments.start_ns, segments.ready_ns, Doing.AWAITING)
        self._all = _joined([held, awaiting, self.pauses])

    def parts_ns(self) -> dict[Doing, int]:
        """They add up to its duration."""
        start_ns, end_ns = (np.clip(each, self.start_ns, self.end_ns) for each in self._all[:2])
        edges = np.unique(np.concatenate([start_ns, end_ns, [self.start_ns, self.end_ns]]))
        doing = np.full(len(edges), Doing.UNKNOWN, np.int64)
        for each in Doing:
            first, last = (
                np.searchsorted(edges, ends[self._all.doing == each]) for ends in (start_ns, end_ns)
            )
            at_once = np.cumsum(
                np.bincount(first, minlength=len(edges)) - np.bincount(last, minlength=len(edges))
            )
            doing[at_once > 0] = each
        return {each: int(np.diff(edges)[doing[:-1] == each].sum()) for each in Doing}

    def in_phase(self, *phases: Phase) -> Longs:
        return self.own_segments[np.isin(self.segments.phase[self.own_segments], phases)]

    def _stretches(self, rows: Longs, start_ns: Longs, end_ns: Longs, doing: Doing) -> Stretches:
        thread = self.segments.thread[rows].astype(np.int64)
        return Stretches(start_ns[rows], end_ns[rows], np.full(len(rows), doing), thread)

    def _held_up(self) -> list[Stretches]:
        own, waits = self.segments, self.in_phase(Phase.AWAITS)
        arriving = [self.start_ns], [self.handled_ns], [Doing.QUEUED], [self.requests.thread[self.row]]
        return [
            Stretches(*(np.array(column, np.int64) for column in arriving)),
            self._stretches(
                waits[own.ready_ns[waits] < own.end_ns[waits]], own.ready_ns, own.end_ns, Doing.QUEUED
            ),
            self._stretches(
                self.in_phase(Phase.BLOCKS, Phase.DISPLACED), own.start_ns, own.end_ns, Doing.BLOCKED
            ),
        ]

    def _on_threads(self) -> Stretches:
        """Its runs, cut where their threads left a CPU."""
        own, schedule = self.segments, self.trace.schedule
        runs = self._stretches(self.in_phase(Phase.RUNS), own.start_ns, own.end_ns, Doing.UNKNOWN)
        metrics = {metric.id: metric for metric in self.trace.metrics}
        found = []
        for thread in np.unique(runs.thread).tolist():
            states = _scheduled(schedule, thread) if schedule else None
            if states is None and "wall" in metrics and "cpu" in metrics:
                states = _sampled(metrics["wall"], metrics["cpu"], thread, self.start_ns, self.end_ns)
            of_thread = Stretches(*(column[runs.thread == thread] for column in runs))
            found.append(_cut(of_thread, *states) if states else of_thread)
        return _joined(found) if found else runs

    def _pauses(self, held: Stretches) -> Stretches:
        """Those that kept it from running. One in the middle of an await cost it nothing."""
        log, none = self.trace.gc, np.empty(0, np.int64)
        if log is None:
            return Stretches(none, none, none, none)
        thread = int(self.requests.thread[self.row])
        rows = np.flatnonzero((log.pauses.end_ns > self.start_ns) & (log.pauses.start_ns < self.end_ns))
        rows = rows[
            log.collections.process[log.pauses.collection[rows]] == self.trace.threads[thread].process
        ]
        start_ns, end_ns = log.pauses.start_ns[rows], log.pauses.end_ns[rows]
        begun = np.searchsorted(np.sort(held.start_ns), end_ns + _AFTER_PAUSE_NS * (not log.estimated))
        rows = np.flatnonzero(begun > np.searchsorted(np.sort(held.end_ns), start_ns, "right"))
        return Stretches(
            start_ns[rows], end_ns[rows], np.full(len(rows), Doing.PAUSED), np.full(len(rows), thread)
        )


def tells_threads_apart(trace: Trace) -> bool:
    """Whether it knows when a thread ran and when it was blocked."""
    return trace.schedule is not None or {"cpu", "wall"} <= {metric.id for metric in trace.metrics}


def _joined(parts: list[Stretches]) -> Stretches:
    return Stretches(*map(np.concatenate, zip(*parts, strict=True)))


def _scheduled(schedule: Schedule, thread: int) -> tuple[Longs, Longs] | None:
    """When the thread's state changed, and to what."""
    spans = (
        slice(*schedule.first_span[thread : thread + 2])
        if thread + 1 < len(schedule.first_span)
        else slice(0)
    )
    start_ns = schedule.start_ns[spans]
    return (start_ns, _DOING_IN_STATE[schedule.state[spans]]) if len(start_ns) else None


def _sampled(wall: Metric, cpu: Metric, thread: int, start_ns: int, end_ns: int) -> tuple[Longs, Longs]:
    """The same, from the samples that found it waiting."""

    def rows_of(metric: Metric) -> Longs:
        first, last = np.searchsorted(metric.time_ns, (start_ns, end_ns)).tolist()
        rows: Longs = first + np.flatnonzero(metric.thread[first:last] == thread)
        return rows

    rows = rows_of(wall)
    rows = rows[~np.isin(wall.time_ns[rows], cpu.time_ns[rows_of(cpu)])]
    # The runtime's sampler weighs the time since its last tick, and V8's the time until its next.
    since_ns = wall.time_ns[rows] - wall.weight[rows] * (wall.sampler == Sampler.RUNTIME)
    changes_ns = np.maximum.accumulate(np.stack([since_ns, since_ns + wall.weight[rows]], 1).ravel())
    doing = np.tile([Doing.BLOCKED, Doing.RUNNING], len(rows))
    return np.append(min([start_ns, *since_ns[:1]]), changes_ns), np.append(Doing.RUNNING, doing)


def _cut(runs: Stretches, changes_ns: Longs, doing: Longs) -> Stretches:
    first = np.searchsorted(changes_ns, runs.start_ns, "right") - 1
    counts = np.maximum(np.searchsorted(changes_ns, runs.end_ns) - first, 0)
    span, run = expand_ranges(first, counts), np.repeat(np.arange(len(first)), counts)
    since_ns = np.where(span < 0, 0, changes_ns[span])
    until_ns = np.where(
        span + 1 < len(changes_ns), changes_ns[np.minimum(span + 1, len(changes_ns) - 1)], 2**62
    )
    start_ns, end_ns = np.maximum(since_ns, runs.start_ns[run]), np.minimum(until_ns, runs.end_ns[run])
    return Stretches(start_ns, end_ns, np.where(span < 0, Doing.UNKNOWN, doing[span]), runs.thread[run])
