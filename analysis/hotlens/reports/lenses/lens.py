"""The lenses of declarations."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hotlens.model.trace import Metric
from hotlens.query.profile import Profile
from hotlens.reports.compare.comparison import Comparison
from hotlens.reports.compare.diff_report import on_both_bases
from hotlens.reports.fields import cost_fields
from hotlens.reports.lenses.results import ComparedLensCost, LensCost, LensData
from hotlens.source.memos import kept_with_first
from hotlens.source.outline import Binding, Span
from hotlens.wording import phrases
from hotlens.wording.inlining import is_inlined
from hotlens.wording.text import printable

STALE = "stale: source changed since the build"


class Lens(NamedTuple):
    span: Span
    title: str
    data: LensData


def lenses_of(profile: Profile, bindings: Iterable[Binding], comparison: Comparison | None) -> list[Lens]:
    """Of those that the selection shows. An edit moves a lens, but changes none of its figures."""
    metric, labels, lenses = profile.scope.metric, _labels(comparison or profile), []
    if metric is None:
        return []
    for binding in bindings:
        key = binding.functions, binding.stale, binding.subject
        if key not in labels:
            is_shown = is_seen(profile, binding.functions)
            labels[key] = _label(profile, metric, binding, comparison) if is_shown else None
        if label := labels[key]:
            lenses.append(Lens(binding.name_span, *label))
    return lenses


def is_seen(profile: Profile, functions: Sequence[int]) -> bool:
    return any(profile.times_seen[function] for function in functions)


@kept_with_first
def _labels(_: Profile | Comparison) -> dict[object, tuple[str, LensData] | None]:
    return {}


def _label(
    profile: Profile, metric: Metric, binding: Binding, comparison: Comparison | None
) -> tuple[str, LensData]:
    functions = binding.functions
    title = phrases.cost_label(profile, metric, functions)
    title += f" · {printable(binding.subject)}" if binding.subject else ""
    stale = f" · {STALE}" if binding.stale else ""
    cost: LensCost = {
        "id": functions[0],
        **cost_fields(metric, profile.cost(functions)),
        "stale": binding.stale,
        "inlined": is_inlined(profile.scope.trace, functions),
    }
    if comparison is None:
        return title + stale, cost
    change, label = on_both_bases(comparison, lambda each: each.of(functions))
    if change["before"] or change["after"]:  # one that only waits has nothing to compare
        title += f" · {label}"
    compared: ComparedLensCost = {**cost, **change, "basis": comparison.basis}
    return title + stale, compared
