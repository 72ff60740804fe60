"""Replays the events, to learn which task ran when and what started it.

A *run* is one callback or microtask, and goes by the event that began it. A *task* goes by its first event:
it is a request's first run, one call of an async function from its first await on, or any other wait with
the run that ends it. A task's `request` is that of the code that started it, whether or not it works for it.
"""

from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.binary.kernel import lean_kernel
from hotlens.ingest.tasks.columns import empty_columns
from hotlens.ingest.tasks.graph import NONE
from hotlens.runtimes.v8.tasks.events import Events, Kind

_MOST_NESTED = 256
_DEEPEST = 256  # a callback that schedules itself would have an endless stack


class Replay(NamedTuple):
    """For each event, and one more row that stands for NONE. Each column is NONE where it does not apply."""

    during: Indexes  # the run in which it happened
    running: Indexes  # the task that ran after it
    task: Indexes  # of a run or a wait
    wait: Indexes  # of a run: the one that it ended
    resumed: Indexes  # of a wait: the run that ended it
    settled: Indexes  # of a promise: the last event that did
    origin: Indexes  # of a task: the run that started it
    last_run: Indexes  # of a task, unless it still waits
    request: Indexes  # of a task
    callers: Indexes  # of a task: the wait whose callers are those of its runs
    continues: Indexes  # of a wait: the earlier one whose callers stand under its own frames
    depth: Indexes  # of a wait: how many callers it has
    ready_ns: Longs  # of a wait: from when on it could have ended


def replay(events: Events, frame_count: Indexes, is_alone: Flags) -> Replay:
    """`is_alone` tells of an await that its stack has no other frame of the program."""
    state = empty_columns(Replay, len(events.kind) + 1)
    for column in state:
        column[:] = NONE
    _replay(events, frame_count, is_alone, np.empty((_MOST_NESTED, 2), np.int32), state)
    return state


@lean_kernel
def _replay(events: Events, frame_count: Indexes, is_alone: Flags, outer: Indexes, state: Replay) -> None:
    run, task, nested = NONE, NONE, 0
    for row in range(len(events.kind)):
        kind, subject = events.kind[row], events.subject[row]
        if row and events.thread[row] != events.thread[row - 1]:
            run, task, nested = NONE, NONE, 0
        state.during[row] = run
        if Kind.AWAIT.value <= kind <= Kind.TICK.value:
            ended, callers = state.wait[run], state.callers[state.task[run]]
            goes_on = kind == Kind.AWAIT.value and is_alone[row] and task != NONE and ended != NONE
            if goes_on and events.kind[ended] == Kind.AWAIT.value:
                state.task[row], state.last_run[task], task = task, NONE, NONE
                state.continues[row], state.depth[row] = callers, state.depth[callers]
            else:
                callers = state.continues[row] = callers if state.depth[callers] < _DEEPEST else NONE
                _start(state, row, run, row)
                state.depth[row] = max(state.depth[callers], 0) + frame_count[row]
            if kind == Kind.TICK.value:
                state.ready_ns[row] = events.time_ns[row]
        elif kind == Kind.DUE.value and subject != NONE:
            state.ready_ns[subject] = events.time_ns[subject] + 1000 * events.detail[row]
        elif kind == Kind.SETTLE.value and subject != NONE:
            state.settled[subject] = row
        elif kind == Kind.RESUME.value or kind == Kind.RUN.value:
            if nested < len(outer):
                outer[nested, 0], outer[nested, 1] = run, task
            nested += 1
            if subject != NONE:
                _begin(events, state, row)
            run, task = row, state.task[row]
        elif kind == Kind.END.value:
            nested = max(nested - 1, 0)
            is_known = run != NONE and nested < len(outer)
            run, task = (outer[nested, 0], outer[nested, 1]) if is_known else (NONE, NONE)
        elif kind == Kind.REQUEST.value:
            if nested == 0:
                outer[0, 0], outer[0, 1], nested = NONE, NONE, 1
            run = task = state.task[row] = state.last_run[row] = state.request[row] = row
        state.running[row] = task


@lean_kernel
def _start(state: Replay, task: int, origin: int, callers: int) -> None:
    state.task[task], state.origin[task], state.callers[task] = task, origin, callers
    state.request[task] = state.request[state.task[origin]]


@lean_kernel
def _begin(events: Events, state: Replay, run: int) -> None:
    subject, now_ns = events.subject[run], events.time_ns[run]
    kind = events.kind[subject]
    if Kind.AWAIT.value <= kind <= Kind.TICK.value and state.resumed[subject] == NONE:
        task = state.task[subject]
        state.task[run], state.wait[run], state.resumed[subject] = task, subject, run
        ready_ns, settled = state.ready_ns[subject], state.settled[events.subject[subject]]
        if settled != NONE:
            # A promise that a timer fulfils could have been ready when the timer was due.
            cause = state.wait[state.during[settled]]
            is_own = cause != NONE and state.request[state.task[cause]] == state.request[task]
            is_own = is_own and events.kind[cause] != Kind.AWAIT.value
            ready_ns = state.ready_ns[cause] if is_own else events.time_ns[settled]
        ready_ns = now_ns if ready_ns == NONE else ready_ns
        state.ready_ns[subject] = min(max(ready_ns, events.time_ns[subject]), now_ns)
    else:  # a callback that runs again, or a promise that was resolved with another
        origin = subject if kind == Kind.REQUEST.value else state.during[subject]
        if state.settled[subject] != NONE:
            resolver = state.during[state.settled[subject]]
            if state.request[state.task[resolver]] == state.request[state.task[origin]]:
                origin = resolver
        is_callback = kind == Kind.CALLBACK.value
        _start(state, run, origin, subject if is_callback else state.callers[state.task[origin]])
    state.last_run[state.task[run]] = run
