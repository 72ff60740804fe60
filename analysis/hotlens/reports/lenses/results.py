from typing import TypedDict

from hotlens.reports.compare.results import ChangeOnBothBases, UsedBasis
from hotlens.reports.lines.results import HotLine
from hotlens.reports.results import CostFields, Totals
from hotlens.source.columns import Range


class LensCost(CostFields):
    id: int  # of the function
    stale: bool  # its file has changed since the traced build
    inlined: bool | None  # whether the JIT inlined this .NET method anywhere; null if the trace cannot tell


class ComparedLensCost(LensCost, ChangeOnBothBases):
    """A lens's `data` while a baseline is selected."""

    basis: UsedBasis


LensData = LensCost | ComparedLensCost


class SourceLens(TypedDict):
    range: Range  # of the function's name, in UTF-16 columns
    title: str
    data: LensData


class AnnotatedSource(Totals):
    lines: list[str]  # the file's text
    lenses: list[SourceLens]
    lineHeat: list[HotLine]
    caveat: str | None  # as from `hotlens/lineHeat`
    notice: str | None  # why the file has no lenses, or which functions lost theirs
