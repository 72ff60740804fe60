"""Garbage collections and the pauses that they cause, for any runtime."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Bytes, Flags, Indexes, Longs

NO_COLLECTION = "no-collection"
"""The type of a row for a pause in which the collector did something else, for one of these reasons."""
HEAP_COUNT_CHANGE, PREPARATION = "heap-count-change", "preparation"


@dataclass(frozen=True)
class Collections:
    """One row for each GC and each pause outside any, by start time. Any figure but start_ns may be
    UNKNOWN."""

    process: Indexes
    number: Longs
    generation: Longs
    type: Indexes  # into labels
    reason: Indexes  # into labels
    start_ns: Longs  # of its first pause
    pause_ns: Longs  # the sum of its pauses
    suspend_ns: Longs  # the part of them spent stopping threads
    duration_ns: Longs
    heap_count: Longs
    labels: tuple[str, ...]

    @property
    def is_gc(self) -> Flags:
        return np.array([*(label != NO_COLLECTION for label in self.labels), True])[self.type]


@dataclass(frozen=True)
class Pauses:
    """When the application stood still, by start time. Those of one process never overlap."""

    collection: Indexes
    start_ns: Longs
    end_ns: Longs


@dataclass(frozen=True)
class Suspensions:
    """For each pause."""

    thread: Indexes  # that stopped the others
    stopped_ns: Longs  # when they all stood still, or UNKNOWN


@dataclass(frozen=True)
class HeapSizes:
    """For each GC, in bytes. Any figure may be UNKNOWN."""

    before: Longs
    after: Longs
    promoted: Longs
    allocated: Longs  # since the GC before it
    allocating_ns: Longs  # the time in which that happened
    compacted: Longs  # 0 or 1


class JoinRole(IntEnum):
    WAITER = 0
    LAST = 1  # arrives last, does the serial work and restarts the others
    FIRST = 2  # does the same as the first to arrive, in a join that waits for nobody


@dataclass(frozen=True)
class Joins:
    """Where the threads of a parallel GC meet: a row for each heap in each join, by start time."""

    thread: Indexes
    cpu: NDArray[np.int16]  # on which it arrived, or UNKNOWN
    heap: NDArray[np.int16]
    stage: NDArray[np.int16]  # into stages, or UNKNOWN
    role: Bytes
    in_background: Flags  # background GCs have a second thread for each heap, and joins of their own
    start_ns: Longs
    restart_ns: Longs  # UNKNOWN for a waiter, and where an event was lost
    end_ns: Longs  # UNKNOWN where an event was lost
    stages: tuple[str, ...]


@dataclass(frozen=True)
class GcLog:
    collections: Collections
    pauses: Pauses
    estimated: bool = False  # each GC is a run of samples; those of different threads may overlap
    interrupted: Indexes | None = None  # for each GC, the function that was running, or UNKNOWN
    suspensions: Suspensions | None = None
    sizes: HeapSizes | None = None
    joins: Joins | None = None
    is_sampled: Flags | None = None  # which GCs `estimated` holds for, if not for all

    def is_estimated(self, row: int) -> bool:
        return self.estimated if self.is_sampled is None else bool(self.is_sampled[row])
