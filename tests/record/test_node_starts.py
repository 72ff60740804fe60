"""Node is recorded however it is started, and behaves as it does without hotlens."""

import json
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from hotlens import Filter, open_trace
from tests.editor.tools import require
from tests.support.recording import RECORD, lenses_and_lines, record
from tests.support.sessions import note_codes, rows_by_name

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses a POSIX shell and signals")

SPIN = """
function spin() {
  const end = process.cpuUsage().user + 150_000;
  while (process.cpuUsage().user < end) for (let i = 0; i < 1e5; i++);
}
spin();
"""


@pytest.fixture
def node(tmp_path, monkeypatch):
    """Its full path, which passes by the script on PATH."""
    monkeypatch.chdir(tmp_path)
    Path("spin.js").write_text(SPIN)
    return str(require("node"))


def recorded(*command, **environment):
    return record(Path("out").absolute(), "--", *command, workspace=Path.cwd(), **environment)


def scripts(recording):
    return sorted(Path(trace["command"].split()[1]).name for trace in recording.listing["traces"])


def test_children_are_recorded_whatever_their_options_and_environment(node):
    for name in ("forked", "bare", "sync", "shell"):
        Path(f"{name}.js").write_text(f"{SPIN} process.send?.([process.pid, process.execArgv]);")
    Path("parent.js").write_text("""
        const { fork, spawn, execFileSync, execSync } = require("child_process");
        execFileSync(process.execPath, ["sync.js"], { env: {} });
        execSync("NODE_OPTIONS=--no-warnings node shell.js");
        spawn(process.execPath, ["bare.js"], { env: {} });
        const child = fork("forked.js", [], { execArgv: ["--no-deprecation"] });
        child.on("message", ([pid, options]) => console.log(pid === child.pid, options, process.execArgv));
    """)
    recording = recorded(node, "parent.js")
    assert scripts(recording) == ["bare.js", "forked.js", "parent.js", "shell.js", "sync.js"]
    assert (recording.printed, recording.listing["warnings"]) == ("true [ '--no-deprecation' ] []\n", [])
    lenses, _ = lenses_and_lines(recording.session, Path("forked.js").absolute())
    assert lenses["function spin() {"]["data"]["total"] > 20


def test_a_restarted_program_has_its_arguments_input_descriptors_and_status(node):
    Path("first.js").write_text("console.log('preloaded')")
    Path("echo.js").write_text("""
        const fs = require("fs");
        console.log(process.argv.slice(2), process.execArgv, fs.readFileSync(0, "utf8"));
        fs.writeSync(3, "third");
        process.exitCode = 7;
    """)
    path = shlex.quote(node)
    script = (
        f"echo in | {path} --no-warnings echo.js -x 'a b' 3>&1; echo $?; {path} -p process.argv[1] -- -y;"
        f"{path} -e 'process.kill(process.pid, \"SIGHUP\"); setTimeout(() => {{}}, 60000)'; echo $?"
    )
    plain = subprocess.run(
        ["env", "NODE_OPTIONS=-r ./first.js", "sh", "-c", script], capture_output=True, text=True
    )
    recording = recorded("sh", "-c", script, NODE_OPTIONS="-r ./first.js")
    assert recording.printed == plain.stdout and plain.stdout.endswith(
        "third7\npreloaded\n-y\npreloaded\n129\n"
    )
    assert len(recording.listing["traces"]) == 3


@pytest.mark.parametrize("serialization", ["json", "advanced"])
def test_a_restarted_program_keeps_its_channel(node, serialization):
    Path("child.js").write_text("process.once('message', (number) => process.send(number + 1))")
    Path("parent.js").write_text(f"""
        const options = {{ stdio: [0, 1, 2, "ipc"], serialization: "{serialization}" }};
        const child = require("child_process").spawn("env", [process.execPath, "child.js"], options);
        child.on("message", (number) => console.log(number)).send(41);
    """)
    recording = recorded(node, "parent.js")
    assert (recording.printed, scripts(recording)) == ("42\n", ["child.js", "parent.js"])


