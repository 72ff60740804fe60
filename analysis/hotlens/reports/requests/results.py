from typing import Literal, TypedDict

from hotlens.reports.pool.results import Starvation
from hotlens.reports.results import Location


class RouteLatency(TypedDict):
    """A percentile is the duration of a real request: the shortest that this share of them does not
    exceed."""

    route: str  # its template, after its method unless that is GET; or the name of an activity
    count: int
    p50Ms: float
    p90Ms: float
    p99Ms: float
    maxMs: float
    totalMs: float


class RequestParts(TypedDict):
    """Each moment of a request is in one [part](requests.md#the-parts-of-a-request), so they add up to its
    duration. A part that the trace cannot tell is null."""

    cpuMs: float | None
    awaitMs: float | None
    blockedMs: float | None  # it held a thread that waited: for a lock, a task, I/O or a sleep
    gcMs: float | None
    queueMs: float | None  # it could have gone on, and waited for a thread, the event loop or a CPU
    unknownMs: float  # the rest, such as the time of lost events


class SlowRequest(RequestParts):
    id: int  # for the filter's `request`
    route: str
    path: str | None
    startMs: float
    durationMs: float


class RequestList(TypedDict):
    count: int  # of the selected requests: those that overlap the range
    routeCount: int
    routes: list[RouteLatency]  # most total time first
    slowest: list[SlowRequest]
    starvation: Starvation | None  # of a .NET thread pool in the range, as from `hotlens/pool`
    summary: str
    remedy: str | None  # how to record requests, or their parts, if the trace lacks them


StepKind = Literal["cpu", "await", "blocked", "lock", "gc", "queue", "http", "activity"]


class WaterfallStep(TypedDict):
    kind: StepKind
    label: str  # a wait's line of code, a method, a call's target or an activity's name
    startMs: float
    durationMs: float  # of all its pieces together
    count: int  # of its pieces: short steps of one kind and place are one step
    pieces: list[list[float]]  # the `startMs` and `durationMs` of each; the longest 100 at most
    depth: int  # how many of the awaits before it it lies inside
    location: Location | None  # its line, or else its function


class Waterfall(TypedDict):
    request: SlowRequest
    steps: list[WaterfallStep]  # each await, then what happened inside it
    omitted: int  # the shortest steps, which are not listed
    summary: str
    remedy: str | None
