"""Finds what waits for each task.

V8 tells only in which run a promise was settled. That run's task worked for the promise, and so did the task
whose last run started it, and so on back to when the promise was made. A response is traced back likewise.
A task that no such line passes through is one that nobody awaits.
"""

from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Indexes
from hotlens.binary.kernel import lean_kernel
from hotlens.ingest.tasks.graph import NONE
from hotlens.runtimes.v8.tasks.events import Events, Kind
from hotlens.runtimes.v8.tasks.replay import Replay


class Awaiters(NamedTuple):
    """In the rows of a Replay."""

    wait: Indexes  # of a task: the wait, of any kind, that it works for
    outer_await: Indexes  # of a task: the nearest await among those
    request: Indexes  # of a task: the one that it works for
    response: Indexes  # of a request
    is_mixed: Flags  # of a request: its work cannot be told from another's
    is_traced: Flags  # of a request: its response leads back to it
    leads_to_response: Flags  # of a run


def find_awaiters(events: Events, state: Replay) -> Awaiters:
    rows = len(state.task)
    found = Awaiters(*np.full((4, rows), NONE, np.int32), *np.zeros((3, rows), np.bool_))
    _follow_promises(events, state, _waiters(events, state), found.wait)
    _follow_joins(events, state, found.wait)
    _follow_responses(events, state, found)
    tasks = np.flatnonzero(state.task == np.arange(rows)).astype(np.int32)
    # A wait ends after the tasks that work for it, so this puts the outer ones first.
    end = np.where(state.last_run[tasks] == NONE, rows, state.last_run[tasks])
    _inherit(events, state, tasks[np.argsort(-end, kind="stable")], np.full(rows, NONE, np.int32), found)
    return found


def _waiters(events: Events, state: Replay) -> Indexes:
    """For each promise the wait that matters most, of those that the same request began."""
    is_wait = (events.kind >= Kind.AWAIT) & (events.kind <= Kind.JOIN) & (events.subject != NONE)
    waits = np.flatnonzero(is_wait)
    is_waited_for = np.zeros(len(state.task), np.bool_)
    is_waited_for[events.subject[waits]] = True
    maker = state.task[state.during[events.subject[waits]]]
    waits = waits[state.request[state.task[waits]] == state.request[maker]]
    kind = events.kind[waits]
    rank = np.select([kind == Kind.AWAIT, kind == Kind.JOIN, is_waited_for[waits]], [0, 1, 2], 3)
    waits = waits[np.argsort(rank, kind="stable")]
    promises, first = np.unique(events.subject[waits], return_index=True)
    waiter = np.full(len(state.task), NONE, np.int32)
    waiter[promises] = waits[first]
    return waiter


@lean_kernel
def _follow_promises(events: Events, state: Replay, waiter: Indexes, wait_of_task: Indexes) -> None:
    for promise in range(len(events.kind) - 1, -1, -1):  # the innermost first
        if waiter[promise] == NONE or state.settled[promise] == NONE:
            continue
        run, request = state.during[state.settled[promise]], state.request[state.task[waiter[promise]]]
        task = state.task[run]
        while task >= promise and wait_of_task[task] == NONE and state.last_run[task] == run:
            if state.request[task] != request or task == request:
                break
            wait_of_task[task], run = waiter[promise], state.origin[task]
            task = state.task[run]


def _follow_joins(events: Events, state: Replay, wait_of_task: Indexes) -> None:
    """One of Promise.all's waits settles its promise. Those that ended before worked for that too."""
    waits = np.flatnonzero((events.kind >= Kind.AWAIT) & (events.kind <= Kind.TICK))
    is_join = events.kind[waits] == Kind.JOIN
    starts = ~np.roll(is_join, 1) | (np.diff(state.during[waits], prepend=-2) != 0)
    starts |= np.diff(events.detail[waits], prepend=-2) != 0
    joins, group = waits[is_join], np.cumsum(starts)[is_join]
    is_last = wait_of_task[joins] != NONE
    last_of_group = np.full(len(waits) + 1, NONE)
    last_of_group[group[is_last]] = joins[is_last]
    last, resumed = last_of_group[group], state.resumed[joins]
    is_joined = ~is_last & (resumed != NONE) & (resumed < state.resumed[last])
    wait_of_task[joins[is_joined]] = wait_of_task[last[is_joined]]


@lean_kernel
def _follow_responses(events: Events, state: Replay, found: Awaiters) -> None:
    for row in range(len(events.kind)):
        request, run = events.subject[row], state.during[row]
        if events.kind[row] != Kind.RESPONSE.value or state.request[request] != request or request == NONE:
            continue
        found.response[request], other = row, state.request[state.task[run]]
        if other == request:
            found.is_traced[request] = True
            while run != NONE and not found.leads_to_response[run]:
                found.leads_to_response[run], run = True, state.origin[state.task[run]]
        # A queue of callbacks goes on with the next one's work when it has finished one.
        elif other != NONE and (found.response[other] == NONE or found.response[other] > request):
            found.is_mixed[request] = found.is_mixed[other] = True


@lean_kernel
def _inherit(events: Events, state: Replay, tasks: Indexes, root: Indexes, found: Awaiters) -> None:
    for task in tasks:
        wait = found.wait[task]
        if wait == NONE or root[state.task[wait]] == NONE:
            found.wait[task], root[task] = NONE, task
        else:
            outer = state.task[wait]
            root[task] = root[outer]
            found.outer_await[task] = (
                wait if events.kind[wait] == Kind.AWAIT.value else found.outer_await[outer]
            )
    for run in range(len(events.kind)):
        task = state.task[run]
        request = state.request[task]
        if request == NONE or found.response[request] == NONE or found.is_mixed[request]:
            continue
        # Where a shared socket or a hang-up ends a request, all that it did until then counts.
        is_early = not found.is_traced[request] and run < found.response[request]
        if found.leads_to_response[run] or is_early:
            found.request[root[task]] = request
    for task in tasks:
        found.request[task] = found.request[root[task]]
