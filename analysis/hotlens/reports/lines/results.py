from typing import NotRequired, TypedDict

from hotlens.reports.results import FunctionName, Location, Totals


class LineAwaitFields(TypedDict):
    """The times that a line [suspended its method](requests.md#awaits-on-lines), or blocked on a task."""

    count: int
    typicalMs: float | None  # the median; null if none of them ended in the trace
    route: str | None  # in whose requests it waited longest
    routeShare: float | None  # as a fraction of the time of that route's selected requests
    label: str  # their count and total time


class HotLine(TypedDict):
    line: int  # from 0, in the editor's text
    self: float
    total: float | None  # null, like `totalSamples`, for a `.cpuprofile` or a DevTools trace
    selfSamples: int
    totalSamples: int | None
    share: float  # its total, or else its self, as a fraction of the selection
    heat: float  # the same as a fraction of the file's hottest line
    label: str  # the text of its hint
    awaits: NotRequired[LineAwaitFields]  # only under the metric `latency`, on a line that waited


class LineHeatResult(Totals):
    lines: list[HotLine]  # in file order; the 4,000 hottest at most
    caveat: str | None  # how far to trust them, why they are withheld, or that the language is not supported
    withheld: str | None  # the cause, if the file has sampled functions and no line can be trusted


class RankedLine(TypedDict):
    """Its `self`, `total` and samples are those of its [HotLine](#hotline)."""

    location: Location  # the line, without its indentation
    place: str  # the location as `path:line`, relative to the workspace
    function: FunctionName
    text: str  # its first 200 characters
    caused: float  # its self, and its calls up to the workspace's next function; only self if `total` is null
    self: float
    total: float | None
    selfSamples: int
    totalSamples: int | None
    label: str  # the share and the cost that it causes


class HotLines(Totals):
    lines: list[RankedLine]  # by `caused`, which is never 0
    caveat: str | None  # how far to trust them
    withheld: str | None  # why there are none, and how to get them
