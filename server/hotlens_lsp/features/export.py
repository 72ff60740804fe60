"""Writes the selected samples to a file, for other tools."""

from typing import Any

from hotlens.reports.export.export_report import refuse_to_replace
from hotlens.reports.results import Json
from hotlens_lsp.features.traces import resolve_path
from hotlens_lsp.params import Params
from hotlens_lsp.server import HotlensServer
from hotlens_lsp.state import State


def register(server: HotlensServer) -> None:
    async def export_and_tell(raw: Any) -> Json:
        result = await server.work(
            lambda state: _export(state, {"path": raw} if isinstance(raw, str) else raw)
        )
        server.tell(result["label"])
        return result

    server.on_query("hotlens/export", _export)
    server.on_command("export", export_and_tell)


def _export(state: State, raw: Any) -> Json:
    params = Params(raw)
    opened = state.trace_of(params)
    path = resolve_path(state, params.required("path", str))
    refuse_to_replace(path, [each.path for each in state.traces.values()])
    return opened.session.export(
        path, params.filter() or opened.filter, **params.given(format=str, force=bool)
    )
