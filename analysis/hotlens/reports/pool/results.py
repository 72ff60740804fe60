from typing import Literal, TypedDict

from hotlens.reports.results import FunctionName, Location


class PoolTrack(TypedDict):
    """The thread pool of one .NET process, with a value for each bucket. What was not recorded is null."""

    pid: int | None
    label: str
    threads: list[int | None] | None  # the most worker threads that it had
    blockedThreads: list[float] | None  # how many of them stood in a wait, on average
    queueDelayMs: list[float] | None  # the longest that a work item had been in its queue
    starvedFromMs: list[float]  # with `starvedToMs`, each stretch in which it starved
    starvedToMs: list[float]


class EvidenceFilter(TypedDict):
    """A [Filter](#filter) that selects what a verdict rests on."""

    metric: str | None
    process: int | None
    fromMs: float
    toMs: float


BlockingCall = Literal["task", "sleep", "lock", "wait", "io"]


class BlockingLine(TypedDict):
    """Where threads of the pool stood while it starved."""

    function: FunctionName | None  # the innermost in the workspace, or else outside .NET's own libraries
    location: Location | None  # the line, or else the function
    line: int | None  # from 1; null where only the function is known
    call: BlockingCall  # `task` is .Result, .Wait() and their like; `wait` is any other wait
    route: str | None  # of the request that its longest wait was in, where the trace follows requests
    threads: int  # the most that stood there at once
    blockedMs: float  # summed over threads
    longestMs: float  # that one thread stood there without a break
    label: str


class Starvation(TypedDict):
    """The figures are of all stretches in which the pool starved. `filter` selects the longest."""

    pid: int | None
    startMs: float  # of the first stretch
    endMs: float  # of the last
    starvedMs: float
    threadsBefore: int | None  # the pool's worker threads
    mostThreads: int | None
    longestQueueDelayMs: float | None
    lines: list[BlockingLine]  # most blocked time first
    summary: str
    advice: list[str]
    filter: EvidenceFilter


class PoolVerdict(TypedDict):
    """Where the pools of several processes starved, it is about the one that did so for longest."""

    starved: bool | None  # null if the trace cannot tell
    starvation: Starvation | None
    mostThreads: int | None
    longestQueueDelayMs: float | None
    summary: str
    remedy: str | None  # how to record what the trace lacks
