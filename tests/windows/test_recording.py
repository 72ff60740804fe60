"""`hotlens record` with cmd, batch files, named pipes and a console."""

import json
import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from hotlens import open_trace
from hotlens.record.child import program_named
from hotlens.record.running import running_processes
from tests.editor.tools import require
from tests.support.paths import ORDERS
from tests.support.recording import lenses_and_lines
from tests.support.sessions import note_codes
from tests.support.shop import SHOP
from tests.support.windows_host import (
    HOTLENS,
    PATIENCE_SECONDS,
    in_own_console,
    kill_with_children,
    press_ctrl_c,
    soon,
)

OUTPUT = "traces é 中"  # outside every one code page
OF_THE_SAMPLER = "The runtime's sampler is used"
TELL_ARGUMENTS = "require('fs').appendFileSync('told.txt', JSON.stringify(process.argv.slice(2)) + '\\n')"
# None here calls process.exit, in which Node with --prof at times hangs under Wine, also without hotlens.
UNTIL_STOPPED = """require('fs').writeFileSync('ready', String(process.pid));
const timer = setInterval(() => require('fs').existsSync('stop') && clearInterval(timer), 50);"""


@pytest.fixture
def shop(tmp_path):
    require("node")
    folder = shutil.copytree(SHOP / "src", tmp_path / "my shop")
    (folder / "tell.js").write_text(TELL_ARGUMENTS)
    return folder


@pytest.fixture
def orders(tmp_path):
    require("dotnet")
    folder = shutil.copytree(ORDERS / "src", tmp_path / "my orders")
    shutil.copytree(ORDERS / "bin", folder, dirs_exist_ok=True)
    options = {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}
    (folder / "Orders.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": options}))
    return folder


@contextmanager
def running(folder, *command):
    """Its output goes to files, so that no program can keep the test waiting at a pipe."""
    with (
        (folder / "printed.txt").open("ab") as printed,
        (folder / "errors.txt").open("ab") as errors,
        in_own_console(*command, cwd=folder, stdout=printed, stderr=errors) as process,
    ):
        try:
            yield process
        finally:
            kill_with_children(process)


def recording(folder, *arguments):
    return running(folder, HOTLENS, "record", "--json", "-o", OUTPUT, *arguments)


def listing_after(recorder, folder):
    assert recorder.wait(PATIENCE_SECONDS) == 0, (folder / "errors.txt").read_text(errors="replace")
    return json.loads((folder / OUTPUT / "recording.json").read_text())


def record(folder, *arguments):
    with recording(folder, *arguments) as recorder:
        return listing_after(recorder, folder)


def told_arguments(folder):
    return [json.loads(line) for line in (folder / "told.txt").read_text(encoding="utf-8").splitlines()]


def declarations_with_lenses(folder, source):
    return "\n".join(lenses_and_lines(open_trace(folder / OUTPUT, workspace=folder), folder / source)[0])


def assert_whole_and_named(orders):
    """Which other methods get a sample is up to the runtime, which under Wine cannot stop a loop."""
    assert "truncated" not in note_codes(open_trace(orders / OUTPUT))
    assert "int rounds" in declarations_with_lenses(orders, "Program.cs")


def ready_pid(folder):
    return int(soon(lambda: (folder / "ready").exists() and (folder / "ready").read_text()))


def test_node_goes_from_source_to_lenses_though_a_script_is_called_node(shop):
    (shop / "node.js").write_text("process.exit(9)")
    with running(shop, HOTLENS, "record", "-o", OUTPUT, "node", "shop.js", "1500") as recorder:
        listing = listing_after(recorder, shop)
    told = (shop / "errors.txt").read_text(encoding="utf-8")
    assert " in the whole trace of " in told and f'hotlens report "{shop / OUTPUT}"' in told
    assert (listing["exitStatus"], listing["warnings"]) == (0, [])
    assert "function countBundles" in declarations_with_lenses(shop, "shop.js")


