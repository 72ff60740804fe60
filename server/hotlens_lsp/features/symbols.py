"""Looks for native symbols in the background, and redraws when they arrive."""

import asyncio
import logging
import threading
from contextlib import suppress

from hotlens.errors import CancelledError
from hotlens.reports.symbols.results import SymbolStatus
from hotlens.session.editing import FoundSymbols
from hotlens.session.editing.open_trace import OpenTrace
from hotlens.session.editing.results import TraceId
from hotlens.session.editing.state import EditorState
from hotlens.session.native_symbols import Listed
from hotlens.session.requests import Count
from hotlens_lsp.server import HotlensServer

_log = logging.getLogger(__name__)


def register(server: HotlensServer) -> None:
    @server.on_request("hotlens/symbols")
    async def symbols(trace_id: TraceId | None = None, limit: Count = 30, wait: bool = False) -> SymbolStatus:
        """Which native modules have names, and why the others have none.

        wait: Reply only when the search for symbols, which runs in the background, has ended.
        """
        opened = await server.work(lambda state: state.trace(trace_id))
        while wait and (task := opened.lookup.task) and not task.done():
            await asyncio.wait([task])
        opened.lookup.was_asked = True
        return await server.work(lambda _: opened.session.symbols(limit=limit))


async def look_for_symbols(server: HotlensServer) -> None:
    """Call when a trace has opened, or files or settings have changed. Returns before anything is read."""
    for opened in await server.work(lambda state: list(state.traces.values())):
        lookup = opened.lookup
        lookup.is_due = opened.symbols.has_images
        if lookup.is_due and (lookup.task is None or lookup.task.done()):
            lookup.task = asyncio.create_task(_keep_looking(server, opened))


async def _keep_looking(server: HotlensServer, opened: OpenTrace) -> None:
    def prepare(state: EditorState) -> tuple[Listed, tuple[str, ...], threading.Event] | None:
        if state.traces.get(opened.id) is not opened:
            return None
        lookup = opened.lookup
        lookup.cancel, lookup.servers = threading.Event(), state.settings.symbol_servers
        return opened.symbols.list_files(opened.session.sources.workspace), lookup.servers, lookup.cancel

    while opened.lookup.is_due:
        opened.lookup.is_due = False
        if search := await server.work(prepare):
            await _search(server, opened, *search)


async def _search(
    server: HotlensServer,
    opened: OpenTrace,
    listed: Listed,
    servers: tuple[str, ...],
    cancel: threading.Event,
) -> None:
    loop, updates = asyncio.get_running_loop(), asyncio.Queue[FoundSymbols | None]()

    def report(found: FoundSymbols | None) -> None:
        with suppress(RuntimeError):  # the server has ended
            loop.call_soon_threadsafe(updates.put_nowait, found)

    def run() -> None:
        try:
            report(opened.symbols.search(listed, servers, cancel=cancel, on_update=report))
        except CancelledError:
            pass
        except Exception:
            _log.exception("The search for symbols failed")
        finally:
            report(None)

    # A daemon, so that a download does not keep the server from ending.
    threading.Thread(target=run, name="hotlens-symbols", daemon=True).start()
    while found := await updates.get():
        if await server.work(lambda state: state.adopt(opened, found)):
            if message := await server.work(lambda _: opened.preselect_again()):
                server.tell(message)
            await server.announce_change()
