"""Notices that an open trace was recorded again, and offers to read it again.

It asks first: the earlier recording may be the user's baseline, and is no longer on disk. It polls,
because a trace may lie outside the workspace, where editors watch nothing.
"""

import asyncio
from dataclasses import replace

from lsprotocol import types

from hotlens.errors import CancelledError, HotlensError
from hotlens.reports.compare.baseline import whole_of
from hotlens.store.loading import fingerprint
from hotlens_lsp.features.symbols import look_for_symbols
from hotlens_lsp.features.traces import read_trace
from hotlens_lsp.file_stamp import Stamp, stamp_of
from hotlens_lsp.params import Params
from hotlens_lsp.server import HotlensServer
from hotlens_lsp.state import OpenTrace, State

_POLL_SECONDS = 1.5
_RELOAD = "Reload"


def register(server: HotlensServer) -> None:
    tasks: set[asyncio.Task[None]] = set()  # the event loop keeps only weak references

    async def watch() -> None:
        last_seen: dict[OpenTrace, Stamp | None] = {}
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            traces = await server.work(lambda state: list(state.traces.values()))
            seen = {each: await asyncio.to_thread(stamp_of, each.path) for each in traces}
            for opened, stamp in seen.items():
                is_finished = stamp is not None and stamp == last_seen.get(opened)
                if is_finished and stamp != opened.stamp:
                    opened.stamp = stamp
                    tasks.add(task := asyncio.create_task(_offer(server, opened)))
                    task.add_done_callback(tasks.discard)
            last_seen = seen

    async def start(_: object) -> None:
        tasks.add(asyncio.create_task(watch()))

    async def reload_by_id(trace_id: object) -> None:
        await _reload(server, await server.work(lambda state: state.trace_of(Params({"traceId": trace_id}))))

    server.on_notification(types.INITIALIZED, start)
    server.on_command("reload", reload_by_id)


async def _offer(server: HotlensServer, opened: OpenTrace) -> None:
    addresses = await server.work(lambda state: state.settings.show_addresses)
    opened.is_outdated = await asyncio.to_thread(fingerprint, opened.path, addresses) != opened.key
    await server.announce_change()
    if opened.is_offered or not opened.is_outdated:
        return
    opened.is_offered = True
    message = f"{opened.title} has changed on disk. The figures are those of the earlier recording."
    answer = await server.ask(message, [_RELOAD])
    opened.is_offered = False
    is_open = await server.work(lambda state: opened.id in state.traces)
    if answer and is_open:
        try:
            await _reload(server, opened)
        except CancelledError:
            pass
        except HotlensError as error:
            server.tell(str(error), types.MessageType.Error)


async def _reload(server: HotlensServer, older: OpenTrace) -> None:
    """The metric, the process and the baselines stay. A range or a thread is of one recording only."""
    read = await read_trace(server, older.path)

    def replace_older(state: State) -> OpenTrace | None:
        was_active = state.active
        opened = state.add(read)
        if opened is not older:
            trace, chosen = opened.session.trace, older.filter
            metric = next((each.id for each in trace.metrics if each.id == chosen.metric), None)
            kept = replace(whole_of(trace, older.profile.scope), metric=metric, raw_stacks=chosen.raw_stacks)
            state.select(opened, kept)
        return None if was_active is older else was_active

    # A client learns a trace's selection only while it is active.
    other = await server.work(replace_older)
    await server.announce_change()
    if other:
        by_id = Params({"traceId": other.id})  # it may have been closed meanwhile
        await server.work(lambda state: state.select(state.trace_of(by_id), other.filter))
        await server.announce_change()
    await look_for_symbols(server)
