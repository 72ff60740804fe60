"""Opening, selecting and closing traces."""

import asyncio
import os
import threading
import uuid
from dataclasses import replace
from pathlib import Path

from lsprotocol import types
from msgspec import UNSET, UnsetType

from hotlens import Filter
from hotlens.errors import UsageError
from hotlens.reports.health.results import HealthReport
from hotlens.session.editing import BASIS_USES, Basis, printable
from hotlens.session.editing.reading import Reading
from hotlens.session.editing.results import OpenResult, TraceId
from hotlens.session.editing.state import EditorState
from hotlens_lsp.features.symbols import look_for_symbols
from hotlens_lsp.server import HotlensServer, path_of
from hotlens_lsp.work_thread import Urgency

_OFFERED_ROWS = 20


def register(server: HotlensServer) -> None:
    @server.on_request("hotlens/open")
    async def open_trace(
        path: str,
        preselect: bool = False,
        workspace: str | None = None,
        work_done_token: int | str | None = None,
    ) -> OpenResult:
        """Opens a trace, which becomes the active one, with the default filter.

        It reports `$/progress`. `$/cancelRequest` and `window/workDoneProgress/cancel` stop it.

        path: Absolute, from the first workspace folder, or a file URI. It may be a recording's folder.
        preselect: Filter a trace of several busy processes to the one with most samples in the workspace's
          code, else to the busiest.
        workspace: The folder of this trace's source, in place of the editor's folders.
        """
        return await _open(server, path, preselect, workspace, work_done_token)

    @server.on_request("hotlens/select")
    async def select(
        trace_id: TraceId | None = None,
        filter: Filter | None = None,
        baseline_id: TraceId | UnsetType | None = UNSET,
        baseline_filter: Filter | None = None,
        basis: Basis | None = None,
    ) -> None:
        """Makes a trace active. Lenses and hovers follow its filter and its [baseline](compare.md).

        What is left out stays as it is. Closing a baseline clears it, and a new recording at either path
        keeps it.

        baseline_id: An open trace, which starts afresh with all its time and threads. `null` clears the
        baseline. baseline_filter: Without any baseline, this means a range of the trace itself.
        """

        def apply(state: EditorState) -> None:
            opened = state.trace(trace_id)
            chosen = filter or opened.filter
            baseline = state.baseline_of(opened, baseline_id, baseline_filter, basis)
            if baseline and baseline != opened.baseline:
                opened.compare(baseline, chosen)  # a baseline that does not fit changes nothing
            state.select(opened, chosen)
            opened.baseline = baseline

        await server.change(apply)

    @server.on_command("close")
    @server.on_request("hotlens/close")
    async def close(trace_id: TraceId | None = None) -> None:
        """Closes a trace. The one that was active before it becomes active."""
        await server.change(lambda state: state.close(state.trace(trace_id)))

    @server.on_command("open")
    async def open_and_preselect(path: str) -> OpenResult:
        """As `hotlens/open` with `preselect`. It says which process it chose, and warns if the trace's health
        matters."""
        return await open_and_tell(server, path)

    @server.on_command("showHealth")
    async def show_health(trace_id: TraceId | None = None) -> HealthReport:
        """Shows the health report."""
        report = await server.query(lambda state: state.trace(trace_id).session.health())
        lines = [
            report["summary"],
            *(f"{note['severity']}: {note['message']} {note['remedy']}" for note in report["notes"]),
            *(answer["label"] for answer in report["answers"]),
        ]
        message = "\n".join(map(printable, lines))
        server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
        return report

    @server.on_command("selectMetric")
    async def select_metric(metric: str | None = None) -> None:
        """Selects a metric, or asks which."""
        opened = await server.work(EditorState.trace)
        if metric is None:
            metric = await server.ask("Metric", [each.id for each in opened.session.trace.metrics])
        if metric is not None:
            await select(opened.id, replace(opened.filter, metric=metric))

    @server.on_command("selectProcess")
    async def select_process(process: int | str | None = None) -> None:
        """Selects a process by its id or name, or asks which."""
        opened = await server.work(EditorState.trace)
        if process is None:
            rows = (await server.work(lambda _: opened.session.info()))["processes"][:_OFFERED_ROWS]
            offered = {"All processes": None} | {
                printable(f"{row['name'] or 'process'} ({row['pid']})"): row["pid"]
                for row in rows
                if row["pid"] is not None
            }
            if (answer := await server.ask("Process", list(offered))) is None:
                return
            process = offered.get(answer)
        await select(opened.id, replace(opened.filter, process=process, thread=None, request=None))

    @server.on_command("selectRoute")
    async def select_route(route: str | None = None, request: int | None = None) -> None:
        """Selects the work of a [route or a request](requests.md), or asks which route. In place of the
        default metric it selects `latency`, if the trace has that."""
        opened = await server.work(EditorState.trace)
        everything = replace(opened.filter, route=None, request=None)
        if route is None and request is None:
            listed = await server.query(lambda _: opened.session.requests(everything, limit=0))
            offered = {"All routes": None} | {
                printable(row["route"]): row["route"] for row in listed["routes"][:_OFFERED_ROWS]
            }
            if (answer := await server.ask(listed["summary"], list(offered))) is None:
                return
            route = offered.get(answer)
        chosen = everything
        if route is not None or request is not None:
            has_latency = any(each.id == "latency" for each in opened.session.trace.metrics)
            metric = everything.metric or ("latency" if has_latency else None)
            chosen = replace(everything, route=route, request=request, thread=None, metric=metric)
        await select(opened.id, chosen)

    @server.on_command("selectBaseline")
    async def select_baseline(path: str | None = None) -> None:
        """Opens a trace as the active one's baseline. Without a path it clears the baseline."""
        opened = await server.work(EditorState.trace)
        chosen, baseline_id = opened.filter, None
        if path is not None:
            baseline_id = (await open_trace(path))["traceId"]
            await select(opened.id, chosen)  # the baseline must not stay active if it is refused
        await select(opened.id, chosen, baseline_id)

    @server.on_command("selectBasis")
    async def select_basis(basis: Basis | None = None) -> None:
        """Compares on this [basis](compare.md#what-is-compared), or asks which."""
        opened = await server.work(EditorState.trace)
        if opened.baseline is None:
            raise UsageError("No baseline is selected")
        if basis is None:
            offered = {f"{each}: {use}": each for each, use in BASIS_USES.items()}
            basis = offered.get(await server.ask("Compare costs", list(offered)) or "")
        await select(opened.id, basis=basis)


