"""The runtime's events about its thread pool. Source: NativeRuntimeEventSource.Threading.cs in
dotnet/runtime."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Longs
from hotlens.binary.layout import Field, Layout
from hotlens.ingest.events import Events, Rows


class PoolEvent(IntEnum):
    WORKER_STARTS = 50
    WORKER_STOPS = 51
    THROUGHPUT = 54  # logged now and then by a worker that has finished an item
    NEW_GOAL = 55  # the number of workers that may run
    WORKER_IDLES = 57
    LIMITS = 59


POOL_EVENTS = frozenset(kind.value for kind in PoolEvent)
FOR_STARVATION, FOR_BLOCKED_TASKS = 6, 8
"""Reasons for a new goal. The pool gives the first whenever nothing has left its queue for a while, even
where the workers compute, and the second for any wait on a task, even where no work waits."""

_WORKER_FIELDS = Layout(threads=Field.U32)
_FIELDS = {
    PoolEvent.NEW_GOAL: Layout(throughput=Field.U64, threads=Field.U32, reason=Field.U32),
    PoolEvent.LIMITS: Layout(threads=Field.U16),  # the least
}


class PoolRows(NamedTuple):
    """By time."""

    time_ns: Longs
    process: Longs
    thread: Longs
    kind: Longs
    threads: Longs
    reason: Longs

    def where(self, chosen: Flags) -> "PoolRows":
        return PoolRows(*(column[chosen] for column in self))

    def of(self, *kinds: PoolEvent) -> "PoolRows":
        return self.where(np.isin(self.kind, kinds))


class PoolEvents:
    def __init__(self) -> None:
        self._rows = Rows(6, narrow=range(1, 6))

    def add(self, event_id: int, events: Events) -> int:
        """Returns how many could not be read."""
        records = _FIELDS.get(PoolEvent(event_id), _WORKER_FIELDS).read(events.payloads)
        zeros, whole = np.zeros_like(events.time_ns), records.has("threads")
        threads = zeros if event_id == PoolEvent.THROUGHPUT else np.minimum(records.numbers("threads"), 2**15)
        reason = records.numbers("reason") if event_id == PoolEvent.NEW_GOAL else zeros
        columns = events.time_ns, events.process, events.thread, zeros + event_id, threads, reason
        self._rows.add(*(column[whole] for column in columns))
        return int((~whole).sum())

    def rows(self) -> PoolRows:
        """No events can be added afterwards."""
        return PoolRows(*self._rows.by_time())
