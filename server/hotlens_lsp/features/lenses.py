"""Cost lenses, what a click on one does, and why one is missing."""

import msgspec
from lsprotocol import types

from hotlens.reports.samples.results import Neighbours
from hotlens.session.editing import Point, printable
from hotlens.session.editing.hovers import why_no_lens
from hotlens.session.editing.results import NoLens, TraceId
from hotlens.session.editing.state import EditorState
from hotlens_lsp.output import encoded
from hotlens_lsp.ranges import lsp_range
from hotlens_lsp.server import HotlensServer, path_of


def register(server: HotlensServer) -> None:
    @server.on_command("showNeighbours")
    async def show_neighbours(function: int | str, trace_id: TraceId | None = None) -> Neighbours:
        """A lens's action: offers a function's callers and callees, and shows the chosen one."""
        opened = await server.work(lambda state: state.trace(trace_id))
        found = await server.query(lambda _: opened.session.callers(function, opened.filter))
        rows = {
            printable(f"{side} {row['shortName']} · {row['label']}"): row
            for side, neighbours in (("Caller:", found["callers"]), ("Callee:", found["callees"]))
            for row in neighbours
        }
        heading = printable(f"{found['function']['shortName']} · {found['function']['label']}")
        if not rows:
            server.tell(f"{heading}. It has no callers or callees in this selection.")
            return found

        def jump(answer: types.MessageActionItem | None) -> None:
            row = rows.get(answer.title) if answer else None
            if row and row["location"]:
                server.show_document(row["location"]["uri"], lsp_range(row["location"]["range"]))
            elif row:
                server.tell(f"No single declaration in the workspace fits {row['name']}.")

        # The reply does not wait for the user's choice.
        actions = [types.MessageActionItem(title=title) for title in rows]
        question = types.ShowMessageRequestParams(
            type=types.MessageType.Info, message=heading, actions=actions
        )
        server.window_show_message_request(question, jump)
        return found

    @server.on_command("whyNoLens")
    async def tell_why(uri: str, position: Point) -> NoLens:
        """Shows why there is no lens at this place."""
        reason = await server.query(lambda state: why_no_lens(state, path_of(uri), position))
        server.tell(reason)
        return {"reason": reason}

    server.on_standard(types.TEXT_DOCUMENT_CODE_LENS, _lenses, types.CodeLensOptions(resolve_provider=False))


def _lenses(state: EditorState, params: types.CodeLensParams) -> msgspec.Raw:
    """As plain JSON, since a thousand of lsprotocol's objects take longer than all else after a key."""
    opened, path = state.active, path_of(params.text_document.uri)
    if opened is None or path is None:
        return encoded([])
    sources = opened.session.sources
    columns = sources.columns(path)
    lenses = [
        {
            "range": columns.range(span),
            "command": {
                "title": title,
                "command": "hotlens.server.showNeighbours",
                "arguments": [{"traceId": opened.id, "function": data["id"]}],
            },
            "data": data,
        }
        for span, title, data in sources.lenses(opened.profile, path, opened.comparison)
    ]
    return encoded(lenses)
