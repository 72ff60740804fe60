"""Joins the cost of places in compiled code with the lines that they are on now."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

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


class LineHeat:
    def __init__(self) -> None:
        self._costs = lru_cache(_REMEMBERED_FILES)(PlaceCosts)  # an editor asks again after every key
        self._awaits = lru_cache(_REMEMBERED_FILES)(PlaceAwaits)

    def of(self, index: SourceIndex, profile: Profile, path: Path) -> LineHeatResult:
        functions = tuple(each for each in index.functions_in(path) if profile.function_total.samples[each])
        lines, caveat = self._lines(index, profile, path, functions) if functions else ([], None)
        withheld = None if lines else caveat
        caveat = caveat or index.why_unsupported(path)
        return {**totals(profile), "lines": lines, "caveat": caveat, "withheld": withheld}

    def _lines(
        self, index: SourceIndex, profile: Profile, path: Path, functions: tuple[int, ...]
    ) -> tuple[list[HotLine], str | None]:
        trace, metric = profile.scope.trace, profile.scope.metric
        assert metric is not None
        methods = [method for each in functions for method in trace.functions[each].clr_methods]
        if methods and not any(method.token for method in methods):
            return [], caveats.NO_TOKENS
        if methods and trace.il_offsets is None:
            return [], caveats.NO_MAPS
        costs = self._costs(profile, functions)
        places = [CodePlace(*place) for place in costs.places.tolist()]
        known = [place for place in places if place.position >= 0]
        if not known:
            if trace.line_ticks and not any(profile.function_self.samples[each] for each in functions):
                return [], caveats.ONLY_CALLS
            return [], caveats.PRECOMPILED if methods else caveats.NO_POSITIONS
        lines = index.lines(path, known)
        here = {place: line for place, line in lines.items() if line != ELSEWHERE}
        rows = _rows(profile, metric, costs.by_line([here.get(place) for place in places]))
        if metric.id == "latency" and trace.segments:
            awaits = self._awaits(profile, functions)
            placed = [place for place in awaits.places if place.position >= 0]
            _add_awaits(rows, awaits.by_line(index.lines(path, placed)))
        if rows:
            lost = _without_line(profile, functions, costs, places, lines)
            return rows, caveats.caveat(profile, metric, lost, _is_stale(index, path))
        if len(lines) == len(known):  # nothing is in doubt: the cost is all on lines of other files
            return [], None
        return [], _why_withheld(index, trace, path, functions)


def _rows(profile: Profile, metric: Metric, costs: LineCosts) -> list[HotLine]:
    shown = costs.total or costs.self
    hottest, whole = int(shown.weight.max(initial=0)), profile.whole.weight
    found: list[HotLine] = []
    for row in sorted((-shown.weight).argsort(kind="stable")[:_MOST_LINES].tolist()):
        own, amount = costs.self.at(row), shown.at(row)
        if amount.weight == 0:
            continue
        share = format_share(amount.weight, whole, metric.estimated)
        label = f"{share} · {phrases.weight_text(metric, amount.weight)}"
        found.append(
            {
                "line": int(costs.line[row]),
                "self": value_of(metric, own.weight),
                "total": value_of(metric, amount.weight) if costs.total else None,
                "selfSamples": own.samples,
                "totalSamples": amount.samples if costs.total else None,
                "share": amount.weight / whole,
                "heat": amount.weight / hottest,
                "label": label if costs.total else f"{label} self",
            }
        )
    return found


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
