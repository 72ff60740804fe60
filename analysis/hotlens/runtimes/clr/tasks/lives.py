"""The lives of tasks as a replay has them, and the changes that it makes to them."""

from typing import NamedTuple

from hotlens.binary.columns import UNKNOWN, Bytes, Flags, Indexes, Longs
from hotlens.binary.integers import widened
from hotlens.binary.kernel import inlined_kernel
from hotlens.binary.pairs import mix
from hotlens.model.requests import Phase

NONE = -1
OPEN = -1  # as a segment's end
RUNS, AWAITS, BLOCKS, DISPLACED = (int(phase) for phase in Phase)

_RACE_NS = 100_000_000  # a task may end between the test before an await and the await's event


class Lives(NamedTuple):
    """A row for each thread, then for each task. An id that is used again gets another."""

    key: Longs  # its process and its id, or NONE
    last: Indexes  # segment
    done_ns: Longs  # or UNKNOWN
    is_delegate: Flags
    entered_by: Indexes  # the last step at which it suspended, or was queued, inside another task
    entered_in: Indexes  # the segment of that task which this step ended
    first_waiter: Indexes  # segments
    last_waiter: Indexes
    woken_next: Indexes
    joined_to: Indexes  # the task, such as WhenAll's, that waits for it


class Cuts(NamedTuple):
    """A row for each segment, in the order of their starts."""

    task: Indexes
    start_ns: Longs
    ready_ns: Longs
    end_ns: Longs
    phase: Bytes
    is_open: Flags
    thread: Indexes
    step: Indexes  # that has the wait's stack, or NONE
    previous: Indexes  # what the same code did just before: for a task's first, a segment of its host
    awaited: Indexes
    next_waiter: Indexes
    released_by: Indexes  # the task inside whose run the await ended
    released_at: Indexes  # that task's `entered_by` at the time


class Replay(NamedTuple):
    counts: Longs  # of lives and of segments
    slots: Indexes  # a hash table of the latest life of each key; 0 where it is free
    lives: Lives
    cuts: Cuts
    first_of_request: Indexes  # segments
    last_of_request: Indexes


@inlined_kernel
def _slot(state: Replay, key: int) -> int:
    """Ids count up, so as their own hash they keep to the cache."""
    mask = len(state.slots) - 1
    slot = key & mask
    while state.slots[slot] and state.lives.key[state.slots[slot]] != key:
        slot = (slot + (mix(key, key) | 1)) & mask
    return slot


@inlined_kernel
def new_life(state: Replay, key: int) -> int:
    lives, life = state.lives, state.counts[0]
    state.counts[0] += 1
    lives.key[life] = key
    lives.last[life] = lives.entered_by[life] = lives.entered_in[life] = lives.joined_to[life] = NONE
    lives.first_waiter[life] = lives.last_waiter[life] = lives.woken_next[life] = NONE
    lives.done_ns[life], lives.is_delegate[life] = UNKNOWN, False
    if key != NONE:
        state.slots[_slot(state, key)] = life
    return widened(life)


@inlined_kernel
def life_of(state: Replay, key: int) -> int:
    known = 0 if key == NONE else widened(state.slots[_slot(state, key)])
    return known if known else new_life(state, key)


@inlined_kernel
def is_in(state: Replay, task: int, phase: int) -> bool:
    segment = state.lives.last[task]
    return bool(segment != NONE and state.cuts.end_ns[segment] == OPEN and state.cuts.phase[segment] == phase)


@inlined_kernel
def runs_on(state: Replay, task: int, thread: int) -> bool:
    return is_in(state, task, widened(RUNS)) and bool(state.cuts.thread[state.lives.last[task]] == thread)


@inlined_kernel
def end_segment(state: Replay, task: int, time: int) -> None:
    cuts, segment = state.cuts, state.lives.last[task]
    if segment != NONE and cuts.end_ns[segment] == OPEN:
        cuts.end_ns[segment] = cuts.ready_ns[segment] = time


@inlined_kernel
def begin_segment(state: Replay, task: int, phase: int, time: int, thread: int, step: int) -> int:
    end_segment(state, task, time)
    cuts, segment = state.cuts, state.counts[1]
    state.counts[1] += 1
    cuts.task[segment], cuts.phase[segment], cuts.thread[segment], cuts.step[segment] = (
        task,
        phase,
        thread,
        step,
    )
    cuts.start_ns[segment], cuts.end_ns[segment], cuts.is_open[segment] = time, OPEN, False
    cuts.awaited[segment] = cuts.next_waiter[segment] = cuts.released_by[segment] = NONE
    cuts.previous[segment], state.lives.last[task] = state.lives.last[task], segment
    return widened(segment)


@inlined_kernel
def abandon(state: Replay, task: int) -> None:
    """The end of its segment was not seen. An await lasted at least as long as its task is known to have."""
    lives, cuts, segment = state.lives, state.cuts, state.lives.last[task]
    if segment != NONE:
        end_ns, awaited = cuts.start_ns[segment], cuts.awaited[segment]
        if awaited != NONE:
            last = lives.last[awaited]
            end_ns = max(end_ns, lives.done_ns[awaited], UNKNOWN if last == NONE else cuts.start_ns[last])
        end_segment(state, task, end_ns)


@inlined_kernel
def confirm(state: Replay, task: int) -> None:
    """A step of its own shows that it has been running until now."""
    cuts, segment = state.cuts, state.lives.last[task]
    while segment != NONE and cuts.is_open[segment] and cuts.task[segment] == task:
        cuts.is_open[segment], segment = False, cuts.previous[segment]


@inlined_kernel
def finish(state: Replay, task: int, time: int) -> None:
    if state.lives.done_ns[task] == UNKNOWN:
        state.lives.done_ns[task] = time
    if is_in(state, task, widened(AWAITS)):  # such as an iterator that stood at a yield
        abandon(state, task)
    end_segment(state, task, time)


@inlined_kernel
def join(lives: Lives, task: int, joiner: int) -> None:
    if lives.joined_to[task] == NONE:
        lives.joined_to[task] = joiner


@inlined_kernel
def wait_for(state: Replay, segment: int, key: int, time: int) -> None:
    lives, awaited = state.lives, life_of(state, key)
    if 0 <= lives.done_ns[awaited] < time - _RACE_NS:
        awaited = new_life(state, key)
    state.cuts.awaited[segment] = awaited
    if lives.first_waiter[awaited] == NONE:
        lives.first_waiter[awaited] = segment
    else:
        state.cuts.next_waiter[lives.last_waiter[awaited]] = segment
    if lives.woken_next[awaited] == NONE:
        lives.woken_next[awaited] = segment
    lives.last_waiter[awaited] = segment
