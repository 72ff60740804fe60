"""The MCP server, through the SDK's own client where the protocol matters."""

import json
import os
import subprocess
import sys

import anyio
import jsonschema
import pytest
from mcp import Client, StdioServerParameters, stdio_client

from hotlens import Filter, UsageError
from hotlens.cli.agents.answers import answer
from hotlens.cli.agents.bounds import MOST_CHARACTERS
from hotlens.cli.agents.tools import TOOLS, input_schema
from hotlens.cli.agents.traces import ConfinedWorkspace, OpenTraces
from hotlens.progress import ignore_progress
from tests.support.command_line import hotlens
from tests.support.paths import CHECKOUT, FIXTURES, ORDERS
from tests.support.sessions import session_of

TRACE = "cpu-gc.nettrace"


def agent_in(folder):
    traces = OpenTraces(ConfinedWorkspace(folder, [], {}))

    def ask(tool, **arguments):
        text = answer(traces, tool, arguments, ignore_progress)
        assert len(text) <= MOST_CHARACTERS and text.isprintable()
        return json.loads(text)

    return ask


def test_a_client_goes_from_a_finding_to_a_functions_callers():
    async def converse():
        server = StdioServerParameters(
            command=sys.executable, args=["-m", "hotlens", "mcp"], cwd=ORDERS, env=dict(os.environ)
        )
        async with Client(stdio_client(server)) as client:
            tools = (await client.list_tools()).tools
            wrong = await client.call_tool("callers", {"trace": TRACE, "function": "Quote"})
            report = await client.call_tool("report", {"trace": TRACE})
            finding = json.loads(report.content[0].text)["findings"][0]
            question = {"trace": TRACE, "function": finding["function"]["id"], "filter": finding["filter"]}
            return tools, wrong, question, await client.call_tool("callers", question)

    tools, wrong, question, callers = anyio.run(converse)
    schemas = {tool.name: tool.input_schema for tool in tools}
    assert tools[0].name == "report" and "export" not in schemas
    jsonschema.validate(question, schemas["callers"])
    assert wrong.is_error and "3 functions match" in wrong.content[0].text
    found = json.loads(callers.content[0].text)
    assert found == session_of(ORDERS / TRACE, ORDERS).callers("Quote(int)", Filter(metric="cpu"))
    assert found["callers"][0]["name"] == "Program.PriceEverything(int)"


def test_every_tool_answers_what_its_schema_requires():
    ask, trace = agent_in(CHECKOUT), "healthy.nettrace.gz"
    values = {"trace": trace, "baseline": trace, "function": "Orders.Compute", "file": "src/Orders.cs"}
    for name, entry in TOOLS.items():
        schema = input_schema(entry)
        jsonschema.Draft202012Validator.check_schema(schema)
        assert ask(name, **{key: values[key] for key in schema["required"]})


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("export", {"file": "out.folded"}, "There is no tool export"),
        ("top", {"metric": "wall"}, "top has no field metric"),
        ("top", {"filter": {"from": 5}}, "filter has no field from. It has: .*fromMs"),
        ("top", {"limit": -1}, "limit must be an integer >= 0"),
        ("callers", {}, "function must be"),
        ("annotate", {"file": "../shop/src/shop.js"}, "outside the workspace"),
        ("line_heat", {"file": str(FIXTURES / "shop/src/shop.js")}, "outside the workspace"),
        ("annotate", {"file": "src/Orders.csproj"}, "not in a supported language"),
        ("annotate", {"file": "src/Gone.cs"}, "no file src/Gone.cs"),
        ("annotate", {"file": "x" * 300 + ".cs"}, "no file x"),
    ],
)
def test_a_wrong_question_gets_its_reason(tool, arguments, message):
    with pytest.raises(UsageError, match=message):
        agent_in(ORDERS)(tool, trace=TRACE, **arguments)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_link_gives_no_source_from_outside(tmp_path):
    (workspace := tmp_path / "project").mkdir()
    (tmp_path / "app.py").write_text("def main():\n    secret()\n")
    (workspace / "a.folded").write_text("start (boot.py:1);main (app.py:2) 5\n")
    (workspace / "app.py").symlink_to(tmp_path / "app.py")
    assert "secret" in str(session_of(workspace / "a.folded", workspace).lines())
    ask = agent_in(workspace)
    assert "secret" not in str([ask("lines", trace="a.folded"), ask("report", trace="a.folded")])
    with pytest.raises(UsageError, match="outside the workspace"):
        ask("annotate", trace="a.folded", file="app.py")


def test_a_long_page_has_fewer_rows_and_still_leads_to_the_next():
    page = agent_in(FIXTURES / "events")("events", trace="activities.nettrace", limit=500)
    assert f"limit was lowered from 500 to {len(page['events'])}" in page["cut"]
    assert page["nextOffset"] == len(page["events"]) > 10


def test_a_stack_too_deep_keeps_its_innermost_frames_and_names_stay_text(tmp_path):
    frames = [f"function_{number}_{'x' * 200}" for number in range(400)]
    (tmp_path / "a.folded").write_text(";".join([*frames, "leaf\u202e"]) + " 5\n", encoding="utf-8")
    found = agent_in(tmp_path)("stacks", trace="a.folded")
    kept = found["stacks"][0]["frames"]
    assert f"stacks[0].frames has only the last {len(kept)} of 401" in found["cut"]
    assert kept[-1]["name"] == "leaf\u202e"


def test_a_changed_trace_is_read_again_and_few_stay_open(tmp_path):
    traces = OpenTraces(ConfinedWorkspace(tmp_path, [], {}))
    (tmp_path / "a").write_text("main;first 5\n")
    first = traces.get("a", ignore_progress).session
    assert traces.get("a", ignore_progress).session is first
    for name in "bcde":
        (tmp_path / name).mkdir()
        traces.get(f"{name}/../a", ignore_progress)
    assert traces.get("a", ignore_progress).session is not first
    (tmp_path / "a").write_text("main;other 5\n")
    top = json.loads(answer(traces, "top", {"trace": "a"}, ignore_progress))
    assert top["functions"][0]["name"] == "other" and "has changed" in top["traceWarnings"][0]


def test_it_does_not_start_without_the_sdk_or_in_the_home_folder(tmp_path):
    program = "import sys; sys.modules['mcp'] = None; from hotlens.cli.main import run; run()"
    done = subprocess.run([sys.executable, "-c", program, "mcp"], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert 'pip install "hotlens[mcp]"' in done.stderr
    done = hotlens("mcp", cwd=tmp_path, HOME=str(tmp_path), USERPROFILE=str(tmp_path))
    assert (done.returncode, done.stdout) == (2, "") and "--workspace" in done.stderr
