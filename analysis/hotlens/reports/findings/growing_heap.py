"""A heap that is larger after each full GC than after the one before."""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.model.gc import GcLog
from hotlens.query import gc
from hotlens.reports.findings.case import Case, Draft, location_of
from hotlens.reports.findings.memory import how_to_see_allocations, main_allocator
from hotlens.reports.findings.words import time_text
from hotlens.reports.gc.figures import by_heap
from hotlens.runtimes.v8.gc_types import MAJOR
from hotlens.wording.units import format_bytes

_PARTS, _JUDGED_PARTS = 4, 3
_LEAST_BYTES = 20e6
_LEAST_GROWTH = 0.1
_LEAST_OF_TWO = 50e6  # and as much as there was: V8 lets a heap grow fourfold between full GCs, so it has few
_LEAST_UNPROVEN = 100e6  # likewise, where hardly a full GC ran
_LEAST_NS = 1_000_000_000
_STILL_GROWING = 0.25  # of the mean rate
_LONG_PAST = 0.3  # of the time
_OLDEST_GENERATION = 2


def growing_heap(case: Case) -> list[Draft]:
    log = case.trace.gc
    if log is None or log.sizes is None:
        return []
    rows = np.sort(gc.collections_by_pause(case.scope, log))
    drafts = (
        _draft(case, log, heap[log.sizes.after[heap] != UNKNOWN]) for heap in by_heap(log, rows).values()
    )
    return [draft for draft in drafts if draft][:1]


def _draft(case: Case, log: GcLog, rows: Longs) -> Draft | None:
    assert log.sizes
    table = log.collections
    is_major = np.array([*(label == MAJOR for label in table.labels), False])[table.type[rows]]
    full = rows[is_major | (table.generation[rows] == _OLDEST_GENERATION)]
    is_proven = len(full) >= 2
    full = full if is_proven else rows
    if len(full) < 2:
        return None
    # .NET's heap size includes free space.
    tells_survivors = is_proven and not is_major.any() and (log.sizes.promoted[full] > 0).all()
    alive = log.sizes.promoted if tells_survivors else log.sizes.after
    # The least of each part, since one GC may come while a request holds much memory. A program's first
    # part is its start, when every heap grows.
    floors = np.array([part[alive[part].argmin()] for part in np.array_split(full, min(_PARTS, len(full)))])
    floors = floors[-_JUDGED_PARTS:]
    size, time_ns = alive[floors], table.start_ns[floors]
    grown, length_ns = int(size[-1] - size[0]), int(time_ns[-1] - time_ns[0])
    least = max(_LEAST_BYTES, _LEAST_GROWTH * size[0]) if len(size) > 2 else max(_LEAST_OF_TWO, size[0])
    least = least if is_proven else max(_LEAST_UNPROVEN, size[0])
    is_large = grown >= least and length_ns >= _LEAST_NS
    rates = np.diff(size) / np.maximum(np.diff(time_ns), 1)
    if not is_large or rates.min() < _STILL_GROWING * grown / length_ns:
        return None
    if not _grows_to_the_end(case, log, rows, full, grown / length_ns):
        return None
    rate = f"{format_bytes(grown * 1e9 / length_ns)}/s"
    allocator = main_allocator(case)
    subject = "What survives full GCs" if is_proven else "The heap after GCs"
    summary = (
        f"{subject} grew from {format_bytes(size[0])} to {format_bytes(size[-1])} in {time_text(length_ns)} "
        f"({rate}), and had not levelled off. "
        + ("" if is_proven else "Too few full GCs ran to tell how much of that is garbage. ")
        + (f"{allocator[1]} " if allocator else "")
        + "The trace does not tell which objects stay alive, or whether they should."
    )
    snapshots = "the Memory panel of DevTools" if is_major.any() else "dotnet-gcdump"
    advice = (
        "Look for a cache, list or event handler that only gains entries. To see what holds the objects, "
        f"compare two heap snapshots from {snapshots}."
    )
    return Draft(
        "growing-heap",
        f"The heap keeps growing, by {rate}",
        summary,
        advice if case.samples("alloc") else f"{advice} {how_to_see_allocations(case)}",
        None,
        case.selecting(),
        "gc",
        "heap",
        allocator[0].function if allocator else None,
        location_of(allocator[0]) if allocator else None,
    )


def _grows_to_the_end(case: Case, log: GcLog, rows: Longs, full: Longs, rate: float) -> bool:
    """A cache that has filled up is no finding. Where the last full GC is long past, the sizes after the
    other GCs must tell."""
    assert log.sizes
    after, (before_ns, last_ns) = log.sizes.after, log.collections.start_ns[full[-2:]].tolist()
    rest_ns = case.end_ns - last_ns
    if rest_ns < _LONG_PAST * case.length_ns:
        return True
    if rows[-1] == full[-1]:
        return bool(rest_ns < 2 * (last_ns - before_ns))  # the next was not yet due
    told_ns = int(log.collections.start_ns[rows[-1]]) - last_ns
    grown = after[rows[-1]] - after[full[-1]]
    return bool(told_ns > rest_ns / 4 and grown >= _STILL_GROWING * rate * max(told_ns, rest_ns / 2))
