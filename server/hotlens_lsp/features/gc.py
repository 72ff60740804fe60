"""The verdict on a GC pause as a read-only text file, whose frames lead to their source."""

from dataclasses import replace
from typing import Any

from hotlens.query.filter import Filter
from hotlens.reports.explain.document import pause_document
from hotlens.reports.results import Json
from hotlens_lsp.features.hot_stacks import write_document
from hotlens_lsp.params import Params
from hotlens_lsp.server import HotlensServer
from hotlens_lsp.state import State


def register(server: HotlensServer) -> None:
    async def show(raw: Any) -> Json:
        # Editors' command lines pass a lone argument as text.
        number = int(raw) if isinstance(raw, str) and raw.isdecimal() and len(raw) < 18 else raw
        params = Params({"number": number} if isinstance(number, int) else raw, "The argument")
        shown = await server.work(lambda state: _write(state, params))
        if server.show_document(shown["uri"]) is None:
            server.tell(f"{shown['summary']} The details are in {shown['uri']}")
        return shown

    server.on_command("explainPause", show)


def _write(state: State, params: Params) -> Json:
    opened, pid = state.trace_of(params), params.optional("pid", int)
    chosen = opened.filter if pid is None else replace(opened.filter, process=pid, thread=None)
    result = opened.session.explain(chosen, gc=params.optional("number", int))
    # A culprit may be of any process, and a hover on its frames should find it.
    path = write_document(opened, Filter(), pause_document(result), "-gc")
    return {"uri": path.as_uri(), "summary": result["summary"]}
