from typing import NotRequired, TypedDict

from hotlens.reports.results import CostBreakdown, CostFields, FunctionName, Location, Totals
from hotlens.reports.samples.results import CallShare, FunctionCost


class FlameFrames(TypedDict):
    """Columns, with a row for each of the 4,000 heaviest frames of at least one part in `width` of the path's
    last frame, to 1,000 calls below it. Frame 0 holds all the others, and a parent precedes its children."""

    parent: list[int]  # -1 for frame 0
    depth: list[int]
    function: list[int]  # a row of `functions`; -1 for frame 0
    start: list[float]  # from the left, as a cost
    total: list[float]
    self: list[float]
    samples: list[int]
    share: list[str]  # `total` as a percentage of the selection
    leftOut: list[float]  # the cost of the frames just below it that have no row
    before: NotRequired[list[float | None]]  # only if differential, like the next two
    change: NotRequired[list[float | None]]
    significant: NotRequired[list[int]]  # 0 or 1


class FlameFunctions(TypedDict):
    """Columns, with a row for each function that has a frame."""

    id: list[int]
    name: list[str]
    module: list[int]  # the same number for the same module
    legend: list[int]  # a row of the graph's `legend`, or -1
    own: list[int]  # 1 for the workspace's code, else 0
    matches: list[int] | None  # 1 if its name holds each word of `search`, in any case; null without a search


class SearchCost(TypedDict):
    value: float
    label: str


class FlameGraph(Totals):
    label: str
    found: SearchCost | None  # of the samples under a function that `search` matches
    frames: FlameFrames
    functions: FlameFunctions
    legend: list[
        str
    ]  # the six modules or groups that cover most of the graph, apart from the workspace's code


class TableRow(FunctionName, CostFields):
    own: bool  # it is the workspace's code
    selfLabel: str
    totalLabel: str
    selfShare: str
    totalShare: str


class FunctionTable(Totals):
    count: int  # of all that `search` matches
    functions: list[TableRow]


class FrameCost(CostFields):
    label: str


class StackContextResult(TypedDict):
    function: FunctionCost
    frame: FrameCost | None  # of the frame at the end of `path`
    location: Location | None
    noSource: str | None  # why there is no location
    breakdown: CostBreakdown | None
    recursive: bool
    callers: list[CallShare]  # the 30 hottest of `callerCount`
    callerCount: int
    callees: list[CallShare]  # the 30 hottest of `calleeCount`
    calleeCount: int
    remark: str | None  # what the figures are of, where the graph shows less
    noneLabel: str  # to show in place of an empty list
