"""A cost divided by what its samples were about: the type allocated, the file read."""

from collections.abc import Callable, Sequence

from hotlens.query.breakdown import Breakdown, Parts
from hotlens.query.calls import Stack
from hotlens.query.profile import Amount, Profile
from hotlens.reports.results import BreakdownRow, CostBreakdown
from hotlens.wording.phrases import amount_label
from hotlens.wording.units import value_of


def breakdown_of_whole(profile: Profile, limit: int) -> CostBreakdown | None:
    return _breakdown(profile, lambda sums: sums.whole(limit), profile.whole)


def breakdown_of_stack(profile: Profile, stack: Stack, limit: int) -> CostBreakdown | None:
    return _breakdown(profile, lambda sums: sums.at(stack.node, limit), stack.amount)


def breakdown_of_functions(profile: Profile, functions: Sequence[int], limit: int) -> CostBreakdown | None:
    whole = profile.cost(functions).total
    return _breakdown(profile, lambda sums: sums.under(profile.nodes_of(functions), limit), whole)


def _breakdown(profile: Profile, choose: Callable[[Breakdown], Parts], whole: Amount) -> CostBreakdown | None:
    metric = profile.scope.metric
    if metric is None or profile.breakdown is None:
        return None
    parts = choose(profile.breakdown)
    rows: list[BreakdownRow] = [
        {
            "name": name,
            "value": value_of(metric, weight),
            "samples": samples,
            "label": amount_label(metric, Amount(weight, samples), whole),
        }
        for name, weight, samples in parts.heaviest
    ]
    return {"title": profile.breakdown.title, "count": parts.in_all, "rows": rows}
