"""The recipes' flags, from the command line and the server, and the remedies that quote them."""

import re
from pathlib import Path

import pytest
from pygls.uris import to_fs_path

from hotlens.recipes.tools import GOALS, TOOLS, Wish, event_source_guid
from hotlens.reports.recipe.recipe_report import recipes
from tests.support.command_line import hotlens, hotlens_json
from tests.support.lsp_client import LspClient, LspError
from tests.support.paths import ORDERS, ROOT


def commands(goal, tool, **wish):
    (recipe,) = recipes(Wish(goal, **wish), tool)["recipes"]
    return "\n".join(step["command"] for step in recipe["steps"] if step["command"])


def test_an_event_source_s_guid_is_the_one_that_perfview_uses():
    assert str(event_source_guid("Microsoft-Windows-ASPNET")) == "ee799f41-cfa5-550b-bf2c-344747c1c668"


@pytest.mark.parametrize(
    ("goal", "tool", "needed"),
    [
        ("general", "perfview", ["/ThreadTime", "+Stack", "/BufferSizeMB:1024"]),
        ("gc-joins", "perfview", ["/ThreadTime", "/ClrEvents:GC+", "/ClrEventLevel:Verbose"]),
        ("gc-joins", "xperf", ["CSWITCH+DISPATCHER", "CSwitch+ReadyThread", ":0x20099:5", "ClrRundown"]),
        ("gc-joins", "dotnet-trace", ["DotNETRuntime:0x20099:5"]),
        ("gc", "dotnet-trace", ['"Microsoft-Windows-DotNETRuntime:0x1:4"']),
        ("io", "xperf", ["+DISK_IO+", "FILE_IO_INIT", "FILENAME", "FileRead+FileWrite"]),
        ("io", "perfview", ["Default+FileIOInit+FileIO"]),
        ("cpu", "dotnet-trace", ["SampleProfiler"]),
        ("cpu", "perfview", ["/ForceNgenRundown"]),
        ("cpu", "xperf", ["a669021c-c450-4609-a035-5af59af4df18:0x20138:5"]),
        ("general", "dotnet-trace", [":0x8004002C099:5"]),
        ("general", "perfview", ["+0x80000000000 "]),
    ],
)
def test_a_goal_turns_on_what_it_needs(goal, tool, needed):
    assert [flag for flag in needed if flag not in commands(goal, tool)] == []


def test_no_goal_lengthens_the_pauses_that_it_measures():
    survival_movement_and_bulk_types = 0x400000 | 0x100000 | 0x80000
    assert not any(
        goal.clr_provider("clr").keywords & survival_movement_and_bulk_types for goal in GOALS.values()
    )
    assert "SampleProfiler" not in commands("gc-joins", "dotnet-trace")


def test_each_recipe_records_a_provider_or_says_that_it_does_not():
    for goal in GOALS:
        for recipe in recipes(Wish(goal, ("My-Shop",)))["recipes"]:
            text = commands(goal, recipe["tool"], providers=("My-Shop",))
            recorded = "My-Shop" in text or str(event_source_guid("My-Shop")) in text
            assert recorded == TOOLS[recipe["tool"]].takes_providers != ("My-Shop" in str(recipe["caveats"]))
            assert recipe["answers"] and recipe["cannotAnswer"]


def test_a_provider_s_events_get_activity_ids_under_every_tool():
    ways = ("TplEventSource:0x80:4", "2e5dba47-a3d2-4d16-8ee0-6671ffdcd7b5:0x80:4", "TasksFlowActivityIds")
    for name, tool in TOOLS.items():
        for goal in tool.goals * tool.takes_providers:
            assert any(way in commands(goal, name, providers=("My-Shop",)) for way in ways), (goal, name)
            assert not any(way in commands(goal, name) for way in ways)


def test_the_command_prints_lines_to_paste():
    done = hotlens("recipe", "cpu", "--tool", "dotnet-trace", "--process-id", 42, "--buffer-mb", 64)
    (command,) = (line for line in done.stdout.splitlines() if line and not line.startswith("#"))
    assert command.startswith("dotnet-trace collect --process-id 42 --buffersize 64 --providers ")
    assert "which files were read" in done.stdout


@pytest.mark.parametrize(
    "arguments", [("io", "--tool", "node"), ("--provider", "My Shop"), ("--buffer-mb", "0")]
)
def test_what_cannot_be_recorded_is_a_one_line_error(arguments):
    done = hotlens("recipe", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_the_server_gives_the_same_without_a_trace():
    wish = {"goal": "io", "tool": "xperf", "providers": ["My-Shop"], "bufferMb": 64}
    with LspClient() as client:
        client.initialize(ORDERS)
        assert client.request("hotlens/recipe", wish) == hotlens_json(
            "recipe", "io", "--tool", "xperf", "--provider", "My-Shop", "--buffer-mb", 64
        )
        shown = Path(to_fs_path(client.command("showRecipe", "gc")["uri"]))
        assert shown.read_text(encoding="utf-8") == hotlens("recipe", "gc").stdout
        with pytest.raises(LspError, match="general, cpu"):
            client.request("hotlens/recipe", {"goal": "all"})


def test_a_remedy_quotes_its_recipe():
    notes = hotlens_json("info", "gc-only.nettrace")["notes"]
    (remedy,) = (note["remedy"] for note in notes if note["code"] == "no-samples")
    assert commands("cpu", "dotnet-trace") in remedy and "hotlens recipe cpu" in remedy


def test_no_recording_command_is_spelled_outside_the_table():
    spelled = re.compile(
        r'".*(PerfView (/\S+ )*collect|xperf -on|wpr -start|dotnet-trace collect -|node --prof )'
    )
    found = [
        f"{path.name}: {line.strip()}"
        for path in (ROOT / "analysis").rglob("*.py")
        if path != ROOT / "analysis/hotlens/recipes/tools.py"
        for line in path.read_text(encoding="utf-8").splitlines()
        if spelled.search(line)
    ]
    assert found == []
