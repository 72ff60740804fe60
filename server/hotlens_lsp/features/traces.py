"""Opening, selecting and closing traces."""

import asyncio
import os
import threading
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any

from lsprotocol import types

from hotlens.errors import UsageError
from hotlens.model.trace import Trace
from hotlens.query.filter import Filter
from hotlens.reports.health.preselection import preselect
from hotlens.reports.results import Json
from hotlens.store.loading import fingerprint, load_trace
from hotlens.store.recordings import title_of
from hotlens.wording.text import printable
from hotlens_lsp.features.symbols import look_for_symbols
from hotlens_lsp.file_stamp import stamp_of
from hotlens_lsp.params import Params, filter_json
from hotlens_lsp.server import HotlensServer, path_of
from hotlens_lsp.state import ReadTrace, State

_OFFERED_PROCESSES = 20


def register(server: HotlensServer) -> None:
    async def open_trace(raw: Any) -> Json:
        params = Params(raw)
        given, token = params.required("path", str), params.id_or_name("workDoneToken")
        path = await server.work(lambda state: resolve_path(state, given))
        preselects = params.optional("preselect", bool)
        read = await read_trace(server, path, token)

        def activate(state: State) -> Json:
            # Editors that watch no files would otherwise never see the build that was just traced.
            state.workspace.files_changed()
            opened = state.add(read)
            chosen = (
                preselect(opened.session.trace, opened.session.sources.index.own_functions)
                if preselects
                else None
            )
            state.select(opened, Filter(process=chosen.pid if chosen else None))
            opened.lookup.preselected = opened.filter if chosen and not chosen.runs_own_code else None
            preselected = {"pid": chosen.pid, "message": chosen.message} if chosen else None
            return {**opened.describe(), **({"preselected": preselected} if preselects else {})}

        result = await server.work(activate)
        await server.announce_change()
        await look_for_symbols(server)
        return result

    async def close(raw: Any) -> None:
        await server.work(lambda state: state.close(state.trace_of(Params(raw))))
        await server.announce_change()

    async def select(raw: Any) -> None:
        def apply(state: State) -> None:
            params = Params(raw)
            opened = state.trace_of(params)
            chosen, baseline = params.filter() or opened.filter, state.baseline_of(params, opened)
            if baseline and baseline != opened.baseline:
                opened.compare(baseline, chosen)  # a baseline that does not fit changes nothing
            state.select(opened, chosen)
            opened.baseline = baseline

        await server.work(apply)
        await server.announce_change()

    async def select_metric(metric: Any) -> None:
        opened = await server.work(lambda state: state.trace_of(Params(None)))
        chosen = Params({"metric": metric}).optional("metric", str)
        if chosen is None:
            chosen = await server.ask("Metric", [each.id for each in opened.session.trace.metrics])
            if chosen is None:
                return
        by_id = Params({"traceId": opened.id})  # it may have been closed meanwhile
        await server.work(
            lambda state: state.select(state.trace_of(by_id), replace(opened.filter, metric=chosen))
        )
        await server.announce_change()

    async def open_and_preselect(path: Any) -> Json:
        result = await open_trace({"path": path, "preselect": True})
        if result["preselected"]:
            message = f"{result['preselected']['message']} hotlens.server.selectProcess chooses another."
            server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
        if result["health"]["matters"]:
            message = f"{result['health']['summary']} hotlens.server.showHealth tells more."
            server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))
        return result

    async def show_health(trace_id: Any) -> Json:
        by_id = Params({"traceId": trace_id})
        report = await server.work(lambda state: state.trace_of(by_id).session.health())
        lines = [
            report["summary"],
            *(f"{note['severity']}: {note['message']} {note['remedy']}" for note in report["notes"]),
            *(answer["label"] for answer in report["answers"]),
        ]
        message = "\n".join(map(printable, lines))
        server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
        return report

    async def select_process(process: Any) -> None:
        opened = await server.work(lambda state: state.trace_of(Params(None)))
        chosen = Params({"process": process}).id_or_name("process")
        if chosen is None:
            rows = (await server.work(lambda _: opened.session.info()))["processes"][:_OFFERED_PROCESSES]
            offered = {"All processes": None} | {
                printable(f"{row['name'] or 'process'} ({row['pid']})"): row["pid"]
                for row in rows
                if row["pid"] is not None
            }
            if (answer := await server.ask("Process", list(offered))) is None:
                return
            chosen = offered.get(answer)
        by_id, narrowed = Params({"traceId": opened.id}), replace(opened.filter, process=chosen, thread=None)
        await server.work(lambda state: state.select(state.trace_of(by_id), narrowed))
        await server.announce_change()

    async def select_baseline(path: Any) -> None:
        opened = await server.work(lambda state: state.trace_of(Params(None)))
        back = {"traceId": opened.id, "filter": filter_json(opened.filter)}
        baseline_id = None
        if path is not None:
            baseline_id = (await open_trace({"path": path}))["traceId"]
            await select(back)
        await select({**back, "baselineId": baseline_id})

    server.on_command("selectBaseline", select_baseline)
    server.on_request("hotlens/open", open_trace)
    server.on_request("hotlens/close", close)
    server.on_request("hotlens/select", select)
    server.on_command("open", open_and_preselect)
    server.on_command("close", lambda trace_id: close({"traceId": trace_id}))
    server.on_command("showHealth", show_health)
    server.on_command("selectMetric", select_metric)
    server.on_command("selectProcess", select_process)


async def read_trace(server: HotlensServer, path: Path, token: int | str | None = None) -> ReadTrace:
    addresses = await server.work(lambda state: state.settings.show_addresses)
    stamp = await asyncio.to_thread(stamp_of, path)
    identity = await asyncio.to_thread(fingerprint, path, addresses)
    known = await server.work(lambda state: state.find(path, identity))
    trace = known.session.findings.base if known else await _load(server, path, token, addresses)
    if not known and identity != await asyncio.to_thread(fingerprint, path, addresses):
        identity = None  # it changed while it was read, so what we have is of no known version
    return ReadTrace(path, identity, stamp, trace)


def resolve_path(state: State, given: str) -> Path:
    """A path, absolute or from the first workspace folder, or a file URI."""
    if not given:
        raise UsageError("path must not be empty")
    path = path_of(given) or Path(os.path.expanduser(given))  # noqa: PTH111 (that of Path can raise)
    return Path(os.path.normpath((state.roots[0] if state.roots else Path.cwd()) / path))


async def _load(server: HotlensServer, path: Path, token: int | str | None, addresses: bool) -> Trace:
    """Cancelling the request, or its progress, ends the child process."""
    loop, progress = asyncio.get_running_loop(), server.work_done_progress
    cancel = threading.Event()
    window = server.client_capabilities.window
    if token is None and window and window.work_done_progress:
        token = str(uuid.uuid4())
        await progress.create_async(token)

    def show(stage: str, done: float) -> None:
        if token is not None and not cancel.is_set():
            progress.report(token, types.WorkDoneProgressReport(message=stage, percentage=int(done * 100)))

    def report(stage: str, done: float) -> None:
        if not cancel.is_set():
            loop.call_soon_threadsafe(show, stage, done)

    if token is not None:
        title = f"Opening {printable(title_of(path))}"
        progress.begin(token, types.WorkDoneProgressBegin(title=title, cancellable=True, percentage=0))
        progress.tokens[token].add_done_callback(lambda _: cancel.set())
    try:
        return await asyncio.to_thread(load_trace, path, report, cancel, addresses)
    finally:
        cancel.set()
        if token is not None:
            progress.end(token, types.WorkDoneProgressEnd())
