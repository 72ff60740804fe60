"""The hottest functions and stacks, the call tree, and a function's callers and callees."""

from collections.abc import Callable, Sequence

import numpy as np

from hotlens.model.trace import Metric
from hotlens.query import calls
from hotlens.query.filter import scope_of
from hotlens.query.profile import Amount, Profile, Sort
from hotlens.query.views import Grouping, View, apply_view
from hotlens.reports.breakdowns import breakdown_of_functions, breakdown_of_stack, breakdown_of_whole
from hotlens.reports.fields import cost_fields, function_name, metric_with_functions, totals
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.results import Location
from hotlens.reports.samples import results
from hotlens.reports.samples.lookup import find_function
from hotlens.wording import phrases
from hotlens.wording.inlining import is_inlined
from hotlens.wording.units import format_share, value_of

_MOST_TAGS = 20
_MOST_TAGS_OF_STACK = 3


def hot_functions(
    profile: Profile, sources: Sources, sort: Sort, limit: int, own_first: bool
) -> results.HotFunctions:
    """`own_first` puts the workspace's functions first, and adds locations."""
    own = sources.index.own_functions() if own_first else None
    return _hottest(profile, sort, limit, own, sources.locations)


def hot_groups(
    profile: Profile, sources: Sources, group: Grouping, sort: Sort, limit: int, own_first: bool
) -> results.HotFunctions:
    trace, chosen = profile.scope.trace, profile.scope.filter
    is_own = np.isin(
        np.arange(len(trace.functions)), list(sources.index.own_functions() if own_first else ())
    )
    viewed = apply_view(trace, chosen.raw_stacks, View(group=group), is_own)
    own = frozenset(np.flatnonzero(viewed.own).tolist()) if own_first else None
    return _hottest(
        Profile(scope_of(viewed.trace, chosen)), sort, limit, own, lambda rows: [None] * len(rows)
    )


def _hottest(
    profile: Profile,
    sort: Sort,
    limit: int,
    own: frozenset[int] | None,
    locate: Callable[[list[int]], Sequence[Location | None]],
) -> results.HotFunctions:
    metric, whole, own_first = profile.scope.metric, totals(profile), own is not None
    ranked: list[int] = profile.ranked(sort).tolist()
    if own is not None:
        ranked.sort(key=lambda function: (not profile.function_total.samples[function], function not in own))
    shown = ranked[:limit]
    locations = locate(shown) if own_first else [None] * len(shown)

    def row(cost: results.FunctionCost, location: Location | None) -> results.HotFunction:
        share = format_share(cost[sort], whole["total"] or 0, whole["estimated"])
        found: results.HotFunction = {**cost, "title": f"{share} · {cost['shortName']}", "location": location}
        if not own_first:
            del found["location"]
        return found

    costs = [function_cost(profile, metric, [function]) for function in shown if metric]
    rows = list(map(row, costs, locations))
    return {**whole, "functions": rows, "breakdown": breakdown_of_whole(profile, _MOST_TAGS)}


def hot_stacks(profile: Profile, limit: int) -> results.HotStacks:
    trace, metric = profile.scope.trace, profile.scope.metric
    stacks: list[results.HotStack] = [
        {
            "frames": [{"id": each, "name": trace.functions[each].name} for each in stack.functions],
            "value": value_of(metric, stack.amount.weight),
            "samples": stack.amount.samples,
            "label": phrases.amount_label(metric, stack.amount, profile.whole),
            "breakdown": breakdown_of_stack(profile, stack, _MOST_TAGS_OF_STACK),
        }
        for stack in calls.hot_stacks(profile, limit)
        if metric
    ]
    return {**totals(profile), "stacks": stacks}


def call_tree(profile: Profile, path: Sequence[int], depth: int | None, limit: int) -> results.CallTree:
    """Flat and depth-first, because real stacks nest deeper than JSON parsers allow."""
    trace, metric = profile.scope.trace, profile.scope.metric
    nodes: list[results.CallNode] = [
        {**function_name(trace, function), **cost_fields(metric, cost), "depth": level, "childCount": count}
        for function, cost, level, count in calls.call_tree(profile, path, depth, limit)
        if metric
    ]
    return {**totals(profile), "nodes": nodes}


def neighbours(profile: Profile, sources: Sources, function: int | str, limit: int) -> results.Neighbours:
    metric = metric_with_functions(profile)
    functions = sources.declared_with(find_function(profile.scope.trace, function))
    found, whole = calls.neighbours(profile, functions), profile.cost(functions).total

    def rows(side: list[calls.Neighbour]) -> list[results.Neighbour]:
        return [
            {**call_share(profile, metric, each, whole), "samples": each.amount.samples, "location": location}
            for each, location in zip(side, sources.locations([each.function for each in side]), strict=True)
        ]

    (location,) = sources.locations(functions[:1])
    return {
        **totals(profile),
        "function": {**function_cost(profile, metric, functions), "location": location},
        "breakdown": breakdown_of_functions(profile, functions, _MOST_TAGS),
        "recursive": found.is_recursive,
        "callers": rows(found.callers[:limit]),
        "callees": rows(found.callees[:limit]),
    }


def function_cost(profile: Profile, metric: Metric, functions: Sequence[int]) -> results.FunctionCost:
    """Several functions are one row where they turn out to share a declaration."""
    return {
        **function_name(profile.scope.trace, functions[0]),
        **cost_fields(metric, profile.cost(functions)),
        "inlined": is_inlined(profile.scope.trace, functions),
        "label": phrases.cost_label(profile, metric, functions),
    }


def call_share(profile: Profile, metric: Metric, call: calls.Neighbour, whole: Amount) -> results.CallShare:
    return {
        **function_name(profile.scope.trace, call.function),
        "value": value_of(metric, call.amount.weight),
        "share": call.amount.weight / whole.weight if whole.weight else None,
        "label": phrases.amount_label(metric, call.amount, whole),
    }
