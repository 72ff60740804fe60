from typing import TypedDict

from hotlens.reports.results import FunctionName, Location


class BlockFilter(TypedDict):
    """A filter that selects one block."""

    process: int | None
    thread: int | None
    fromMs: float
    toMs: float


class BlockFrame(FunctionName):
    ms: float  # of the block, with its callees
    location: Location | None


class LoopBlock(TypedDict):
    startMs: float
    durationMs: float
    gcMs: float  # the part of it in which the collector ran
    estimated: bool  # its bounds are [judged from samples](event-loop.md#blocks), and were not timed
    startup: bool  # the program was being loaded
    function: FunctionName | None  # the innermost of `stack` that is the workspace's own, or else its last
    location: Location | None  # of that function
    stack: list[BlockFrame]  # outermost first, each with the costliest callee of the one before
    filter: BlockFilter
    label: str


class LoopBlocks(TypedDict):
    count: int | None  # of all that overlap the range; null, like `totalMs`, if the trace cannot tell
    totalMs: float | None
    blocks: list[LoopBlock]  # longest first, and those of start-up last; up to 200
    summary: str
    remedy: str | None  # how to record blocks, or their exact bounds, if the trace lacks them
