"""Serves the table of requests, and those of them that also need the editor's state."""

from typing import Annotated, Any

from msgspec import Meta

from hotlens import Filter
from hotlens.errors import UsageError
from hotlens.reports.explain.results import PauseVerdict
from hotlens.reports.flame.results import FlameGraph
from hotlens.session.editing import View
from hotlens.session.editing.results import TraceId
from hotlens.session.editing.state import EditorState
from hotlens.session.requests import REQUESTS, Request
from hotlens_lsp.server import HotlensServer


def register(server: HotlensServer) -> None:
    """Call last: it serves those that have no handler of their own."""

    @server.on_query("hotlens/explainPause")
    def explain(
        state: EditorState,
        trace_id: TraceId | None = None,
        filter: Filter | None = None,
        number: int | None = None,
    ) -> PauseVerdict:
        """[Why a GC pause was long](gc-pauses.md), and what to try.

        number: The GC to explain; else the longest. Where several processes have one of that number,
          `filter.process` chooses. A range that holds no GC gives a pause between GCs.
        """
        opened = state.trace(trace_id)
        return opened.session.explain(filter or opened.filter, gc=number)

    @server.on_query("hotlens/flameGraph", is_internal=True)
    def flame_graph(
        state: EditorState,
        trace_id: TraceId | None = None,
        filter: Filter | None = None,
        view: View | None = None,
        path: tuple[int, ...] = (),
        inverted: bool = False,
        width: Annotated[int, Meta(ge=1, le=20_000)] = 2000,
        search: str = "",
        differential: bool = False,
    ) -> FlameGraph:
        opened = state.trace(trace_id)
        chosen, baseline = filter or opened.filter, opened.baseline
        if differential and baseline is None:
            raise UsageError("No baseline is selected")
        comparison = opened.compare(baseline, chosen) if differential and baseline else None
        return opened.session.explorer.flame_graph(
            chosen,
            view or View(),
            path=path,
            inverted=inverted,
            width=width,
            search=search,
            comparison=comparison,
        )

    for entry in REQUESTS:
        if entry.name and entry.name not in server.requests:
            _serve(server, entry.name, entry)


def _serve(server: HotlensServer, name: str, entry: Request) -> None:
    def answer(
        state: EditorState, trace_id: TraceId | None = None, filter: Filter | None = None, **options: Any
    ) -> Any:
        opened = state.trace(trace_id)
        if "filter" in entry.params:
            options["filter"] = filter or opened.filter
        return entry.function(
            getattr(opened.session, entry.member) if entry.member else opened.session, **options
        )

    of_trace = {
        key: param for key, param in Request(answer).params.items() if key in ("trace_id", *entry.params)
    }
    own = {key: param for key, param in entry.params.items() if key not in of_trace}
    server.serve(
        name, entry, of_trace | own, lambda **given: server.query(lambda state: answer(state, **given))
    )
