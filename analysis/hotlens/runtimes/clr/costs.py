"""The `alloc`, `contention` and `exceptions` metrics, from the runtime's events, and its waits on handles.

A reader passes each event with a `mark`, by which it will later find the event's stack. Then it names
the stacks of each `Measured`, and hands them to `add_metric`.
"""

from dataclasses import dataclass, replace

import numpy as np

from hotlens.binary.columns import UNKNOWN, Indexes, Longs, rows_where
from hotlens.binary.history import MISSING, History, take
from hotlens.binary.layout import Field, Layout
from hotlens.binary.text_numbers import TextNumbers
from hotlens.ingest.builder import NO_STACK_RECORDED, TraceBuilder
from hotlens.ingest.events import Events, Rows
from hotlens.ingest.logging_frames import fold_logging_frames
from hotlens.model.metrics import METRICS
from hotlens.model.notes import Note, counted
from hotlens.model.trace import Metric, Tags
from hotlens.recipes.tools import see_recipe
from hotlens.runtimes.clr.lock_holders import holder_tags
from hotlens.runtimes.clr.logging_frames import LoggingFrames

_TICK, _THROWN, _WAIT_START, _WAIT_STOP, _SAMPLED = 10, 80, 81, 91, 303
_HANDLE_WAIT_START, _HANDLE_WAIT_STOP = 301, 302
COST_EVENTS = frozenset(
    {_TICK, _THROWN, _WAIT_START, _WAIT_STOP, _SAMPLED, _HANDLE_WAIT_START, _HANDLE_WAIT_STOP}
)
"""Of the runtime provider. Source of the layouts: ClrEtwAll.man in dotnet/runtime."""

_TICK_FIELDS = Layout(
    amount=Field.U32,
    kind=Field.U32,
    clr_instance=Field.U16,
    wide_amount=Field.U64,
    type_id=Field.POINTER,
    type_name=Field.WIDE_TEXT,
)
_SAMPLED_FIELDS = Layout(
    kind=Field.U32,
    clr_instance=Field.U16,
    type_id=Field.POINTER,
    type_name=Field.WIDE_TEXT,
    address=Field.POINTER,
    size=Field.U64,
)
_THROWN_FIELDS = Layout(type_name=Field.WIDE_TEXT)
_START_FIELDS = Layout(
    flags=Field.U8, clr_instance=Field.U16, lock=Field.POINTER, object=Field.POINTER, owner=Field.U64
)
_START_BYTES_WITH_WIDE_IDS = 27
_STOP_FIELDS = Layout(flags=Field.U8, clr_instance=Field.U16, duration=Field.U64)

_MEAN_BYTES_BETWEEN_SAMPLES = 100 * 1024
_MOST_BYTES = 2**40  # one event with more is damaged
_UNKNOWN_TYPE = "[unknown type]"
_HANDLE_WAITS = "handle waits"


@dataclass(frozen=True)
class Measured:
    """A metric that still lacks its stacks. Processes, threads and marks are as the reader gave them."""

    id: str
    time_ns: Longs
    process: Longs
    thread: Longs
    mark: Longs
    weight: Longs
    tags: Tags | None
    holder: Longs | None = None  # of each lock: its thread id, or 0


