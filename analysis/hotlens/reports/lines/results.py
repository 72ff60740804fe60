from typing import TypedDict

from hotlens.reports.results import Totals


class HotLine(TypedDict):
    line: int  # from 0, in the editor's text
    self: float
    total: float | None  # null, like `totalSamples`, for a `.cpuprofile`
    selfSamples: int
    totalSamples: int | None
    share: float  # its total, or else its self, as a fraction of the selection
    heat: float  # the same as a fraction of the file's hottest line
    label: str  # the text of its hint


class LineHeatResult(Totals):
    lines: list[HotLine]  # in file order; the 4,000 hottest at most
    caveat: str | None  # how far to trust them, why they are withheld, or that the language is not supported
    withheld: str | None  # the cause, if the file has sampled functions and no line can be trusted
