"""The hot stacks as a read-only text file, which any LSP editor can show."""

from pathlib import Path
from typing import Any

from hotlens.query.filter import Filter
from hotlens.reports.results import Json
from hotlens.reports.samples.stacks_document import StacksDocument, stacks_document
from hotlens_lsp.params import Params
from hotlens_lsp.server import HotlensServer
from hotlens_lsp.shown_stacks import ShownStacks, write_stacks
from hotlens_lsp.state import OpenTrace, State

_STACKS = 50


def register(server: HotlensServer) -> None:
    async def show(raw: Any) -> Json:
        uri = (await server.work(lambda state: _write(state, Params(raw, "The argument")))).as_uri()
        if server.show_document(uri) is None:
            server.tell(f"The hot stacks are in {uri}")
        return {"uri": uri}

    server.on_command("showHotStacks", show)


def _write(state: State, params: Params) -> Path:
    opened = state.trace_of(params)
    document = stacks_document(opened.title, opened.session.stacks(opened.filter, limit=_STACKS))
    return write_document(opened, opened.filter, document)


def write_document(opened: OpenTrace, chosen: Filter, document: StacksDocument, suffix: str = "") -> Path:
    """Its frames get hovers, for the chosen samples, and lead to their source."""
    stem = f"{opened.path.stem[:60]}{suffix}"
    functions = opened.session.trace.functions
    names = {function: functions[function].name for function in document.function_on_line.values()}
    return write_stacks(stem, ShownStacks(opened.key, chosen, document, names))
