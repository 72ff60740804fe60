"""Keeps the text of the editor's buffers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from lsprotocol import types

from hotlens.session.editing import Range
from hotlens.session.editing.state import EditorState
from hotlens.session.editing.text_changes import Change, changed
from hotlens_lsp.ranges import point_of
from hotlens_lsp.server import HotlensServer, path_of


def register(server: HotlensServer) -> None:
    async def edit(apply: Callable[[EditorState, Any], None], params: Any) -> None:
        await server.work(lambda state: apply(state, params))
        server.call_change_listeners()

    server.on_notification(types.TEXT_DOCUMENT_DID_OPEN, partial(edit, _open))
    server.on_notification(types.TEXT_DOCUMENT_DID_CHANGE, partial(edit, _change))
    server.on_notification(types.TEXT_DOCUMENT_DID_CLOSE, partial(edit, _close))


def _open(state: EditorState, params: types.DidOpenTextDocumentParams) -> None:
    if path := path_of(params.text_document.uri):
        state.set_buffer(path, params.text_document.text)


def _close(state: EditorState, params: types.DidCloseTextDocumentParams) -> None:
    if path := path_of(params.text_document.uri):
        state.drop_buffer(path)


def _change(state: EditorState, params: types.DidChangeTextDocumentParams) -> None:
    path = path_of(params.text_document.uri)
    if path is None or path not in state.buffers:
        return
    state.set_buffer(
        path, changed(state.buffers[path], map(_change_of, params.content_changes), state.encoding)
    )


def _change_of(event: types.TextDocumentContentChangeEvent) -> Change:
    if isinstance(event, types.TextDocumentContentChangePartial):
        return Range(start=point_of(event.range.start), end=point_of(event.range.end)), event.text
    return None, event.text
