"""The only code that knows the MCP SDK."""

from importlib.metadata import version
from typing import Any

import anyio
from anyio import from_thread, to_thread
from mcp import types
from mcp.server import Server
from mcp.server.context import ServerRequestContext
from mcp.server.stdio import stdio_server

from hotlens.cli.agents.answers import answer
from hotlens.cli.agents.tools import INSTRUCTIONS, TOOLS, description, input_schema
from hotlens.cli.agents.traces import OpenTraces
from hotlens.errors import HotlensError
from hotlens.wording.text import printable

_LONGEST_ERROR = 4000
_READ_ONLY = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)


def serve(traces: OpenTraces) -> None:
    anyio.run(_serve, traces)


async def _serve(traces: OpenTraces) -> None:
    one_at_a_time = anyio.CapacityLimiter(1)  # as a Session demands

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        reported = 0.0

        def progress(stage: str, done: float) -> None:
            nonlocal reported
            from_thread.check_cancelled()
            if done > reported:  # the protocol's progress only rises, also where a call opens two traces
                reported = done
                from_thread.run(context.session.report_progress, done, 1, stage)

        try:
            call = traces, params.name, params.arguments or {}, progress
            text, is_error = await to_thread.run_sync(answer, *call, limiter=one_at_a_time), False
        except HotlensError as error:
            text, is_error = printable(str(error))[:_LONGEST_ERROR], True
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)

    server = Server(
        "hotlens",
        version=version("hotlens"),
        instructions=" ".join(INSTRUCTIONS.split()),
        on_list_tools=_list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


async def _list_tools(context: object, params: object) -> types.ListToolsResult:
    tools = [
        types.Tool(
            name=name, description=description(name), input_schema=input_schema(entry), annotations=_READ_ONLY
        )
        for name, entry in TOOLS.items()
    ]
    return types.ListToolsResult(tools=tools)
