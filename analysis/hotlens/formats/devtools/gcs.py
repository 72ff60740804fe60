"""The pauses that V8 reports."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.formats.devtools.events import Event, ThreadKey
from hotlens.formats.devtools.places import Places
from hotlens.model.gc import Collections, GcLog, HeapSizes, Pauses, Suspensions
from hotlens.runtimes.v8.gc_types import MAJOR, MINOR

GC_TYPES = {"MinorGC": MINOR, "MajorGC": MAJOR}

_MOST_BYTES = 2**50


class Gc(NamedTuple):
    start_us: float
    end_us: float
    thread: ThreadKey
    type: str
    reason: str | None
    bytes_before: int
    bytes_after: int


def gc_of(event: Event, end: Event | None) -> Gc:
    """Old versions tell a GC in two events, with a size in each."""
    told = event.arguments() | (end.arguments() if end else {})
    sizes = (int(told.get(key, UNKNOWN)) for key in ("usedHeapSizeBefore", "usedHeapSizeAfter"))
    before, after = (size if 0 <= size < _MOST_BYTES else UNKNOWN for size in sizes)
    reason = "-".join(str(told.get("type") or "").lower().split()) or None
    return Gc(
        event.ts, event.ts + (event.dur or 0), event.thread, GC_TYPES[event.name], reason, before, after
    )


def gc_log(gcs: list[Gc], places: Places, interrupted_by: Callable[[int, int, int], int]) -> GcLog:
    """`interrupted_by` gives the function that a thread ran when a pause with this start and end came."""
    gcs = sorted(gcs, key=lambda gc: gc.start_us)
    start_ns, end_ns = places.times([gc.start_us for gc in gcs]), places.times([gc.end_us for gc in gcs])
    thread = np.array([places.thread(gc.thread) for gc in gcs], np.int32)
    labels = tuple(dict.fromkeys(label for gc in gcs for label in (gc.type, gc.reason) if label))
    label = {None: UNKNOWN} | {name: row for row, name in enumerate(labels)}
    unknown = np.full(len(gcs), UNKNOWN, np.int64)
    collections = Collections(
        process=places.processes(thread),
        number=np.arange(1, len(gcs) + 1, dtype=np.int64),
        generation=unknown,
        type=np.array([label[gc.type] for gc in gcs], np.int32),
        reason=np.array([label[gc.reason] for gc in gcs], np.int32),
        start_ns=start_ns,
        pause_ns=end_ns - start_ns,
        suspend_ns=unknown,
        duration_ns=unknown,
        heap_count=unknown,
        labels=labels,
    )
    interrupted = list(map(interrupted_by, thread.tolist(), start_ns.tolist(), end_ns.tolist()))
    return GcLog(
        collections,
        Pauses(np.arange(len(gcs), dtype=np.int32), start_ns, end_ns),
        interrupted=np.array(interrupted, np.int32),
        suspensions=Suspensions(thread, unknown),
        sizes=_sizes(gcs, thread.astype(np.int64), start_ns, end_ns) if gcs else None,
    )


def _sizes(gcs: list[Gc], thread: Longs, start_ns: Longs, end_ns: Longs) -> HeapSizes:
    before, after = np.array([(gc.bytes_before, gc.bytes_after) for gc in gcs], np.int64).T.copy()
    unknown, allocated, allocating_ns = (np.full(len(gcs), UNKNOWN, np.int64) for _ in range(3))
    order = np.argsort(thread, kind="stable")
    last, this = order[:-1], order[1:]
    # A major GC frees the rest of its garbage after its pause, so the heap may shrink before the next.
    is_minor = np.array([gc.type == MINOR for gc in gcs])
    follows = (
        (thread[last] == thread[this]) & is_minor[last] & (after[last] >= 0) & (before[this] >= after[last])
    )
    last, this = last[follows], this[follows]
    allocated[this] = before[this] - after[last]
    allocating_ns[this] = np.maximum(start_ns[this] - end_ns[last], 0)
    return HeapSizes(before, after, unknown, allocated, allocating_ns, unknown)
