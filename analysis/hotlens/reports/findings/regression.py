"""What got slower since a baseline, by the rules of `diff`'s gate."""

from dataclasses import replace

from hotlens.errors import HotlensError, TraceError
from hotlens.query.charging import caused_by_function
from hotlens.query.filter import scope_of
from hotlens.query.profile import Profile
from hotlens.reports.compare import gate
from hotlens.reports.compare.comparison import Comparison
from hotlens.reports.compare.labels import BASIS_WORDS, format_change, route_label
from hotlens.reports.compare.matching import UNMATCHED
from hotlens.reports.compare.routes import RouteShift
from hotlens.reports.findings.blame import Suspect, is_unnamed
from hotlens.reports.findings.case import Case, Draft, location_of
from hotlens.wording.phrases import weight_text

_ABOVE = 0.1
_MOST = 3
_UNDECIDED = "The two recordings differ in length, and on the other basis there is no regression."
_MORE_THAN_THE_REST = 1.5
_LEAST_REST = 0.1


def regressions(case: Case, comparison: Comparison) -> tuple[list[Draft], str | None]:
    """With what keeps the comparison from telling, if anything does."""
    try:
        verdict = gate.judge(comparison, _ABOVE)
    except TraceError as refusal:
        return [], str(refusal)
    found = [_route(case, comparison, route) for route in verdict.routes[:_MOST]]
    causes = [
        each
        for each in _causes(case, comparison, verdict.rows)
        if not is_unnamed(case.trace.functions[each[0]])
    ]
    specific = [cause for cause in causes if _stands_out(comparison, cause[0])][:_MOST]
    found += [_function(case, comparison, *cause) for cause in specific]
    if verdict.failed and _has_grown(comparison) and not verdict.routes:
        whole = comparison.whole
        growth = (whole.after or 0) - (whole.before or 0) * comparison.scale
        if sum(part for _, part in specific) < growth / 2:
            found.append(_whole(case, comparison, [each for each in causes if each not in specific]))
    for draft in found if verdict.undecided else ():
        draft.summary += f" {_UNDECIDED}"
    return found, verdict.undecided


def _stands_out(comparison: Comparison, function: int) -> bool:
    """A longer run or a busier machine makes everything grow alike."""
    own, whole = comparison.row(function).total, comparison.whole
    before, after = (whole.before or 0) - (own.before or 0), (whole.after or 0) - (own.after or 0)
    is_all = before < _LEAST_REST * (whole.before or 0)
    rest = 1 if is_all else after / max(before * comparison.scale, 1)
    change = own.change or 0
    return change > _ABOVE and (rest <= 1 + _ABOVE or 1 + change >= _MORE_THAN_THE_REST * rest)


def _causes(case: Case, comparison: Comparison, grown: list[int]) -> list[tuple[int, float]]:
    """Those that did not grow just because they call another that did, each with the growth that it causes.
    A new function's cost is its caller's growth."""
    in_baseline = comparison.matching.in_baseline
    own = [each for each in case.blame.own if in_baseline[each] != UNMATCHED]
    grown = [row for row in grown if row < len(in_baseline) and in_baseline[row] != UNMATCHED]
    candidates = [row for row in grown if row in case.blame.own]
    if not candidates and (comparison.whole.change or 0) < 0:
        return []  # a change that saves time may well use some library more
    stops = own if candidates else grown
    after = caused_by_function(comparison.after, stops).weight
    before = caused_by_function(comparison.before, in_baseline[stops].tolist()).weight
    causes = []
    for function in candidates or grown:
        total = comparison.row(function).total
        growth = float(after[function] - before[in_baseline[function]] * comparison.scale)
        if growth >= ((total.after or 0) - (total.before or 0) * comparison.scale) / 2:
            causes.append((function, growth))
    return sorted(causes, key=lambda cause: -cause[1])


