"""How much some samples add to the requests of a route."""

from typing import NamedTuple

import numpy as np

from hotlens.query.requests import selected_requests
from hotlens.query.route_shares import route_shares
from hotlens.reports.findings.blame import Samples
from hotlens.reports.findings.case import Case
from hotlens.reports.findings.words import time_text
from hotlens.wording.units import format_share

_LEAST_SHARE = 0.25
_LEAST_NS = 50_000_000  # for each request


class RouteCost(NamedTuple):
    route: str
    share: float  # of its requests' time
    requests: int
    total_ns: float

    @property
    def each_ns(self) -> float:
        return self.total_ns / self.requests

    @property
    def matters(self) -> bool:
        return self.share >= _LEAST_SHARE and self.each_ns >= _LEAST_NS

    @property
    def text(self) -> str:
        share = format_share(self.share, 1)
        if self.requests == 1:
            return f"{time_text(self.total_ns)} of the one request to {self.route}, {share} of its time"
        requests = f"{self.requests:,} requests to {self.route}"
        return f"on average {time_text(self.each_ns)} of each of {requests}, {share} of their time"


def main_route(case: Case, samples: Samples) -> RouteCost | None:
    """Of those that they make noticeably slower."""
    return next((cost for cost in route_costs(case, samples) if cost.matters), None)


def route_costs(case: Case, samples: Samples) -> list[RouteCost]:
    """The route that loses most time first."""
    metric, requests, scope = samples.metric, case.trace.requests, case.scope
    if requests is None or metric.request is None:
        return []
    start_ns = metric.time_ns[samples.rows]
    shares = route_shares(
        scope, start_ns, start_ns + metric.weight[samples.rows], metric.request[samples.rows]
    )
    rows = selected_requests(
        case.trace, case.filter.route, case.filter.request, scope.threads, scope.from_ns, scope.to_ns
    )
    rows = rows[requests.is_followed[rows]]
    length_ns = np.minimum(requests.end_ns[rows], scope.to_ns) - np.maximum(
        requests.start_ns[rows], scope.from_ns
    )
    found = []
    for route, share in shares:
        is_own = requests.route[rows] == requests.routes.index(route)
        found.append(RouteCost(route, share, int(is_own.sum()), share * int(length_ns[is_own].sum())))
    return found


def time_of_requests(case: Case, start_ns: float, end_ns: float) -> float:
    requests = case.trace.requests
    if requests is None:
        return 0
    rows = selected_requests(case.trace, None, None, case.scope.threads, round(start_ns), round(end_ns))
    return float(
        (np.minimum(requests.end_ns[rows], end_ns) - np.maximum(requests.start_ns[rows], start_ns)).sum()
    )
