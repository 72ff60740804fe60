"""The one door for what .NET tells of tasks and requests, whether in a nettrace or an ETL.

A reader passes the events on, has the stacks of `stacked()` named, and calls `add_to` when the builder has
its metrics and IL offsets.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import UNKNOWN, Bytes, Indexes, Longs
from hotlens.binary.two_cores import shared_out
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.tasks.entries import find_entries
from hotlens.ingest.tasks.following import TaskFollower
from hotlens.ingest.tasks.graph import TaskGraph, Tasks, TaskSegments
from hotlens.model.requests import NO_REQUEST, Phase
from hotlens.model.stacks import ROOT
from hotlens.runtimes.clr.tasks import notes
from hotlens.runtimes.clr.tasks.activities import FoundRequests, find_calls, find_requests
from hotlens.runtimes.clr.tasks.arrivals import arrival_times
from hotlens.runtimes.clr.tasks.events import Step, Steps, TaskEvents
from hotlens.runtimes.clr.tasks.frames import TaskFrames
from hotlens.runtimes.clr.tasks.links import link_tasks
from hotlens.runtimes.clr.tasks.lives import NONE, Replay
from hotlens.runtimes.clr.tasks.replay import Sight, replay
from hotlens.runtimes.clr.tasks.request_segments import mark_requests
from hotlens.runtimes.clr.work_items import Dequeued, WorkItems

ThreadOf = Callable[[NDArray[np.integer], Longs], NDArray[np.integer]]
"""From threads as the reader gave them, and times, the builder's rows."""

_WITH_STACK = (Step.SUSPENDS_FIRST, Step.AWAITS, Step.BLOCKS, Step.QUEUED)


class ClrTasks:
    def __init__(self) -> None:
        self.events, self.work_items = TaskEvents(), WorkItems()

    def stacked(self) -> tuple[Longs, Longs, Longs]:
        """Once, after the last event: the times, threads and marks of those whose stacks are needed."""
        self._steps = steps = self.events.take()
        rows = np.flatnonzero((steps.step >= min(_WITH_STACK)) & (steps.step <= max(_WITH_STACK)))
        self._stacked = rows = rows[np.argsort(steps.time_ns[rows], kind="stable")]
        return steps.time_ns[rows], steps.thread[rows].astype(np.int64), steps.mark[rows].astype(np.int64)

    def add_to(
        self,
        builder: TraceBuilder,
        stacks: Indexes,
        thread_of: ThreadOf,
        losses: tuple[Longs, Longs],
        end_ns: int,
        were_asked_for: bool = False,
    ) -> None:
        """`losses` are the times and threads of the first events after lost ones. With `were_asked_for`, a
        process without task events has no tasks."""
        found = find_requests(builder.app_events) if builder.app_events else None
        if found and len(found.is_http):
            builder.requests = found.requests
        steps, items = self._steps, self.work_items.dequeued
        del self._steps
        if len(steps.step) or (were_asked_for and builder.requests):
            steps.mark[:], steps.mark[self._stacked] = ROOT, stacks
            steps = steps._replace(thread=thread_of(steps.thread, steps.time_ns).astype(np.int32, copy=False))
            items = items._replace(thread=thread_of(items.thread, items.time_ns).astype(np.int64))
            was_queued = items.queued_ns != UNKNOWN
            queued_by = np.full(len(was_queued), UNKNOWN)
            queued_by[was_queued] = thread_of(items.queued_by[was_queued], items.queued_ns[was_queued])
            _follow(
                builder, steps, items._replace(queued_by=queued_by), found, losses, end_ns, were_asked_for
            )
        builder.notes += notes.on_requests(builder, found.unpaired if found else 0)