class CostEvents:
    def __init__(self) -> None:
        self._rows = {
            event_id: Rows(6, narrow=(1, 2, 3) if event_id == _WAIT_START else (1, 2, 3, 5))
            for event_id in COST_EVENTS
        }
        self._types = TextNumbers()
        self._unfinished_waits = 0
        self._has_ticks = False
        self.handle_waits: Metric | None = None
        """In Monitor.Wait and WaitHandle, and so for tasks. They leave out too much to be shown as a
        metric."""

    def add(self, event_id: int, events: Events, mark: Longs) -> int:
        """Returns how many could not be read."""
        value, tag = self._read(event_id, events)
        sound = (value >= 0) | (event_id == _WAIT_STOP)
        columns = (events.time_ns, events.process, events.thread, mark, value, tag)
        kept = rows_where(sound)
        self._rows[event_id].add(*(column[kept] for column in columns))
        return int((~sound).sum())

    def measure(self) -> list[Measured]:
        """Call once. Those that have events, in the order of their metrics."""
        found = [self._allocations(), self._waits(), self._exceptions(), self._handle_waits()]
        self._rows.clear()
        return [each for each in found if len(each.time_ns)]

    def add_metric(
        self, builder: TraceBuilder, found: Measured, thread: Indexes | Longs, stack: Indexes
    ) -> None:
        """Call when the builder has its metrics of time."""
        if found.id == _HANDLE_WAITS:
            # A wait without an end lasts, unless that end may have been lost.
            rest_ns = 0 if builder.lost_events else np.maximum(builder.duration_ns - found.time_ns, 0)
            weight = np.where(found.weight == UNKNOWN, rest_ns, found.weight)
            self.handle_waits = Metric(
                found.id, "ms", False, found.time_ns, thread.astype(np.int32), stack, weight
            )
            return
        stack = fold_logging_frames(builder, stack, LoggingFrames(builder.modules, found.id).holds)
        thread, estimated = thread.astype(np.int32, copy=False), found.id == "alloc"
        columns = found.time_ns, thread, stack, found.weight
        metric = Metric(found.id, METRICS[found.id].unit, estimated, *columns, tags=found.tags)
        if found.holder is not None:
            metric = replace(metric, tags=holder_tags(builder, metric, found.holder))
        builder.add_metric(metric)
        innermost = builder.frames.function[builder.stacks.frame[stack[0]]]
        if builder.functions[innermost].name == NO_STACK_RECORDED and (stack == stack[0]).all():
            builder.notes.append(_no_stacks(found.id, len(stack)))
        if estimated:
            builder.notes.append(_sampled_allocations(len(stack), self._has_ticks))

    def notes(self) -> list[Note]:
        return [_unfinished_waits(self._unfinished_waits)] if self._unfinished_waits else []

    def _read(self, event_id: int, events: Events) -> tuple[Longs, Longs]:
        """Each event's figure, or UNKNOWN, and its type or the lock's owner."""
        payloads, zeros = events.payloads, np.zeros_like(events.time_ns)
        if event_id in (_HANDLE_WAIT_START, _HANDLE_WAIT_STOP):
            return zeros, zeros
        if event_id == _WAIT_START:
            widths = np.where(payloads.size >= _START_BYTES_WITH_WIDE_IDS, 8, payloads.pointer_size)
            owner = _START_FIELDS.read(replace(payloads, pointer_size=widths)).numbers("owner")
            return zeros, np.maximum(owner, 0)
        if event_id == _WAIT_STOP:
            bits = _STOP_FIELDS.read(payloads).numbers("duration")
            # Positive floats sort as their bits do, which keeps NaN out of the arithmetic.
            is_told = (bits > 0) & (bits < np.float64(2**53).view(np.int64))
            told_ns = np.where(is_told, bits, 0).view(np.float64).astype(np.int64)
            return np.where(is_told, told_ns, UNKNOWN), zeros
        layout = {_TICK: _TICK_FIELDS, _SAMPLED: _SAMPLED_FIELDS, _THROWN: _THROWN_FIELDS}[event_id]
        fields = layout.read(payloads)
        type_number = self._types.intern(payloads.data, fields.numbers("type_name")).astype(np.int64)
        if event_id == _THROWN:
            return zeros + 1, type_number
        if event_id == _SAMPLED:
            amount = fields.numbers("size")
        else:
            amount = np.where(
                fields.has("wide_amount"), fields.numbers("wide_amount"), fields.numbers("amount")
            )
        return np.where((amount > 0) & (amount < _MOST_BYTES), amount, UNKNOWN), type_number

    def _allocations(self) -> Measured:
        """A tick carries all the bytes since the last one. A random sample stands for its object's size,
        divided by the chance that an object of that size is sampled."""
        ticks, samples = self._rows[_TICK].by_time(), self._rows[_SAMPLED].by_time()
        size = samples[4]
        samples[4] = np.rint(size / -np.expm1(-size / _MEAN_BYTES_BETWEEN_SAMPLES)).astype(np.int64)
        columns = ticks
        if len(size):
            not_sampled = ~np.isin(ticks[1], np.unique(samples[1]))  # both kinds would count each byte twice
            columns = [np.append(one[not_sampled], other) for one, other in zip(ticks, samples, strict=True)]
        time_ns, process, thread, mark, weight, tag = columns
        self._has_ticks = len(time_ns) > len(size)
        tags = self._type_tags("Types allocated", tag)
        return Measured("alloc", time_ns, process, thread, mark, weight, tags)

    def _exceptions(self) -> Measured:
        time_ns, process, thread, mark, weight, tag = self._rows[_THROWN].by_time()
        tags = self._type_tags("Exception types", tag)
        return Measured("exceptions", time_ns, process, thread, mark, weight, tags)

    def _waits(self) -> Measured:
        """The start has the stack. The stop may have the length, as the runtime measured it."""
        time_ns, process, thread, mark, _, owner = self._rows[_WAIT_START].by_time()
        stop_ns, _, stop_thread, _, told_ns, _ = self._rows[_WAIT_STOP].by_time()
        start, stop = _paired(thread, time_ns, stop_thread, stop_ns)
        self._unfinished_waits = len(time_ns) - len(start)
        elapsed_ns = stop_ns[stop] - take(time_ns, start, 0)
        weight = np.where(told_ns[stop] == UNKNOWN, elapsed_ns, np.minimum(told_ns[stop], elapsed_ns))
        columns = time_ns[start], process[start], thread[start], mark[start], weight
        return Measured("contention", *columns, None, owner[start])

    def _handle_waits(self) -> Measured:
        """A thread's last may have the weight UNKNOWN."""
        time_ns, process, thread, mark, _, _ = self._rows[_HANDLE_WAIT_START].by_time()
        stop_ns, _, stop_thread, _, _, _ = self._rows[_HANDLE_WAIT_STOP].by_time()
        start, stop = _paired(thread, time_ns, stop_thread, stop_ns)
        weight = np.zeros_like(time_ns)
        weight[len(thread) - 1 - np.unique(thread[::-1], return_index=True)[1]] = UNKNOWN
        weight[start] = stop_ns[stop] - time_ns[start]
        return Measured(_HANDLE_WAITS, time_ns, process, thread, mark, weight, None)

    def _type_tags(self, title: str, tag: Longs) -> Tags:
        return Tags(
            title,
            tuple(name or _UNKNOWN_TYPE for name in self._types.texts),
            tag.astype(np.int32, copy=False),
        )


