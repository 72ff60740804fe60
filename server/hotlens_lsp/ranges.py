"""Between the places in results and lsprotocol's types."""

from lsprotocol import types

from hotlens.session.editing import Point, Range


def lsp_range(found: Range) -> types.Range:
    return types.Range(start=types.Position(**found["start"]), end=types.Position(**found["end"]))


def point_of(position: types.Position) -> Point:
    return {"line": position.line, "character": position.character}
