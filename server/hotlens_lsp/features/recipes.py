"""How to record a trace, and what there is to record. No trace need be open."""

import asyncio
from typing import Any

from hotlens.recipes.tools import Wish
from hotlens.record.running import running_processes
from hotlens.reports.recipe.recipe_report import recipes, recipes_text
from hotlens.reports.results import Json
from hotlens_lsp.params import Params
from hotlens_lsp.server import HotlensServer
from hotlens_lsp.shown_files import write_shown_file


def register(server: HotlensServer) -> None:
    async def answer(raw: Any) -> Json:
        return _recipes(Params(raw))

    async def show(raw: Any) -> Json:
        result = _recipes(Params({"goal": raw} if isinstance(raw, str) else raw, "The argument"))
        name = f"record-{result['goal']}"
        path = await server.work(lambda _: write_shown_file(name, ".txt", recipes_text(result)))
        if server.show_document(path.as_uri()) is None:
            server.tell(f"The commands are in {path.as_uri()}")
        return {"uri": path.as_uri()}

    async def list_running(_: Any) -> Json:
        return {"processes": await asyncio.to_thread(running_processes)}

    server.on_request("hotlens/recipe", answer)
    server.on_request("hotlens/runningProcesses", list_running)
    server.on_command("showRecipe", show)


def _recipes(params: Params) -> Json:
    given = params.given(goal=str, buffer_mb=int, process_id=int)
    return recipes(
        Wish(providers=tuple(params.items("providers", str)), **given), params.optional("tool", str)
    )
