"""Writes the selected samples to a file, for other tools."""

from typing import Any

from hotlens import Filter
from hotlens.reports.export.results import Exported, ExportFormat
from hotlens.session.editing.results import TraceId
from hotlens.session.editing.state import EditorState
from hotlens_lsp.features.traces import resolve_path
from hotlens_lsp.server import HotlensServer


def register(server: HotlensServer) -> None:
    @server.on_request("hotlens/export")
    async def export(
        path: str,
        trace_id: TraceId | None = None,
        filter: Filter | None = None,
        format: ExportFormat | None = None,
        force: bool = False,
    ) -> Exported:
        """Writes the chosen samples [for other tools](other-profiles.md#export).

        path: As for `hotlens/open`.
        format: By default, as the file's suffix says.
        force: Replace a file that is [no earlier export](command-line.md#what-an-export-replaces).
        """

        def write(state: EditorState) -> Exported:
            opened, file = state.trace(trace_id), resolve_path(state, path)
            state.refuse_to_replace_traces(file)
            return opened.session.export(file, filter or opened.filter, format=format, force=force)

        return await server.query(write, reads_source=False)

    @server.on_command("export", params_of="hotlens/export")
    async def export_and_tell(**given: Any) -> Exported:
        """Exports the selection, and says so."""
        result = await export(**given)
        server.tell(result["label"])
        return result
