"""From the ranges in JSON results to lsprotocol's types."""

from lsprotocol import types

from hotlens.source.columns import Range


def lsp_range(found: Range) -> types.Range:
    return types.Range(start=types.Position(**found["start"]), end=types.Position(**found["end"]))