def _follow(
    builder: TraceBuilder,
    steps: Steps,
    items: Dequeued,
    found: FoundRequests | None,
    losses: tuple[Longs, Longs],
    end_ns: int,
    were_asked_for: bool,
) -> None:
    process_of = np.array([thread.process for thread in builder.threads], np.int32)
    sight = _sight(steps, process_of, Sight.ENDS if were_asked_for else Sight.NOTHING)
    builder.notes += notes.on_events(builder, sight, steps)
    if not sight.any():
        return
    steps = _in_order(steps, _other_steps(items, found, losses))
    ends_ns = np.array([min(end_ns, process.end_ns or end_ns) for process in builder.processes])[process_of]
    queued_ns = np.where(items.queued_ns == UNKNOWN, 0, items.time_ns - items.queued_ns)
    state = replay(steps, sight, process_of, ends_ns, queued_ns, len(found.is_http) if found else 0)
    lives, cuts = state.lives, state.cuts
    marks, is_followed = mark_requests(state)
    if found and builder.requests:
        start_ns = arrival_times(found, items, _connections(state, len(sight)))
        builder.requests = replace(builder.requests, start_ns=start_ns, is_followed=is_followed)

    frames = TaskFrames(builder)
    entries = find_entries(builder.stacks, builder.frames, frames.kinds)
    linked = link_tasks(lives, cuts, steps.mark, frames.facts(entries), frames.is_stream)
    lone_stack = frames.add_untold(cuts, lives, linked)
    times = cuts.start_ns, cuts.ready_ns, cuts.end_ns
    graph = TaskGraph(
        TaskSegments(
            cuts.task, *times, cuts.phase, cuts.is_open, cuts.thread, linked.top, linked.floor, marks
        ),
        Tasks(np.arange(len(lives.last)) < len(sight), lone_stack),
        linked.links,
    )
    follower = TaskFollower(builder, graph, entries, frames.is_application)
    if builder.app_events and builder.requests:
        builder.outgoing_calls = find_calls(builder.app_events, follower.request_at)
        builder.requests = replace(builder.requests, parent=_parents(builder, state, follower.owners.request))
    follower.finish()
    if builder.segments:
        own = builder.segments
        builder.notes += notes.on_open_awaits(int((own.is_open & (own.phase == Phase.AWAITS)).sum()))


def _sight(steps: Steps, process_of: Indexes, without_events: Sight) -> Bytes:
    """For each thread."""
    seen = np.zeros((process_of.max(initial=0) + 1, len(Step)), np.bool_)
    seen[process_of[steps.thread], steps.step] = True
    resumes = seen[:, Step.RESUMES]
    conditions = {
        Sight.ENDS: resumes & seen[:, Step.ENDS],
        Sight.RESUMPTIONS: resumes,
        Sight.RETURNS: seen[:, Step.RETURNS],
        Sight.WAITS: seen[:, Step.WAIT_ENDS],
    }
    of_process = np.select(list(conditions.values()), list(conditions), without_events)
    return of_process.astype(np.uint8)[process_of]


def _other_steps(items: Dequeued, found: FoundRequests | None, losses: tuple[Longs, Longs]) -> list[Steps]:
    def steps_of(time_ns: Longs, thread: NDArray[np.integer], step: Step | Longs) -> Steps:
        count = len(time_ns)
        kind, rows = np.full(count, step, np.uint8), np.arange(count, dtype=np.int32)
        none = np.zeros(count, np.int32)
        return Steps(time_ns, thread.astype(np.int32), kind, none, rows, none)

    # A loss comes before the event that shows it.
    others = [steps_of(losses[0] - 1, losses[1], Step.LOSES_EVENTS)]
    others.append(steps_of(items.time_ns, items.thread, Step.DEQUEUES))
    if found:
        requests, begins = (
            found.requests,
            np.where(found.is_http, Step.BEGINS_HTTP_REQUEST, Step.BEGINS_ACTIVITY),
        )
        others.append(steps_of(requests.handled_ns, requests.thread, begins))
        others.append(steps_of(requests.end_ns, found.end_thread, Step.ENDS_REQUEST))
    return others


def _in_order(steps: Steps, others: list[Steps]) -> Steps:
    parts = list(zip(steps, *others, strict=True))
    time_ns = np.maximum(np.concatenate(parts[0]), 0)
    order = np.argsort(time_ns, kind="stable")
    rest = shared_out(lambda columns: np.concatenate(columns)[order], parts[1:], len(order))
    return Steps(time_ns[order], *rest)


def _connections(state: Replay, thread_count: int) -> Indexes:
    """The task that serves all requests of each request's connection, or NONE. Where the first did not await,
    that task suspends only after its end."""
    cuts, lives = state.cuts, state.lives
    task = np.append(cuts.task, np.int32(NONE))
    entered = np.flatnonzero(lives.entered_in != NONE)
    suspends_next = np.full(len(task), NONE, np.int32)
    suspends_next[cuts.previous[lives.entered_in[entered]]], suspends_next[NONE] = entered, NONE
    last = state.last_of_request
    return np.where(task[last] < thread_count, suspends_next[last], task[last])


def _parents(builder: TraceBuilder, state: Replay, request_of_segment: Indexes) -> Indexes:
    """The request that was being worked for just before each began, if that outlasts it."""
    requests = builder.requests
    assert requests
    before = np.append(state.cuts.previous, NONE)[state.first_of_request]
    parent = np.append(request_of_segment, np.int32(NO_REQUEST))[before]
    is_inside = (parent < np.arange(len(parent))) & (requests.end_ns <= requests.end_ns[parent])
    return np.where(is_inside & requests.is_followed, parent, np.int32(NO_REQUEST))
