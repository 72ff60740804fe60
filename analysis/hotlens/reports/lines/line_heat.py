"""Joins the cost of places in compiled code with the lines that they are on now."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from hotlens.model.notes import counted
from hotlens.model.trace import Metric, Trace
from hotlens.query.profile import Profile
from hotlens.reports.fields import totals
from hotlens.reports.lines import caveats
from hotlens.reports.lines.awaits import LineAwaits, PlaceAwaits
from hotlens.reports.lines.line_costs import LineCosts, PlaceCosts
from hotlens.reports.lines.results import HotLine, LineHeatResult
from hotlens.source.index import SourceIndex
from hotlens.source.outline import ELSEWHERE, CodePlace
from hotlens.wording import phrases
from hotlens.wording.text import printable
from hotlens.wording.units import format_ms, format_share, value_of

_REMEMBERED_FILES = 8
_MOST_LINES = 4000


class _Places:
    """Of some functions, with what is worked out from them and stays the same through most edits."""

    def __init__(self, profile: Profile, functions: tuple[int, ...]) -> None:
        self._profile, self._functions = profile, functions
        self.methods = [
            method for each in functions for method in profile.scope.trace.functions[each].clr_methods
        ]
        self.labels: dict[int, str] = {}  # by weight
        self._caveat: tuple[object, str] = None, ""

    @cached_property
    def costs(self) -> PlaceCosts:
        return PlaceCosts(self._profile, self._functions)

    @cached_property
    def every(self) -> list[CodePlace]:
        return [CodePlace(*place) for place in self.costs.places.tolist()]

    @cached_property
    def known(self) -> list[CodePlace]:
        return [place for place in self.every if place.position >= 0]

    def caveat(self, metric: Metric, lines: Mapping[CodePlace, int], is_stale: bool) -> str:
        state = list(map(lines.__contains__, self.every)), is_stale
        if self._caveat[0] != state:
            lost = _without_line(self._profile, self._functions, self.costs, self.every, lines)
            self._caveat = state, caveats.caveat(self._profile, metric, lost, is_stale)
        return self._caveat[1]


class LineHeat:
    """An editor asks after every key, and twice: for its hints, and for the heat that it draws."""

    def __init__(self) -> None:
        self._places = lru_cache(_REMEMBERED_FILES)(_Places)
        self._awaits = lru_cache(_REMEMBERED_FILES)(PlaceAwaits)
        self._last: tuple[object, list[HotLine], str | None] = None, [], None

    def of(self, index: SourceIndex, profile: Profile, path: Path) -> LineHeatResult:
        question = index, profile, path, index.state_of(path)
        if self._last[0] != question:
            in_file = np.array(index.functions_in(path), np.int64)
            functions = tuple(in_file[profile.function_total.samples[in_file] > 0].tolist())
            self._last = (
                question,
                *(self._lines(index, profile, path, functions) if functions else ([], None)),
            )
        _, lines, caveat = self._last
        withheld = None if lines else caveat
        caveat = caveat or index.why_unsupported(path)
        return {
            **totals(profile),
            "lines": [each.copy() for each in lines],
            "caveat": caveat,
            "withheld": withheld,
        }

    def _lines(
        self, index: SourceIndex, profile: Profile, path: Path, functions: tuple[int, ...]
    ) -> tuple[list[HotLine], str | None]:
        trace, metric = profile.scope.trace, profile.scope.metric
        assert metric is not None
        places = self._places(profile, functions)
        methods = places.methods
        if methods and not any(method.token for method in methods):
            return [], caveats.NO_TOKENS
        if methods and trace.il_offsets is None:
            return [], caveats.NO_MAPS
        known = places.known
        if not known:
            if trace.line_ticks and not any(profile.function_self.samples[each] for each in functions):
                return [], caveats.ONLY_CALLS
            return [], caveats.PRECOMPILED if methods else caveats.NO_POSITIONS
        lines = index.lines(path, known)
        here = {place: line for place, line in lines.items() if line != ELSEWHERE}
        rows = _rows(profile, metric, places.costs.by_line(list(map(here.get, places.every))), places.labels)
        if metric.id == "latency" and trace.segments:
            awaits = self._awaits(profile, functions)
            placed = [place for place in awaits.places if place.position >= 0]
            _add_awaits(rows, awaits.by_line(index.lines(path, placed)))
        if rows:
            return rows, places.caveat(metric, lines, _is_stale(index, path))
        if len(lines) == len(known):  # nothing is in doubt: the cost is all on lines of other files
            return [], None
        return [], _why_withheld(index, trace, path, functions)


def _rows(profile: Profile, metric: Metric, costs: LineCosts, labels: dict[int, str]) -> list[HotLine]:
    shown, has_total = costs.total or costs.self, costs.total is not None
    hottest, whole = int(shown.weight.max(initial=0)), profile.whole.weight
    rows = np.sort((-shown.weight).argsort(kind="stable")[:_MOST_LINES])
    rows = rows[shown.weight[rows] != 0]
    for weight in set(shown.weight[rows].tolist()) - labels.keys():
        label = f"{format_share(weight, whole, metric.estimated)} · {phrases.weight_text(metric, weight)}"
        labels[weight] = label if has_total else f"{label} self"
    columns = costs.line, costs.self.weight, costs.self.samples, shown.weight, shown.samples
    return [
        {
            "line": line,
            "self": value_of(metric, own_weight),
            "total": value_of(metric, weight) if has_total else None,
            "selfSamples": own_samples,
            "totalSamples": samples if has_total else None,
            "share": weight / whole,
            "heat": weight / hottest,
            "label": labels[weight],
        }
        for line, own_weight, own_samples, weight, samples in np.stack(columns, axis=1)[rows].tolist()
    ]


def _add_awaits(rows: list[HotLine], of_line: Mapping[int, LineAwaits]) -> None:
    for row in rows:
        if (found := of_line.get(row["line"])) is None:
            continue
        typical_ms, route = None if found.typical_ns is None else found.typical_ns / 1e6, found.main_route
        # A line that waits for a callback also has all that the callback goes on to do.
        total_ms = min(row["total"] or 0, found.total_ns / 1e6)
        sums = f"{counted(found.times, 'blocking wait' if found.blocks else 'await')}, {format_ms(total_ms)}"
        row["awaits"] = {
            "count": found.times,
            "typicalMs": typical_ms,
            "route": route.route if route else None,
            "routeShare": route.share if route else None,
            "label": sums,
        }
        each = (
            "still waiting"
            if typical_ms is None
            else f"~{format_ms(typical_ms)}" + " each" * (found.times > 1)
        )
        # VS Code cuts a line's hints at 43 characters, so there is no room for all three.
        rest = f"{format_share(route.share, 1)} of {printable(route.route)}" if route else sums
        row["label"] = f"{each} · {rest}"


def _without_line(
    profile: Profile,
    functions: Sequence[int],
    costs: PlaceCosts,
    places: Sequence[CodePlace],
    lines: Mapping[CodePlace, int],
) -> dict[int, int]:
    """Each function's cost less what has a line.

    Adding up the frames without one would count an async method's stub, which stands above its every sample.
    """
    placed = costs.by_line([place.function if place in lines else None for place in places])
    lost = dict.fromkeys(functions, 0)
    for whole, part in ((profile.function_self, placed.self), (profile.function_total, placed.total)):
        if part is not None:
            weights = dict(zip(placed.line.tolist(), part.weight.tolist(), strict=True))
            lost = {each: max(lost[each], int(whole.weight[each]) - weights.get(each, 0)) for each in lost}
    return lost


def _is_stale(index: SourceIndex, path: Path) -> bool:
    return any(binding.stale for binding in index.bindings(path))


def _why_withheld(index: SourceIndex, trace: Trace, path: Path, functions: Sequence[int]) -> str:
    if missing := index.missing_pdb(functions):
        return caveats.without_pdb(*missing)
    if _is_stale(index, path):
        return caveats.CHANGED
    if any(trace.functions[each].clr_methods for each in functions):
        return caveats.NO_STATEMENTS
    return caveats.NO_SCRIPT_LINES if trace.functions[functions[0]].script else caveats.OTHER_LINES
