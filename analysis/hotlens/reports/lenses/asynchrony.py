"""What a hover says of a function's routes, and of what its figure lacks if awaits were not recorded."""

from collections.abc import Sequence

import numpy as np

from hotlens.model.trace import Metric, Trace
from hotlens.query.profile import Profile
from hotlens.query.route_shares import route_shares
from hotlens.query.views import within
from hotlens.recipes.remedies import record_latency
from hotlens.runtimes.clr.names import is_async_body
from hotlens.wording.text import markdown_code, markdown_list
from hotlens.wording.units import format_share

_ROUTES = 4
_UNFOLLOWED = (
    "**Async:** this figure leaves out the time that this method awaits, and what the methods that it awaits "
    "do after their own first await."
)


def routes_of(profile: Profile, metric: Metric, functions: Sequence[int]) -> list[str]:
    if metric.id != "latency" or metric.request is None:
        return []
    tree, rows = profile.tree, np.arange(len(metric.stack))[profile.scope.rows(metric)]
    rows = rows[within(tree, np.isin(tree.function, functions))[tree.node_of_stack[metric.stack[rows]]]]
    start_ns = metric.time_ns[rows]
    shares = route_shares(profile.scope, start_ns, start_ns + metric.weight[rows], metric.request[rows])
    lines = [f"{format_share(each.share, 1)} of {markdown_code(each.route)}" for each in shares[:_ROUTES]]
    return ["**Routes**", markdown_list(lines, len(shares))] if shares else []


def unfollowed_awaits(trace: Trace, functions: Sequence[int]) -> list[str]:
    is_async = any(
        is_async_body(method) for each in functions for method in trace.functions[each].clr_methods
    )
    return [f"{_UNFOLLOWED} {record_latency(trace)}"] if is_async and trace.segments is None else []
