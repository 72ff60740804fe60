from typing import Literal, NotRequired, TypedDict

from hotlens.reports.results import CostBreakdown, CostFields, FunctionName, Location, Totals

FunctionSort = Literal["self", "total", "caused"]


class FunctionCost(FunctionName, CostFields):
    inlined: bool | None  # whether the JIT inlined this .NET method anywhere; null if the trace cannot tell
    label: str  # the text of its lens


class HotFunction(FunctionCost):
    title: str  # its share of the figure that is sorted by, and its short name
    location: NotRequired[Location | None]  # only with `ownFirst`, or the sort `caused`
    place: NotRequired[str | None]  # the location as `path:line`, relative to the workspace
    caused: NotRequired[
        float
    ]  # only with that sort: its self, and its calls up to the workspace's next function


class HotFunctions(Totals):
    functions: list[HotFunction]
    notice: str | None  # why the sort `caused` lists no function
    breakdown: CostBreakdown | None


class StackFrame(TypedDict):
    id: int  # of the function
    name: str


class HotStack(TypedDict):
    frames: list[StackFrame]  # outermost first
    value: float
    samples: int
    label: str
    breakdown: CostBreakdown | None


class HotStacks(Totals):
    stacks: list[HotStack]


class CallNode(FunctionName, CostFields):
    depth: int  # from 0, just below `path`
    childCount: int  # listed or not


class CallTree(Totals):
    nodes: list[CallNode]  # the hottest calls below `path`, depth first; ask with `depth: 1` to expand a node


class CallShare(FunctionName):
    """A caller or a callee, with the cost of the samples whose stack has that call."""

    value: float
    share: float | None  # of the function's total, from 0 to 1; under recursion the shares can sum to more
    label: str


class Neighbour(CallShare):
    samples: int
    location: Location | None


class LocatedFunction(FunctionCost):
    location: Location | None


class Neighbours(Totals):
    function: LocatedFunction
    breakdown: CostBreakdown | None
    recursive: bool
    callers: list[Neighbour]  # hottest first, as are the callees
    callees: list[Neighbour]
