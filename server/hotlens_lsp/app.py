"""Builds the server."""

from hotlens_lsp.features import (
    compare,
    documents,
    export,
    findings,
    hover,
    lenses,
    line_heat,
    named_trace,
    pages,
    queries,
    reloading,
    symbols,
    traces,
    workspace,
)
from hotlens_lsp.server import HotlensServer

_FEATURES = (
    workspace,
    documents,
    traces,
    named_trace,
    reloading,
    symbols,
    compare,
    export,
    line_heat,
    lenses,
    findings,
    hover,
    pages,
)


def create_server() -> HotlensServer:
    server = HotlensServer()
    for feature in (*_FEATURES, queries):
        feature.register(server)
    return server
