"""Which requests a selection served. A service's costs grow with their number."""

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.requests import NO_REQUEST, Requests
from hotlens.query.filter import Scope
from hotlens.query.profile import Profile
from hotlens.query.requests import selected_requests

_LEAST_SHARE = 0.1  # of the cost: a batch job that answers health checks is no service


def _served(scope: Scope) -> Longs:
    """On whichever threads."""
    trace, chosen = scope.trace, scope.filter
    threads = scope.processes[trace.process_of_thread]
    return selected_requests(trace, chosen.route, chosen.request, threads, scope.from_ns, scope.to_ns)


def by_route(scope: Scope, requests: Requests) -> dict[str, Longs]:
    rows = _served(scope)
    rows = rows[np.argsort(requests.route[rows], kind="stable")]
    routes, firsts = np.unique(requests.route[rows], return_index=True)
    names = (requests.routes[route] for route in routes.tolist())
    return dict(zip(names, np.split(rows, firsts)[1:], strict=True))


def load_by_route(scope: Scope) -> dict[str, float]:
    """How many requests. One that the range cuts counts in part, and one inside another not at all."""
    requests = scope.trace.requests
    if requests is None:
        return {}
    rows = _served(scope)
    rows = rows[~np.isin(requests.parent[rows], rows)]
    start, end = requests.start_ns[rows], requests.end_ns[rows]
    outside = np.maximum(scope.from_ns - start, 0) + np.maximum(end - scope.to_ns, 0)
    counts = np.bincount(requests.route[rows], 1 - outside / np.maximum(end - start, 1))
    return {requests.routes[route]: count for route, count in enumerate(counts.tolist()) if count > 0}


def load_of(scope: Scope) -> float:
    return sum(load_by_route(scope).values())


def paired_requests(scope: Scope, stretches: int) -> tuple[Longs, Longs]:
    """Pairs the first half of each route's requests with the second, in order. Returns for each request, and
    last for NO_REQUEST, the stretch of its pair, and 1 or -1 for its half: 0 if it has no pair."""
    requests = scope.trace.requests
    stretch, sign = np.zeros((2, len(requests.route) + 1 if requests else 1), np.int64)
    for number, own in enumerate(by_route(scope, requests).values() if requests else ()):
        half = len(own) // 2
        for rows, direction in ((own[len(own) - 2 * half :][:half], 1), (own[len(own) - half :], -1)):
            stretch[rows], sign[rows] = (
                (np.arange(half) * stretches // max(half, 1) + number) % stretches,
                direction,
            )
    return stretch, sign


def is_latency(profile: Profile) -> bool:
    return profile.scope.metric is not None and profile.scope.metric.id == "latency"


def is_service(profile: Profile) -> bool:
    """Whether a good part of the selection's cost is known to be the work of requests."""
    scope, metric = profile.scope, profile.scope.metric
    if metric is None or metric.request is None or not load_of(scope):
        return False
    rows = scope.rows(metric)
    of_requests = metric.weight[rows][metric.request[rows] != NO_REQUEST].sum()
    return bool(of_requests >= _LEAST_SHARE * profile.whole.weight)
