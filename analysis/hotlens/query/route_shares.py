"""How much of its requests' time a route spent in some code."""

from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Indexes, Longs
from hotlens.model.requests import NO_REQUEST
from hotlens.query.filter import Scope
from hotlens.query.profile import sum_by
from hotlens.query.requests import selected_requests


class RouteShare(NamedTuple):
    route: str
    share: float


def route_shares(scope: Scope, start_ns: Longs, end_ns: Longs, request: Indexes) -> list[RouteShare]:
    """The route with the most time first. Stretches of one request that overlap count once."""
    requests, chosen = scope.trace.requests, scope.filter
    if requests is None:
        return []
    rows = selected_requests(
        scope.trace, chosen.route, chosen.request, scope.threads, scope.from_ns, scope.to_ns
    )
    rows = rows[requests.is_followed[rows]]
    since_ns, until_ns = (
        np.maximum(requests.start_ns, scope.from_ns),
        np.minimum(requests.end_ns, scope.to_ns),
    )
    whole_ns = sum_by(requests.route[rows], until_ns[rows] - since_ns[rows], len(requests.routes))
    is_selected = np.zeros(len(requests.route) + 1, np.bool_)
    is_selected[rows] = True
    while (climbs := ~is_selected[request] & (request != NO_REQUEST)).any():
        request = np.where(climbs, requests.parent[request], request)
    kept = np.flatnonzero(request != NO_REQUEST)
    kept = kept[np.lexsort((start_ns[kept], request[kept]))]
    request = request[kept]
    # With the requests laid end to end, one running maximum serves them all.
    shift_ns = (np.cumsum(np.maximum(until_ns - since_ns, 0)) - until_ns)[request]
    start_ns, end_ns = (
        np.clip(each[kept], since_ns[request], until_ns[request]) + shift_ns for each in (start_ns, end_ns)
    )
    covered_ns = np.maximum.accumulate(np.append(start_ns[:1], end_ns[:-1]))
    new_ns = np.maximum(end_ns - np.maximum(start_ns, covered_ns), 0)
    part_ns = sum_by(requests.route[request], new_ns, len(requests.routes))
    return [
        RouteShare(requests.routes[route], float(part_ns[route] / whole_ns[route]))
        for route in np.argsort(-part_ns, kind="stable")[: np.count_nonzero(part_ns)].tolist()
    ]
