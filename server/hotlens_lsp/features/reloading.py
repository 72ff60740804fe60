"""Notices that an open trace was recorded again, and offers to read it again.

It asks first: the earlier recording may be the user's baseline, and is no longer on disk. It polls,
because a trace may lie outside the workspace, where editors watch nothing.
"""

import asyncio

from lsprotocol import types

from hotlens.errors import CancelledError, HotlensError
from hotlens.session.editing.open_trace import OpenTrace
from hotlens.session.editing.reading import Reading, Stamp, stamp_of
from hotlens.session.editing.results import TraceId
from hotlens_lsp.features.symbols import look_for_symbols
from hotlens_lsp.features.traces import read_trace, resolve_path
from hotlens_lsp.server import HotlensServer
from hotlens_lsp.work_thread import Urgency

_POLL_SECONDS = 1.5
_RELOAD = "Reload"

_Stamps = dict[str, Stamp | None]  # by the ids of traces


def register(server: HotlensServer) -> None:
    tasks: set[asyncio.Task[None]] = set()  # the event loop keeps only weak references

    async def look(last_seen: _Stamps) -> _Stamps:
        seen: _Stamps = {}
        for opened in await server.work(lambda state: list(state.traces.values())):
            stamp = seen[opened.id] = await asyncio.to_thread(stamp_of, opened.path)
            is_finished = stamp is not None and stamp == last_seen.get(opened.id)
            if is_finished and stamp != opened.stamp:
                opened.stamp = stamp
                tasks.add(task := asyncio.create_task(_offer(server, opened)))
                task.add_done_callback(tasks.discard)
        return seen

    async def watch() -> None:
        """It holds no trace while it sleeps, which would keep a closed one in memory."""
        seen: _Stamps = {}
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            seen = await look(seen)

    async def start(_: object) -> None:
        tasks.add(asyncio.create_task(watch()))

    @server.on_command("reload")
    async def reload(trace_id: TraceId | None = None) -> None:
        """Reads a trace again, under a new id if its file has changed. Keeps the metric, the process, the
        route and the baselines."""
        await _reload(server, await server.work(lambda state: state.trace(trace_id)))

    server.on_notification(types.INITIALIZED, start)


async def _offer(server: HotlensServer, opened: OpenTrace) -> None:
    now = await server.work(lambda state: Reading(opened.path, state.settings.show_addresses))
    await asyncio.to_thread(now.identify)
    opened.is_outdated = now.fingerprint != opened.key
    await server.announce_change()
    if opened.is_offered or not opened.is_outdated:
        return
    opened.is_offered = True
    message = f"{opened.title} has changed on disk. The figures are those of the earlier recording."
    answer = await _reloads_unasked(server, opened) or await server.ask(message, [_RELOAD])
    opened.is_offered = False
    is_open = await server.work(lambda state: opened.id in state.traces)
    if answer and is_open:
        try:
            await _reload(server, opened)
        except CancelledError:
            pass
        except HotlensError as error:
            server.tell(str(error), types.MessageType.Error)


async def _reloads_unasked(server: HotlensServer, opened: OpenTrace) -> bool:
    """An editor that has neither commands nor questions could not get at the new recording otherwise."""
    named, window = server.named_trace, server.client_capabilities.window
    if not named or (window and window.show_message):
        return False
    return opened.path == await server.work(lambda state: resolve_path(state, named))


async def _reload(server: HotlensServer, older: OpenTrace) -> None:
    read = await read_trace(server, older.path)
    await server.work(lambda state: state.prepare(read, False, older.folder), Urgency.QUERY)
    was_active = await server.work(lambda state: state.active)
    # A client learns a trace's selection only while it is active.
    await server.change(lambda state: state.reload(older, read))
    if was_active and was_active is not older:
        await server.change(lambda state: state.select(state.trace(was_active.id), was_active.filter))
    await look_for_symbols(server)
