"""Pages that any editor can show: hot stacks, the verdict on a GC pause, and how to record."""

import asyncio
from dataclasses import replace
from typing import Any

from hotlens.record.results import RunningProcesses
from hotlens.reports.recipe.results import Recipes
from hotlens.session.editing import Wish, recipes, running_processes
from hotlens.session.editing.pages import write_recipes
from hotlens.session.editing.results import ShownPage, TraceId
from hotlens.session.editing.stack_pages import write_hot_stacks, write_verdict
from hotlens.session.editing.state import EditorState
from hotlens_lsp.server import HotlensServer


def register(server: HotlensServer) -> None:
    @server.on_command("showHotStacks")
    async def show_hot_stacks(trace_id: TraceId | None = None) -> ShownPage:
        """Shows the hottest stacks as a read-only `.hotstacks` file."""
        uri = (await server.query(lambda state: write_hot_stacks(state.trace(trace_id)))).as_uri()
        server.show_document(uri, otherwise=f"The hot stacks are in {uri}")
        return {"uri": uri}

    @server.on_command("explainPause")
    async def show_verdict(
        number: int | None = None, trace_id: TraceId | None = None, pid: int | None = None
    ) -> ShownPage:
        """Shows the verdict on a GC, or on the longest, as a `.hotstacks` file."""

        def write(state: EditorState) -> ShownPage:
            opened = state.trace(trace_id)
            chosen = opened.filter if pid is None else replace(opened.filter, process=pid, thread=None)
            verdict = opened.session.explain(chosen, gc=number)
            return {"uri": write_verdict(opened, verdict).as_uri(), "summary": verdict["summary"]}

        page = await server.query(write)
        server.show_document(page["uri"], otherwise=f"{page['summary']} The details are in {page['uri']}")
        return page

    @server.on_request("hotlens/recipe")
    async def recipe(
        goal: str = "general",
        tool: str | None = None,
        providers: tuple[str, ...] = (),
        buffer_mb: int | None = None,
        process_id: int | None = None,
    ) -> Recipes:
        """[The commands](recording.md) that record a trace, as from `hotlens recipe`. No trace need be
        open."""
        return recipes(Wish(goal, providers, buffer_mb, process_id), tool)

    @server.on_command("showRecipe", params_of="hotlens/recipe")
    async def show_recipe(**given: Any) -> ShownPage:
        """Shows the recording commands as a text file."""
        result = await recipe(**given)
        uri = (await server.work(lambda _: write_recipes(result))).as_uri()
        server.show_document(uri, otherwise=f"The commands are in {uri}")
        return {"uri": uri}

    @server.on_request("hotlens/runningProcesses")
    async def list_running() -> RunningProcesses:
        """The .NET and Node processes that `record --pid` can record, newest first. No trace need be open."""
        return {"processes": await asyncio.to_thread(running_processes)}
