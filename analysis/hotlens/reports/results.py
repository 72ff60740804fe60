"""The fields that many results share.

Every `results.py` is part of the public contract: `dev.py generate` makes the client's types and
docs/protocol.md from these classes, their docstrings and their fields' comments. Only plain Python values
go in, never numpy's.
"""

from typing import TypedDict

from hotlens.model.notes import Severity
from hotlens.source.columns import Range


class Totals(TypedDict):
    """Opens every result about samples."""

    metric: str | None  # null, like `unit` and `total`, for a trace without samples
    unit: str | None  # of every cost in the result
    estimated: bool  # the metric is an estimate
    samples: int
    total: float | None  # of the selection: what shares are of
    summary: str


class Names(TypedDict):
    name: str
    shortName: str
    module: str | None


class FunctionName(Names):
    id: int  # holds for one trace and one version of hotlens


class CostFields(TypedDict):
    """A sample counts once for a function, however often that is on its stack. Under `cpu`, a function that
    was only seen waiting has zeros."""

    self: float
    total: float
    selfSamples: int
    totalSamples: int


class BreakdownRow(TypedDict):
    name: str
    value: float
    samples: int
    label: str


class CostBreakdown(TypedDict):
    """A cost divided by what its samples were about: the type allocated, the file read. A function's includes
    its callees. It is null for a metric without one."""

    title: str
    count: int  # of all rows; only the heaviest are listed
    rows: list[BreakdownRow]


class Location(TypedDict):
    """As in LSP. It is null where no single declaration in the workspace fits."""

    uri: str
    range: Range


class NoteFields(TypedDict):
    code: str  # see [the note codes](#note-codes)
    severity: Severity
    message: str
    remedy: str
    count: int | None  # of whatever the message counts
