"""Makes the segments and links that ingest/tasks follows.

Only the program's awaits are waits there. A `then`, a timer or an await inside Node would say the same again,
so only its run counts, under the await that it works for. Where a request has no await to tell its time, the
innermost of those waits do. A request is a task too, which awaits its response.
"""

from typing import Any, NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.binary.kernel import lean_kernel
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.tasks.graph import NONE, Links, TaskGraph, Tasks, TaskSegments
from hotlens.model.requests import NO_REQUEST, Phase
from hotlens.model.stacks import ROOT
from hotlens.runtimes.v8.tasks.awaiters import Awaiters
from hotlens.runtimes.v8.tasks.events import Events, Kind
from hotlens.runtimes.v8.tasks.replay import Replay
from hotlens.runtimes.v8.tasks.wait_stacks import WaitStacks, is_wait, shared_part


class Followed(NamedTuple):
    events: Events
    state: Replay
    awaiters: Awaiters
    stacks: WaitStacks
    has_frames: Flags  # for each event: the hooks saw a frame of the program


def task_graph(builder: TraceBuilder, followed: Followed, number: Indexes) -> TaskGraph:
    """`number` is each request's row among the builder's, by its event; NO_REQUEST for any other."""
    events, state, awaiters, stacks, _ = followed
    rows = np.arange(len(state.task))
    is_request = (number != NO_REQUEST) & (awaiters.request == rows)
    is_linked = (awaiters.outer_await != NONE) | (awaiters.request != NONE)
    is_kept = (is_linked | np.append(events.kind == Kind.AWAIT, False)) & (state.task == rows)

    runs = _runs(events, np.where(is_kept[state.running], state.running, NONE)[:-1], len(rows))
    line = np.append(builder.frames.line, NONE)[builder.stacks.frame[stacks.whole]]
    shown, waits = _waits(followed, line, len(rows) + len(builder.threads))
    requests = np.flatnonzero(is_request)
    parts: list[tuple[Any, ...]] = [runs, waits, _pending(followed, requests, runs)]
    every = TaskSegments._make(np.concatenate(columns) for columns in zip(*parts, strict=True))
    every.request[:] = np.where(is_request, number, NO_REQUEST).take(every.task, mode="clip")
    order = np.argsort(every.start_ns, kind="stable")
    segment = np.full(len(rows), NONE, np.int32)
    segment[np.append(shown, requests)] = np.argsort(order)[len(runs.task) :]
    tasks, task_of_segment = np.unique(every.task[order], return_inverse=True)
    segments = TaskSegments._make(
        [task_of_segment.astype(np.int32), *(column[order] for column in every[1:])]
    )

    event = np.minimum(tasks, len(rows) - 1)
    is_thread = is_request[event] | ((tasks >= len(rows)) & (tasks < len(rows) + len(builder.threads)))
    awaiter = np.where(awaiters.outer_await != NONE, awaiters.outer_await, awaiters.request)[event]
    linked = np.flatnonzero((segment[awaiter] != NONE) & ~is_thread).astype(np.int32)
    top, awaiter = stacks.callers[state.callers[event[linked]]], awaiter[linked]
    floor = shared_part(builder.stacks, builder.frames, top, stacks.whole[awaiter])
    links = Links(linked, segment[awaiter], top, floor, np.ones(len(linked), np.bool_))
    return TaskGraph(segments, Tasks(is_thread, stacks.lone[event]), links)


def _segments(
    task: Longs | Indexes, start_ns: Longs, end_ns: Longs, thread: Indexes, phase: Phase
) -> TaskSegments:
    count = len(task)
    top, floor = np.full((2, count), ROOT, np.int32)
    states = np.full(count, phase, np.uint8), np.zeros(count, np.bool_)
    nobodys = np.full(count, NO_REQUEST, np.int32)
    return TaskSegments(task.astype(np.int32), start_ns, end_ns, end_ns, *states, thread, top, floor, nobodys)


