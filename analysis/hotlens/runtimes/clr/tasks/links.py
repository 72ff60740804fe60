"""Works out whom each task works for, and which frames stand between the two.

In this order, a task is linked to

1. the first await of it, or of a WhenAll, WhenAny or Task.Run that it is part of;
2. each await of its starter that it ends from inside its own run: at a `yield`, or as it finishes;
3. the code that started it. An await of a task that has already ended leaves no event, so a task that ends
   before its starter is taken to be part of it.
"""

from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Indexes, Longs
from hotlens.binary.integers import widened
from hotlens.binary.kernel import lean_kernel
from hotlens.ingest.tasks.columns import empty_columns, first_rows
from hotlens.ingest.tasks.graph import Links
from hotlens.model.requests import Phase
from hotlens.model.stacks import ROOT
from hotlens.runtimes.clr.tasks.lives import NONE, Cuts, Lives

_MOST_JOINS = 16
_MOST_CALLERS = 100  # no recorded stack has more


class StackFacts(NamedTuple):
    """For each recorded stack."""

    parent: Indexes
    function: Indexes  # of its innermost frame; UNKNOWN for the root
    body: Indexes  # its innermost node in a state machine, or ROOT
    caller: Indexes  # its innermost node that is neither the task library's nor the tracer's
    floor: Indexes  # the node before the running task's first
    is_named: Flags  # its innermost frame


class Linked(NamedTuple):
    links: Links  # each task's in time order
    function: Indexes  # of each task, or UNKNOWN
    top: Indexes  # of each segment's own frames
    floor: Indexes


def link_tasks(
    lives: Lives, cuts: Cuts, stack_of_step: Indexes, facts: StackFacts, is_stream: Flags
) -> Linked:
    """`is_stream` says of each function whether it is an async iterator."""
    count, room = len(lives.last), len(lives.last) + len(cuts.task)
    links = empty_columns(Links, room)
    linked = Linked(links, np.full(count, UNKNOWN, np.int32), *np.zeros((2, len(cuts.task)), np.int32))
    _place_waits(lives, cuts, stack_of_step, facts, linked)
    starter, is_linked = np.full(count, NONE, np.int32), np.zeros(count, np.bool_)
    _find_starters(
        lives, cuts, stack_of_step, facts, linked.function, np.full(count, NONE, np.int32), starter
    )
    added = _link(lives, cuts, stack_of_step, facts, is_stream, starter, is_linked, linked)
    return linked._replace(links=first_rows(links, added))


@lean_kernel
def _place_waits(lives: Lives, cuts: Cuts, stack_of_step: Indexes, facts: StackFacts, linked: Linked) -> None:
    for segment in range(len(cuts.task)):
        task = cuts.task[segment]
        if cuts.step[segment] == NONE:
            continue
        stack = stack_of_step[cuts.step[segment]]
        if cuts.phase[segment] == Phase.BLOCKS.value:
            top = facts.caller[stack]
            floor = ROOT if task == cuts.thread[segment] else facts.floor[stack]
            if top > floor:
                linked.top[segment], linked.floor[segment] = top, floor
        elif not lives.is_delegate[task] and _is_own_body(
            facts, stack, cuts.step[segment] == lives.entered_by[task]
        ):
            top = facts.body[stack]
            linked.top[segment], linked.floor[segment] = top, facts.parent[top]
            linked.function[task] = facts.function[top]


@lean_kernel
def _is_own_body(facts: StackFacts, stack: int, is_first: bool) -> bool:
    """Without a rundown, a precompiled method that suspends has no name, and its caller must not pass for
    it."""
    body = facts.body[stack]
    while is_first and facts.parent[stack] > body:
        stack = facts.parent[stack]
    return bool(body > facts.floor[stack] and (facts.is_named[stack] or not is_first))


