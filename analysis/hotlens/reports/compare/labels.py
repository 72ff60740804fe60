"""A comparison in the words that lenses, hovers and tables share."""

from collections.abc import Sequence

from hotlens.model.trace import Metric
from hotlens.reports.compare.basis import Basis
from hotlens.reports.compare.comparison import Change, Comparison
from hotlens.reports.compare.load import load_by_route
from hotlens.reports.compare.noise import ASSUMED_SAMPLES, lacks_counts
from hotlens.reports.compare.routes import RouteShift
from hotlens.wording import phrases
from hotlens.wording.units import format_ms

_SKEWING_NOTES = ("truncated", "damaged", "lost-events", "skipped-cost", "no-rundown", "broken-stacks")
_V8_FORMATS = {
    "v8log",
    "cpuprofile",
    "devtools",
}  # estimated or not by what the program did, and not by the method
_FEW_SAMPLES = 200
_MOST_MIX_CHANGE = 0.1  # the share of the requests that went to other routes

BASIS_WORDS: dict[Basis, str] = {
    "total": "as recorded",
    "rate": "per second",
    "share": "as shares",
    "request": "per request",
}
BASIS_USES: dict[Basis, str] = {
    "auto": "by how the two were recorded",
    "total": "as recorded, for the same work",
    "rate": "per second, for a service under equal load",
    "request": "per request, for a service under any load",
    "share": "as shares of the whole",
}
WHICH_BASIS = (
    "Give --basis total if both did the same work, or --basis rate if both are stretches of a service "
    "under equal load."
)


def change_label(comparison: Comparison, change: Change, other: Change | None) -> str:
    """It names the basis, or both where either may be right. `other` is the change on the second."""
    label, rival = _plain_label(change), comparison.distinct_rival
    if change.change is not None:
        label += f" · {BASIS_WORDS[comparison.basis]}"
    if rival and other and other.change is not None and other.change != change.change:
        noise = " (within noise)" * (bool(other.change) and not other.significant)
        label += f", or {format_change(other.change)}{noise} {BASIS_WORDS[rival.basis]}"
    return label


def format_change(change: float) -> str:
    percent = 100 * change
    if -100 < percent <= -99.5:
        return "-99%"
    if 0 < abs(percent) < 0.95:
        return f"{'+' if percent > 0 else '-'}{max(abs(percent), 0.1):.1f}%"
    return f"{percent:+,.0f}%" if percent else "0%"


def _plain_label(change: Change) -> str:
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


def route_label(route: RouteShift, above: float | None = None) -> str:
    """Of the lowest percentile that changed, or that grew by more than the fraction `above`."""
    if not (route.before_count and route.after_count):
        return "not in baseline" if route.after_count else "only in baseline"
    changed = [each for each in route.shifts if (each.significant if above is None else each.exceeds(above))]
    shift = (changed or route.shifts)[0]
    text = f"p{shift.percent} {format_ms(shift.before_ms)} to {format_ms(shift.after_ms)}"
    if not shift.is_judged:
        return f"{text} (too few requests to judge)"
    if shift.change is not None:
        text += f", {format_change(shift.change)} vs baseline"
    return text if shift.significant or shift.change == 0 else f"{text} (within noise)"


def hover_paragraph(comparison: Comparison, metric: Metric, functions: Sequence[int]) -> str:
    change = comparison.of(functions)
    if not comparison.is_possible:
        detail = ""
    elif change.before is None:
        detail = "The baseline has functions like this one, and it is not certain which this is. "
    else:
        detail = f"{phrases.weight_text(metric, change.before)} total in the baseline"
        if comparison.scale != 1:
            detail += f", scaled to {phrases.weight_text(metric, round(change.before * comparison.scale))}"
        detail += ". "
    other = rival.of(functions) if (rival := comparison.distinct_rival) else None
    return f"**{change_label(comparison, change, other)}** · {detail}{basis_label(comparison)}"


