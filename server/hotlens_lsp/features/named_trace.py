"""Opens the trace that the initialization options name, for editors that cannot send commands."""

import asyncio

from lsprotocol import types

from hotlens.errors import CancelledError, HotlensError
from hotlens.session.editing.settings import named_trace
from hotlens_lsp.features.traces import open_and_tell
from hotlens_lsp.server import HotlensServer


def register(server: HotlensServer) -> None:
    async def remember(params: types.InitializeParams) -> None:
        server.named_trace = named_trace(params.initialization_options)

    async def start(_: object) -> None:
        if server.named_trace:
            server.first_opening = asyncio.create_task(_open(server, server.named_trace))

    server.on_notification(types.INITIALIZE, remember)
    server.on_notification(types.INITIALIZED, start)


async def _open(server: HotlensServer, path: str) -> None:
    try:
        await open_and_tell(server, path)
    except CancelledError:
        pass
    except HotlensError as error:
        server.tell(str(error), types.MessageType.Error)