@lean_kernel
def _called_at(lives: Lives, stack_of_step: Indexes, facts: StackFacts, task: int, step: int) -> int:
    """The stack of the call that the task suspended in at that step, without the task's own frame."""
    if step == NONE:
        return widened(ROOT)
    stack = stack_of_step[step]
    if lives.is_delegate[task]:
        return widened(facts.caller[stack])
    return widened(max(facts.parent[facts.body[stack]], ROOT))


@lean_kernel
def _frame_of(facts: StackFacts, stack: int, function: int) -> int:
    """The innermost node of that function in the running task's part of the stack, or ROOT."""
    floor = facts.floor[stack]
    # A state machine's own stub stands between it and its caller, which in a recursion has the same function.
    is_machine = False
    node = widened(facts.body[stack])
    while node > floor and not is_machine:
        is_machine = facts.function[node] == function
        node = node if is_machine else widened(facts.body[facts.parent[node]])
    if is_machine:
        return node
    while stack > floor and facts.function[stack] != function:
        stack = widened(facts.parent[stack])
    return stack if stack > floor else widened(ROOT)


@lean_kernel
def _fork(facts: StackFacts, call: int, other: int) -> int:
    """In `Wrap(Get())`, Wrap awaits what Get has started. This is the frame that called both, or ROOT."""
    nearest_body, below, other_below = widened(facts.body[call]), widened(ROOT), widened(ROOT)
    while call != other:
        if call > other:
            below, call = call, widened(facts.parent[call])
        else:
            other_below, other = other, widened(facts.parent[other])
    if below != ROOT and facts.function[below] == facts.function[other_below]:
        call = below
    return max(call, nearest_body) if call != ROOT else call


@lean_kernel
def _find_starters(
    lives: Lives,
    cuts: Cuts,
    stack_of_step: Indexes,
    facts: StackFacts,
    function: Indexes,
    later: Indexes,
    starter: Indexes,
) -> None:
    """A task's starter is the async method nearest above it on its stack. That is its host, or else a task
    that suspends soon after it, since callees suspend before their callers."""
    for segment in range(len(cuts.task) - 1, -1, -1):
        task = widened(cuts.task[segment])
        if cuts.phase[segment] == Phase.AWAITS.value and cuts.step[segment] != lives.entered_by[task]:
            later[task] = NONE  # another run of this host
        elif cuts.step[segment] != NONE and cuts.step[segment] == lives.entered_by[task]:
            if lives.entered_in[task] == NONE:
                continue
            host = cuts.task[lives.entered_in[task]]
            caller = facts.body[
                _called_at(lives, stack_of_step, facts, task, widened(lives.entered_by[task]))
            ]
            found, wanted = later[host], facts.function[caller]
            for _ in range(_MOST_CALLERS):
                if found < 0 or found == host or function[found] == wanted:
                    break
                found = starter[found]
            if found == NONE or function[found] != wanted:
                found = host if function[host] == wanted or lives.is_delegate[host] else NONE
            if wanted == UNKNOWN:  # no async method is above it
                found = host if lives.is_delegate[host] else NONE
            starter[task], later[host] = found, task