def test_a_restarted_program_gets_each_signal_once_and_can_be_killed(node):
    Path("server.js").write_text("""
        let count = 0;
        process.on("SIGINT", () => ++count && setTimeout(() => console.log(count), 500));
        setTimeout(() => {}, 120_000);
        console.log("ready");
    """)
    driver = f"""if True:
        import os, signal, subprocess
        server = subprocess.Popen([{node!r}, "server.js"], stdout=subprocess.PIPE, text=True, process_group=0)
        server.stdout.readline()
        for send in (os.killpg, os.kill):
            send(server.pid, signal.SIGINT)
            print(server.stdout.readline().strip())
        server.kill()
        print(server.communicate(timeout=60)[0], server.returncode)
    """
    recording = recorded(sys.executable, "-c", driver)
    assert (recording.printed.split(), scripts(recording)) == (["1", "2", "-9"], ["server.js"])


def test_killed_workers_and_children_keep_their_cpu_time_on_one_clock(node):
    Path("stuck.js").write_text(f"""{SPIN}
        const port = require("worker_threads").parentPort;
        port ? port.postMessage(1) : require("fs").writeSync(1, "spun");
        for (;;);
    """)
    Path("runner.js").write_text(f"""{SPIN}
        const worker = new (require("worker_threads").Worker)("./stuck.js", {{ execArgv: process.execArgv }});
        worker.on("message", () => worker.terminate());
        const child = require("child_process").fork("stuck.js", {{ silent: true }});
        child.stdout.on("data", () => child.kill("SIGKILL"));
    """)
    session = recorded(node, "runner.js").session
    assert rows_by_name(session)["spin (stuck.js:2)"]["total"] > 40 and "unfinished-alloc" in note_codes(
        session
    )
    spun_ms = rows_by_name(session)["spin (runner.js:2)"]["total"]
    assert "spin (stuck.js:2)" not in rows_by_name(session, Filter(to_ms=spun_ms))


def test_a_launcher_that_runs_the_project_s_code_is_kept(node):
    tool = Path("node_modules/nodemon/cli.js")
    tool.parent.mkdir(parents=True)
    tool.write_text("if (process.argv[2]) require(require('path').resolve(process.argv[2]))")
    listing = recorded("sh", "-c", f"node {tool}; node {tool} spin.js").listing
    assert ([trace["command"].split()[-1] for trace in listing["traces"]], listing["buildTools"]) == (
        ["spin.js"],
        1,
    )


def test_a_missed_process_is_named(node):
    Path("missed.js").write_text(f"{SPIN} setTimeout(() => {{}}, 2500)")
    recording = recorded("sh", "-c", f"node spin.js; env -i {shlex.quote(node)} missed.js")
    (warning,) = recording.listing["warnings"]
    assert (
        scripts(recording) == ["spin.js"]
        and "missed.js) was not recorded" in warning
        and warning in recording.told
    )


def test_a_service_hands_over_its_allocations_at_ctrl_c(node):
    Path("service.js").write_text("""
        function fill() {
          return new Array(200_000).fill(1);
        }
        for (let i = 0; i < 100; i++) globalThis.kept = fill();
        setTimeout(() => console.error("ready"), 10);
        setTimeout(() => {}, 120_000);
    """)
    with subprocess.Popen(
        [*RECORD, "--json", "-o", "out", "--", node, "service.js"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as recorder:
        assert recorder.stderr.readline() == b"ready\n"
        recorder.send_signal(signal.SIGINT)
        assert json.loads(recorder.communicate(timeout=120)[0])["exitStatus"] == 128 + signal.SIGINT
    allocated = rows_by_name(open_trace("out"), Filter(metric="alloc"))
    assert allocated["fill"]["total"] == pytest.approx(100 * 1_600_000, rel=0.2)
