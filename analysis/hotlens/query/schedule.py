"""What threads and CPUs were doing in a stretch of time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.model.schedule import UNKNOWN_BYTE, Schedule, State
from hotlens.query.profile import sum_by


class Span(NamedTuple):
    start_ns: int
    end_ns: int
    state: State
    row: int  # UNKNOWN before the thread's first span


class Turn(NamedTuple):
    start_ns: int
    end_ns: int
    thread: int
    priority: int = UNKNOWN


class Clipped(NamedTuple):
    """The spans of one thread that reach into a range."""

    first_row: int
    edges_ns: Longs  # one more than there are spans
    state: Longs

    def by_state(self) -> Longs:
        return sum_by(self.state, np.diff(self.edges_ns), len(State))

    def between(self, edges_ns: Longs, *states: State) -> Longs:
        """The time in these states between each two neighbouring edges."""
        if len(self.state) == 0:
            return np.zeros(len(edges_ns) - 1, np.int64)
        passed = np.append(0, np.cumsum(np.diff(self.edges_ns) * np.isin(self.state, states)))
        reached: Longs = np.rint(np.interp(edges_ns, self.edges_ns, passed)).astype(np.int64)
        return np.diff(reached)


def clipped(schedule: Schedule, thread: int, from_ns: int, to_ns: int) -> Clipped:
    first, end = _bounds(schedule.first_span, thread)
    starts = schedule.start_ns[first:end]
    low = max(int(np.searchsorted(starts, from_ns, "right")) - 1, 0)
    edges = np.clip(starts[low : int(np.searchsorted(starts, to_ns)) + 1], from_ns, to_ns)
    first += low
    return Clipped(first, edges, schedule.state[first : first + max(len(edges) - 1, 0)].astype(np.int64))


def spans_of(schedule: Schedule, thread: int, from_ns: int, to_ns: int) -> Iterator[Span]:
    """They cover the range: what was not observed is UNKNOWN."""
    found, reached = clipped(schedule, thread, from_ns, to_ns), from_ns
    edges = found.edges_ns.tolist()
    for index, state in enumerate(found.state.tolist()):
        start, end = edges[index : index + 2]
        if start > reached:
            yield Span(reached, start, State.UNKNOWN, UNKNOWN)
        if end > start:
            yield Span(start, end, State(min(state, State.UNKNOWN)), found.first_row + index)
        reached = end
    if to_ns > reached:
        yield Span(reached, to_ns, State.UNKNOWN, UNKNOWN)


def awaited_cpu(schedule: Schedule, row: int) -> int:
    """The CPU that a thread lost, or else the one that it got in the end. UNKNOWN if it never did."""
    if schedule.state[row] == State.PREEMPTED:
        return int(schedule.cpu[row])
    return int(schedule.cpu[row + 1]) if schedule.state[row + 1] == State.RUNNING else UNKNOWN


def priority_in(schedule: Schedule, row: int) -> int:
    """A thread that was woken has the priority with which it then runs."""
    if schedule.state[row] != State.RUNNING and schedule.state[row + 1] == State.RUNNING:
        row += int(schedule.state[row] != State.PREEMPTED)
    return _priority(int(schedule.priority[row]))


def turns_on(schedule: Schedule, cpu: int, from_ns: int, to_ns: int) -> Iterator[Turn]:
    """They cover the range."""
    first, end = _bounds(schedule.first_turn, cpu)
    row = first + int(np.searchsorted(schedule.turn_ns[first:end], from_ns, "right")) - 1
    while from_ns < to_ns:
        until = min(int(schedule.turn_ns[row + 1]), to_ns) if row + 1 < end else to_ns
        if row < first:
            yield Turn(from_ns, until, UNKNOWN)
        elif until > from_ns:
            yield Turn(
                from_ns, until, int(schedule.turn_thread[row]), _priority(int(schedule.turn_priority[row]))
            )
        from_ns, row = until, row + 1


def waits_by_waker(schedule: Schedule, spans: Clipped) -> list[tuple[int, int, int]]:
    """Each waker, with the length and number of the waits that it ended. Longest first."""
    waits = np.flatnonzero(spans.state == State.BLOCKED)
    wakers, group = np.unique(schedule.waker[spans.first_row + waits + 1], return_inverse=True)
    lengths = sum_by(group, np.diff(spans.edges_ns)[waits], len(wakers))
    rows = zip(wakers.tolist(), lengths.tolist(), np.bincount(group).tolist(), strict=True)
    return sorted(rows, key=lambda row: -row[1])


def _bounds(first: Longs, index: int) -> tuple[int, int]:
    return (int(first[index]), int(first[index + 1])) if 0 <= index < len(first) - 1 else (0, 0)


def _priority(stored: int) -> int:
    return UNKNOWN if stored == UNKNOWN_BYTE else stored
