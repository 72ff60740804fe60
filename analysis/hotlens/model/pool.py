"""The thread pools of .NET processes. Within a process, the rows of each table are in time order."""

from dataclasses import dataclass
from enum import IntEnum

from hotlens.binary.columns import Bytes, Flags, Indexes, Longs

LONG_QUEUE_DELAY_NS = 100_000_000
"""A pool whose work never waits this long does not starve."""


class Call(IntEnum):
    """What a thread waits in."""

    TASK = 0  # .Result, .Wait() and their like
    SLEEP = 1
    LOCK = 2
    WAIT = 3  # any other wait, or one without a stack
    IO = 4  # or some other native call


@dataclass(frozen=True)
class PoolSizes:
    """Each holds until the next."""

    process: Indexes
    time_ns: Longs
    workers: Longs


@dataclass(frozen=True)
class QueueDelays:
    """A row for each work item, by the time at which a thread took it or the recording ended."""

    process: Indexes
    queued_ns: Longs
    taken_ns: Longs


@dataclass(frozen=True)
class WorkerWaits:
    """Where worker threads stood still in the middle of a work item."""

    process: Indexes
    thread: Indexes
    start_ns: Longs
    end_ns: Longs
    stack: Indexes  # as recorded
    call: Bytes


@dataclass(frozen=True)
class Starvations:
    """Stretches of time in which the workers were blocked, and no other could take their place."""

    process: Indexes
    start_ns: Longs
    end_ns: Longs
    is_certain: Flags  # if not, nothing tells whether any work waited for them


@dataclass(frozen=True)
class Pools:
    process: Indexes
    sees_all_waits: Flags  # if not, `waits` lacks those that the runtime does not log, such as sleeps


@dataclass(frozen=True)
class PoolLog:
    pools: Pools
    sizes: PoolSizes
    queue: QueueDelays
    waits: WorkerWaits
    starvations: Starvations
