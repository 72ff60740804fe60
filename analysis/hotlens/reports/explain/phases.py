"""What each GC thread did, moment by moment, in one pause.

The joins say what a thread was meant to be doing, and the schedule whether it could. A thread that
waits in a join has nothing to do, so whatever uses its CPU then has taken nothing from it.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN
from hotlens.model.gc import JoinRole, Joins
from hotlens.model.schedule import NOBODY, Schedule, State
from hotlens.model.trace import Trace
from hotlens.query.schedule import Span, awaited_cpu, spans_of, turns_on
from hotlens.reports.explain.cpu_samples import intrusions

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
    stopped_ns: int
    end_ns: int
    suspender: int
    heap_count: int
    of_background_gc: bool
    starts_gc: bool


class Visit(NamedTuple):
    """One heap's part in one join."""

    thread: int
    heap: int
    stage: str | None
    role: int
    start_ns: int
    restart_ns: int
    end_ns: int
    cpu: int


class Piece(NamedTuple):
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
    def length_ns(self) -> int:
        return self.end_ns - self.start_ns


@dataclass(frozen=True)
class Lane:
    heap: int
    thread: int
    pieces: list[Piece]

    def between(self, from_ns: int, to_ns: int) -> list[Piece]:
        found = []
        for index in range(bisect_right(self.pieces, from_ns, key=lambda p: p.end_ns), len(self.pieces)):
            piece = self.pieces[index]
            if piece.start_ns >= to_ns:
                break
            found.append(
                piece._replace(start_ns=max(piece.start_ns, from_ns), end_ns=min(piece.end_ns, to_ns))
            )
        return found


class Gap(Enum):
    """Why the GC threads cannot be followed."""

    NO_JOINS = 1
    LOST_JOINS = 2


@dataclass(frozen=True)
class Phases:
    pause: Pause
    lanes: list[Lane]  # by heap; empty if there is a gap
    suspender: Lane
    leaders: list[Visit]  # the last to arrive in each join, by time
    gap: Gap | None


def phases_of(trace: Trace, joins: Joins | None, pause: Pause) -> Phases:
    visits = _visits(trace, joins, pause) if joins else []
    leader_of = _leaders(visits)
    gap = None
    if visits and not _are_whole(visits, leader_of, pause):
        gap = Gap.LOST_JOINS
    elif not visits and pause.heap_count != 1 and not (joins and _needs_no_joins(joins, pause)):
        # Joins are recorded for all of a process's GCs or for none.
        gap = Gap.LOST_JOINS if joins and _has_joined(trace, joins, pause) else Gap.NO_JOINS
    by_thread: dict[int, list[Visit]] = defaultdict(list)
    for visit in () if gap else visits:
        by_thread[visit.thread].append(visit)
    # By the time that any heap reaches a join, all have been told to start.
    signalled_ns = visits[0].start_ns if visits else pause.stopped_ns

    def lane(thread: int) -> Lane:
        own = by_thread.get(thread, [])
        overlay = trace.schedule and _Overlay(trace.schedule, thread, signalled_ns)
        pieces = [
            part
            for piece, sleep in _planned(pause, thread, own, leader_of)
            for part in (overlay.split(piece, sleep) if overlay else _split_by_samples(trace, own, piece))
        ]
        return Lane(own[0].heap if own else 0, thread, pieces)

    lanes = sorted(map(lane, by_thread), key=lambda each: each.heap)
    suspender = next((each for each in lanes if each.thread == pause.suspender), None) or lane(
        pause.suspender
    )
    leaders = [] if gap else [visit for visit in visits if visit.role == JoinRole.LAST]
    return Phases(pause, [] if gap else lanes or [suspender], suspender, leaders, gap)


def _needs_no_joins(joins: Joins, pause: Pause) -> bool:
    """A background GC may keep only the time to suspend, when a blocking one runs first. And heap 0's thread
    may stop the program to change the number of heaps, find the background GC running, and give up."""
    if pause.end_ns == pause.stopped_ns:
        return True
    own = joins.in_background[joins.thread == pause.suspender]
    return not pause.starts_gc and len(own) > 0 and not own.any()


