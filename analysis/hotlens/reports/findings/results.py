from typing import Literal, TypedDict

from hotlens.reports.results import FunctionName, Location

FindingKind = Literal[
    "hot-code",
    "slow-await",
    "thread-pool-starvation",
    "event-loop-block",
    "lock-contention",
    "gc-pause",
    "allocation",
    "growing-heap",
    "exceptions",
    "file-io",
    "startup",
    "regression",
    "recording",
]
EvidenceView = Literal["flame", "requests", "blocks", "gc", "io", "compare", "notes"]


class FindingFilter(TypedDict, total=False):
    """A [Filter](#filter) that selects what a finding rests on."""

    metric: str
    process: int | str
    thread: int
    fromMs: float
    toMs: float
    route: str
    request: int


class Finding(TypedDict):
    kind: FindingKind
    title: str  # a few words, with the main figure
    summary: str  # what is wrong, with its figures
    advice: str  # what to try
    function: FunctionName | None  # the workspace's function that causes it, or else the likeliest one
    location: Location | None  # its line, or else the function's name
    place: str | None  # the location as `path:line`, relative to the workspace
    costMs: float | None  # the time that it costs; null where the trace cannot tell
    filter: FindingFilter
    view: EvidenceView  # the part of the trace view that shows the evidence
    gc: int | None  # the number of the GC that it is about
    command: str  # the `hotlens` command that shows the evidence, with TRACE for the trace


class Report(TypedDict):
    summary: str  # how many findings there are, or that there are none
    findings: list[Finding]  # at most ten, worst first
    checked: list[FindingKind]  # what was looked for
    unknown: list[str]  # what the trace cannot tell, each with how to record it
