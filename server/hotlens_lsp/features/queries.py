"""The custom requests that return what the command of the same purpose prints with --json."""

from collections.abc import Callable
from typing import Any

from hotlens.errors import UsageError
from hotlens.query.filter import Filter, scope_of
from hotlens.reports.io import io_report
from hotlens.reports.results import Json
from hotlens.session.session import MOST_BUCKETS, Session
from hotlens_lsp.params import Params
from hotlens_lsp.server import HotlensServer
from hotlens_lsp.state import State

Query = Callable[[Session, Filter, Params], Json]


def _neighbours(session: Session, chosen: Filter, params: Params) -> Json:
    function = params.id_or_name("function")
    if function is None:
        raise UsageError("function must be a function's id or name")
    return session.callers(function, chosen, **params.given(limit=int))


def _io_timeline(session: Session, chosen: Filter, params: Params) -> Json:
    buckets = params.given(buckets=int).get("buckets", 40)
    if not 1 <= buckets <= MOST_BUCKETS:
        raise UsageError(f"buckets must be from 1 to {MOST_BUCKETS}")
    return io_report.io_timeline(scope_of(session.trace, chosen), buckets)


QUERIES: dict[str, Query] = {
    "hotlens/hotFunctions": lambda session, chosen, params: session.top(
        chosen, **params.given(sort=str, limit=int, own_first=bool)
    ),
    "hotlens/hotStacks": lambda session, chosen, params: session.stacks(chosen, **params.given(limit=int)),
    "hotlens/callTree": lambda session, chosen, params: session.tree(
        chosen, path=params.items("path", int), **params.given(depth=int, limit=int)
    ),
    "hotlens/fileIo": lambda session, chosen, params: session.io(
        chosen, **params.given(sort=str, limit=int, file=int)
    ),
    "hotlens/ioTimeline": _io_timeline,
    "hotlens/health": lambda session, chosen, params: session.health(),
    "hotlens/neighbours": _neighbours,
    "hotlens/timeline": lambda session, chosen, params: session.timeline(chosen, **params.given(buckets=int)),
    "hotlens/events": lambda session, chosen, params: session.events(
        chosen, **params.given(search=str, provider=str, name=str, offset=int, limit=int, buckets=int)
    ),
    "hotlens/gcPauses": lambda session, chosen, params: session.gc(
        chosen, **params.given(limit=int, sort=str, offset=int)
    ),
    "hotlens/explainPause": lambda session, chosen, params: session.explain(
        chosen, gc=params.optional("number", int)
    ),
    "hotlens/heapSizes": lambda session, chosen, params: session.heap(chosen, **params.given(buckets=int)),
    "hotlens/threadStates": lambda session, chosen, params: session.threads(
        chosen, **params.given(limit=int, buckets=int)
    ),
}


def ask(state: State, query: Query, raw: Any) -> Json:
    params = Params(raw)
    opened = state.trace_of(params)
    return query(opened.session, params.filter() or opened.filter, params)


def register(server: HotlensServer) -> None:
    def add(method: str, query: Query) -> None:
        server.on_query(method, lambda state, raw: ask(state, query, raw))

    for method, query in QUERIES.items():
        add(method, query)
