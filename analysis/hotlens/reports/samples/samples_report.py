"""The hottest functions and stacks, the call tree, and a function's callers and callees."""

from collections.abc import Sequence

from hotlens.model.trace import Metric
from hotlens.query import calls
from hotlens.query.breakdown import Parts
from hotlens.query.profile import Amount, Profile, Sort
from hotlens.reports.fields import cost_fields, function_name, totals
from hotlens.reports.results import Json
from hotlens.wording import phrases
from hotlens.wording.sampling import is_inlined
from hotlens.wording.units import format_share, value_of

_MOST_TAGS = 20
_MOST_TAGS_OF_STACK = 3


def function_row(profile: Profile, metric: Metric, functions: Sequence[int]) -> Json:
    """Several functions are one row where they turn out to share a declaration."""
    return {
        **function_name(profile.scope.trace, functions[0]),
        **cost_fields(metric, profile.cost(functions)),
        "inlined": is_inlined(profile.scope.trace, functions),
        "label": phrases.cost_label(profile, metric, functions),
    }


def hot_functions(profile: Profile, functions: Sequence[int], sort: Sort) -> Json:
    metric, result = profile.scope.metric, totals(profile)
    rows = [function_row(profile, metric, [function]) for function in functions] if metric else []
    for row in rows:
        row["title"] = (
            f"{format_share(row[sort], result['total'] or 0, result['estimated'])} · {row['shortName']}"
        )
    parts = profile.breakdown.whole(_MOST_TAGS) if profile.breakdown else None
    return {**result, "functions": rows, "breakdown": breakdown(profile, parts, profile.whole)}


def breakdown(profile: Profile, parts: Parts | None, whole: Amount) -> Json | None:
    metric = profile.scope.metric
    if parts is None or metric is None or metric.tags is None:
        return None
    rows = [
        {
            "name": name,
            "value": value_of(metric, weight),
            "samples": samples,
            "label": phrases.amount_label(metric, Amount(weight, samples), whole),
        }
        for name, weight, samples in parts.heaviest
    ]
    return {"title": metric.tags.title, "count": parts.in_all, "rows": rows}


def hot_stacks(profile: Profile, limit: int) -> Json:
    trace, metric = profile.scope.trace, profile.scope.metric
    stacks = [
        {
            "frames": [
                {"id": function, "name": trace.functions[function].name} for function in stack.functions
            ],
            "value": value_of(metric, stack.amount.weight),
            "samples": stack.amount.samples,
            "label": phrases.amount_label(metric, stack.amount, profile.whole),
            "breakdown": breakdown(
                profile,
                profile.breakdown.at(stack.node, _MOST_TAGS_OF_STACK) if profile.breakdown else None,
                stack.amount,
            ),
        }
        for stack in calls.hot_stacks(profile, limit)
        if metric
    ]
    return {**totals(profile), "stacks": stacks}


def call_tree(profile: Profile, path: Sequence[int], depth: int | None, limit: int) -> Json:
    """Flat and depth-first, because real stacks nest deeper than JSON parsers allow."""
    metric = profile.scope.metric
    nodes = []
    pending = [(call, 0) for call in reversed(calls.call_tree(profile, path, depth, limit))]
    while metric and pending:
        call, level = pending.pop()
        name = function_name(profile.scope.trace, call.function)
        nodes.append(
            {**name, **cost_fields(metric, call.cost), "depth": level, "childCount": call.child_count}
        )
        pending += [(child, level + 1) for child in reversed(call.children)]
    return {**totals(profile), "nodes": nodes}


def neighbours(profile: Profile, metric: Metric, functions: Sequence[int], limit: int) -> Json:
    found = calls.neighbours(profile, functions)
    whole = profile.cost(functions).total
    parts = profile.breakdown.under(profile.nodes_of(functions), _MOST_TAGS) if profile.breakdown else None

    def rows(side: list[calls.Neighbour]) -> list[Json]:
        return [
            {
                **function_name(profile.scope.trace, function),
                "value": value_of(metric, amount.weight),
                "samples": amount.samples,
                "share": amount.weight / whole.weight if whole.weight else None,
                "label": phrases.amount_label(metric, amount, whole),
            }
            for function, amount in side[:limit]
        ]

    return {
        **totals(profile),
        "function": function_row(profile, metric, functions),
        "breakdown": breakdown(profile, parts, whole),
        "recursive": found.is_recursive,
        "callers": rows(found.callers),
        "callees": rows(found.callees),
    }
