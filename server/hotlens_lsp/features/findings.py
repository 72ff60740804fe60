"""Findings, against the editor's baseline: as a request, and as diagnostics on their lines."""

import asyncio
import logging

from lsprotocol import types

from hotlens import Filter
from hotlens.reports.findings.results import Finding, Report
from hotlens.session.editing import printable
from hotlens.session.editing.results import TraceId
from hotlens.session.editing.state import EditorState
from hotlens_lsp.ranges import lsp_range
from hotlens_lsp.server import HotlensServer
from hotlens_lsp.work_thread import Urgency

_QUIET_SECONDS = 0.4  # so that typing, and the lenses of a new selection, go first

_log = logging.getLogger(__name__)

ByFile = dict[str, list[types.Diagnostic]]


def register(server: HotlensServer) -> None:
    @server.on_query("hotlens/report", urgency=Urgency.FINDINGS)
    def report(state: EditorState, trace_id: TraceId | None = None, filter: Filter | None = None) -> Report:
        """[What is wrong](findings.md), worst first. With a baseline selected, also what grew since then."""
        opened = state.trace(trace_id)
        return state.report(opened, filter or opened.filter)

    server.change_listeners.append(_Publisher(server).publish_soon)


class _Publisher:
    def __init__(self, server: HotlensServer) -> None:
        self._server = server
        self._published: ByFile = {}
        self._task: asyncio.Task[None] | None = None

    def publish_soon(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = asyncio.create_task(self._publish())

    async def _publish(self) -> None:
        await asyncio.sleep(_QUIET_SECONDS)
        try:
            found = await self._server.query(_wanted_diagnostics, Urgency.FINDINGS)
        except Exception:
            _log.exception("The findings could not be worked out")
            found = {}
        # Also those that are as before: an editor may have moved its copy with an edit.
        for uri in self._published | found:
            params = types.PublishDiagnosticsParams(uri=uri, diagnostics=found.get(uri, []))
            self._server.text_document_publish_diagnostics(params)
        self._published = found


def _wanted_diagnostics(state: EditorState) -> ByFile:
    opened = state.active
    return _diagnostics(state.report(opened, opened.filter)) if opened and state.settings.diagnostics else {}


def _diagnostics(report: Report) -> ByFile:
    found: ByFile = {}
    for finding in report["findings"]:
        if location := finding["location"]:
            diagnostic = types.Diagnostic(
                range=lsp_range(location["range"]),
                message=_message(finding),
                severity=types.DiagnosticSeverity.Information,
                code=finding["kind"],
                source="hotlens",
            )
            found.setdefault(location["uri"], []).append(diagnostic)
    return found


def _message(finding: Finding) -> str:
    title, summary = finding["title"], finding["summary"]
    lines = [summary] if summary.startswith(title) else [title, summary]
    return "\n".join(map(printable, [*lines, finding["advice"]]))
