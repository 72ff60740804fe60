"""What an editor is told of its open traces."""

from typing import NotRequired, TypedDict

from hotlens.reports.compare.basis import Basis
from hotlens.reports.health.results import TraceInfo
from hotlens.reports.lines.results import HotLine

TraceId = int | str


class FilterFields(TypedDict):
    """A [Filter](#filter) with every field."""

    metric: str | None
    process: int | str | None
    thread: int | None
    fromMs: float | None
    toMs: float | None
    route: str | None
    request: int | None
    rawStacks: bool


class Preselected(TypedDict):
    pid: int
    message: str


class OpenedTrace(TraceInfo):
    traceId: str
    path: str
    name: str  # a recording's is its command and local time


class OpenResult(OpenedTrace):
    preselected: NotRequired[Preselected | None]  # only if `preselect` was asked for


class BaselineSelection(TypedDict):
    traceId: str
    path: str
    filter: FilterFields | None  # null until one is given
    usedFilter: (
        FilterFields  # by default all of the baseline, or its processes that are called as the chosen one
    )
    basis: Basis
    label: str
    summary: str


class Selection(TypedDict):
    traceId: str
    filter: FilterFields
    label: str
    summary: str
    baseline: BaselineSelection | None


class DidChangeParams(TypedDict):
    """The params of `hotlens/didChange`."""

    active: Selection | None
    traces: list[OpenedTrace]


class ShownPage(TypedDict):
    uri: str
    summary: NotRequired[str]


class NoLens(TypedDict):
    reason: str


class NoLineHeat(TypedDict):
    """While no trace is open, and for a document that is no file."""

    lines: list[HotLine]  # empty
    caveat: None
    withheld: None
