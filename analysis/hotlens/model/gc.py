"""Garbage collections and the pauses that they cause, for any runtime."""

from dataclasses import dataclass

from hotlens.model.columns import Indexes, Longs


@dataclass(frozen=True)
class Collections:
    """One row for each GC, by start time. Any figure but start_ns may be UNKNOWN."""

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


@dataclass(frozen=True)
class Pauses:
    """When the application stood still, by start time. Those of one process never overlap."""

    collection: Indexes
    start_ns: Longs
    end_ns: Longs


@dataclass(frozen=True)
class GcLog:
    collections: Collections
    pauses: Pauses
    estimated: bool = False  # each GC is a run of samples; those of different threads may overlap
    interrupted: Indexes | None = None  # for each GC, the function that was running, or UNKNOWN
