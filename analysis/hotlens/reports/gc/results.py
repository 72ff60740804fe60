from typing import Literal, TypedDict

GcSort = Literal[
    "pause",
    "time",
    "suspend",
    "duration",
    "generation",
    "before",
    "after",
    "promoted",
    "allocated",
    "rate",
    "number",
    "process",
    "reason",
    "interrupted",
]


class Collection(TypedDict):
    """A GC, or a pause between GCs. It is in a time range if its first pause starts there."""

    pid: int | None
    number: int | None  # null, like `generation`, for a pause between GCs
    generation: int | None
    type: str | None  # in .NET `blocking`, `background` or `foreground`; between GCs `no-collection`
    reason: str | None  # between GCs, `heap-count-change` or `preparation`
    startMs: float  # of its first pause
    pauseMs: float | None  # from the request to stop until threads run again, summed over its pauses
    suspendMs: float | None  # the part of `pauseMs` spent stopping the threads
    durationMs: float | None  # from the GC's start to its end; for a background GC, mostly outside pauses
    heapCount: int | None  # after a change of it, the new number
    estimated: bool  # from samples
    interrupted: str | None  # the function that was running, for a GC that samples show
    title: str
    label: str
    endMs: float | None  # of its last pause
    heapBeforeBytes: int | None  # all generations, with their free space. .NET Framework 4.5 does not tell
    heapAfterBytes: int | None
    promotedBytes: int | None  # what survived
    allocatedBytes: int | None
    """The growth of generation 0 and the large and pinned object heaps since the GC before. Unknown if a
    background GC began its sweep or ended in between."""
    allocatedBytesPerSecond: int | None
    compacted: bool | None


class GcProcess(TypedDict):
    """Pauses between GCs are in `totalPauseMs` and `pausedShare`, and not in `count` or the percentiles."""

    pid: int | None
    name: str | None
    count: int
    totalPauseMs: float | None
    pausedShare: float | None  # from 0 to 1, of the process's life within the range
    p50Ms: float | None  # by nearest rank, like the other percentiles
    p90Ms: float | None
    p99Ms: float | None
    maxMs: float | None
    joinWaitMs: list[float] | None  # each heap's waits in joins, inside pauses or not
    label: str


class GcPauses(TypedDict):
    count: int | None  # of GCs; null if the trace has no GC events
    totalPauseMs: float | None  # with the pauses between GCs
    estimated: bool  # from samples
    label: str
    processes: list[GcProcess]  # up to 100, most time paused first
    collections: list[Collection]  # in the order of `sort`
    otherPauses: list[Collection]  # the longest pauses between GCs


class HeapTrack(TypedDict):
    pid: int | None
    name: str | None
    beforeBytes: list[int | None]  # in each bucket, the largest size before a GC
    afterBytes: list[int | None]  # in each bucket, the size after the last GC


class HeapSizes(TypedDict):
    startMs: float
    bucketMs: float
    processes: list[HeapTrack] | None  # up to 8