def _has_joined(trace: Trace, joins: Joins, pause: Pause) -> bool:
    earlier = np.unique(joins.thread[: np.searchsorted(joins.start_ns, pause.start_ns)])
    return any(trace.threads[thread].process == pause.process for thread in earlier.tolist())


def _visits(trace: Trace, joins: Joins, pause: Pause) -> list[Visit]:
    """Of the suspending thread's team: a background GC's threads go on during a foreground GC."""
    first, end = np.searchsorted(joins.start_ns, (pause.start_ns, pause.end_ns)).tolist()
    rows = np.arange(max(first - _EARLIER_ROWS, 0), end)
    rows = rows[(rows >= first) | (joins.end_ns[rows] > pause.start_ns)]
    own = [t for t in np.unique(joins.thread[rows]).tolist() if trace.threads[t].process == pause.process]
    team = joins.in_background[rows][joins.thread[rows] == pause.suspender].any()
    rows = rows[np.isin(joins.thread[rows], own) & (joins.in_background[rows] == team)]
    columns = (
        joins.thread,
        joins.heap,
        joins.stage,
        joins.role,
        joins.start_ns,
        joins.restart_ns,
        joins.end_ns,
        joins.cpu,
    )
    return [
        Visit(thread, heap, None if stage == UNKNOWN else joins.stages[stage], *rest)
        for thread, heap, stage, *rest in zip(*(column[rows].tolist() for column in columns), strict=True)
    ]


def _leaders(visits: list[Visit]) -> dict[Visit, Visit]:
    """For each waiter, the visit of the thread that restarted it."""
    by_stage: dict[str | None, list[Visit]] = defaultdict(list)
    for visit in visits:
        if visit.role != JoinRole.WAITER:
            by_stage[visit.stage].append(visit)
    found = {}
    for visit in visits:
        leaders = by_stage[visit.stage]
        latest = bisect_right(leaders, visit.end_ns, key=lambda leader: leader.restart_ns) - 1
        if visit.role == JoinRole.WAITER and latest >= 0:
            found[visit] = leaders[latest]
    return found


def _are_whole(visits: list[Visit], leader_of: dict[Visit, Visit], pause: Pause) -> bool:
    """Joins that straddle an end of the pause are seen only in part, and are not checked."""
    heaps = len({visit.heap for visit in visits})
    if any(visit.end_ns == UNKNOWN for visit in visits) or len({visit.thread for visit in visits}) != heaps:
        return False
    inside = [
        visit for visit in visits if visit.start_ns >= pause.stopped_ns and visit.end_ns <= pause.end_ns
    ]
    if inside and heaps < pause.heap_count and not pause.of_background_gc:
        return False
    waiters = Counter(leader_of.values())
    return all(
        visit in leader_of if visit.role == JoinRole.WAITER else waiters[visit] == heaps - 1
        for visit in inside
        if visit.role != JoinRole.FIRST
    )


class _Sleep(Enum):
    """What it means if a thread is blocked in a piece."""

    HINDERED = 0
    EXPECTED = 1  # it waits for other threads
    NOT_STARTED = 2  # if it has been since before the GC


def _planned(
    pause: Pause, thread: int, visits: list[Visit], leader_of: dict[Visit, Visit]
) -> Iterator[tuple[Piece, _Sleep]]:
    suspends = thread == pause.suspender
    steps: list[tuple[int, Activity, str | None, _Sleep]] = []
    if suspends:
        steps.append((pause.stopped_ns, Activity.SUSPENDING, None, _Sleep.EXPECTED))
    for visit in visits:
        stage, sleep = visit.stage, _Sleep.HINDERED if steps else _Sleep.NOT_STARTED
        steps.append((visit.start_ns, Activity.WORKING, stage, sleep))
        if visit.role == JoinRole.WAITER:
            leader = leader_of.get(visit)
            released_ns = min(leader.end_ns, visit.end_ns) if leader else visit.end_ns
            steps.append(
                (leader.restart_ns if leader else released_ns, Activity.WAITING, stage, _Sleep.EXPECTED)
            )
            steps.append((released_ns, Activity.WAKING, stage, _Sleep.EXPECTED))
            steps.append((visit.end_ns, Activity.WAKING, stage, _Sleep.HINDERED))
        else:
            steps.append((visit.restart_ns, Activity.SINGLE_THREADED, stage, _Sleep.HINDERED))
            steps.append((visit.end_ns, Activity.RESTARTING, stage, _Sleep.HINDERED))
    if suspends:
        # A background GC's first pause ends with a wait for its own threads to get going.
        sleep = _Sleep.EXPECTED if pause.of_background_gc else _Sleep.HINDERED
        steps.append((pause.end_ns, Activity.SINGLE_THREADED if visits else Activity.WORKING, None, sleep))
    reached = pause.start_ns if suspends else pause.stopped_ns
    for until, activity, stage, sleep in steps:
        if (end := min(until, pause.end_ns)) > reached:
            yield Piece(reached, end, activity, stage, activity), sleep
            reached = end


