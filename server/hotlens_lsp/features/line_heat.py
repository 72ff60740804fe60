"""The cost of each line: as data for a client that draws it, and as inlay hints for any editor."""

from typing import Any

from lsprotocol import types

from hotlens.reports.results import Json
from hotlens_lsp.params import Params
from hotlens_lsp.server import HotlensServer, path_of
from hotlens_lsp.state import State


def register(server: HotlensServer) -> None:
    server.on_query("hotlens/lineHeat", _line_heat)
    server.on_query(types.TEXT_DOCUMENT_INLAY_HINT, _hints, types.InlayHintOptions(resolve_provider=False))


def _line_heat(state: State, raw: Any) -> Json:
    params = Params(raw)
    path = path_of(params.required("uri", str))
    if path is None or (state.active is None and params.id_or_name("traceId") is None):
        return {"lines": [], "caveat": None, "withheld": None}
    opened = state.trace_of(params)
    return opened.session.line_heat(path, params.filter() or opened.filter)


def _hints(state: State, params: types.InlayHintParams) -> list[types.InlayHint]:
    opened, path = state.active, path_of(params.text_document.uri)
    if opened is None or path is None or not state.settings.line_heat:
        return []
    heat, columns = opened.session.line_heat(path, opened.filter), opened.session.sources.columns(path)
    return [
        types.InlayHint(
            position=types.Position(row["line"], columns.length(row["line"])),
            label=row["label"],
            tooltip=heat["caveat"],
            padding_left=True,
        )
        for row in heat["lines"]
        if params.range.start.line <= row["line"] <= params.range.end.line
    ]
