"""The GC log of pauses that V8 has measured."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.model.gc import Collections, GcLog, HeapSizes, Pauses, Suspensions
from hotlens.runtimes.v8.gc_types import MINOR


class Pause(NamedTuple):
    start_ns: int
    end_ns: int
    process: int
    thread: int
    interrupted: int  # a function, or UNKNOWN
    type: str | None = None
    reason: str | None = None
    bytes_before: int = UNKNOWN
    bytes_after: int = UNKNOWN
    is_sampled: bool = False


def measured_gc_log(pauses: Sequence[Pause]) -> GcLog:
    gcs = sorted(pauses, key=lambda gc: gc.start_ns)
    start_ns, end_ns, process, thread, interrupted = (
        np.array([gc[:5] for gc in gcs], np.int64).reshape(-1, 5).T.copy()
    )
    labels = tuple(dict.fromkeys(label for gc in gcs for label in (gc.type, gc.reason) if label))
    label = {None: UNKNOWN} | {name: row for row, name in enumerate(labels)}
    unknown, is_sampled = (
        np.full(len(gcs), UNKNOWN, np.int64),
        np.array([gc.is_sampled for gc in gcs], np.bool_),
    )
    collections = Collections(
        process=process.astype(np.int32),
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
    return GcLog(
        collections,
        Pauses(np.arange(len(gcs), dtype=np.int32), start_ns, end_ns),
        estimated=bool(is_sampled.any()),
        interrupted=interrupted.astype(np.int32),
        suspensions=Suspensions(thread.astype(np.int32), unknown),
        sizes=_sizes(gcs, thread, start_ns, end_ns) if gcs else None,
        is_sampled=is_sampled,
    )


def _sizes(gcs: list[Pause], thread: Longs, start_ns: Longs, end_ns: Longs) -> HeapSizes:
    before, after = np.array([(gc.bytes_before, gc.bytes_after) for gc in gcs], np.int64).T.copy()
    unknown, allocated, allocating_ns = (np.full(len(gcs), UNKNOWN, np.int64) for _ in range(3))
    order = np.argsort(thread, kind="stable")
    last, this = order[:-1], order[1:]
    # A major GC frees the rest of its garbage after its pause, so the heap may shrink before the next.
    # And between sampled GCs there may be others.
    is_minor, is_sampled = np.array([(gc.type == MINOR, gc.is_sampled) for gc in gcs]).T
    follows = (thread[last] == thread[this]) & is_minor[last] & ~is_sampled[this]
    follows &= (after[last] >= 0) & (before[this] >= after[last])
    last, this = last[follows], this[follows]
    allocated[this] = before[this] - after[last]
    allocating_ns[this] = np.maximum(start_ns[this] - end_ns[last], 0)
    return HeapSizes(before, after, unknown, allocated, allocating_ns, unknown)