async def open_and_tell(server: HotlensServer, path: str) -> OpenResult:
    result = await _open(server, path, preselect=True)
    if chosen := result["preselected"]:
        server.tell(f"{chosen['message']} hotlens.server.selectProcess chooses another.")
    if result["health"]["matters"]:
        message = f"{result['health']['summary']} hotlens.server.showHealth tells more."
        server.tell(message, types.MessageType.Warning)
    return result


async def _open(
    server: HotlensServer,
    path: str,
    preselect: bool,
    folder: str | None = None,
    token: int | str | None = None,
) -> OpenResult:
    file, own_folder = await server.work(
        lambda state: (resolve_path(state, path), resolve_path(state, folder) if folder else None)
    )
    read = await read_trace(server, file, token)
    # Editors that watch no files would otherwise never see the build that was just traced.
    await server.work(EditorState.files_changed)
    await server.work(lambda state: state.prepare(read, preselect, own_folder), Urgency.QUERY)
    result = await server.change(lambda state: state.open(read, preselect, own_folder))
    await look_for_symbols(server)
    return result


def resolve_path(state: EditorState, given: str) -> Path:
    """A path, absolute or from the first workspace folder, or a file URI."""
    if not given:
        raise UsageError("path must not be empty")
    path = path_of(given) or Path(os.path.expanduser(given))  # noqa: PTH111 (that of Path can raise)
    return Path(os.path.normpath((state.roots[0] if state.roots else Path.cwd()) / path))


async def read_trace(server: HotlensServer, path: Path, token: int | str | None = None) -> Reading:
    read = await server.work(lambda state: Reading(path, state.settings.show_addresses))
    await asyncio.to_thread(read.identify)
    if known := await server.work(lambda state: state.find(read)):
        read.trace = known.session.found_symbols.base
    else:
        await _load(server, read, token)
    return read


async def _load(server: HotlensServer, read: Reading, token: int | str | None) -> None:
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
        title = f"Opening {read.title}"
        progress.begin(token, types.WorkDoneProgressBegin(title=title, cancellable=True, percentage=0))
        progress.tokens[token].add_done_callback(lambda _: cancel.set())
    try:
        await asyncio.to_thread(read.load, report, cancel)
    finally:
        cancel.set()
        if token is not None:
            progress.end(token, types.WorkDoneProgressEnd())