def basis_words(comparison: Comparison) -> str:
    return " or ".join(BASIS_WORDS[each.basis] for each in (comparison, comparison.distinct_rival) if each)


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
    text = f"Costs are compared {BASIS_WORDS[comparison.basis]}"
    if comparison.scale != 1:
        text += f", so the baseline's are multiplied by {comparison.scale:.3g}"
    if comparison.distinct_rival:
        text += (
            ". The two differ in length, and do not tell whether that is part of the change. Choose the "
            "basis total if both did the same work, or rate if both are stretches of a service under equal "
            "load"
        )
    return f"{text}."


def warnings_about(comparison: Comparison) -> list[str]:
    if not comparison.is_possible:
        return _about_routes(comparison)
    sides = {"baseline": comparison.before, "trace": comparison.after}
    warnings = []
    for side, profile in sides.items():
        notes = [note for note in profile.scope.trace.notes if note.code in _SKEWING_NOTES]
        warnings += [f"The {side} may skew the comparison: {note.message}" for note in notes]
        metric = profile.scope.metric
        samples = profile.whole.weight if metric and metric.unit == "samples" else profile.whole.samples
        if lacks_counts(profile):
            warnings.append(
                f"The {side} has no sample counts. Its noise is taken as that of {ASSUMED_SAMPLES:,} samples."
            )
        elif samples < _FEW_SAMPLES:
            warnings.append(f"The {side} has so few samples that only very large changes can show.")
    before, after = (profile.scope.metric for profile in sides.values())
    formats = {profile.scope.trace.format for profile in sides.values()}
    if comparison.samplers_differ:
        warnings.append("The two sides used different samplers, so no difference counts as a change.")
    elif comparison.inlining_differs:
        warnings.append(
            "One side does not say what the JIT inlined, so inlined methods and self costs are not judged."
        )
    elif before and after and before.estimated != after.estimated and not formats <= _V8_FORMATS:
        warnings.append("One side is an estimate and the other is measured, so they may differ by method.")
    is_one_trace = comparison.before.scope.trace is comparison.after.scope.trace
    if (
        after
        and after.kind.counts_idle_threads
        and not is_one_trace
        and comparison.after.scope.requests is None
    ):
        warnings.append(
            "Idle threads come and go from run to run, so their waits may differ without a cause."
        )
    for side, other in (("baseline", "trace"), ("trace", "baseline")):
        ours, theirs = sides[side].scope, sides[other].scope
        if ours.filter.thread is not None and theirs.threads.sum() > 1 and theirs.filter.thread is None:
            warnings.append(f"One thread of the {side} is compared with all threads of the {other}.")
        elif ours.filter.process is not None and theirs.processes.sum() > 1 and theirs.filter.process is None:
            warnings.append(f"One process of the {side} is compared with all processes of the {other}.")
    matched = comparison.matching.in_baseline >= 0
    if comparison.after.function_self.weight[matched].sum() < comparison.after.whole.weight / 2:
        warnings.append("Most of the cost is in functions that the baseline lacks. Is it the same program?")
    return [*warnings, *_about_load(comparison), *_about_routes(comparison)]


def _about_load(comparison: Comparison) -> list[str]:
    was, now = (load_by_route(side.scope) for side in (comparison.before, comparison.after))
    before, after = sum(was.values()), sum(now.values())
    if comparison.basis == "request":
        moved = sum(max(count / after - was.get(route, 0) / before, 0) for route, count in now.items())
        mix = (
            "The two sides served their routes in different proportions. Choose a route to compare its costs."
        )
        return [mix] if moved > _MOST_MIX_CHANGE else []
    if comparison.witness is None:
        return []
    return [
        f"The baseline served {before:,.0f} requests and the trace {after:,.0f}. A gate fails only on costs "
        "that also grew per request; the basis request shows those."
    ]


def _about_routes(comparison: Comparison) -> list[str]:
    old, new = (side.scope.trace.requests is not None for side in (comparison.before, comparison.after))
    side = "trace" if old else "baseline"
    return [f"The {side} has no requests, so routes are not compared."] if old != new else []
