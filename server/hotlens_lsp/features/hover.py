"""Stack context on hover, in source and in hot-stacks documents, and the way from a frame to source."""

from lsprotocol import types

from hotlens.session.editing.hovers import hover
from hotlens.session.editing.stack_pages import frame_at
from hotlens.session.editing.state import EditorState
from hotlens_lsp.ranges import lsp_range, point_of
from hotlens_lsp.server import HotlensServer, path_of


def register(server: HotlensServer) -> None:
    server.on_standard(types.TEXT_DOCUMENT_HOVER, _hover)
    server.on_standard(types.TEXT_DOCUMENT_DEFINITION, _definition)


def _hover(state: EditorState, params: types.HoverParams) -> types.Hover | None:
    path = path_of(params.text_document.uri)
    if found := path and hover(state, path, point_of(params.position)):
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, found[0]), lsp_range(found[1]))
    return None


def _definition(state: EditorState, params: types.DefinitionParams) -> types.Location | None:
    path = path_of(params.text_document.uri)
    frame = path and frame_at(state, path, params.position.line)
    if location := frame and frame.opened.session.sources.locations([frame.function])[0]:
        return types.Location(uri=location["uri"], range=lsp_range(location["range"]))
    return None
