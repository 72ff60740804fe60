"""Each GC's heap sizes, and what was allocated before it.

None of these events carries a GC's number. The heap statistics follow their GC's end, and each
heap's history follows the global one, in both cases on the same thread.
"""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.binary.history import MISSING, History, take
from hotlens.binary.layout import Records
from hotlens.ingest.events import Events, Rows
from hotlens.model.gc import HeapSizes
from hotlens.runtimes.clr import gc_layouts as layouts
from hotlens.runtimes.clr.collection import Collection

_MOST_BYTES = 2**48  # a size beyond any address space is damaged, and would overflow the sums


class HeapEvents:
    def __init__(self) -> None:
        self._stats = Rows(4)
        self._histories = Rows(3 + 2 * len(layouts.ALLOCATED_INTO))

    def add_stats(self, events: Events) -> None:
        fields = layouts.HEAP_STATS.read(events.payloads)
        whole = fields.has("promoted3")
        columns = (events.time_ns, events.thread, _total(fields, "size"), _total(fields, "promoted"))
        self._stats.add(*(column[whole] for column in columns))

    def add_histories(self, events: Events) -> None:
        fields = layouts.PER_HEAP_HISTORY.read(events.payloads)
        whole = fields.has("budget3") & (events.version >= layouts.PER_HEAP_HISTORY_VERSION)
        objects = [
            _size(fields, f"{when}{generation}")
            - _size(fields, f"free_list_{when}{generation}")
            - _size(fields, f"free_objects_{when}{generation}")
            for when in ("before", "after")
            for generation in layouts.ALLOCATED_INTO
        ]
        columns = (events.time_ns, events.thread, _total(fields, "before"), *objects)
        self._histories.add(*(column[whole] for column in columns))

    def assemble(self, gcs: Sequence[Collection], ends: History, histories: History) -> HeapSizes:
        """`ends` and `histories` hold every GC end and global history by thread, also those of GCs
        whose start was lost: their figures must not pass for an earlier GC's."""

        def column(name: str) -> Longs:
            return np.array([getattr(gc, name) for gc in gcs], np.int64)

        time_ns, thread, after, promoted = self._stats.by_time()
        stats = History(thread, time_ns).next(column("end_thread"), column("end_ns"))
        own_end = ends.latest(column("end_thread"), column("end_ns"))
        stats[(own_end == MISSING) | (take(ends.latest(thread, time_ns), stats, MISSING) != own_end)] = (
            MISSING
        )

        time_ns, thread, *figures = self._histories.by_time()
        own_history = histories.latest(column("history_thread"), column("history_ns"))
        of_heap = histories.latest(thread, time_ns)
        sums = np.zeros(
            (max(own_history.max(initial=0), of_heap.max(initial=0)) + 2, len(figures) + 1), np.int64
        )
        np.add.at(sums, of_heap, np.column_stack((np.ones_like(time_ns), *figures)))
        heaps, before, objects = sums[own_history, 0], sums[own_history, 1], sums[own_history, 2:]
        is_whole = (own_history != MISSING) & (heaps > 0) & (heaps == column("heap_count"))

        allocated, allocating_ns = _allocations(gcs, is_whole.tolist(), objects.tolist())
        mechanisms = column("mechanisms")
        return HeapSizes(
            before=np.where(is_whole, before, UNKNOWN),
            after=take(after, stats, UNKNOWN),
            promoted=take(promoted, stats, UNKNOWN),
            allocated=allocated,
            allocating_ns=allocating_ns,
            compacted=np.where(mechanisms == UNKNOWN, UNKNOWN, mechanisms & layouts.COMPACTED_MECHANISM != 0),
        )


def _size(fields: Records, name: str) -> Longs:
    return np.clip(fields.numbers(name), 0, _MOST_BYTES)


def _total(fields: Records, figure: str) -> Longs:
    total: Longs = np.sum([_size(fields, f"{figure}{each}") for each in range(layouts.GENERATIONS)], axis=0)
    return total


def _allocations(
    gcs: Sequence[Collection], is_whole: list[bool], objects: list[list[int]]
) -> tuple[Longs, Longs]:
    """The growth of the generations that take new objects since the GC before, and the time for it."""
    allocated, allocating_ns = (np.full(len(gcs), UNKNOWN, np.int64) for _ in range(2))
    count = len(layouts.ALLOCATED_INTO)
    order = sorted(range(len(gcs)), key=lambda row: (gcs[row].process, gcs[row].number))
    sweeps: dict[int, list[int]] = defaultdict(list)
    for row in order:
        if gcs[row].is_background:
            # The small objects go as its sweep begins, and the large ones as it ends.
            insort(sweeps[gcs[row].process], gcs[row].sweep_ns)
            insort(sweeps[gcs[row].process], gcs[row].end_ns)
        if gcs[row].number == 1 and is_whole[row]:
            allocated[row] = max(sum(objects[row][:count]), 0)
    for earlier, row in pairwise(order):
        previous, gc = gcs[earlier], gcs[row]
        is_next = (gc.process, gc.number) == (previous.process, previous.number + 1)
        if not (is_next and is_whole[earlier] and is_whole[row]):
            continue
        # A background GC frees objects while the program allocates others, and sizes show only the balance.
        freed = sweeps[gc.process]
        if bisect_right(freed, previous.start_ns) != bisect_right(freed, gc.start_ns):
            continue
        left = objects[earlier][:count] if previous.is_background else objects[earlier][count:]
        allocated[row] = sum(max(now - then, 0) for now, then in zip(objects[row], left, strict=False))
        allocating_ns[row] = max(
            gc.start_ns - (previous.start_ns if previous.is_background else previous.end_ns), 0
        )
    return allocated, allocating_ns
