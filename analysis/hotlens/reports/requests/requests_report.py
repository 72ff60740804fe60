"""Routes with their percentiles, and the slowest requests with their parts."""

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.notes import counted
from hotlens.model.requests import Requests
from hotlens.model.trace import Trace
from hotlens.query.filter import Scope
from hotlens.query.requests import selected_requests
from hotlens.recipes.remedies import record_latency
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.pool.pool_report import starvation
from hotlens.reports.requests.results import RequestList, RequestParts, RouteLatency, SlowRequest
from hotlens.reports.requests.stretches import Doing, RequestWork, tells_threads_apart
from hotlens.wording.phrases import scope_label

MOST_ROWS = 1000


def request_list(scope: Scope, sources: Sources, limit: int) -> RequestList:
    trace, requests, limit = scope.trace, scope.trace.requests, min(limit, MOST_ROWS)
    if requests is None:
        summary, remedy = "The trace has no requests.", remedy_for_none(trace)
        return {
            "count": 0,
            "routeCount": 0,
            "routes": [],
            "slowest": [],
            "starvation": starvation(scope, sources),
            "summary": summary,
            "remedy": remedy,
        }
    rows = by_duration(scope, requests)
    routes = _routes(requests, rows)
    return {
        "count": len(rows),
        "routeCount": len(routes),
        "routes": routes[:MOST_ROWS],
        "slowest": [slow_request(trace, row, work_of(trace, row)) for row in rows[:limit].tolist()],
        "starvation": starvation(scope, sources),
        "summary": f"{counted(len(rows), 'request')} of {counted(len(routes), 'route')} in "
        f"{scope_label(scope)}.",
        "remedy": None
        if trace.segments
        else f"The trace does not tell what their time went to. {record_latency(trace)}",
    }


def remedy_for_none(trace: Trace) -> str:
    if not trace.segments:
        return record_latency(trace)
    return (
        "No HTTP request began and ended in it. To count an EventSource's activities, record with --provider."
    )


def by_duration(scope: Scope, requests: Requests) -> Longs:
    """The selected ones, the slowest first."""
    chosen = scope.filter
    rows = selected_requests(
        scope.trace, chosen.route, chosen.request, scope.threads, scope.from_ns, scope.to_ns
    )
    return rows[np.argsort(requests.start_ns[rows] - requests.end_ns[rows], kind="stable")]


def work_of(trace: Trace, row: int) -> RequestWork | None:
    requests, segments = trace.requests, trace.segments
    return (
        RequestWork(trace, requests, segments, row)
        if requests and segments and requests.is_followed[row]
        else None
    )


def slow_request(trace: Trace, row: int, work: RequestWork | None) -> SlowRequest:
    requests = trace.requests
    assert requests
    duration_ms = int(requests.end_ns[row] - requests.start_ns[row]) / 1e6
    return {
        "id": row + 1,
        "route": requests.routes[requests.route[row]],
        "path": requests.paths[requests.path[row]] or None,
        "startMs": int(requests.start_ns[row]) / 1e6,
        "durationMs": duration_ms,
        **_parts(work, duration_ms),
    }


def _parts(work: RequestWork | None, duration_ms: float) -> RequestParts:
    parts = (
        {doing: ns / 1e6 for doing, ns in work.parts_ns().items()} if work else {Doing.UNKNOWN: duration_ms}
    )
    # Allocations come with the GC's events, so a trace with those and no GC had none.
    if work and work.trace.gc is None and not any(each.id == "alloc" for each in work.trace.metrics):
        del parts[Doing.PAUSED]
    if work and not tells_threads_apart(work.trace):
        parts[Doing.UNKNOWN] += parts.pop(Doing.RUNNING) + parts.pop(Doing.BLOCKED)
    return {
        "cpuMs": parts.get(Doing.RUNNING),
        "awaitMs": parts.get(Doing.AWAITING),
        "blockedMs": parts.get(Doing.BLOCKED),
        "gcMs": parts.get(Doing.PAUSED),
        "queueMs": parts.get(Doing.QUEUED),
        "unknownMs": parts[Doing.UNKNOWN],
    }


def _routes(requests: Requests, slowest_first: Longs) -> list[RouteLatency]:
    rows = slowest_first[::-1]
    rows = rows[np.argsort(requests.route[rows], kind="stable")]
    routes, first, counts = np.unique(requests.route[rows], return_index=True, return_counts=True)
    duration_ms = (requests.end_ns[rows] - requests.start_ns[rows]) / 1e6
    total_ms = np.add.reduceat(duration_ms, first) if len(rows) else duration_ms
    p50, p90, p99, longest = (
        duration_ms[first + (counts * percent + 99) // 100 - 1].tolist() for percent in (50, 90, 99, 100)
    )
    return [
        {
            "route": requests.routes[routes[each]],
            "count": int(counts[each]),
            "p50Ms": p50[each],
            "p90Ms": p90[each],
            "p99Ms": p99[each],
            "maxMs": longest[each],
            "totalMs": float(total_ms[each]),
        }
        for each in np.argsort(-total_ms, kind="stable").tolist()
    ]
