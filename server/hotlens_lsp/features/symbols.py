"""Looks for native symbols in the background, and redraws when they arrive."""

import asyncio
import logging
import threading
from contextlib import suppress
from typing import Any

from hotlens.errors import CancelledError
from hotlens.query.filter import Filter
from hotlens.reports.health.preselection import preselect
from hotlens.reports.results import Json
from hotlens.reports.symbols.symbols_report import Findings, symbol_notes
from hotlens.session.native_symbols import Listed
from hotlens_lsp.params import Params
from hotlens_lsp.server import HotlensServer
from hotlens_lsp.state import OpenTrace, State

_log = logging.getLogger(__name__)


def register(server: HotlensServer) -> None:
    async def symbols(raw: Any) -> Json:
        params = Params(raw)
        opened = await server.work(lambda state: state.trace_of(params))
        while params.optional("wait", bool) and (task := opened.lookup.task) and not task.done():
            await asyncio.wait([task])

        def answer(_: State) -> Json:
            opened.lookup.was_asked = True
            return opened.session.symbols(**params.given(limit=int))

        return await server.work(answer)

    server.on_request("hotlens/symbols", symbols)


async def look_for_symbols(server: HotlensServer) -> None:
    """Call when a trace has opened, or files or settings have changed. Returns before anything is read."""
    for opened in await server.work(lambda state: list(state.traces.values())):
        lookup = opened.lookup
        lookup.is_due = opened.symbols.has_images
        if lookup.is_due and (lookup.task is None or lookup.task.done()):
            lookup.task = asyncio.create_task(_keep_looking(server, opened))


async def _keep_looking(server: HotlensServer, opened: OpenTrace) -> None:
    def prepare(state: State) -> tuple[Listed, tuple[str, ...], threading.Event] | None:
        if state.traces.get(opened.id) is not opened:
            return None
        lookup = opened.lookup
        lookup.cancel, lookup.servers = threading.Event(), state.settings.symbol_servers
        return opened.symbols.list_files(state.workspace), lookup.servers, lookup.cancel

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
    loop, updates = asyncio.get_running_loop(), asyncio.Queue[Findings | None]()

    def report(findings: Findings | None) -> None:
        with suppress(RuntimeError):  # the server has ended
            loop.call_soon_threadsafe(updates.put_nowait, findings)

    def run() -> None:
        try:
            report(opened.symbols.search(listed, servers, cancel=cancel, on_update=report))
        except CancelledError:
            pass
        except Exception:
            _log.exception("The search for symbols failed")
        finally:
            report(None)

    def adopt(state: State, findings: Findings) -> bool:
        """Whether the client has something out of date. Mostly nothing is found, and it need not redraw."""
        before = opened.session.findings
        state.adopt(opened, findings)
        statuses = [
            (each.pending, each.rejected, each.refusals, each.asks_servers) for each in (before, findings)
        ]
        return (
            before.trace is not findings.trace
            or symbol_notes(before) != symbol_notes(findings)
            or (opened.lookup.was_asked and statuses[0] != statuses[1])
        )

    # A daemon, so that a download does not keep the server from ending.
    threading.Thread(target=run, name="hotlens-symbols", daemon=True).start()
    while found := await updates.get():
        if await server.work(lambda state: adopt(state, found)):
            if message := await server.work(lambda _: _preselect_again(opened)):
                server.tell(message)
            await server.announce_change()


def _preselect_again(opened: OpenTrace) -> str | None:
    """Names may show that another process than the busiest runs the workspace's code."""
    if opened.filter != opened.lookup.preselected:
        return None
    chosen = preselect(opened.session.trace, opened.session.sources.index.own_functions)
    if chosen is None or not chosen.runs_own_code or chosen.pid == opened.filter.process:
        return None
    opened.filter, opened.lookup.preselected = Filter(process=chosen.pid), None
    return chosen.message
