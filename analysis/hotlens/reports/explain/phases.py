"""What each GC thread did, moment by moment, in one pause.

A server GC has a thread for each heap. One of them suspends the program. They then work in parallel, and meet
in *joins*: all wait for the last to arrive, which does some work single-threaded and restarts the others.
A workstation GC has one thread, and no joins.

Each thread gets a *lane* of *segments*, in three steps:
1. Read the pause's joins, and check that none was lost.
2. Plan the lane from the joins alone: what the thread had to do.
3. Split the plan where the thread was off its CPU, by context switches or else by CPU samples.

Here heap 1 is preempted from 3 to 8 ms, and so is the last to arrive, at 9 ms:

    ms       heap 0, planned    heap 1, planned    heap 1, split
     0-1     suspending
     1-3     working            working            working
     3-4     working            working            stolen
     4-8     waiting            working            stolen
     8-9     waiting            working            working
     9-10    waiting            single-threaded    single-threaded
    10-11    waking             restarting         restarting
    11-12    single-threaded

Context switches alone would mislead: heap 0 has nothing to do from 4 to 10 ms, so a thread that uses its CPU
then takes nothing from it. causes.py goes on to say how much of the stolen time made the pause longer.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN
from hotlens.model.gc import JoinRole, Joins
from hotlens.model.schedule import NOBODY, Schedule, State
from hotlens.model.trace import Trace
from hotlens.query.schedule import Span, awaited_cpu, spans_of, turns_on
from hotlens.reports.explain.cpu_samples import sampled_turns

_EARLIER_ROWS = 4096  # searched for joins that were under way when the pause began


class Activity(Enum):
    SUSPENDING = "suspending"
    WORKING = "working"
    SINGLE_THREADED = "single-threaded"
    RESTARTING = "restarting"
    WAITING = "waiting"
    WAKING = "waking"  # released or readied, and not known to be kept from running
    BLOCKED = "blocked"
    STOLEN = "stolen"
    UNKNOWN = "unknown"


class Pause(NamedTuple):
    process: int
    start_ns: int
    stopped_ns: int  # when the program's threads all stood still
    end_ns: int
    suspender: int  # the thread that stopped them
    heap_count: int
    of_background_gc: bool
    starts_gc: bool


class Arrival(NamedTuple):
    """One heap at one join: a row of `Joins`."""

    thread: int
    heap: int
    stage: str | None
    role: int
    start_ns: int
    restart_ns: int
    end_ns: int
    cpu: int


class Segment(NamedTuple):
    start_ns: int
    end_ns: int
    activity: Activity
    stage: str | None  # the join that it is in, or works towards
    planned: Activity  # what the joins alone would make of it
    span: int = UNKNOWN  # in the schedule
    cpu: int = UNKNOWN  # this and the rest only where the time was stolen
    holder: int = UNKNOWN
    holder_priority: int = UNKNOWN

    @property
    def in_join(self) -> bool:
        return self.planned in (Activity.WAITING, Activity.WAKING)

    @property
    def interval(self) -> tuple[int, int]:
        return self.start_ns, self.end_ns

    @property
    def length_ns(self) -> int:
        return self.end_ns - self.start_ns


@dataclass(frozen=True)
class Lane:
    heap: int
    thread: int
    segments: list[Segment]

    def between(self, from_ns: int, to_ns: int) -> list[Segment]:
        found = []
        for index in range(bisect_right(self.segments, from_ns, key=lambda p: p.end_ns), len(self.segments)):
            segment = self.segments[index]
            if segment.start_ns >= to_ns:
                break
            found.append(
                segment._replace(start_ns=max(segment.start_ns, from_ns), end_ns=min(segment.end_ns, to_ns))
            )
        return found


class MissingJoins(Enum):
    """Why the GC threads cannot be followed."""

    NOT_RECORDED = auto()
    LOST = auto()


@dataclass(frozen=True)
class Phases:
    pause: Pause
    lanes: list[Lane]  # by heap; empty if joins are missing
    suspender: Lane
    last_arrivals: list[Arrival]  # one for each join, by time
    missing_joins: MissingJoins | None


def phases_of(trace: Trace, joins: Joins | None, pause: Pause) -> Phases:
    arrivals = _arrivals(trace, joins, pause) if joins else []
    restarter_of = _restarters(arrivals)
    if arrivals:
        missing = None if _are_complete(arrivals, restarter_of, pause) else MissingJoins.LOST
    else:
        missing = _why_no_joins(trace, joins, pause)
    # By the time that any heap reaches a join, all have been told to start.
    signalled_ns = arrivals[0].start_ns if arrivals else pause.stopped_ns

    def lane(thread: int, own: list[Arrival]) -> Lane:
        switches = trace.schedule and _Switches(trace.schedule, thread, signalled_ns)
        segments = [
            part
            for planned, if_blocked in _plan(pause, thread, own, restarter_of)
            for part in (
                switches.split(planned, if_blocked) if switches else _split_by_samples(trace, own, planned)
            )
        ]
        return Lane(own[0].heap if own else 0, thread, segments)

    if missing:
        return Phases(pause, [], lane(pause.suspender, []), [], missing)
    by_thread: dict[int, list[Arrival]] = defaultdict(list)
    for arrival in arrivals:
        by_thread[arrival.thread].append(arrival)
    lanes = {thread: lane(thread, own) for thread, own in by_thread.items()}
    suspender = lanes.get(pause.suspender) or lane(pause.suspender, [])
    by_heap = sorted(lanes.values(), key=lambda each: each.heap) or [suspender]
    return Phases(pause, by_heap, suspender, [each for each in arrivals if each.role == JoinRole.LAST], None)


# Step 1: the joins


def _arrivals(trace: Trace, joins: Joins, pause: Pause) -> list[Arrival]:
    """Of the suspender's team only: a background GC's threads go on during a foreground GC."""
    first, end = np.searchsorted(joins.start_ns, (pause.start_ns, pause.end_ns)).tolist()
    rows = np.arange(max(first - _EARLIER_ROWS, 0), end)
    rows = rows[(rows >= first) | (joins.end_ns[rows] > pause.start_ns)]
    own = [t for t in np.unique(joins.thread[rows]).tolist() if trace.threads[t].process == pause.process]
    in_background = joins.in_background[rows][joins.thread[rows] == pause.suspender].any()
    rows = rows[np.isin(joins.thread[rows], own) & (joins.in_background[rows] == in_background)]
    columns = (getattr(joins, name)[rows].tolist() for name in Arrival._fields)
    return [
        Arrival(thread, heap, None if stage == UNKNOWN else joins.stages[stage], *rest)
        for thread, heap, stage, *rest in zip(*columns, strict=True)
    ]


def _restarters(arrivals: list[Arrival]) -> dict[Arrival, Arrival]:
    """For each waiter, who let it go. A stage can recur, so it is the last to restart before the wait
    ended."""
    by_stage: dict[str | None, list[Arrival]] = defaultdict(list)
    for arrival in arrivals:
        if arrival.role != JoinRole.WAITER:
            by_stage[arrival.stage].append(arrival)
    found = {}
    for waiter in (each for each in arrivals if each.role == JoinRole.WAITER):
        restarters = by_stage[waiter.stage]
        if earlier := bisect_right(restarters, waiter.end_ns, key=lambda each: each.restart_ns):
            found[waiter] = restarters[earlier - 1]
    return found


def _are_complete(arrivals: list[Arrival], restarter_of: dict[Arrival, Arrival], pause: Pause) -> bool:
    """Every heap must be at every join. One that straddles an end of the pause is seen only in part."""
    heaps, threads = len({each.heap for each in arrivals}), len({each.thread for each in arrivals})
    if threads != heaps or any(each.end_ns == UNKNOWN for each in arrivals):
        return False
    inside = [each for each in arrivals if each.start_ns >= pause.stopped_ns and each.end_ns <= pause.end_ns]
    if inside and heaps < pause.heap_count and not pause.of_background_gc:
        return False
    waiters = Counter(restarter_of.values())
    return all(
        each in restarter_of if each.role == JoinRole.WAITER else waiters[each] == heaps - 1
        for each in inside
        if each.role != JoinRole.FIRST
    )


def _why_no_joins(trace: Trace, joins: Joins | None, pause: Pause) -> MissingJoins | None:
    """None if the pause needs none."""
    if pause.heap_count == 1:
        return None
    if joins is None:
        return MissingJoins.NOT_RECORDED
    # A background GC may keep only the time to suspend, when a blocking one runs first.
    if pause.end_ns == pause.stopped_ns:
        return None
    # Heap 0's thread may stop the program to change the heap count, find a background GC, and give up.
    in_background = joins.in_background[joins.thread == pause.suspender]
    if not pause.starts_gc and len(in_background) and not in_background.any():
        return None
    # Joins are recorded for all of a process's GCs or for none.
    earlier = np.unique(joins.thread[: np.searchsorted(joins.start_ns, pause.start_ns)])
    has_joined = any(trace.threads[thread].process == pause.process for thread in earlier.tolist())
    return MissingJoins.LOST if has_joined else MissingJoins.NOT_RECORDED


# Step 2: the plan


class _IfBlocked(Enum):
    """What it would mean if the thread were blocked in a segment."""

    STALLED = auto()  # it has work
    EXPECTED = auto()  # it waits for other threads
    NOT_STARTED = auto()  # it may still be in its sleep between GCs


def _plan(
    pause: Pause, thread: int, arrivals: list[Arrival], restarter_of: dict[Arrival, Arrival]
) -> Iterator[tuple[Segment, _IfBlocked]]:
    """Each step gives only its end, and starts where the one before ended. Empty ones drop out."""
    suspends = thread == pause.suspender
    steps: list[tuple[int, Activity, str | None, _IfBlocked]] = []
    if suspends:
        steps.append((pause.stopped_ns, Activity.SUSPENDING, None, _IfBlocked.EXPECTED))
    for arrival in arrivals:
        stage, if_blocked = arrival.stage, _IfBlocked.STALLED if steps else _IfBlocked.NOT_STARTED
        steps.append((arrival.start_ns, Activity.WORKING, stage, if_blocked))
        if arrival.role == JoinRole.WAITER:
            # It is released at some moment of the restart, and for certain by the restart's end.
            restart_ns = released_ns = arrival.end_ns
            if restarter := restarter_of.get(arrival):
                restart_ns, released_ns = restarter.restart_ns, min(restarter.end_ns, arrival.end_ns)
            steps.append((restart_ns, Activity.WAITING, stage, _IfBlocked.EXPECTED))
            steps.append((released_ns, Activity.WAKING, stage, _IfBlocked.EXPECTED))
            steps.append((arrival.end_ns, Activity.WAKING, stage, _IfBlocked.STALLED))
        else:
            steps.append((arrival.restart_ns, Activity.SINGLE_THREADED, stage, _IfBlocked.STALLED))
            steps.append((arrival.end_ns, Activity.RESTARTING, stage, _IfBlocked.STALLED))
    if suspends:
        # A background GC's first pause ends with a wait for its own threads to get going.
        if_blocked = _IfBlocked.EXPECTED if pause.of_background_gc else _IfBlocked.STALLED
        steps.append(
            (pause.end_ns, Activity.SINGLE_THREADED if arrivals else Activity.WORKING, None, if_blocked)
        )
    reached = pause.start_ns if suspends else pause.stopped_ns
    for until, activity, stage, if_blocked in steps:
        if (end := min(until, pause.end_ns)) > reached:
            yield Segment(reached, end, activity, stage, planned=activity), if_blocked
            reached = end


# Step 3: time off the CPU


def _split_by_samples(trace: Trace, arrivals: list[Arrival], planned: Segment) -> Iterator[Segment]:
    reached = planned.start_ns
    if arrivals and planned.activity != Activity.WAITING:
        # The CPU is that of the join which it reaches next, or of its last.
        arrival = next((each for each in arrivals if each.start_ns >= planned.end_ns), arrivals[-1])
        for turn in sampled_turns(trace, arrival.thread, arrival.cpu, *planned.interval):
            if turn.start_ns > reached:
                yield planned._replace(start_ns=reached, end_ns=turn.start_ns)
            stolen = planned._replace(activity=Activity.STOLEN, cpu=arrival.cpu, holder=turn.thread)
            yield stolen._replace(start_ns=turn.start_ns, end_ns=turn.end_ns)
            reached = turn.end_ns
    if reached < planned.end_ns:
        yield planned._replace(start_ns=reached)


@dataclass(frozen=True)
class _Switches:
    """Without recorded wake-ups, a thread seems blocked until it runs. The GC's own events then tell from
    when it was ready: the signal to start, or the end of a restart."""

    schedule: Schedule
    thread: int
    signalled_ns: int

    def split(self, planned: Segment, if_blocked: _IfBlocked) -> Iterator[Segment]:
        if planned.activity == Activity.WAITING:
            yield planned
            return
        lacks_wake_ups = not self.schedule.has_readies
        for span in spans_of(self.schedule, self.thread, *planned.interval):
            part = planned._replace(start_ns=span.start_ns, end_ns=span.end_ns, span=span.row)
            if span.state == State.RUNNING:
                yield part._replace(activity=Activity.WAITING) if part.in_join else part  # a waiter spins
            elif span.state in (State.PREEMPTED, State.READIED):
                yield from self._ready(part)
            elif if_blocked == _IfBlocked.NOT_STARTED and self._sleeps_since_before(span, planned):
                # That sleep is no part of the GC, and gets no segment.
                if lacks_wake_ups and span.row != UNKNOWN and span.end_ns > self.signalled_ns:
                    yield from self._ready(part._replace(start_ns=max(span.start_ns, self.signalled_ns)))
            elif span.state == State.UNKNOWN:
                yield part._replace(activity=Activity.UNKNOWN)
            elif lacks_wake_ups and part.in_join and if_blocked == _IfBlocked.STALLED:
                yield from self._ready(part)
            elif part.activity == Activity.SUSPENDING:
                yield part
            else:
                expected = part.in_join or if_blocked == _IfBlocked.EXPECTED
                yield part._replace(activity=Activity.WAITING if expected else Activity.BLOCKED)

    def _sleeps_since_before(self, span: Span, planned: Segment) -> bool:
        if span.row == UNKNOWN:
            # The first that the trace shows of the thread may be its waking up for this GC.
            following = next(spans_of(self.schedule, self.thread, span.end_ns, span.end_ns + 1))
            return span.start_ns == planned.start_ns and following.state in (State.READIED, State.RUNNING)
        return span.state == State.BLOCKED and int(self.schedule.start_ns[span.row]) <= planned.start_ns

    def _ready(self, segment: Segment) -> Iterator[Segment]:
        """The thread could have run. The time is stolen while another thread held its CPU."""
        cpu = awaited_cpu(self.schedule, segment.span)
        for start, end, holder, priority in turns_on(self.schedule, cpu, segment.start_ns, segment.end_ns):
            part = segment._replace(start_ns=start, end_ns=end)
            if holder == NOBODY:
                yield part._replace(activity=Activity.WAKING)
            elif holder == UNKNOWN and self.schedule.state[segment.span] != State.PREEMPTED:
                yield part._replace(activity=Activity.UNKNOWN)
            else:
                yield part._replace(
                    activity=Activity.STOLEN, cpu=cpu, holder=holder, holder_priority=priority
                )
