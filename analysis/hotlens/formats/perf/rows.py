"""A perf profile's samples. They are added one at a time or by the block, and taken in the file's order."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.binary.table import Table
from hotlens.formats.perf.events import Event
from hotlens.formats.perf.syntax import Heading, Who
from hotlens.ingest.named_stacks import Runs
from hotlens.named_frames.distinct import DistinctStacks, renumbered
from hotlens.named_frames.stacks import PackedStacks

NO_TIME = -1

_LATEST_NS = 2**62  # perf gives its sums of time off the CPU the last time there is
# A stack is twice the number of its frames' list, plus 1 if callers were recorded.
_COLUMNS = {"line": "q", "event": "i", "thread": "i", "stack": "i", "period": "d", "time_ns": "q"}


class Sampled(NamedTuple):
    """Events, threads and stacks are numbered in the order first seen."""

    events: list[Event]
    threads: list[Who]
    stacks: PackedStacks  # outermost first
    has_callers: Flags  # of each stack: whether they were recorded
    event: Indexes
    thread: Indexes
    stack: Indexes
    period: NDArray[np.float64]
    time_ns: Longs


class Rows:
    def __init__(self) -> None:
        self._events: dict[tuple[str, bool], int] = {}  # by name, and whether it has periods
        self._threads: dict[Who, int] = {}
        self._blocks, self._block_stacks = Table(**_COLUMNS), DistinctStacks()
        self._singles: list[array[float]] = [array(kind) for kind in _COLUMNS.values()]
        self._single_stacks: dict[tuple[int, ...], int] = {}
        self._single_events, self._single_threads = set[int](), set[int]()

    def event_and_thread(self, heading: Heading) -> tuple[int, int]:
        event = self._events.setdefault((heading.event, heading.period is not None), len(self._events))
        return event, self._threads.setdefault(heading.who, len(self._threads))

    def add_block(
        self,
        line: Longs,
        event: Indexes,
        thread: Indexes,
        frames: Runs,
        has_callers: Flags,
        period: Longs,
        time_ns: Longs,
    ) -> None:
        stack = 2 * self._block_stacks.number(frames) + has_callers
        self._blocks.add(line=line, event=event, thread=thread, stack=stack, period=period, time_ns=time_ns)

    def add(self, line: int, heading: Heading, frames: Sequence[int], has_callers: bool) -> None:
        lines, events, threads, stacks, periods, times = self._singles
        event, thread = self.event_and_thread(heading)
        lines.append(line)
        events.append(event)
        threads.append(thread)
        stacks.append(
            2 * self._single_stacks.setdefault(tuple(frames), len(self._single_stacks)) + has_callers
        )
        periods.append(1 if heading.period is None else heading.period)
        times.append(NO_TIME if heading.time_ns is None or heading.time_ns >= _LATEST_NS else heading.time_ns)
        self._single_events.add(event)
        self._single_threads.add(thread)

    def has_fields_of(self, heading: Heading) -> bool:
        """Whether samples that were added one at a time have had its event and its thread."""
        event = self._events.get((heading.event, heading.period is not None))
        return event in self._single_events and self._threads.get(heading.who) in self._single_threads

    def drop_singles(self) -> int:
        """Returns how many there were."""
        count = len(self._singles[0])
        self._singles = [array(kind) for kind in _COLUMNS.values()]
        for each in (self._single_stacks, self._single_events, self._single_threads):
            each.clear()
        return count

    def take(self) -> Sampled:
        of_blocks = self._block_stacks.take()
        stacks = PackedStacks.joined([of_blocks, PackedStacks.listed(list(self._single_stacks))])
        singles = dict(zip(_COLUMNS, map(np.asarray, self._singles), strict=True))
        singles["stack"] += 2 * len(of_blocks.length)
        self._blocks.add(**singles)
        order = np.argsort(self._blocks.take("line"), kind="stable")
        event, thread, stack, period, time_ns = self._blocks.take_in(order, *list(_COLUMNS)[1:])
        events, threads = list(map(Event._make, self._events)), list(self._threads)
        (new_event, event_rows), (new_thread, thread_rows), (new_stack, stack_rows) = map(
            renumbered, (event, thread, stack)
        )
        return Sampled(
            [events[each] for each in event[event_rows].tolist()],
            [threads[each] for each in thread[thread_rows].tolist()],
            PackedStacks.of(stacks.runs.take(stack[stack_rows] // 2), backwards=True),
            stack[stack_rows] % 2 == 1,
            new_event,
            new_thread,
            new_stack,
            period,
            time_ns,
        )
