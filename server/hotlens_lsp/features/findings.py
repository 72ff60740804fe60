"""Findings, against the editor's baseline."""

from hotlens import Filter
from hotlens.reports.findings.results import Report
from hotlens.session.editing.results import TraceId
from hotlens.session.editing.state import EditorState
from hotlens_lsp.server import HotlensServer


def register(server: HotlensServer) -> None:
    @server.on_query("hotlens/report")
    def report(state: EditorState, trace_id: TraceId | None = None, filter: Filter | None = None) -> Report:
        """[What is wrong](findings.md), worst first. With a baseline selected, also what grew since then."""
        opened = state.trace(trace_id)
        return opened.report(filter or opened.filter)
