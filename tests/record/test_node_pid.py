"""`record --pid` on real Node processes, whose inspector must never stay open."""

import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import psutil
import pytest

from hotlens import open_trace
from hotlens.record.node.inspector import listening_at
from hotlens.record.running import running_processes
from tests.editor.tools import require
from tests.support.command_line import hotlens
from tests.support.recording import RECORD, lenses_and_lines, record
from tests.support.sessions import rows_by_name

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends signals")

SERVICE = """
const { Worker, isMainThread } = require("worker_threads");
function serve() {
  let sum = 0;
  for (let i = 0; i < 1e7; i++) sum += i % 7;
  return sum;
}
function crunch() {
  for (let i = 0; ; i++) Math.sin(i);
}
if (isMainThread) {
  if (process.argv[2]) new Worker(__filename).unref();
  setInterval(serve, 30).unref();
  process.stdin.on("data", () => process.exit(3));
  console.log("ready");
} else crunch();
"""


@pytest.fixture
def start(tmp_path):
    """Each has a port of its own, so that tests can run side by side."""
    (tmp_path / "service.js").write_text(SERVICE)
    with ExitStack() as running:

        def started(*arguments):
            command = [require("node"), "--inspect-port=0", *arguments]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            process = running.enter_context(subprocess.Popen(command, cwd=tmp_path, **pipes))
            running.callback(process.kill)
            assert process.stdout.readline() == b"ready\n"
            return process

        yield started


def ports(process):
    return listening_at(psutil.Process(process.pid))


def attached(process, folder):
    recorder = subprocess.Popen(
        [*RECORD, "-o", folder, "--pid", str(process.pid)],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert recorder.stderr.readline().startswith(b"Recording process")
    assert {address.host for address in ports(process)} == {"127.0.0.1"}
    time.sleep(0.5)
    return recorder


def test_a_service_and_its_busy_worker_get_lenses_and_run_on(start, tmp_path):
    service = start("service.js", "with a worker")
    assert service.pid in [row["pid"] for row in running_processes()]
    recorded = record(tmp_path / "out", "--pid", service.pid, "--duration", 2, workspace=tmp_path)
    assert (service.poll(), ports(service), recorded.listing["warnings"]) == (None, set(), [])
    lenses, lines = lenses_and_lines(recorded.session, tmp_path / "service.js")
    serve = lenses["function serve() {"]["data"]
    assert lines["for (let i = 0; i < 1e7; i++) sum += i % 7;"]["self"] > 0.9 * serve["self"] > 0
    assert lenses["function crunch() {"]["data"]["total"] > 0
    (tmp_path / "service.js").write_text(SERVICE.replace("% 7", "% 9"))
    lenses, _ = lenses_and_lines(open_trace(tmp_path / "out", workspace=tmp_path), tmp_path / "service.js")
    assert lenses["function serve() {"]["data"]["stale"], "the recording holds the script as it ran"


@pytest.mark.parametrize("ending", [signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_the_port_closes_however_the_recorder_ends(start, tmp_path, ending):
    service = start("service.js")
    with attached(service, tmp_path / "out") as recorder:
        recorder.send_signal(ending)
        recorder.communicate(timeout=60)
    deadline = time.monotonic() + 60 * (ending != signal.SIGINT)
    while ports(service) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert (ports(service), service.poll()) == (set(), None)
    assert recorder.returncode == (0 if ending == signal.SIGINT else -ending)


def test_a_process_that_ends_is_recorded_until_then(start, tmp_path):
    service = start("service.js")
    with attached(service, tmp_path / "out") as recorder:
        service.communicate(b"end", timeout=60)
        recorder.communicate(timeout=60)
    assert (service.returncode, recorder.returncode) == (3, 0)
    assert "serve" in rows_by_name(open_trace(tmp_path / "out"))


def test_an_inspector_that_others_could_reach_is_not_opened(start, tmp_path):
    service = start("--inspect-port=0.0.0.0:0", "service.js")
    done = hotlens("record", "--pid", service.pid, cwd=tmp_path)
    assert (done.returncode, ports(service)) == (1, set()) and "other machines" in done.stderr


def test_another_program_called_node_gets_no_signal(tmp_path):
    with subprocess.Popen([shutil.copy(require("cat"), tmp_path / "node")], stdin=subprocess.PIPE) as other:
        done = hotlens("record", "--pid", other.pid, cwd=tmp_path)
        assert (done.returncode, other.poll()) == (1, None) and "is no Node" in done.stderr
    assert list(tmp_path.iterdir()) == [tmp_path / "node"]
