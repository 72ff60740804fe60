"""The thread pool's queue. Source: FrameworkEventSource.cs in dotnet/runtime."""

import uuid
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.binary.history import MISSING, History, take
from hotlens.binary.layout import Field, Layout
from hotlens.ingest.events import Events, Rows

FRAMEWORK_PROVIDER = "system.diagnostics.eventing.frameworkeventsource"
FRAMEWORK_GUID = uuid.UUID("8e9f5090-2d75-4d03-8a81-e5afbf85daf1")
_ENQUEUE, _DEQUEUE = 30, 31
QUEUE_EVENTS = frozenset({_ENQUEUE, _DEQUEUE})

_FIELDS = Layout(work=Field.U32)  # the low half of the item's hash code, or of its address


class Dequeued(NamedTuple):
    """Each item that a thread took from the queue, by time."""

    time_ns: Longs
    process: Longs
    thread: Longs
    queued_ns: Longs  # UNKNOWN, like the next, if that is not in the trace
    queued_by: Longs


class Queued(NamedTuple):
    time_ns: Longs
    process: Longs
    thread: Longs


class WorkItems:
    """Processes and threads stay as the reader gave them."""

    def __init__(self) -> None:
        self._rows = {event_id: Rows(3) for event_id in QUEUE_EVENTS}

    def add(self, event_id: int, events: Events) -> None:
        work = _FIELDS.read(events.payloads).numbers("work") & 0xFFFFFFFF
        self._rows[event_id].add(events.time_ns, events.thread, events.process.astype(np.int64) << 32 | work)

    @cached_property
    def dequeued(self) -> Dequeued:
        """No events can be added afterwards."""
        queued_ns, queued_by, queued_item = self._rows[_ENQUEUE].by_time()
        time_ns, thread, item = self._rows[_DEQUEUE].by_time()
        match = History(queued_item, queued_ns).latest(item, time_ns)
        # An item is queued again and again. If that was lost once, the time before is not this time's.
        first_taker = np.empty(len(queued_ns) + 1, np.int64)
        first_taker[match[::-1]] = np.arange(len(match))[::-1]
        match[first_taker[match] != np.arange(len(match))] = MISSING
        return Dequeued(
            time_ns, item >> 32, thread, take(queued_ns, match, UNKNOWN), take(queued_by, match, UNKNOWN)
        )

    def never_taken(self) -> Queued:
        """By time. A task that its waiter runs inline is among them."""
        queued_ns, queued_by, item = self._rows[_ENQUEUE].by_time()
        taken_ns, _, taken_item = self._rows[_DEQUEUE].by_time()
        rows = History(taken_item, taken_ns).next(item, queued_ns) == MISSING
        return Queued(queued_ns[rows], item[rows] >> 32, queued_by[rows])
