"""What changed since a baseline, and whether that fails a gate."""

from collections.abc import Callable

from hotlens.errors import TraceError
from hotlens.reports.compare import results
from hotlens.reports.compare.comparison import Change, Comparison, Row
from hotlens.reports.compare.labels import BASIS_WORDS, WHICH_BASIS, basis_label, change_label, warnings_about
from hotlens.reports.fields import function_name, totals
from hotlens.wording.units import value_of

_MOST_ROWS = 1000
_NO_GATE = results.Gate(failed=None, undecided=None, regressions=None)


def diff(comparison: Comparison, limit: int, fail_above: float | None) -> results.Diff:
    """`fail_above` is a percentage."""
    return {
        **totals(comparison.after),
        "baseline": totals(comparison.before),
        "basis": comparison.basis,
        "otherBasis": rival.basis if (rival := comparison.distinct_rival) else None,
        "scale": comparison.scale if comparison.is_possible else None,
        "comparison": basis_label(comparison),
        "warnings": warnings_about(comparison),
        "whole": _labelled(comparison, lambda each: each.whole),
        "functions": [_row(comparison, row) for row in comparison.rows(limit)],
        **(_NO_GATE if fail_above is None else _gate(comparison, fail_above / 100)),
    }


def _gate(comparison: Comparison, above: float) -> results.Gate:
    """It passes only if it does on every basis that may be the right one."""
    if comparison.samplers_differ or not comparison.is_possible:
        raise TraceError(basis_label(comparison))  # a gate must not pass on no evidence
    readings = [comparison, *([comparison.rival] if comparison.rival else [])]
    grown = {each: each.regressions(above) for each in readings}
    failing = [
        each
        for each in readings
        if grown[each] or (each.whole.significant and (each.whole.change or 0) > above)
    ]
    undecided = None
    if 0 < len(failing) < len(readings):
        fails, passes = (BASIS_WORDS[each.basis] for each in sorted(readings, key=lambda e: e not in failing))
        undecided = (
            f"There is a regression if costs are compared {fails}, and none {passes}. The recordings do not "
            f"tell which is right. {WHICH_BASIS}"
        )
    rows = grown[failing[0]][:_MOST_ROWS] if failing else []
    return {
        "failed": bool(failing),
        "undecided": undecided,
        "regressions": [_row(comparison, comparison.row(row.number)) for row in rows],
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
