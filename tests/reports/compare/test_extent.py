"""Whole runs and windows, as each recorder leaves them."""

import signal
import subprocess

import pytest

from hotlens import Filter, open_trace
from hotlens.model.trace import Extent
from tests.editor.tools import require
from tests.support.etl_writer import END, START, Etl
from tests.support.nettrace_writer import NettraceWriter
from tests.support.paths import FIXTURES, ORDERS
from tests.support.recording import record
from tests.support.sessions import parsed, session_of_bytes

SCALED = """const N = +process.argv[2];
function a(n) { let x = 0; for (let i = 0; i < n; i++) x += i % 7; return x; }
function b(n) { let x = 0; for (let i = 0; i < n; i++) x += i % 11; return x; }
for (let r = 0; r < 20; r++) { a(N * 4e6); b(N * 4e6); }
"""
INSPECTED = """const session = new (require("inspector").Session)();
session.connect();
session.post("Profiler.enable");
session.post("Profiler.start");
for (let i = 0; i < 1e8; i++);
session.post("Profiler.stop", (_, { profile }) => require("fs").writeFileSync("out",
JSON.stringify(profile)));
"""


def extents(trace):
    return {process.extent for process in trace.processes}


@pytest.mark.parametrize(
    "flags", [None, "--cpu-prof --cpu-prof-name={}", "--prof --no-logfile-per-isolate --logfile={}"]
)
def test_a_node_program_that_became_slower_all_over_fails(tmp_path, flags):
    node, program = require("node"), tmp_path / "scaled.js"
    program.write_text(SCALED)

    def run(factor):
        if flags is None:
            return record(tmp_path / factor, "--", node, program, factor).session
        subprocess.run([node, *flags.format(factor).split(), program, factor], cwd=tmp_path, check=True)
        return open_trace(tmp_path / factor, workspace=tmp_path)

    before, after = run("1"), run("6")
    result = after.diff(before, fail_above=10)
    assert (result["basis"], result["failed"], result["undecided"]) == ("total", True, None)


def test_a_profile_that_the_program_started_and_a_killed_log_are_no_whole_runs(tmp_path):
    node = require("node")
    (tmp_path / "inspected.js").write_text(INSPECTED)
    subprocess.run([node, "inspected.js"], cwd=tmp_path, check=True)
    killing = f"for (let i = 0; i < 1e8; i++); process.kill(process.pid, {int(signal.SIGTERM)})"
    subprocess.run([node, "--prof", "--no-logfile-per-isolate", "-e", killing], cwd=tmp_path)
    assert [extents(parsed(tmp_path / name)) for name in ("out", "v8.log")] == [{Extent.UNKNOWN}] * 2


@pytest.mark.parametrize(
    ("path", "extent"),
    [
        (ORDERS / "cpu-gc.nettrace", Extent.WHOLE_RUN),
        (ORDERS / "killed.nettrace", Extent.UNKNOWN),
        (ORDERS / "slower.nettrace.gz", Extent.UNKNOWN),  # without the keyword that tells of the end
        (FIXTURES / "recording-v1", Extent.WHOLE_RUN),
    ],
)
def test_dotnet_recordings(path, extent):
    assert extents(parsed(path)) == {extent}


@pytest.mark.parametrize(("threads", "extent"), [(1, Extent.UNKNOWN), (4, Extent.WINDOW)])
def test_a_nettrace_that_begins_with_many_threads_is_a_window(tmp_path, threads, extent):
    writer = NettraceWriter()
    stack = [writer.method("Serve")]
    for ms in range(50):
        for thread in range(1, (threads if ms < 20 else 4) + 1):
            writer.sample(ms, stack, thread)
    assert extents(session_of_bytes(writer.finish(), tmp_path).trace) == {extent}


def test_in_an_etl_the_chosen_process_decides(tmp_path):
    def machine(length_ms):
        writer = Etl()
        writer.boot()
        writer.program(0, 100, "service", 101)
        writer.program(500, 200, "job", 201, opcode=START)
        for ms in range(1, length_ms):
            writer.sample(ms * 1000, 101, 0x1000)
            writer.sample(ms * 1000, 201, 0x1000, cpu=1)
        writer.process(length_ms * 1000, 200, "job.exe", END)
        return session_of_bytes(writer.bytes(), tmp_path, f"{length_ms}.etl")

    before, after = machine(300), machine(900)
    results = [after.diff(before, Filter(process=name), fail_above=10) for name in ("service", "job", None)]
    assert [(each["basis"], each["failed"], bool(each["undecided"])) for each in results] == [
        ("rate", False, False),
        ("total", True, False),
        ("total", True, True),
    ]
