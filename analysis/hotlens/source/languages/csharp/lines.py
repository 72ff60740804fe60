"""Finds the lines of IL offsets, from a PDB's sequence points."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hotlens.model.code import Function
from hotlens.model.trace import OR_LATER
from hotlens.model.untold_awaits import UNTOLD, UntoldAwait, unpacked
from hotlens.source.languages.csharp.awaits import possible_awaits
from hotlens.source.languages.csharp.build import Baseline
from hotlens.source.languages.csharp.points import extents_of
from hotlens.source.languages.csharp.sampled import Sampled
from hotlens.source.outline import ELSEWHERE, Binding, CodePlace
from hotlens.symbols.portable_pdb import PortablePdb, SequencePoint


class Lines(NamedTuple):
    here: list[tuple[CodePlace, int]]
    elsewhere: list[CodePlace]  # in another file


class BuiltFile:
    """Where functions and their code are in the text that was built. Edits do not change that."""

    def __init__(self, baseline: Baseline, pdb: PortablePdb, bindings: Sequence[Binding]) -> None:
        self._baseline, self._pdb, self.text = baseline, pdb, baseline.version.text
        self.spans = {function: each.span for each in bindings for function in each.functions}
        self._last: dict[Sampled, tuple[Sequence[CodePlace], Lines]] = {}

    def lines(self, function: Sampled, places: Sequence[CodePlace]) -> Lines:
        if function not in self._last or self._last[function][0] != places:
            found = list(_built_lines(function.function, places, self._pdb, self._baseline))
            here = [(place, line) for place, line in found if line != ELSEWHERE]
            self._last[function] = places, Lines(here, [place for place, line in found if line == ELSEWHERE])
        return self._last[function][1]


def _built_lines(
    function: Function, places: Sequence[CodePlace], pdb: PortablePdb, built: Baseline
) -> Iterator[tuple[CodePlace, int]]:
    """The line on which each place's statement starts. Hidden code counts to the statement before it."""
    text = built.version.text
    tokens = {place.body: function.clr_methods[place.body].token for place in places}
    points_of_body = {body: pdb.sequence_points(token) for body, token in tokens.items()}
    for place in places:
        points = points_of_body[place.body]
        if place.position == UNTOLD:
            if (start := _start_of_await(unpacked(place.offset), points, built)) is not None:
                yield place, text.position(start).line
            continue
        at = bisect_right(points, place.position % OR_LATER, key=lambda point: point.il_offset)
        if place.position >= OR_LATER and any(_may_cost(point, points[at - 1]) for point in points[at:]):
            continue
        if at and points[at - 1].document != built.document:
            yield place, ELSEWHERE
        elif at and (found := extents_of([points[at - 1]], text)):
            yield place, text.position(found[0][0]).line


def _start_of_await(untold: UntoldAwait, points: Sequence[SequencePoint], built: Baseline) -> int | None:
    is_here = all(point.document == built.document for point in points)
    statements = extents_of(points, built.version.text) if is_here else None
    if not statements:
        return None
    offsets = [point.il_offset for point in points]
    after, before = (
        None if offset < 0 else statements[max(bisect_right(offsets, offset) - 1, 0)] for offset in untold[:2]
    )
    found = possible_awaits(built.outline.parsed.root, statements, after, before, untold.may_repeat == 1)
    if len({each.start for each in found}) == 1:
        return found[0].start
    # If each of them suspended once, they did so in their order.
    each_once = len(found) == untold.untold and not any(each.may_recur for each in found)
    return found[untold.ordinal].start if each_once else None


def _may_cost(later: SequencePoint, found: SequencePoint) -> bool:
    """Whether it is on another line, and more than a brace."""
    is_brace = (later.end_line, later.end_column) == (later.start_line, later.start_column + 1)
    return later.start_line != found.start_line and not is_brace
