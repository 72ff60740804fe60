"""`hotlens record` with the real runtimes: from source to lenses, under build tools, and interrupted."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hotlens.record.node.launchers import is_tool as is_node_build_tool
from hotlens.record.programs import is_dotnet_build_tool
from tests.editor.tools import require
from tests.support.command_line import hotlens, hotlens_json
from tests.support.dotnet import NO_PACKAGE_SOURCES, QUIET_SDK
from tests.support.paths import ORDERS, ROOT
from tests.support.shop import SHOP

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl+C as a signal")


def record(folder, *arguments, **environment):
    done = hotlens("record", "--json", *arguments, cwd=folder, **environment)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


def lens_lines(folder, trace, source):
    result = hotlens_json("annotate", trace["path"], source, cwd=folder)
    assert not any(lens["data"]["stale"] for lens in result["lenses"])
    return "\n".join(result["lines"][lens["range"]["start"]["line"]] for lens in result["lenses"])


def serious_notes(trace):
    return [
        note["code"] for note in hotlens_json("info", trace["path"])["notes"] if note["severity"] != "info"
    ]


def interrupted(folder, command, pattern, size):
    """Presses Ctrl+C once a file has that size. A terminal sends it to hotlens's whole group."""
    with subprocess.Popen(
        [sys.executable, "-m", "hotlens", "record", "--json", "-o", "cut", "--", *command],
        cwd=folder,
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        deadline = time.monotonic() + 90
        while time.monotonic() < deadline and process.poll() is None:
            if any(path.stat().st_size > size for path in folder.glob(f"cut/{pattern}")):
                break
            time.sleep(0.1)
        time.sleep(1.5)
        os.killpg(process.pid, signal.SIGINT)
        result = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, result["exitStatus"]) == (0, 128 + signal.SIGINT)
    return result


def run_project(source, folder, *options):
    """Builds and runs it, under the SDK."""
    require("dotnet")
    shutil.copytree(source, folder, dirs_exist_ok=True)
    (folder / "nuget.config").write_text(NO_PACKAGE_SOURCES)
    command = ["dotnet", "run", "-c", "Release", "--disable-build-servers", "--", "8"]
    return record(folder, *options, "--", *command, **QUIET_SDK)


@pytest.fixture
def orders(tmp_path):
    """Built already."""
    require("dotnet")
    shutil.copytree(ORDERS / "src", tmp_path, dirs_exist_ok=True)
    shutil.copytree(ORDERS / "bin", tmp_path, dirs_exist_ok=True)
    framework = {"name": "Microsoft.NETCore.App", "version": "10.0.0"}
    options = {"framework": framework, "configProperties": {"System.Globalization.Invariant": True}}
    (tmp_path / "Orders.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": options}))
    return tmp_path


@pytest.fixture
def shop(tmp_path):
    require("node")
    folder = shutil.copytree(SHOP / "src", tmp_path / "my shop 100%p")
    (folder / "package.json").write_text('{"scripts": {"start": "node shop.js 1500"}}')
    return folder


def test_orders_goes_from_source_to_lenses_under_dotnet_run(tmp_path):
    result, output = run_project(ORDERS / "src", tmp_path)
    (trace,) = result["traces"]
    assert "Orders.dll" in trace["command"] and result["buildTools"] >= 1 and "checksum" in output
    assert serious_notes(trace) == []
    assert "Quote(int" in lens_lines(tmp_path, trace, "Pricing/PriceEngine.cs")
    assert {"cpu", "wall", "alloc"} <= {each["id"] for each in hotlens_json("info", trace["path"])["metrics"]}


def test_an_event_source_is_recorded_from_the_program_s_first_event(tmp_path):
    result, _ = run_project(ROOT / "fixtures/events/src", tmp_path, "--provider", "Sample-Journal")
    counts = [
        hotlens_json("events", path, "--provider", "Sample-Journal")["count"]
        for path in (result["traces"][0]["path"], ROOT / "fixtures/events/activities.nettrace")
    ]
    assert counts[0] == counts[1] > 0


@posix_only
def test_ctrl_c_leaves_a_whole_dotnet_trace(orders):
    (trace,) = interrupted(orders, ["dotnet", "Orders.dll", "100000"], "*.nettrace", 0)["traces"]
    assert serious_notes(trace) == []
    assert "Quote(" in lens_lines(orders, trace, "Pricing/PriceEngine.cs")
    with pytest.raises(ProcessLookupError):
        os.kill(trace["pid"], 0)