def _split_by_samples(trace: Trace, visits: list[Visit], planned: Piece) -> Iterator[Piece]:
    reached = planned.start_ns
    if visits and planned.activity != Activity.WAITING:
        # The CPU is that of the join which it reaches next, or of its last.
        visit = next((each for each in visits if each.start_ns >= planned.end_ns), visits[-1])
        for start_ns, end_ns, holder in intrusions(trace, visit.thread, visit.cpu, *planned[:2]):
            if start_ns > reached:
                yield planned._replace(start_ns=reached, end_ns=start_ns)
            stolen = planned._replace(activity=Activity.STOLEN, cpu=visit.cpu, holder=holder)
            yield stolen._replace(start_ns=start_ns, end_ns=end_ns)
            reached = end_ns
    if reached < planned.end_ns:
        yield planned._replace(start_ns=reached)


@dataclass(frozen=True)
class _Overlay:
    schedule: Schedule
    thread: int
    signalled_ns: int

    def split(self, planned: Piece, sleep: _Sleep) -> Iterator[Piece]:
        if planned.activity == Activity.WAITING:
            yield planned
            return
        for span in spans_of(self.schedule, self.thread, planned.start_ns, planned.end_ns):
            piece = planned._replace(start_ns=span.start_ns, end_ns=span.end_ns, span=span.row)
            if span.state == State.RUNNING:
                yield piece._replace(activity=Activity.WAITING) if piece.in_join else piece
            elif span.state in (State.PREEMPTED, State.READIED):
                yield from self._kept_waiting(piece)
            elif sleep == _Sleep.NOT_STARTED and self._is_asleep(span, planned):
                if span.row != UNKNOWN and not self.schedule.has_readies and span.end_ns > self.signalled_ns:
                    yield from self._kept_waiting(
                        piece._replace(start_ns=max(span.start_ns, self.signalled_ns))
                    )
            elif span.state == State.UNKNOWN:
                yield piece._replace(activity=Activity.UNKNOWN)
            elif piece.in_join and sleep == _Sleep.HINDERED and not self.schedule.has_readies:
                yield from self._kept_waiting(piece)  # the restart has readied it
            elif piece.activity == Activity.SUSPENDING:
                yield piece
            else:
                expected = piece.in_join or sleep == _Sleep.EXPECTED
                yield piece._replace(activity=Activity.WAITING if expected else Activity.BLOCKED)

    def _is_asleep(self, span: Span, planned: Piece) -> bool:
        if span.row == UNKNOWN:
            # The first that the trace shows of the thread may be its waking up for this GC.
            following = next(spans_of(self.schedule, self.thread, span.end_ns, span.end_ns + 1))
            return span.start_ns == planned.start_ns and following.state in (State.READIED, State.RUNNING)
        return span.state == State.BLOCKED and int(self.schedule.start_ns[span.row]) <= planned.start_ns

    def _kept_waiting(self, piece: Piece) -> Iterator[Piece]:
        cpu = awaited_cpu(self.schedule, piece.span)
        for start, end, holder, priority in turns_on(self.schedule, cpu, piece.start_ns, piece.end_ns):
            part = piece._replace(start_ns=start, end_ns=end)
            if holder == NOBODY:
                yield part._replace(activity=Activity.WAKING)
            elif holder == UNKNOWN and self.schedule.state[piece.span] != State.PREEMPTED:
                yield part._replace(activity=Activity.UNKNOWN)
            else:
                yield part._replace(
                    activity=Activity.STOLEN, cpu=cpu, holder=holder, holder_priority=priority
                )
