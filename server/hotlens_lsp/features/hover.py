"""Stack context on hover, in source and in hot-stacks documents, and the way from a frame to source."""

from lsprotocol import types

from hotlens.session.editing.hovers import as_plain_text, hover
from hotlens.session.editing.stack_pages import frame_at
from hotlens.session.editing.state import EditorState
from hotlens_lsp.ranges import lsp_range, point_of
from hotlens_lsp.server import HotlensServer, path_of


def register(server: HotlensServer) -> None:
    server.on_standard(types.TEXT_DOCUMENT_HOVER, lambda state, params: _hover(state, params, _kind(server)))
    server.on_standard(types.TEXT_DOCUMENT_DEFINITION, _definition)


def _kind(server: HotlensServer) -> types.MarkupKind:
    """The client lists the one that it prefers first."""
    documents = server.client_capabilities.text_document
    formats = documents.hover.content_format if documents and documents.hover else None
    return types.MarkupKind(formats[0]) if formats else types.MarkupKind.Markdown


def _hover(state: EditorState, params: types.HoverParams, kind: types.MarkupKind) -> types.Hover | None:
    path = path_of(params.text_document.uri)
    if found := path and hover(state, path, point_of(params.position)):
        text = found[0] if kind is types.MarkupKind.Markdown else as_plain_text(found[0])
        return types.Hover(types.MarkupContent(kind, text), lsp_range(found[1]))
    return None


def _definition(state: EditorState, params: types.DefinitionParams) -> types.Location | None:
    path = path_of(params.text_document.uri)
    frame = path and frame_at(state, path, params.position.line)
    if location := frame and frame.opened.session.sources.locations([frame.function])[0]:
        return types.Location(uri=location["uri"], range=lsp_range(location["range"]))
    return None
