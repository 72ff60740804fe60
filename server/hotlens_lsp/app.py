"""Builds the server."""

from hotlens_lsp.features import (
    compare,
    documents,
    export,
    gc,
    hot_stacks,
    hover,
    lenses,
    line_heat,
    queries,
    recipes,
    reloading,
    symbols,
    trace_view,
    traces,
    workspace,
)
from hotlens_lsp.server import HotlensServer


def create_server() -> HotlensServer:
    server = HotlensServer()
    for feature in (
        workspace,
        documents,
        traces,
        reloading,
        queries,
        symbols,
        compare,
        export,
        line_heat,
        lenses,
        hover,
        hot_stacks,
        gc,
        trace_view,
        recipes,
    ):
        feature.register(server)
    return server
