"""The stack of each wait: the frames that the hooks saw, on top of the callers of the run that it began
in."""

from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Indexes
from hotlens.binary.pairs import Pairs
from hotlens.ingest.named_stacks import NamedStacks, Runs
from hotlens.ingest.tasks.graph import NONE
from hotlens.model.stacks import ROOT, Frames, Stacks
from hotlens.runtimes.v8.tasks.events import Call, Events, Kind, TaskLog
from hotlens.runtimes.v8.tasks.replay import Replay


class Seen(NamedTuple):
    """For each of the log's stacks, and for none. Node's own frames at its inner end are left out."""

    frames: Runs
    lead: Indexes  # how many frames come before the first outside Node
    ends_outside: Flags  # none was left out
    lone_frame: Indexes  # of its innermost function


class WaitStacks(NamedTuple):
    """In the rows of a Replay."""

    callers: Indexes  # what stands under the code that runs after the wait
    whole: Indexes  # that, and an await's own frame
    lone: Indexes  # an await's function alone


def seen_stacks(stacks: list[tuple[int, Call]], used: Indexes) -> Seen:
    count, frames = len(stacks) + 1, list[int]()
    length, lead, lone = np.zeros(count, np.int64), np.zeros(count, np.int32), np.full(count, NONE, np.int32)
    for stack in np.unique(used[used != NONE]).tolist():
        calls, node = list[Call](), stack
        while node != NONE:
            node, call = stacks[node]
            if call.frame != NONE and (calls or call.is_outside):
                calls.append(call)
        if calls:
            frames += (call.frame for call in reversed(calls))
            length[stack], lone[stack] = len(calls), calls[0].lone_frame
            lead[stack] = [call.is_outside for call in reversed(calls)].index(True)
    ends_outside = np.array([*(call.is_outside for _, call in stacks), False])
    return Seen(Runs.end_to_end(np.array(frames, np.int32), length), lead, ends_outside, lone)


def stack_numbers(log: TaskLog) -> Indexes:
    """For each event; NONE unless it is a wait."""
    return np.where(is_wait(log.events), log.events.detail, np.int32(NONE))


def is_wait(events: Events) -> Flags:
    flags: Flags = (events.kind >= Kind.AWAIT) & (events.kind <= Kind.TICK)
    return flags


def wait_stacks(named: NamedStacks, events: Events, state: Replay, seen: Seen) -> WaitStacks:
    waits = np.flatnonzero(is_wait(events))
    stack, place = events.detail[waits], np.full(len(state.task), NONE, np.int32)
    place[waits] = np.arange(len(waits))
    # Between a run's callers and its code, Node's frames tell only how that was scheduled.
    origin = state.task[state.during[waits]]
    skipped = np.where((origin == NONE) | (origin == state.request[origin]), 0, seen.lead[stack])
    is_await = events.kind[waits] == Kind.AWAIT
    start, length = seen.frames.start[stack] + skipped, seen.frames.length[stack] - skipped - is_await
    found = WaitStacks(*np.full((3, len(state.task)), ROOT, np.int32))
    callers = named.add_tree(place[state.continues[waits]], Runs(seen.frames.frames, start, length))
    found.callers[waits] = callers
    found.whole[waits] = named.extend(
        callers, Runs(seen.frames.frames, start + length, is_await.astype(np.int64))
    )
    found.lone[waits] = named.add(Runs.single(np.where(is_await, seen.lone_frame[stack], NONE)))
    return found


def shared_part(stacks: Stacks, frames: Frames, stack: Indexes, other: Indexes) -> Indexes:
    """The outer part of each stack whose functions the other has too."""
    pairs = Pairs()
    rows, found = pairs.intern(stack, other), []

    def nodes_to(node: int) -> list[int]:
        nodes = []
        while node != ROOT:
            nodes.append(node)
            node = int(stacks.parent[node])
        return nodes[::-1]

    for ours, theirs in zip(*(column.tolist() for column in pairs.columns()), strict=True):
        shared = ROOT
        for own, their in zip(nodes_to(ours), nodes_to(theirs), strict=False):
            if own != their and frames.function[stacks.frame[own]] != frames.function[stacks.frame[their]]:
                break
            shared = own
        found.append(shared)
    return np.array(found, np.int32)[rows]
