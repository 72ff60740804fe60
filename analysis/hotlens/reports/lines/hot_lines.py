"""The lines of the whole workspace that cause the most cost.

A line causes its own cost, and that of the libraries that it calls (see query/charging.py). So a call of the
user's next function causes nothing, whatever its total. Files are read in the order of what their functions
cause, and only until no other file can hold a line of the list.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hotlens.model.trace import Metric
from hotlens.query.charging import NO_FRAME, caused_by_function, charged_frames
from hotlens.query.profile import Profile, sum_by
from hotlens.reports.fields import function_name, totals
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.lines import caveats
from hotlens.reports.lines.line_costs import PlaceCosts, places_of
from hotlens.reports.lines.line_heat import LineHeat
from hotlens.reports.lines.results import HotLine, HotLines, RankedLine
from hotlens.reports.results import Location
from hotlens.reports.samples.own_code import why_none_is_own
from hotlens.source.columns import split_lines
from hotlens.source.index import SourceIndex
from hotlens.source.outline import ELSEWHERE, CodePlace, Position, Span
from hotlens.wording import phrases
from hotlens.wording.text import printable
from hotlens.wording.units import format_share, value_of

_MOST_FILES_WITHOUT_LINES = 50  # or a trace without lines would have every file read
_LONGEST_TEXT = 200

_Charges = Mapping[int, Mapping[CodePlace, int]]
"""For each function, the weight that each of its places causes."""


class _Line(NamedTuple):
    caused: int
    path: Path
    number: int
    function: int  # a lambda shares its line; this is the one that causes most there


def hot_lines(profile: Profile, sources: Sources, line_heat: LineHeat, limit: int) -> HotLines:
    index, metric = sources.index, profile.scope.metric
    own = index.own_functions()
    weights = caused_by_function(profile, own).weight
    caused = {each: int(weights[each]) for each in np.flatnonzero(weights).tolist()}
    if metric is None or not caused:
        return {**totals(profile), "lines": [], "caveat": None, "withheld": why_none_is_own(profile, sources)}
    files = _files_by_cost(index, caused)
    lines, without_line = _hottest(index, files, caused, _charges(profile, metric, own), max(limit, 1))
    if not lines:
        withheld = line_heat.of(index, profile, files[0][0])["withheld"] if files else None
        return {**totals(profile), "lines": [], "caveat": None, "withheld": caveats.no_hot_lines(withheld)}

    rows: dict[_Line, RankedLine] = {}
    for path in {line.path for line in lines[:limit]}:
        heat = {row["line"]: row for row in line_heat.of(index, profile, path)["lines"]}
        here = [line for line in lines[:limit] if line.path == path and line.number in heat]
        rows |= zip(here, _rows(profile, metric, sources, path, here, heat), strict=True)
    return {
        **totals(profile),
        "lines": [rows[line] for line in lines if line in rows],
        "caveat": caveats.of_hot_lines(profile, metric, without_line),
        "withheld": None,
    }


def _files_by_cost(index: SourceIndex, caused: Mapping[int, int]) -> list[tuple[Path, list[int]]]:
    functions_in = defaultdict(list)
    for function in caused:
        for path in index.own_files_of(function):
            functions_in[path].append(function)
    return sorted(functions_in.items(), key=lambda file: (-sum(caused[each] for each in file[1]), file[0]))


def _charges(profile: Profile, metric: Metric, own: frozenset[int]) -> _Charges:
    trace, rows = profile.scope.trace, profile.scope.rows(metric)
    if trace.line_ticks:  # no line is known for a call, so a line causes only its self cost
        places, weights = PlaceCosts(profile, sorted(own)).self_weights()
    else:
        frame = charged_frames(trace, profile.tree, own)
        charged = np.flatnonzero(frame != NO_FRAME)
        of_stack = sum_by(metric.stack[rows], metric.weight[rows], len(frame))
        of_frame = sum_by(frame[charged], of_stack[charged], len(trace.frames.function))
        frames = np.flatnonzero(of_frame).astype(np.int32)
        places, weights = places_of(trace, frames), of_frame[frames]
    found: dict[int, Counter[CodePlace]] = defaultdict(Counter)
    for fields, weight in zip(places.tolist(), weights.tolist(), strict=True):
        if (place := CodePlace(*fields)).position >= 0 and weight:
            found[place.function][place] += weight
    return found


def _hottest(
    index: SourceIndex,
    files: Sequence[tuple[Path, list[int]]],
    caused: Mapping[int, int],
    charges: _Charges,
    limit: int,
) -> tuple[list[_Line], dict[int, int]]:
    """Also, for each function of the files that were read, the weight that it causes on no known line."""
    best: list[_Line] = []
    without_line: dict[int, int] = {}
    placed: set[CodePlace] = set()  # a workspace may hold two copies of a file
    files_without_lines = 0
    for path, functions in files:
        is_too_cold = len(best) == limit and sum(caused[each] for each in functions) < best[-1].caused
        if is_too_cold or files_without_lines == _MOST_FILES_WITHOUT_LINES:
            break
        without_line = {each: caused[each] for each in functions} | without_line
        here = set(functions).intersection(index.functions_in(path))
        places = [place for each in here for place in charges.get(each, ()) if place not in placed]
        on_line: dict[int, Counter[int]] = defaultdict(Counter)
        for place, number in index.lines(path, places).items() if places else ():
            if number != ELSEWHERE:
                placed.add(place)
                on_line[number][place.function] += charges[place.function][place]
                without_line[place.function] -= charges[place.function][place]
        files_without_lines += not on_line
        best += (_Line(of.total(), path, number, of.most_common(1)[0][0]) for number, of in on_line.items())
        best = sorted(best, key=lambda line: (-line.caused, line.path, line.number))[:limit]
    return best, without_line


def _rows(
    profile: Profile,
    metric: Metric,
    sources: Sources,
    path: Path,
    lines: Sequence[_Line],
    heat: Mapping[int, HotLine],
) -> list[RankedLine]:
    texts, columns = split_lines(sources.workspace.text(path)), sources.columns(path)

    def row(line: _Line) -> RankedLine:
        text, figures = texts[line.number].rstrip(), heat[line.number]
        span = Span(Position(line.number, len(text) - len(text.lstrip())), Position(line.number, len(text)))
        location: Location = {"uri": path.as_uri(), "range": columns.range(span)}
        share = format_share(line.caused, profile.whole.weight, metric.estimated)
        return {
            "location": location,
            "place": sources.place(location) or "",
            "function": function_name(profile.scope.trace, line.function),
            "text": printable(text.lstrip().expandtabs(1)[:_LONGEST_TEXT]),
            "caused": value_of(metric, line.caused),
            "self": figures["self"],
            "total": figures["total"],
            "selfSamples": figures["selfSamples"],
            "totalSamples": figures["totalSamples"],
            "label": f"{share} · {phrases.weight_text(metric, line.caused)}",
        }

    return [row(line) for line in lines]
