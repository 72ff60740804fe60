"""Cost lenses, what a click on one does, and why one is missing."""

from typing import Any

from lsprotocol import types

from hotlens.errors import UsageError
from hotlens.reports.results import Json
from hotlens.wording.text import printable
from hotlens_lsp.features.queries import QUERIES, ask
from hotlens_lsp.params import Params
from hotlens_lsp.ranges import lsp_range
from hotlens_lsp.server import HotlensServer, path_of
from hotlens_lsp.state import State


def register(server: HotlensServer) -> None:
    async def show_neighbours(raw: Any) -> Json:
        found = await server.work(lambda state: ask(state, QUERIES["hotlens/neighbours"], raw))
        rows = {
            printable(f"{side} {row['shortName']} · {row['label']}"): row
            for side, key in (("Caller:", "callers"), ("Callee:", "callees"))
            for row in found[key]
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

    async def why_no_lens(raw: Any) -> Json:
        reason = await server.work(lambda state: _why_no_lens(state, Params(raw, "The argument")))
        server.tell(reason)
        return {"reason": reason}

    server.on_query(types.TEXT_DOCUMENT_CODE_LENS, _lenses, types.CodeLensOptions(resolve_provider=False))
    server.on_command("showNeighbours", show_neighbours)
    server.on_command("whyNoLens", why_no_lens)


def _lenses(state: State, params: types.CodeLensParams) -> list[types.CodeLens]:
    opened, path = state.active, path_of(params.text_document.uri)
    if opened is None or path is None:
        return []
    sources = opened.session.sources
    columns = sources.columns(path)
    return [
        types.CodeLens(
            range=lsp_range(columns.range(lens.span)),
            command=types.Command(
                title=lens.title,
                command="hotlens.server.showNeighbours",
                arguments=[{"traceId": opened.id, "function": lens.data["id"]}],
            ),
            data=lens.data,
        )
        for lens in sources.lenses(opened.profile, path, opened.comparison)
    ]


def _why_no_lens(state: State, params: Params) -> str:
    path = path_of(params.required("uri", str))
    at = Params(params.required("position", dict))
    line, character = at.required("line", int), at.required("character", int)
    if min(line, character) < 0:
        raise UsageError("position must not be negative")
    if state.active is None:
        return "No trace is open."
    if path is None:
        return "Lenses show only in files on disk. Save this one first."
    sources = state.active.session.sources
    return sources.why_no_lens(state.active.profile, path, sources.columns(path).position(line, character))
