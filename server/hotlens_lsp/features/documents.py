"""Keeps the text of the editor's buffers.

pygls has its own copy, but counts a form feed or U+2028 as a line break and then misplaces edits.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from lsprotocol import types

from hotlens.session.editing import Range
from hotlens.session.editing.state import EditorState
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
    text = state.buffers[path]
    for change in params.content_changes:
        if isinstance(change, types.TextDocumentContentChangePartial):
            replaced = Range(start=point_of(change.range.start), end=point_of(change.range.end))
            text = state.edited(text, replaced, change.text)
        else:
            text = change.text
    state.set_buffer(path, text)
