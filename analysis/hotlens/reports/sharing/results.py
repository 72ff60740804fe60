"""What a shared report holds. No request returns these, but the page's script is typed by them."""

from typing import TypedDict

from hotlens.reports.blocks.results import LoopBlock
from hotlens.reports.findings.results import FindingKind
from hotlens.reports.flame.results import FlameGraph
from hotlens.reports.gc.results import HeapSizes
from hotlens.reports.io.results import IoTimeline
from hotlens.reports.timeline.results import Tracks


class SharedFinding(TypedDict):
    kind: FindingKind
    title: str
    summary: str
    advice: str
    place: str | None
    command: str
    function: int | None  # its id
    gc: int | None


class ChangeRow(TypedDict):
    name: str
    place: str | None
    grew: bool
    cells: list[str]  # the change, and then the other figures


class ChangeTable(TypedDict):
    subject: str  # the heading of the names
    headings: list[str]  # of the cells
    rows: list[ChangeRow]
    isCut: bool  # more rows changed


class Changes(TypedDict):
    baseline: str  # the name of its file or folder
    whole: str | None  # null if the two cannot be compared
    remarks: list[str]
    tables: list[ChangeTable]


class Overview(TypedDict):
    """All of the Markdown, and the top of the page."""

    trace: str  # the name of its file or folder
    selection: str
    summary: str
    warning: str | None  # why the figures cannot be trusted fully, unless a finding says so
    findings: list[SharedFinding]
    changes: Changes | None
    unknown: list[str]


class SourceLine(TypedDict):
    number: int  # from 1
    source: str
    lens: str | None  # the cost of the function that is declared on it
    label: str | None  # its own cost
    share: float  # of the selection


class Excerpt(TypedDict):
    """Of one function."""

    path: str
    caveat: str | None  # about the costs of its file's lines
    lines: list[SourceLine]  # only those around a cost or a finding


class SharedTimeline(TypedDict):
    tracks: Tracks
    endMs: float
    heap: HeapSizes | None
    io: IoTimeline
    blocks: list[LoopBlock]  # without their stacks and locations
    blockCount: int


class Evidence(TypedDict):
    """One selection of the trace, as the page draws it."""

    metric: str | None  # its label
    graph: FlameGraph
    places: list[str | None]  # for each row of the graph's functions
    timeline: SharedTimeline | None  # null for a profile without times
    fromMs: float | None  # the part of the timeline that is selected
    toMs: float | None
    excerpts: list[Excerpt]


class PageContents(TypedDict):
    overview: Overview
    evidence: list[Evidence]  # the first is of the whole report
    evidenceOfFinding: list[int]  # a row of `evidence` for each finding
    evidenceOfChanges: int | None
    sourceNotice: str  # how much source the page holds
