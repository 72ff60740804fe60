"""The cost of each line: as data for a client that draws it, and as inlay hints for any editor."""

from lsprotocol import types

from hotlens import Filter
from hotlens.reports.lines.results import LineHeatResult
from hotlens.session.editing.results import NoLineHeat, TraceId
from hotlens.session.editing.state import EditorState
from hotlens_lsp.server import HotlensServer, path_of
from hotlens_lsp.work_thread import Urgency


def register(server: HotlensServer) -> None:
    server.on_query("hotlens/lineHeat", urgency=Urgency.TYPING)(_line_heat)
    server.on_standard(types.TEXT_DOCUMENT_INLAY_HINT, _hints, types.InlayHintOptions(resolve_provider=False))


def _line_heat(
    state: EditorState, uri: str, trace_id: TraceId | None = None, filter: Filter | None = None
) -> LineHeatResult | NoLineHeat:
    """The [cost of a source file's lines](line-heat.md)."""
    path = path_of(uri)
    if path is None or (state.active is None and trace_id is None):
        return {"lines": [], "caveat": None, "withheld": None}
    opened = state.trace(trace_id)
    return opened.session.line_heat(path, filter or opened.filter)


def _hints(state: EditorState, params: types.InlayHintParams) -> list[types.InlayHint]:
    opened, path = state.active, path_of(params.text_document.uri)
    if opened is None or path is None or not state.settings.line_heat:
        return []
    heat, columns = opened.session.line_heat(path, opened.filter), opened.session.sources.columns(path)
    return [
        types.InlayHint(
            position=types.Position(row["line"], columns.length(row["line"])),
            label=row["label"],
            tooltip=f"{row['awaits']['label']} in all. {heat['caveat']}"
            if "awaits" in row
            else heat["caveat"],
            padding_left=True,
        )
        for row in heat["lines"]
        if params.range.start.line <= row["line"] <= params.range.end.line
    ]
