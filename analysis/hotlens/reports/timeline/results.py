from typing import TypedDict

from hotlens.reports.pool.results import PoolTrack
from hotlens.reports.results import Totals


class ThreadValues(TypedDict):
    pid: int | None
    tid: int | None
    name: str | None
    values: list[float]


class TimelinePause(TypedDict):
    pid: int | None
    number: int | None  # null, like `generation`, for a pause between GCs
    generation: int | None
    startMs: float
    pauseMs: float
    estimated: bool  # from samples


class Timeline(Totals):
    startMs: float | None  # null, like `bucketMs` and `values`, for a profile without times
    bucketMs: float | None
    values: list[float] | None  # one for each bucket; they sum to `total`
    threads: list[ThreadValues]  # the busiest of `threadCount`
    threadCount: int
    gcPauseMs: list[float] | None  # for each bucket
    gcPauses: list[TimelinePause] | None  # the 1,000 longest
    pools: list[PoolTrack]  # of the 8 busiest .NET processes whose thread pool was recorded


class Track(TypedDict):
    name: str | None
    label: str
    values: list[float]


class ProcessTrack(Track):
    pid: int | None


class ThreadTrack(ProcessTrack):
    tid: int | None


class ProcessCost(TypedDict):
    pid: int
    name: str | None
    value: float
    label: str


class PauseTrack(TypedDict):
    """Columns, with a row for the longest pause in each bucket."""

    count: int  # of all pauses
    estimated: bool
    startMs: list[float]
    pauseMs: list[float]
    generation: list[int | None]
    number: list[int | None]
    pid: list[int | None]


class Tracks(TypedDict):
    """There are fewer buckets than asked for where one would hold under four samples of a thread."""

    unit: str | None
    startMs: float
    bucketMs: float
    all: Track | None
    processes: list[ProcessTrack]  # the 8 busiest of `processCount`
    processCount: int
    processCosts: list[ProcessCost]  # of the 200 busiest
    threads: list[ThreadTrack]  # the 24 busiest of `threadCount`
    threadCount: int
    gc: PauseTrack | None
    pools: list[PoolTrack]
