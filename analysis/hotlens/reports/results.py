"""The fields that many results share.

Every `results.py` is part of the public contract: `dev.py generate` makes the client's types and
docs/protocol.md from these classes, their docstrings and their fields' comments. Only plain Python values
go in, never numpy's.
"""

from typing import Any, TypedDict

from hotlens.model.notes import Severity
from hotlens.source.columns import Range

Json = Any


class Totals(TypedDict):
    """Opens every result about samples."""

    metric: str | None  # null, like `unit` and `total`, for a trace without samples
    unit: str | None  # of every cost in the result
    estimated: bool
    samples: int
    total: float | None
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
