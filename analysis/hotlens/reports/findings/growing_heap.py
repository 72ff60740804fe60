"""A heap that is larger after each full GC than after the one before."""

from typing import NamedTuple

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
_LEAST_GROWTH, _DOUBLING = 0.1, 1.0
_LEAST_OF_TWO = 50e6  # V8 lets a heap grow fourfold between full GCs, so it has few
_LEAST_UNPROVEN = 100e6  # where hardly a full GC ran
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


class _Growth(NamedTuple):
    first: int
    last: int
    length_ns: int
    points: int

    def is_by(self, least_bytes: float, least_share: float = 0) -> bool:
        return self.last - self.first >= max(least_bytes, least_share * self.first)


def _growth(case: Case, log: GcLog, rows: Longs, judged: Longs, alive: Longs) -> _Growth | None:
    """Over the judged GCs, if it is steady and lasts to the end."""
    if len(judged) < 2:
        return None
    # The least of each part, since one GC may come while a request holds much memory. A program's first
    # part is its start, when every heap grows.
    parts = np.array_split(judged, min(_PARTS, len(judged)))[-_JUDGED_PARTS:]
    floors = np.array([part[alive[part].argmin()] for part in parts])
    size, time_ns = alive[floors], log.collections.start_ns[floors]
    if (length_ns := int(time_ns[-1] - time_ns[0])) < _LEAST_NS:
        return None
    rate = int(size[-1] - size[0]) / length_ns
    is_steady = (np.diff(size) / np.maximum(np.diff(time_ns), 1)).min() >= _STILL_GROWING * rate
    if not is_steady or not _grows_to_the_end(case, log, rows, judged, rate):
        return None
    return _Growth(int(size[0]), int(size[-1]), length_ns, len(floors))


def _is_large(survivors: _Growth, has_heap_doubled: bool) -> bool:
    if survivors.points > 2:
        return survivors.is_by(_LEAST_BYTES, _LEAST_GROWTH)
    return survivors.is_by(_LEAST_OF_TWO, _LEAST_GROWTH if has_heap_doubled else _DOUBLING)


def _draft(case: Case, log: GcLog, rows: Longs) -> Draft | None:
    assert log.sizes
    table, after = log.collections, log.sizes.after
    is_major = np.array([*(label == MAJOR for label in table.labels), False])[table.type[rows]]
    full = rows[is_major | (table.generation[rows] == _OLDEST_GENERATION)]
    growth = _growth(case, log, rows, rows, after)
    is_large = growth is not None and growth.is_by(_LEAST_UNPROVEN, _DOUBLING)
    if is_proven := len(full) >= 2 and np.ptp(table.start_ns[full]) >= _LEAST_NS:
        # .NET's heap size includes free space, and a background GC can count young survivors twice.
        tells_survivors = not is_major.any() and (log.sizes.promoted[full] > 0).all()
        alive = np.minimum(log.sizes.promoted, after) if tells_survivors else after
        growth = _growth(case, log, rows, full, alive)
        has_heap_doubled = is_large and not is_major.any()  # V8's does so with garbage alone
        is_large = growth is not None and _is_large(growth, has_heap_doubled)
    if growth is None or not is_large:
        return None
    first, last, length_ns, _ = growth
    rate = f"{format_bytes((last - first) * 1e9 / length_ns)}/s"
    allocator = main_allocator(case)
    subject = "What survives full GCs" if is_proven else "The heap after GCs"
    summary = (
        f"{subject} grew from {format_bytes(first)} to {format_bytes(last)} in {time_text(length_ns)} "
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
