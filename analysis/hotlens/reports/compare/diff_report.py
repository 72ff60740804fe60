"""What changed since a baseline, and whether that fails a gate."""

from collections.abc import Callable

from hotlens.reports.compare import gate, results
from hotlens.reports.compare.comparison import Change, Comparison, Row
from hotlens.reports.compare.labels import basis_label, change_label, route_label, warnings_about
from hotlens.reports.compare.listing import Listing, listed
from hotlens.reports.compare.load import is_latency
from hotlens.reports.compare.routes import RouteShift
from hotlens.reports.fields import function_name, totals
from hotlens.wording.units import value_of

_MOST_ROWS = 1000
_EVERY_FUNCTION = Listing()
_NO_GATE = results.Gate(failed=None, undecided=None, regressions=None, routeRegressions=None)


def diff(
    comparison: Comparison,
    limit: int,
    fail_above: float | None,
    own_functions: Callable[[], frozenset[int]],
    listing: Listing = _EVERY_FUNCTION,
) -> results.Diff:
    """`fail_above` is a percentage. The gate judges every function, whatever is listed."""
    # A wait's own time lies in a library, under many layers that all changed alike.
    leading = own_functions() if is_latency(comparison.after) else frozenset()
    of_rows, rows = listed(comparison, listing, leading)
    return {
        **totals(comparison.after),
        "baseline": totals(comparison.before),
        "basis": comparison.basis,
        "otherBasis": rival.basis if (rival := comparison.distinct_rival) else None,
        "scale": comparison.scale if comparison.is_possible else None,
        "comparison": basis_label(comparison),
        "warnings": warnings_about(comparison),
        "whole": _labelled(comparison, lambda each: each.whole),
        "functions": [_row(of_rows, of_rows.row(row)) for row in rows[:limit].tolist()],
        "functionCount": len(rows),
        "routeCount": None if comparison.routes is None else len(comparison.routes),
        "routes": None if comparison.routes is None else [_route(each) for each in comparison.routes[:limit]],
        **(_NO_GATE if fail_above is None else _gate(comparison, fail_above / 100, leading)),
    }


def _gate(comparison: Comparison, above: float, leading: frozenset[int]) -> results.Gate:
    verdict = gate.judge(comparison, above)
    rows = sorted(verdict.rows, key=lambda row: row not in leading)
    return {
        "failed": verdict.failed,
        "undecided": verdict.undecided,
        "regressions": [_row(comparison, comparison.row(row)) for row in rows[:_MOST_ROWS]],
        "routeRegressions": [_route(route, above) for route in verdict.routes[:_MOST_ROWS]],
    }


def _route(route: RouteShift, above: float | None = None) -> results.RouteChange:
    p50, p90, p99 = (
        results.PercentileChange(
            beforeMs=shift.before_ms,
            afterMs=shift.after_ms,
            change=shift.change,
            judged=shift.is_judged,
            significant=shift.significant,
        )
        for shift in route.shifts
    )
    return {
        "route": route.route,
        "beforeCount": route.before_count,
        "afterCount": route.after_count,
        "coldCount": route.cold_count,
        "p50": p50,
        "p90": p90,
        "p99": p99,
        "label": route_label(route, above),
    }


def change_fields(comparison: Comparison, change: Change) -> results.ChangeFields:
    metric = comparison.after.scope.metric or comparison.before.scope.metric

    def value(weight: int | None) -> float | None:
        return None if metric is None or weight is None else value_of(metric, weight)

    return {
        "before": value(change.before),
        "scaledBefore": value(change.before and round(change.before * comparison.scale)),
        "after": value(change.after),
        "change": change.change,
        "significant": change.significant,
    }


def on_both_bases(
    comparison: Comparison, figure: Callable[[Comparison], Change]
) -> tuple[results.ChangeOnBothBases, str]:
    """A figure's fields and its label."""
    change, rival = figure(comparison), comparison.distinct_rival
    other = figure(rival) if rival else None
    fields: results.ChangeOnBothBases = {
        **change_fields(comparison, change),
        "otherChange": other.change if other else None,
        "otherSignificant": other.significant if other else None,
    }
    return fields, change_label(comparison, change, other)


def _labelled(comparison: Comparison, figure: Callable[[Comparison], Change]) -> results.LabelledChange:
    fields, label = on_both_bases(comparison, figure)
    return {**fields, "label": label}


def _row(comparison: Comparison, row: Row) -> results.FunctionChange:
    if row.function is None:
        name = function_name(comparison.before.scope.trace, row.in_baseline or 0)
    else:
        name = function_name(comparison.after.scope.trace, row.function)
    own = change_fields(comparison, row.self)
    return {
        **name,
        "id": row.function,
        "baselineId": row.in_baseline,
        **_labelled(comparison, lambda each: each.row(row.number).total),
        "selfBefore": own["before"],
        "selfScaledBefore": own["scaledBefore"],
        "selfAfter": own["after"],
        "selfChange": own["change"],
        "selfSignificant": own["significant"],
        "judged": row.total.is_judged,
        "selfJudged": row.self.is_judged,
    }
