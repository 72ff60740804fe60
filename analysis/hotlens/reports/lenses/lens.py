"""The lens of one declaration."""

from typing import NamedTuple

from hotlens.model.trace import Metric
from hotlens.query.profile import Profile
from hotlens.reports.compare.comparison import Comparison
from hotlens.reports.compare.diff_report import on_both_bases
from hotlens.reports.fields import cost_fields
from hotlens.reports.lenses.results import ComparedLensCost, LensCost, LensData
from hotlens.source.outline import Binding, Span
from hotlens.wording import phrases
from hotlens.wording.inlining import is_inlined
from hotlens.wording.text import printable

STALE = "stale: source changed since the build"


class Lens(NamedTuple):
    span: Span
    title: str
    data: LensData


def lens_of(profile: Profile, metric: Metric, binding: Binding, comparison: Comparison | None) -> Lens:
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
        return Lens(binding.name_span, title + stale, cost)
    change, label = on_both_bases(comparison, lambda each: each.of(functions))
    if change["before"] or change["after"]:  # one that only waits has nothing to compare
        title += f" · {label}"
    compared: ComparedLensCost = {**cost, **change, "basis": comparison.basis}
    return Lens(binding.name_span, title + stale, compared)