def _paired(thread: Longs, time_ns: Longs, stop_thread: Longs, stop_ns: Longs) -> tuple[Indexes, Longs]:
    """The rows of the starts that have a stop, and of those stops."""
    start, stop = np.unique(History(thread, time_ns).latest(stop_thread, stop_ns), return_index=True)
    return start[start != MISSING], stop[start != MISSING]


def _sampled_allocations(count: int, has_ticks: bool) -> Note:
    in_step = " The step is fixed, so of the allocations that a loop repeats, one may get the bytes of all."
    at_random = f" .NET 10 and later can sample at random. {see_recipe('general')}"
    return Note(
        "estimated-alloc",
        f"Allocated bytes are estimated from {counted(count, 'sample')}: the runtime reports one object in "
        "about every 100 KB, and all those bytes are charged to its stack and type." + in_step * has_ticks,
        "Trust figures that rest on many samples: 100 give about ±20%. Record for longer to get more."
        + at_random * has_ticks,
        count,
    )


def _no_stacks(metric: str, count: int) -> Note:
    return Note(
        "no-event-stacks",
        f"No stack was recorded for the {counted(count, 'event')} of {metric}, so it has no lenses.",
        "Record with the runtime's Stack keyword, and leave DOTNET_EventPipeEnableStackwalk on. "
        + see_recipe("general"),
        count,
    )


def _unfinished_waits(count: int) -> Note:
    return Note(
        "unfinished-waits",
        f"Contention leaves out {counted(count, 'wait')} for a lock whose end is not in the trace.",
        "This is usual at the end of a recording. If the program hung, the wall metric shows where.",
        count,
    )