def _runs(events: Events, running: Indexes, first_thread: int) -> TaskSegments:
    """What no task runs is its thread's, from the trace's start on."""
    task = np.where(running == NONE, first_thread + events.thread, running)
    is_first = np.diff(events.thread, prepend=NONE) != 0
    starts = np.flatnonzero(is_first | (np.diff(task, prepend=NONE) != 0))
    ends = np.append(starts[1:], len(task))
    ends -= np.append(is_first, True)[ends]
    start_ns = np.where(is_first[starts] & (running[starts] == NONE), 0, events.time_ns[starts])
    return _segments(task[starts], start_ns, events.time_ns[ends], events.thread[starts], Phase.RUNS)


def _waits(followed: Followed, line: Indexes, first_spare: int) -> tuple[Longs, TaskSegments]:
    """With their events."""
    events, state, awaiters, stacks, has_frames = followed
    task = state.task[:-1]
    began_ns, is_placed = events.time_ns.copy(), np.append(has_frames, False)
    is_told_again = np.zeros(len(state.task), np.bool_)
    _find_places(events, state, is_placed, is_told_again, began_ns)
    is_told_again[awaiters.wait[task[is_wait(events) & is_placed[:-1]]]] = True
    is_unawaited = (awaiters.request[task] != NONE) & (awaiters.outer_await[task] == NONE)
    stands_in = is_wait(events) & is_unawaited & (is_placed & ~is_told_again & (state.resumed != NONE))[:-1]
    shown = np.flatnonzero(((events.kind == Kind.AWAIT) & ~_are_yields(events, state, line)) | stands_in)

    thread, resumed, task = events.thread[shown], state.resumed[shown], task[shown]
    is_open = resumed == NONE
    end = np.where(is_open, np.searchsorted(events.thread, thread, "right") - 1, resumed)
    # A function that has answered may go on to await something else.
    is_afterthought = awaiters.leads_to_response[state.during[shown]]
    is_afterthought &= end > awaiters.response[state.request[task]]
    task = np.where(is_afterthought, first_spare + shown, task)
    waits = _segments(task, began_ns[shown], events.time_ns[end], thread, Phase.AWAITS)
    ready_ns = np.where(is_open, waits.end_ns, state.ready_ns[shown])
    return shown, waits._replace(
        ready_ns=ready_ns, is_open=is_open, top=stacks.whole[shown], floor=stacks.callers[shown]
    )


def _are_yields(events: Events, state: Replay, line: Indexes) -> Flags:
    """`yield await x` awaits twice on one line, the second time for a plain value."""
    is_wrapper = np.append((events.kind == Kind.PROMISE) & (events.detail != NONE), False)
    is_plain = is_wrapper[events.subject] & (state.settled[events.subject] < np.arange(len(events.kind)))
    before = state.wait[state.during[:-1]]
    flags: Flags = (
        is_plain & ~is_plain[before] & (line[:-1] == line[before]) & (state.task[:-1] == state.task[before])
    )
    return flags


@lean_kernel
def _find_places(
    events: Events, state: Replay, is_placed: Flags, is_told_again: Flags, began_ns: Longs
) -> None:
    """fs.readFile is several waits in a row, of which only the first has the program's frames."""
    for row in range(len(events.kind)):
        kind, before = events.kind[row], state.wait[state.during[row]]
        if not Kind.THEN.value <= kind <= Kind.CALLBACK.value or events.detail[row] == NONE or is_placed[row]:
            continue
        if is_placed[before] and events.kind[before] != Kind.AWAIT.value:
            is_placed[row] = True
            if kind == events.kind[before] and not is_told_again[before]:
                is_told_again[before], began_ns[row] = True, began_ns[before]


def _pending(followed: Followed, requests: Longs, runs: TaskSegments) -> TaskSegments:
    """From the end of each request's first run to its response."""
    events, ran_until_ns = (
        followed.events,
        np.zeros(int(runs.task.max()) + len(followed.state.task), np.int64),
    )
    np.maximum.at(ran_until_ns, runs.task, runs.end_ns)
    start_ns = ran_until_ns[requests]
    end_ns = np.maximum(events.time_ns[followed.awaiters.response[requests]], start_ns)
    return _segments(requests, start_ns, end_ns, events.thread[requests], Phase.AWAITS)
