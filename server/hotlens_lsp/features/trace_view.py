"""The requests that feed the trace view: column-shaped, and sized to what it can draw."""

from collections.abc import Callable
from typing import Any

from hotlens.errors import UsageError
from hotlens.query.filter import Filter
from hotlens.query.views import View
from hotlens.reports.flame.explorer import Explorer
from hotlens.reports.results import Json
from hotlens_lsp.params import Params
from hotlens_lsp.server import HotlensServer
from hotlens_lsp.state import State


def _subject(state: State, params: Params) -> tuple[Explorer, Filter]:
    opened = state.trace_of(params)
    return opened.session.explorer, params.filter() or opened.filter


def _view(params: Params) -> View:
    fields = Params(params.optional("view", dict), "view")
    return View(fold=tuple(fields.items("fold", int)), **fields.given(only_mine=bool, group=str, focus=int))


def _tracks(state: State, params: Params) -> Json:
    explorer, chosen = _subject(state, params)
    return explorer.tracks(chosen, **params.given(buckets=int))


def _flame_graph(state: State, params: Params) -> Json:
    explorer, chosen = _subject(state, params)
    given = params.given(inverted=bool, width=int, search=str)
    if params.optional("differential", bool):
        opened = state.trace_of(params)
        baseline = state.baseline_of(params, opened)
        if baseline is None:
            raise UsageError("No baseline is selected. Give baselineId")
        given["comparison"] = opened.compare(baseline, chosen)
    return explorer.flame_graph(chosen, _view(params), path=params.items("path", int), **given)


def _function_table(state: State, params: Params) -> Json:
    explorer, chosen = _subject(state, params)
    return explorer.function_table(chosen, _view(params), **params.given(sort=str, search=str, limit=int))


def _stack_context(state: State, params: Params) -> Json:
    explorer, chosen = _subject(state, params)
    given = params.given(function=int, inverted=bool)
    return explorer.stack_context(chosen, _view(params), path=params.items("path", int), **given)


def register(server: HotlensServer) -> None:
    def add(method: str, answer: Callable[[State, Params], Json]) -> None:
        def reply(state: State, raw: Any) -> Json:
            return answer(state, Params(raw))

        server.on_query(method, reply)

    add("hotlens/tracks", _tracks)
    add("hotlens/flameGraph", _flame_graph)
    add("hotlens/functionTable", _function_table)
    add("hotlens/stackContext", _stack_context)
