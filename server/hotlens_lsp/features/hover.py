"""Stack context on hover, in source and in hot-stacks documents, and the way from a frame to source."""

import re

from lsprotocol import types

from hotlens.reports.samples.stacks_document import INDENT
from hotlens.source.columns import Columns
from hotlens.source.outline import Position, Span
from hotlens_lsp.ranges import lsp_range
from hotlens_lsp.server import HotlensServer, path_of
from hotlens_lsp.shown_stacks import ShownStacks, read_stacks
from hotlens_lsp.state import OpenTrace, State

_MARKUP = re.compile(r"[\\`*_<>\[\]]")  # the reason may hold names from the trace


def register(server: HotlensServer) -> None:
    server.on_query(types.TEXT_DOCUMENT_HOVER, _hover)
    server.on_query(types.TEXT_DOCUMENT_DEFINITION, _definition)


def _hover(state: State, params: types.HoverParams) -> types.Hover | None:
    line = params.position.line
    if frame := _frame_at(state, params):
        opened, shown, function = frame
        markdown = opened.session.sources.hover_of(opened.session.profile(shown.filter), function)
        span = Span(Position(line, len(INDENT)), Position(line, len(shown.document.lines[line])))
        return (
            _markdown_hover(markdown, Columns(shown.document.lines, state.encoding), span)
            if markdown
            else None
        )
    path = path_of(params.text_document.uri)
    if state.active is None or path is None:
        return None
    sources = state.active.session.sources
    columns = sources.columns(path)
    position = columns.position(line, params.position.character)
    found = sources.hover(state.active.profile, path, position, state.active.comparison)
    if found is None:
        return None
    markdown, span = found
    # An inlay hint that is missing has no tooltip, so this is where any editor can show why.
    if state.settings.line_heat and (
        why := state.active.session.line_heat(path, state.active.filter)["withheld"]
    ):
        markdown += "\n\n**No line heat in this file:** " + _MARKUP.sub(r"\\\g<0>", why)
    return _markdown_hover(markdown, columns, span)


def _markdown_hover(markdown: str, columns: Columns, span: Span) -> types.Hover:
    contents = types.MarkupContent(kind=types.MarkupKind.Markdown, value=markdown)
    return types.Hover(contents=contents, range=lsp_range(columns.range(span)))


def _definition(state: State, params: types.DefinitionParams) -> types.Location | None:
    if frame := _frame_at(state, params):
        opened, _, function = frame
        if location := opened.session.sources.locations([function])[0]:
            return types.Location(uri=location["uri"], range=lsp_range(location["range"]))
    return None


def _frame_at(
    state: State, params: types.HoverParams | types.DefinitionParams
) -> tuple[OpenTrace, ShownStacks, int] | None:
    path = path_of(params.text_document.uri)
    shown = read_stacks(path) if path else None
    opened = next((each for each in state.traces.values() if shown and each.key == shown.trace_key), None)
    if path is None or shown is None or opened is None:
        return None
    # An editor may let the user change a read-only file; its lines then mean nothing.
    if state.buffers.get(path, shown.document.text).splitlines() != shown.document.lines:
        return None
    function = shown.document.function_on_line.get(params.position.line)
    functions = opened.session.trace.functions
    if function is None or function >= len(functions) or functions[function].name != shown.names[function]:
        return None
    return opened, shown, function
