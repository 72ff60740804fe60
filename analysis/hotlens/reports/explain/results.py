from typing import Literal, TypedDict

from hotlens.reports.gc.results import Collection
from hotlens.reports.results import FunctionName, Location
from hotlens.reports.samples.results import StackFrame
from hotlens.reports.threads.results import ThreadIdentity

PauseCause = Literal["stolen-cpu", "blocked", "suspension", "imbalance", "work", "unknown"]
HeapState = Literal[
    "suspending",
    "working",
    "single-threaded",
    "restarting",
    "waiting",
    "waking",
    "blocked",
    "stolen",
    "unknown",
]


class HeapTimes(TypedDict):
    workingMs: float  # on its way to a join. Without context switches this includes any time off the CPU
    singleThreadedMs: float  # working while all other heaps wait
    restartingMs: float  # waking the other heaps
    waitingMs: float  # in a join, apart from stolen time
    blockedMs: float | None  # waiting for anything else, such as a lock or a page
    stolenMs: float | None
    """It had work and could have run, but another thread held the CPU: the one that it was preempted on, or
    else the one that it got in the end."""
    unknownMs: float  # context switches are missing
    wakeUpMs: float
    """Woken, with its CPU idle; without context switches, from a restart to the end of its wait. It overlaps
    `waitingMs`."""
    joinWaitMs: float  # from the start to the end of its waits in joins, whatever happened in them


class HeapSpan(TypedDict):
    startMs: float
    endMs: float
    state: HeapState
    stage: str | None


class StageHeap(HeapTimes):
    heap: int


class PauseHeap(StageHeap):
    tid: int | None
    priority: int | None
    spans: list[HeapSpan]  # the longest, up to 5,000 over all heaps


class PauseStage(TypedDict):
    """The work that leads to a join, and the join itself."""

    stage: str | None  # the runtime's name for the join
    label: str | None  # the work in plain words, with that name
    durationMs: float | None
    slowestHeap: int | None  # the last to arrive
    heaps: list[StageHeap]


class CodePlace(TypedDict):
    stack: list[StackFrame] | None  # outermost first; of a running thread, its hottest in that time
    function: FunctionName | None  # the innermost in the workspace, or else the innermost managed one
    location: Location | None  # of that function


class PrioritizedThread(ThreadIdentity):
    priority: int | None


class Culprit(PrioritizedThread, CodePlace):
    label: str
    role: Literal["took-cpu", "slow-to-suspend"]
    stolenMs: float | None
    delayMs: float  # how much longer it made the pause
    readyMs: float | None  # how long a thread that was slow to suspend waited for a CPU


class HeapStall(TypedDict):
    """One stretch of time in which a GC thread had work and did not run."""

    startMs: float
    lengthMs: float
    delayMs: float  # how much longer it made the pause
    stage: str | None
    heap: int
    tid: int | None
    priority: int | None
    label: str


class CpuTheft(HeapStall, CodePlace):
    """The stack is that of the thread which held the CPU."""

    cpu: int
    by: PrioritizedThread


class BlockWaker(ThreadIdentity, CodePlace):
    label: str


class HeapBlock(HeapStall, CodePlace):
    reason: str | None  # the kernel's name for the wait
    readiedBy: BlockWaker | None


class MissingEvidence(TypedDict):
    message: str
    remedy: str


class PauseFigures(Collection):
    process: str | None
    cause: PauseCause  # see [how a cause is found](gc-pauses.md#how-a-cause-is-found)
    estimatedFromSamples: bool  # whether the verdict rests on CPU samples and not on context switches
    stolenMs: float | None  # summed over heaps, like `blockedMs`, so it can exceed the pause
    blockedMs: float | None
    slowestHeap: int | None  # with `stage`, where most of the cause lies
    stage: str | None
    heaps: list[PauseHeap]
    stages: list[PauseStage]
    culprits: list[Culprit]  # worst first
    thefts: list[CpuTheft]  # the 10 worst
    blocks: list[HeapBlock]  # the 10 worst


class PauseVerdict(PauseFigures):
    """Where several processes have a GC of the number, the longest is explained; `filter.process` chooses."""

    summary: str
    advice: list[str]  # things to try
    unknowns: list[MissingEvidence]  # what the trace cannot tell, and how to record it
