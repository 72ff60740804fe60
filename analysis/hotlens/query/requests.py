"""Finds the requests that a filter names."""

import numpy as np

from hotlens.binary.columns import Flags, Longs
from hotlens.errors import UsageError
from hotlens.model.requests import NO_REQUEST, Requests
from hotlens.model.trace import Trace
from hotlens.recipes.remedies import record_latency

_LISTED_ROUTES = 12


def named_requests(trace: Trace, route: str | None, request: int | None) -> Flags | None:
    """None if the filter names none."""
    if route is None and request is None:
        return None
    requests = trace.requests
    if requests is None:
        raise UsageError(f"The trace has no requests. {record_latency(trace)}")
    count = len(requests.route)
    named = np.ones(count, np.bool_) if route is None else np.isin(requests.route, _routes(requests, route))
    if request is not None:
        if not 1 <= request <= count:
            raise UsageError(f"The trace has no request {request}. Its ids run from 1 to {count}")
        if not named[request - 1]:
            raise UsageError(f"Request {request} is not of the route {route}")
        named = np.arange(count) == request - 1
    return named


def selected_requests(
    trace: Trace, route: str | None, request: int | None, threads: Flags, from_ns: int, to_ns: int
) -> Longs:
    """The rows of those that are named, began on these threads, and reach into the range."""
    requests, named = trace.requests, named_requests(trace, route, request)
    if requests is None:
        return np.empty(0, np.int64)
    is_selected = threads[requests.thread] & (requests.end_ns > from_ns) & (requests.start_ns < to_ns)
    return np.flatnonzero(is_selected if named is None else is_selected & named)


def work_of_requests(trace: Trace, route: str | None, request: int | None) -> Flags | None:
    """To be indexed by a column of requests, so its last flag is that of NO_REQUEST."""
    named, requests = named_requests(trace, route, request), trace.requests
    if named is None or requests is None:
        return None
    if not requests.is_followed[named].any():
        lost = "The events that tell" if trace.segments else "The trace does not tell"
        raise UsageError(
            f"{lost} which work was done for which request{' are missing here' * bool(trace.segments)}. "
            + record_latency(trace)
        )
    return with_parts(requests, named)


def with_parts(requests: Requests, named: Flags) -> Flags:
    """Also those that lie inside the named ones, and a last flag for NO_REQUEST."""
    chosen, above = np.append(named, False), np.append(requests.parent, NO_REQUEST)
    while (above != NO_REQUEST).any():  # each round doubles the reach
        chosen, above = chosen | chosen[above], above[above]
    return chosen


def _routes(requests: Requests, text: str) -> list[int]:
    """The one of that name; or those of that template, whatever their method; or the one that holds it."""
    names, wanted = [name.casefold() for name in requests.routes], text.casefold()
    if text in requests.routes:
        return [requests.routes.index(text)]
    if same := [
        row for row, name in enumerate(names) if wanted in (name, f"get {name}", name.partition(" ")[2])
    ]:
        return same
    holding = [row for row, name in enumerate(names) if wanted in name]
    if len(holding) == 1:
        return holding
    listed = ", ".join(requests.routes[row] for row in (holding or range(len(names)))[:_LISTED_ROUTES])
    problem = f"Several routes hold {text}:" if holding else f"The trace has no route {text}. It has:"
    raise UsageError(f"{problem} {listed}")
