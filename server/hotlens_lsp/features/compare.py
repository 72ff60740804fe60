"""The comparison of a trace with a baseline."""

from typing import Any

from hotlens.errors import UsageError
from hotlens.present.reports import Json
from hotlens_lsp.params import Params
from hotlens_lsp.server import HotlensServer
from hotlens_lsp.state import State


def register(server: HotlensServer) -> None:
    server.on_query("hotlens/diff", _diff)


def _diff(state: State, raw: Any) -> Json:
    params = Params(raw)
    opened = state.trace_of(params)
    baseline = state.baseline_of(params, opened)
    if baseline is None:
        raise UsageError("No baseline is selected. Give baselineId")
    return opened.session.diff(
        baseline.trace.session,
        params.filter() or opened.filter,
        baseline_filter=baseline.filter,
        basis=baseline.basis,
        **params.given(limit=int, fail_above=float),
    )