def test_each_child_gets_its_own_trace_of_the_goal(orders):
    twice = "import subprocess as s; [p.wait() for p in [s.Popen(['dotnet', 'Orders.dll', n]) for n in '35']]"
    result, output = record(orders, "--goal", "gc", "--", sys.executable, "-c", twice + "; exit(7)")
    assert result["exitStatus"] == 7 and len({trace["path"] for trace in result["traces"]}) == 2
    *printed, ending = output.splitlines()
    assert ending == "The command ended with status 7."
    counted = sorted(json.loads(line)["collection_count"][0] for line in printed)
    assert sorted(hotlens_json("gc", trace["path"])["count"] for trace in result["traces"]) == counted
    assert serious_notes(result["traces"][0]) == ["no-samples"]
    assert serious_notes({"path": result["folder"]}) == ["failed-command", "no-samples"]
    assert hotlens_json("gc", result["folder"])["count"] == sum(counted)


def test_shop_goes_from_source_to_lenses_under_npm_start(shop):
    require("npm")
    result, output = record(shop, "npm", "start", "--silent", npm_config_update_notifier="false")
    (trace,) = result["traces"]
    assert trace["command"].endswith("shop.js 1500") and result["buildTools"] == 1
    assert output.strip().isdigit(), "only the program's own output"
    assert "function countBundles" in lens_lines(shop, trace, "shop.js")
    assert sorted(Path(result["folder"]).iterdir()) == [
        Path(result["folder"], ".gitignore"),
        Path(trace["path"]),
        Path(result["folder"], "recording.json"),
    ]


def test_forks_get_their_own_traces_and_workers_join_theirs(shop):
    (shop / "fork.js").write_text("require('child_process').fork('workers.js')")
    workers, parent = record(shop, "--goal", "cpu", "node", "fork.js")[0]["traces"]
    assert workers["command"].endswith("workers.js") and parent["command"].endswith("fork.js")
    notes = hotlens_json("info", workers["path"])["notes"]
    assert [note["count"] for note in notes if note["code"] == "joined-logs"] == [3]


@posix_only
def test_ctrl_c_leaves_a_usable_log_of_busy_javascript(shop):
    (trace,) = interrupted(shop, ["node", "shop.js", "1e9"], "*.log", 500_000)["traces"]
    assert "function countBundles" in lens_lines(shop, trace, "shop.js")


def test_no_file_of_the_user_s_is_touched(shop):
    before = {path: path.read_bytes() for path in shop.rglob("*") if path.is_file()}
    for output in (".", "shop.js"):
        done = hotlens("record", "-o", output, "node", "shop.js", "1", cwd=shop)
        assert done.returncode == 2 and "new or empty folder" in done.stderr
    assert {path: path.read_bytes() for path in shop.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [
        (["no-such-program"], 1, "no such program"),
        ([sys.executable, "-c", "exit(3)"], 1, "status 3. No program of Node"),
        (["--goal", "io", sys.executable], 2, "hotlens recipe io"),
    ],
)
def test_nothing_to_record_is_one_line_and_leaves_nothing(tmp_path, arguments, status, reason):
    done = hotlens("record", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (status, 1) and reason in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("command", "is_tool"),
    [
        ("dotnet run --project app.dll", True),
        (r'"C:\Program Files\dotnet\dotnet.exe" build', True),
        (
            r'"C:\Program Files\dotnet\dotnet.exe" "C:\Program Files\dotnet\sdk\8.0.100\MSBuild.dll" /nologo',
            True,
        ),
        ("/usr/lib/dotnet/sdk/10.0.100/Roslyn/bincore/VBCSCompiler -pipename:x", True),
        ("dotnet exec /src/sdk/bin/App.dll run", False),
        ("dotnet App.dll --compiler /usr/lib/dotnet/sdk/10.0.100/csc.dll", False),
        ("/src/bin/App --with /usr/lib/dotnet/sdk/10.0.100/ /usr/bin/dotnet run", False),
        ("dotnet runner.dll", False),
    ],
)
def test_dotnet_build_tools_are_told_from_programs(command, is_tool):
    assert is_dotnet_build_tool(command) == is_tool


def test_node_build_tools_are_told_from_programs():
    assert is_node_build_tool(r"C:\app\node_modules\typescript\bin\tsc")
    assert is_node_build_tool("/app/.yarn/releases/yarn-4.1.0.cjs")
    assert not any(
        map(is_node_build_tool, ["/app/npm/server.js", "/app/node_modules/next/dist/bin/next", ""])
    )
