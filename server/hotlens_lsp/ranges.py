"""From the ranges in JSON results to lsprotocol's types."""

from lsprotocol import types

from hotlens.present.reports import Json


def lsp_range(found: Json) -> types.Range:
    return types.Range(start=types.Position(**found["start"]), end=types.Position(**found["end"]))
