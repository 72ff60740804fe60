"""The pauses that V8 reports."""

from collections.abc import Callable
from typing import NamedTuple

from hotlens.binary.columns import UNKNOWN
from hotlens.formats.devtools.events import Event, ThreadKey
from hotlens.formats.devtools.places import Places
from hotlens.model.gc import GcLog
from hotlens.runtimes.v8.gc_types import MAJOR, MINOR
from hotlens.runtimes.v8.measured_gcs import Pause, measured_gc_log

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
    gcs, pauses = sorted(gcs, key=lambda gc: gc.start_us), []
    for gc, (start_ns, end_ns) in zip(gcs, places.times([gc[:2] for gc in gcs]).tolist(), strict=True):
        thread = places.thread(gc.thread)
        where = places.process_of(thread), thread, interrupted_by(thread, start_ns, end_ns)
        pauses.append(Pause(start_ns, end_ns, *where, gc.type, gc.reason, gc.bytes_before, gc.bytes_after))
    return measured_gc_log(pauses)
