"""The source lines of recorded frames."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN
from hotlens.model.trace import Trace
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.lines.line_costs import places_of
from hotlens.reports.results import Location
from hotlens.source.columns import split_lines
from hotlens.source.outline import CodePlace, Position, Span


class FrameLine(NamedTuple):
    path: Path
    line: int | None  # from 0; None if only the function's declaration is known
    text: str  # of that line
    location: Location | None  # of its code, or else of the declaration


def line_of_frame(trace: Trace, sources: Sources, frame: int) -> FrameLine | None:
    """None if its function is not in the workspace."""
    function = int(trace.frames.function[frame])
    declared = sources.index.locate(function)
    if declared is None:
        return None
    place = CodePlace(*places_of(trace, np.array([frame], np.int32))[0].tolist())
    line = sources.index.lines(declared.path, [place]).get(place, UNKNOWN) if place.position >= 0 else UNKNOWN
    if line < 0:
        return FrameLine(declared.path, None, "", sources.locations([function])[0])
    return line_in(sources, declared.path, line)


def line_in(sources: Sources, path: Path, line: int) -> FrameLine:
    text = split_lines(sources.workspace.text(path))[line]
    span = Span(Position(line, len(text) - len(text.lstrip())), Position(line, len(text.rstrip())))
    location = Location(uri=path.as_uri(), range=sources.columns(path).range(span))
    return FrameLine(path, line, text.strip(), location)
