"""Keeps the text of the editor's buffers.

pygls has its own copy, but counts a form feed or U+2028 as a line break and then misplaces edits.
"""

import re

from lsprotocol import types

from hotlens.source.columns import Columns
from hotlens_lsp.server import HotlensServer, path_of
from hotlens_lsp.state import State

_AFTER_LINE_BREAK = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")


def register(server: HotlensServer) -> None:
    server.on_notification(
        types.TEXT_DOCUMENT_DID_OPEN, lambda params: server.work(lambda s: _open(s, params))
    )
    server.on_notification(
        types.TEXT_DOCUMENT_DID_CHANGE, lambda params: server.work(lambda s: _change(s, params))
    )
    server.on_notification(
        types.TEXT_DOCUMENT_DID_CLOSE, lambda params: server.work(lambda s: _close(s, params))
    )


def _open(state: State, params: types.DidOpenTextDocumentParams) -> None:
    if path := path_of(params.text_document.uri):
        state.set_buffer(path, params.text_document.text)


def _close(state: State, params: types.DidCloseTextDocumentParams) -> None:
    if path := path_of(params.text_document.uri):
        state.drop_buffer(path)


def _change(state: State, params: types.DidChangeTextDocumentParams) -> None:
    path = path_of(params.text_document.uri)
    if path is None or path not in state.buffers:
        return
    text = state.buffers[path]
    for change in params.content_changes:
        if isinstance(change, types.TextDocumentContentChangePartial):
            lines = _AFTER_LINE_BREAK.split(text)
            start, end = (_offset(lines, at, state.encoding) for at in (change.range.start, change.range.end))
            text = text[:start] + change.text + text[end:]
        else:
            text = change.text
    state.set_buffer(path, text)


def _offset(lines: list[str], at: types.Position, encoding: str) -> int:
    line = [text.rstrip("\r\n") for text in lines[at.line : at.line + 1]]
    return sum(map(len, lines[: at.line])) + Columns(line, encoding).position(0, at.character).column
