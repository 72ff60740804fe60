"""A comparison as JSON, and in the words that lenses, hovers and tables share."""

from collections.abc import Sequence

from hotlens.model.trace import Metric
from hotlens.present import reports, wording
from hotlens.present.reports import Json
from hotlens.present.units import value_of
from hotlens.query.compare import Change, Comparison, Row

_SKEWING_NOTES = ("truncated", "damaged", "lost-events", "no-rundown", "broken-stacks")
_FEW_SAMPLES = 200
_MOST_ROWS = 1000


def diff(comparison: Comparison, limit: int, fail_above: float | None) -> Json:
    metric = comparison.after.scope.metric or comparison.before.scope.metric
    whole = comparison.whole
    result = {
        **reports.totals(comparison.after),
        "baseline": reports.totals(comparison.before),
        "basis": comparison.basis,
        "scale": comparison.scale if comparison.is_possible else None,
        "comparison": basis_label(comparison),
        "warnings": _warnings(comparison),
        "whole": {**change_fields(metric, whole), "label": change_label(whole)},
        "functions": [_row(comparison, metric, row) for row in comparison.rows(limit)],
        "failed": None,
        "regressions": None,
    }
    if fail_above is not None:
        grown = comparison.regressions(fail_above / 100)
        whole_grew = whole.significant and (whole.change or 0) > fail_above / 100
        result["failed"] = bool(grown) or whole_grew
        result["regressions"] = [_row(comparison, metric, row) for row in grown[:_MOST_ROWS]]
    return result


def change_fields(metric: Metric | None, change: Change) -> Json:
    before, after = (None if metric is None or w is None else value_of(metric, w) for w in change[:2])
    return {"before": before, "after": after, "change": change.change, "significant": change.significant}


def format_change(change: float) -> str:
    percent = 100 * change
    if -100 < percent <= -99.5:
        return "-99%"
    if 0 < abs(percent) < 0.95:
        return f"{'+' if percent > 0 else '-'}{max(abs(percent), 0.1):.1f}%"
    return f"{percent:+,.0f}%" if percent else "0%"


def change_label(change: Change) -> str:
    if change.before is None or change.after is None:
        return "change unknown"
    if not change.is_judged:
        return "change unknown: recorded in different ways"
    if change.change == 0:
        return "same as baseline"
    if change.change is None and change.before:
        return "change unknown"
    text = "not in baseline" if change.change is None else f"{format_change(change.change)} vs baseline"
    return text if change.significant else f"{text} (within noise)"


def hover_paragraph(comparison: Comparison, metric: Metric, functions: Sequence[int]) -> str:
    change = comparison.of(functions)
    if not comparison.is_possible:
        detail = ""
    elif change.before is None:
        detail = "The baseline has functions like this one, and it is not certain which this is. "
    else:
        detail = f"{wording.weight_text(metric, change.before)} total in the baseline. "
    return f"**{change_label(change)}** · {detail}{basis_label(comparison)}"


def basis_label(comparison: Comparison) -> str:
    if not comparison.is_possible:
        side = "selection" if comparison.before.whole.weight else "baseline"
        return f"The {side} has no samples, so nothing can be compared."
    if comparison.samplers_differ:
        was, now = (
            side.scope.metric and side.scope.metric.sampler for side in (comparison.before, comparison.after)
        )
        return (
            f"The baseline was recorded with {was} and the trace with {now}. These put the same program's "
            "time in different places, so no difference counts as a change. Record both in the same way."
        )
    if comparison.scale == 1 and comparison.basis in ("auto", "total"):
        return "Costs are compared as recorded."
    scaled = f"the baseline's costs are multiplied by {comparison.scale:.3g}"
    if comparison.basis == "auto":
        return (
            "Most functions differ by one factor, as in a recording of another length or machine, "
            f"so {scaled}. If both did the same work on equal machines, use the basis total."
        )
    kind = "per second" if comparison.basis == "rate" else "as shares of the whole"
    return f"Costs are compared {kind}{'' if comparison.scale == 1 else f', so {scaled}'}."


def _row(comparison: Comparison, metric: Metric | None, row: Row) -> Json:
    if row.function is None:
        name = reports.function_name(comparison.before.scope.trace, row.in_baseline or 0)
    else:
        name = reports.function_name(comparison.after.scope.trace, row.function)
    return {
        **name,
        "id": row.function,
        "baselineId": row.in_baseline,
        **change_fields(metric, row.total),
        **{f"self{key.title()}": value for key, value in change_fields(metric, row.self).items()},
        "judged": row.total.is_judged,
        "selfJudged": row.self.is_judged,
        "label": change_label(row.total),
    }


def _warnings(comparison: Comparison) -> list[str]:
    if not comparison.is_possible:
        return []
    sides = {"baseline": comparison.before, "trace": comparison.after}
    warnings = []
    for side, profile in sides.items():
        notes = [note for note in profile.scope.trace.notes if note.code in _SKEWING_NOTES]
        warnings += [f"The {side} may skew the comparison: {note.message}" for note in notes]
        metric = profile.scope.metric
        samples = profile.whole.weight if metric and metric.unit == "samples" else profile.whole.samples
        if samples < _FEW_SAMPLES:
            warnings.append(f"The {side} has so few samples that only very large changes can show.")
    before, after = (profile.scope.metric for profile in sides.values())
    if comparison.samplers_differ:
        warnings.append("The two sides used different samplers, so no difference counts as a change.")
    elif comparison.inlining_differs:
        warnings.append(
            "One side does not say what the JIT inlined, so inlined methods and self costs are not judged."
        )
    elif before and after and before.estimated != after.estimated:
        warnings.append("One side is an estimate and the other is measured, so they may differ by method.")
    if (
        after
        and after.id in ("wall", "blocked")
        and comparison.before.scope.trace is not comparison.after.scope.trace
    ):
        warnings.append(
            "Idle threads come and go from run to run, so their waits may differ without a cause."
        )
    matched = comparison.matching.in_baseline >= 0
    if comparison.after.function_self.weight[matched].sum() < comparison.after.whole.weight / 2:
        warnings.append("Most of the cost is in functions that the baseline lacks. Is it the same program?")
    return warnings