def _line_that_grew(case: Case, comparison: Comparison, function: int, growth: float) -> Suspect | None:
    """Lines are not compared. But one whose cost exceeds all that the function had before must have grown."""
    chosen = comparison.after.scope
    samples = Case(case.trace, case.sources, case.blame, chosen.filter).samples(
        chosen.metric.id if chosen.metric else ""
    )
    own = samples and samples.where(case.blame.functions_of(samples) == function)
    if not own or not len(own.rows):
        return None
    main = case.blame.main_line(Suspect(function, own))
    return main if main.samples.weight > own.weight - growth else None


def _function(case: Case, comparison: Comparison, function: int, growth: float) -> Draft:
    metric, change, name = comparison.after.scope.metric, comparison.row(function).total, case.name(function)
    assert metric and change.before is not None and change.after is not None and change.change is not None
    line = _line_that_grew(case, comparison, function, growth)
    percent = format_change(change.change)
    return Draft(
        "regression",
        f"{name} costs {percent} since the baseline",
        f"{name} went from {weight_text(metric, round(change.before * comparison.scale))} to "
        f"{weight_text(metric, change.after)} of {metric.kind.subject}, which is beyond noise: {percent} "
        f"{_basis(comparison)}.",
        "Look at what changed in it since the baseline, and whether it is called more often.",
        growth if metric.unit == "ms" else None,
        case.selecting(metric=metric.id),
        "compare",
        "diff",
        function,
        location_of(line) if line else None,
        rank_ns=growth,
    )


def _route(case: Case, comparison: Comparison, route: RouteShift) -> Draft:
    shift = next(each for each in route.shifts if each.exceeds(_ABOVE))
    share = 1 if shift.percent == 50 else 1 - shift.percent / 100
    draft = Draft(
        "regression",
        f"{route.route} is {format_change(shift.change or 0).lstrip('+')} slower than in the baseline",
        f"Requests to {route.route} got slower, beyond noise: {route_label(route, _ABOVE)}.",
        "Compare the route's latency with the baseline's, to see which step grew.",
        None,
        case.selecting(),
        "compare",
        "diff",
        rank_ns=((shift.after_ms or 0) - (shift.before_ms or 0)) * 1e6 * route.after_count * share,
    )
    try:
        sides = [
            Profile(
                scope_of(side.scope.trace, replace(side.scope.filter, metric="latency", route=route.route))
            )
            for side in (comparison.before, comparison.after)
        ]
    except HotlensError:
        return draft  # a side does not tell where its requests' time went
    latency = Comparison(sides[0], sides[1], comparison.matching, "request")
    for function, growth in _causes(case, latency, [row.number for row in latency.regressions(_ABOVE)])[:1]:
        line = _line_that_grew(case, latency, function, growth)
        draft.function, draft.location = function, location_of(line) if line else None
        draft.filter = case.selecting(metric="latency", route=route.route)
        draft.summary += f" What grew most is the time in {case.name(function)}."
        draft.advice = "Look at what changed in that function since the baseline, and in what it waits for."
    return draft


def _whole(case: Case, comparison: Comparison, causes: list[tuple[int, float]]) -> Draft:
    metric, whole = comparison.after.scope.metric, comparison.whole
    assert metric
    before, after = round((whole.before or 0) * comparison.scale), whole.after or 0
    names = ", ".join(case.name(function) for function, _ in causes[:_MOST])
    return Draft(
        "regression",
        f"The whole costs {format_change(whole.change or 0)} since the baseline",
        f"The whole went from {weight_text(metric, before)} to {weight_text(metric, after)} of "
        f"{metric.kind.subject}, {_basis(comparison)}."
        + f" These grew in step with it: {names}."
        * bool(names),
        "Check that both runs did the same work on an equally busy machine. Then look for more calls, or "
        "larger data, near the top of the program.",
        after - before if metric.unit == "ms" else None,
        case.selecting(metric=metric.id),
        "compare",
        "diff",
        rank_ns=0,  # after what has a line
    )


def _has_grown(comparison: Comparison) -> bool:
    return comparison.whole.significant and (comparison.whole.change or 0) > _ABOVE


def _basis(comparison: Comparison) -> str:
    scaled = f", with the baseline's multiplied by {comparison.scale:.3g}" * (comparison.scale != 1)
    return f"{BASIS_WORDS[comparison.basis]}{scaled}"