@lean_kernel
def _link(
    lives: Lives,
    cuts: Cuts,
    stack_of_step: Indexes,
    facts: StackFacts,
    is_stream: Flags,
    starter: Indexes,
    is_linked: Flags,
    linked: Linked,
) -> int:
    count = 0
    for task in range(len(lives.last)):
        awaited, joins = task, 0
        while (
            lives.first_waiter[awaited] == NONE and lives.joined_to[awaited] != NONE and joins < _MOST_JOINS
        ):
            awaited, joins = widened(lives.joined_to[awaited]), joins + 1
        wait = widened(lives.first_waiter[awaited])
        if lives.last[task] == NONE or wait == NONE or cuts.task[wait] == task:
            continue
        # Whoever waits for old tasks to finish, as a server does when it stops, has not caused their work.
        waiter, above = cuts.task[wait], starter[task]
        above = starter[above] if above != NONE and lives.is_delegate[above] else above
        is_part = above != NONE and (above == waiter) | (above == starter[waiter])
        top, floor = widened(ROOT), widened(ROOT)
        if not lives.is_delegate[task] and lives.entered_in[task] != NONE:
            top = _called_at(lives, stack_of_step, facts, task, widened(lives.entered_by[task]))
            host = cuts.task[lives.entered_in[task]]
            if lives.is_delegate[host] and lives.joined_to[host] == awaited:
                floor = widened(facts.floor[top])
            else:
                floor = _frame_of(facts, top, widened(facts.function[linked.top[wait]]))
            if (
                floor == ROOT
                and lives.entered_in[waiter] != NONE
                and cuts.task[lives.entered_in[waiter]] == host
            ):
                floor = _fork(facts, top, widened(stack_of_step[lives.entered_by[waiter]]))
        is_part = is_part or floor != ROOT
        count = _add(linked.links, count, task, wait, top if floor != ROOT else floor, floor, is_part)
        is_linked[task] = True

    for wait in range(len(cuts.task)):
        task, waiter = widened(cuts.released_by[wait]), cuts.task[wait]
        if task == NONE or is_linked[task] or starter[task] == NONE:
            continue
        is_iterator = linked.function[task] != UNKNOWN and is_stream[linked.function[task]]
        above = starter[starter[task]] if lives.is_delegate[starter[task]] else starter[task]
        # A worker that goes on may have served others meanwhile.
        if above != waiter or not (is_iterator or _is_last_run(lives, cuts, task, wait)):
            continue
        top = _called_at(lives, stack_of_step, facts, task, widened(cuts.released_at[wait]))
        floor = _frame_of(facts, top, widened(linked.function[waiter]))
        if is_iterator and floor != ROOT and cuts.step[wait] == NONE:  # it is awaited where it is called
            linked.top[wait], linked.floor[wait] = floor, facts.parent[floor]
        count = _add(linked.links, count, task, wait, top if floor != ROOT else floor, floor, True)
    for link in range(count):
        is_linked[linked.links.task[link]] = True

    for task in range(len(lives.last)):
        host = widened(lives.entered_in[task])
        if is_linked[task] or host == NONE or _end_of(lives, cuts, task) == UNKNOWN:
            continue
        top = _called_at(lives, stack_of_step, facts, task, widened(lives.entered_by[task]))
        floor = widened(ROOT if cuts.task[host] == cuts.thread[host] else facts.floor[top])
        above = widened(starter[task])
        is_part = above != NONE and _end_of(lives, cuts, task) <= _end_of(lives, cuts, above)
        if top > floor:
            count = _add(linked.links, count, task, host, top, floor, is_part)
    return count


@lean_kernel
def _is_last_run(lives: Lives, cuts: Cuts, task: int, wait: int) -> bool:
    """Whether the task never awaited again after it had ended that wait."""
    segment = lives.last[task]
    while segment != NONE and cuts.start_ns[segment] >= cuts.end_ns[wait]:
        if cuts.phase[segment] == Phase.AWAITS.value:
            return False
        segment = cuts.previous[segment]
    return True


@lean_kernel
def _end_of(lives: Lives, cuts: Cuts, task: int) -> int:
    """UNKNOWN if it still waits. Where the end of its last run was not recorded, that run's start."""
    last = lives.last[task]
    if lives.done_ns[task] != UNKNOWN or cuts.phase[last] != Phase.RUNS.value:
        return widened(lives.done_ns[task])
    ends_ns: Longs = cuts.start_ns if cuts.is_open[last] else cuts.end_ns
    return widened(ends_ns[last])


@lean_kernel
def _add(links: Links, count: int, task: int, segment: int, top: int, floor: int, is_part: bool) -> int:
    links.task[count], links.segment[count], links.is_part[count] = task, segment, is_part
    links.top[count], links.floor[count] = top, floor
    return count + 1