def test_a_batch_file_runs_to_its_end_and_gets_its_arguments_whole(shop):
    (shop / "run twice.cmd").write_text("@node tell.js first\n@node tell.js %*\n@exit /b 3\n")
    arguments = ["a b", "x&y", "*.js", "folder name\\"]
    listing = record(shop, "run twice", *arguments)
    assert told_arguments(shop) == [["first"], arguments]
    assert (listing["exitStatus"], len(listing["traces"])) == (3, 2)


def test_npm_is_its_batch_file_and_not_the_shell_script_beside_it():
    assert Path(program_named("npm")) == require("node.exe").with_name("npm.cmd")


def test_the_editor_s_command_reaches_cmd_as_it_was_typed(shop):
    typed = f'"{require("node.exe")}" tell.js "a b" && node tell.js "c&d"'
    listing = record(shop, "--", os.environ["COMSPEC"], "/d", "/c", f" {typed}")
    assert told_arguments(shop) == [["a b"], ["c&d"]]
    assert (listing["command"], len(listing["traces"])) == (typed, 2)


def test_ctrl_c_reaches_the_handler_of_a_node_program(shop):
    windows_status = "process.exitCode = 0xC000013A | 0"
    ending = f"require('fs').writeFileSync('handled', ''); {windows_status}; clearInterval(timer)"
    (shop / "serve.js").write_text(f"process.once('SIGINT', () => {{ {ending} }}); {UNTIL_STOPPED}")
    with recording(shop, "node", "serve.js") as recorder:
        ready_pid(shop)
        press_ctrl_c(recorder)
        listing = listing_after(recorder, shop)
    assert (shop / "handled").exists() and (listing["exitStatus"], listing["interrupted"]) == (130, True)


def test_ctrl_c_again_kills_all_that_the_command_started(shop):
    ignoring = "process.on('SIGINT', () => require('fs').writeFileSync('ignored', ''))"
    (shop / "serve.js").write_text(f"{ignoring}; {UNTIL_STOPPED}")
    # Python stands in for a shell that outlives Ctrl+Break, as cmd does while it asks about a batch file.
    shell = "import signal as s, subprocess; s.signal(s.SIGBREAK, s.SIG_IGN); subprocess.run('node serve.js')"
    with recording(shop, sys._base_executable, "-c", shell) as recorder:
        pid = ready_pid(shop)
        press_ctrl_c(recorder)
        soon((shop / "ignored").exists)
        press_ctrl_c(recorder)
        assert listing_after(recorder, shop)["interrupted"]
        soon(lambda: not psutil.pid_exists(pid))


def test_ctrl_c_leaves_a_whole_dotnet_trace(orders):
    with recording(orders, "dotnet", "Orders.dll", "100000") as recorder:
        soon(lambda: any(path.stat().st_size > 500_000 for path in orders.glob("*/*.nettrace")))
        press_ctrl_c(recorder)
        listing = listing_after(recorder, orders)
    (warning,) = listing["warnings"]
    assert listing["interrupted"] and warning.startswith(OF_THE_SAMPLER)
    assert_whole_and_named(orders)


def test_a_running_dotnet_program_is_offered_recorded_and_left_running(orders):
    with running(orders, require("dotnet"), "Orders.dll", "100000") as service:
        soon(lambda: service.pid in [each["pid"] for each in running_processes()])
        listing = record(orders, "--pid", str(service.pid), "--duration", "5")
        assert service.poll() is None
    (warning,) = listing["warnings"]
    assert warning.startswith(OF_THE_SAMPLER)
    assert_whole_and_named(orders)


def test_a_locked_listing_is_told_and_the_traces_stay(shop):
    (shop / "serve.js").write_text(UNTIL_STOPPED)
    with recording(shop, "node", "serve.js") as recorder:
        ready_pid(shop)
        with (shop / OUTPUT / "recording.json").open():
            (shop / "stop").touch()
            listing_after(recorder, shop)
    told = (shop / "errors.txt").read_text(errors="replace")
    assert told.count("Close the program that has it open") == 1
    assert open_trace(shop / OUTPUT).info()["processes"]
