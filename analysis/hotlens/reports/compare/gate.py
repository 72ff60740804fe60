"""Whether a comparison shows a regression."""

from dataclasses import replace
from typing import NamedTuple

from hotlens.errors import TraceError
from hotlens.query.filter import scope_of
from hotlens.query.profile import Profile
from hotlens.reports.compare.comparison import Change, Comparison
from hotlens.reports.compare.labels import BASIS_WORDS, WHICH_BASIS, basis_label
from hotlens.reports.compare.load import is_latency
from hotlens.reports.compare.routes import RouteShift


class Verdict(NamedTuple):
    failed: bool
    undecided: str | None
    rows: list[int]  # of the comparison
    routes: list[RouteShift]


def judge(comparison: Comparison, above: float) -> Verdict:
    """`above` is a fraction."""
    judged = [route for route in comparison.routes or () if route.is_judged]
    if comparison.samplers_differ or not (comparison.is_possible or judged):
        raise TraceError(basis_label(comparison))  # a gate must not pass on no evidence
    slower = [route for route in judged if any(shift.exceeds(above) for shift in route.shifts)]
    if judged and is_latency(comparison.after) and comparison.asked_basis == "auto":
        # Sums of latency also hold idle tasks, cold requests and stalls, so they only explain.
        causes = comparison.regressions(above) if slower else []
        return Verdict(bool(slower), None, [row.number for row in causes], slower)
    costs = _judge_costs(comparison, above)
    return Verdict(True, None, costs.rows, slower) if slower else costs


def _judge_costs(comparison: Comparison, above: float) -> Verdict:
    """They pass only if they do on every basis that may be the right one."""
    readings = [comparison, *([comparison.rival] if comparison.rival else [])]
    grown = {each: _grown(each, above) for each in readings}
    if comparison.witness:
        confirmed = set(_grown(comparison.witness, above))
        grown = {each: [row for row in rows if row in confirmed] for each, rows in grown.items()}
    failing = [each for each in readings if grown[each]]
    undecided = None
    if 0 < len(failing) < len(readings):
        fails, passes = (BASIS_WORDS[each.basis] for each in sorted(readings, key=lambda e: e not in failing))
        undecided = (
            f"There is a regression if costs are compared {fails}, and none {passes}. The recordings do not "
            f"tell which is right. {WHICH_BASIS}"
        )
    rows = [row for row in grown[failing[0]] if row is not None] if failing else []
    return Verdict(bool(failing), undecided, rows, [])


def _grown(comparison: Comparison, above: float) -> list[int | None]:
    """Rows, and None for the whole."""
    whole, rows = comparison.whole, comparison.regressions(above)
    if rows and (recorded := _on_recorded_stacks(comparison)):
        confirmed = {row.number for row in recorded.regressions(above)}
        rows = [row for row in rows if row.number in confirmed or _has_grown(row.self, above)]
    return [*(row.number for row in rows), *[None] * _has_grown(whole, above)]


def _has_grown(change: Change, above: float) -> bool:
    return change.significant and (change.change or 0) > above


def _on_recorded_stacks(comparison: Comparison) -> Comparison | None:
    """None unless a side has logical stacks. Which awaiters stand above a piece of work depends on what
    happened to be ready at once, so their totals move from run to run with no change in the work."""
    scopes = comparison.before.scope, comparison.after.scope
    is_logical = any(scope.metric and scope.metric.recorded_stack is not None for scope in scopes)
    if not is_logical or is_latency(comparison.after):
        return None
    before, after = (Profile(scope_of(each.trace, replace(each.filter, raw_stacks=True))) for each in scopes)
    return Comparison(before, after, comparison.matching, comparison.basis)
