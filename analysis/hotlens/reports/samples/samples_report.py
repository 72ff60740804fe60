"""The hottest functions and stacks, the call tree, and a function's callers and callees."""

from collections.abc import Sequence

import numpy as np

from hotlens.model.trace import Metric
from hotlens.query import calls
from hotlens.query.charging import caused_by_function
from hotlens.query.filter import scope_of
from hotlens.query.profile import Amount, Profile
from hotlens.query.views import Grouping, View, apply_view
from hotlens.reports.breakdowns import breakdown_of_functions, breakdown_of_stack, breakdown_of_whole
from hotlens.reports.fields import cost_fields, function_name, metric_with_functions, totals
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.results import Location
from hotlens.reports.samples import results
from hotlens.reports.samples.lookup import find_function
from hotlens.reports.samples.own_code import why_none_is_own
from hotlens.wording import phrases
from hotlens.wording.inlining import is_inlined
from hotlens.wording.units import format_share, value_of

_MOST_TAGS = 20
_MOST_TAGS_OF_STACK = 3


def hot_functions(
    profile: Profile,
    sources: Sources,
    sort: results.FunctionSort,
    limit: int,
    own_first: bool,
    group: Grouping = "function",
) -> results.HotFunctions:
    """`own_first` puts the workspace's functions first. It and the sort `caused` add locations."""
    needs_own = own_first or sort == "caused"
    own = sources.index.own_functions() if needs_own else frozenset()
    if group != "function":
        profile, own = _grouped(profile, group, own)
    metric, whole = profile.scope.metric, totals(profile)
    if sort == "caused":
        weights = caused_by_function(profile, own).weight
        ranked = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)].tolist()
    else:
        weights = (profile.function_self if sort == "self" else profile.function_total).weight
        ranked = profile.ranked(sort, None if own_first else limit).tolist()
        if own_first:
            ranked.sort(key=lambda each: (not profile.function_total.samples[each], each not in own))
    shown = ranked[:limit]
    locations = sources.locations(shown) if needs_own and group == "function" else [None] * len(shown)

    def row(metric: Metric, function: int, location: Location | None) -> results.HotFunction:
        cost, value = function_cost(profile, metric, [function]), value_of(metric, int(weights[function]))
        share = format_share(value, whole["total"] or 0, whole["estimated"])
        found: results.HotFunction = {
            **cost,
            "title": f"{share} · {cost['shortName']}",
            "location": location,
            "place": sources.place(location),
            "caused": value,
        }
        if not needs_own:
            del found["location"], found["place"]
        if sort != "caused":
            del found["caused"]
        return found

    return {
        **whole,
        "functions": [row(metric, *each) for each in zip(shown, locations, strict=True) if metric],
        "breakdown": breakdown_of_whole(profile, _MOST_TAGS),
        "notice": why_none_is_own(profile, sources) if sort == "caused" and not ranked else None,
    }


def _grouped(profile: Profile, group: Grouping, own: frozenset[int]) -> tuple[Profile, frozenset[int]]:
    """A profile whose functions are the groups, and which of those are the workspace's."""
    trace, chosen = profile.scope.trace, profile.scope.filter
    is_own = np.isin(np.arange(len(trace.functions)), list(own))
    viewed = apply_view(trace, chosen.raw_stacks, View(group=group), is_own)
    return Profile(scope_of(viewed.trace, chosen)), frozenset(np.flatnonzero(viewed.own).tolist())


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
