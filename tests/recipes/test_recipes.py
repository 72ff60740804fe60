"""The recipes' flags, from the command line and the server, and the remedies that quote them."""

import re
from pathlib import Path

import pytest
from pygls.uris import to_fs_path

from hotlens.errors import UsageError
from hotlens.recipes.providers import event_source_guid
from hotlens.recipes.tools import GOALS, TOOLS, Wish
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
        ("general", "dotnet-trace", [":0xC004003C09D:5"]),
        (
            "latency",
            "perfview",
            ["/ThreadTime", "2e5dba47-a3d2-4d16-8ee0-6671ffdcd7b5:0xBB:5:@StacksEnabled=true,"],
        ),
        ("latency", "perfview", ["8e9f5090-2d75-4d03-8a81-e5afbf85daf1:0x2:5,", ":FilterAndPayloadSpecs="]),
        ("latency", "xperf", ["CSWITCH", "2e5dba47-a3d2-4d16-8ee0-6671ffdcd7b5:0xBB:5:'stack'+8e9f5090-"]),
        ("latency", "dotnet-trace", ["SampleProfiler", "TplEventSource:0xBB:5,", ":FilterAndPayloadSpecs="]),
        ("latency", "collect-linux", ["thread-time", "TplEventSource:0xBB:5,"]),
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
    tasks = re.compile(r"(?:TplEventSource|2e5dba47-a3d2-4d16-8ee0-6671ffdcd7b5):(0x\w+):[45]")
    for name, tool in TOOLS.items():
        for goal in tool.goals * tool.takes_providers:
            (keywords,) = tasks.findall(commands(goal, name, providers=("My-Shop",)))
            assert int(keywords, 16) & 0x80, (goal, name)
            assert bool(tasks.search(commands(goal, name))) == (goal == "latency")


@pytest.mark.parametrize(
    ("given", "spelled"),
    [
        ("My-Shop", "0xFFFFFFFFFFFFFFFF:5"),
        ("My-Shop:1f", "0x1F:5"),
        ("My-Shop:0x10:4", "0x10:4"),
        ("My-Shop::Warning", "0xFFFFFFFFFFFFFFFF:3"),
        ("My-Shop:2:LogAlways", "0x2:5"),
        ("My-Shop:2:255", "0x2:5"),
    ],
)
def test_a_provider_s_keywords_and_level_reach_every_tool(given, spelled):
    names = {"perfview": "*My-Shop", "xperf": event_source_guid("My-Shop")}
    for tool in ("perfview", "xperf", "dotnet-trace", "collect-linux"):
        assert f'{names.get(tool, "My-Shop")}:{spelled}"' in commands("cpu", tool, providers=(given,))


def test_a_provider_that_the_goal_has_too_keeps_the_events_of_both():
    given = ("microsoft-windows-dotnetruntime:0x8000:2", "System.Threading.Tasks.TplEventSource:0x40:1")
    assert commands("gc", "dotnet-trace", providers=given).endswith(
        '"Microsoft-Windows-DotNETRuntime:0x8001:4,System.Threading.Tasks.TplEventSource:0xC0:4"'
    )
    for tool in ("perfview", "xperf"):
        (keywords,) = re.findall(r"e13c0d23[\w-]+:(\w+):5", commands("cpu", tool, providers=given))
        assert keywords == "0x28098"


@pytest.mark.parametrize(
    "given",
    [
        "My-Shop:orders",
        "My-Shop:0x11112222333344445",
        "My-Shop:1:loud",
        "My-Shop:1:-1",
        'My-Shop:1:5:a="b"',
        "My-Shop:1:5:a=$b",
        ":1:5",
        "Microsoft-Windows-DotNETRuntime",
        "Microsoft-Diagnostics-DiagnosticSource:2:5:FilterAndPayloadSpecs=Other",
    ],
)
def test_a_misspelled_provider_is_refused(given):
    with pytest.raises(UsageError):
        Wish("latency", (given,))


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
        with pytest.raises(LspError, match="general, latency, cpu"):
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
