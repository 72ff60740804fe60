"""Real programs with one planted problem each, which must be among the first two findings, on its line."""

import re

import pytest

from hotlens import open_trace
from tests.editor.tools import require
from tests.support.paths import FIXTURES
from tests.support.recording import record
from tests.support.service import load, recording

WORKER = FIXTURES / "ailments/worker.js"
DOTNET_KINDS = ("hot-code", "allocation", "growing-heap", "exceptions", "lock-contention", "gc-pause")


def planted_line(file, kind):
    (number,) = [n for n, line in enumerate(file.read_text().splitlines(), 1) if line.endswith(f"// {kind}")]
    return number


def finding_of(session, kind):
    findings = session.report()["findings"]
    assert kind in [each["kind"] for each in findings[:2]], findings
    return next(each for each in findings if each["kind"] == kind)


@pytest.mark.parametrize("kind", DOTNET_KINDS)
def test_a_dotnet_worker_s_problem(kind, ailments, tmp_path, monkeypatch):
    source, command = ailments
    if kind == "growing-heap":  # by default the processor's cache sets how often a GC comes
        monkeypatch.setenv("DOTNET_GCgen0size", "0x1000000")
    session = record(tmp_path / "out", "--", *command, kind, workspace=source.parent).session
    finding = finding_of(session, kind)
    assert finding["place"] == f"src/Program.cs:{planted_line(source / 'Program.cs', kind)}"
    if kind == "exceptions":
        assert "10,000 exceptions" in finding["title"] and "FormatException" in finding["summary"]
    if kind == "growing-heap":  # 2 MB in each round, of at least 20 ms
        assert 0 < float(re.search(r"([\d.]+) MB/s", finding["title"])[1]) <= 110
        assert "does not tell which objects" in finding["summary"]


def test_an_exception_that_passes_awaits_is_one_finding(ailments, tmp_path):
    source, command = ailments
    session = record(tmp_path / "out", "--", *command, "async-exceptions", workspace=source.parent).session
    (finding,) = (each for each in session.report()["findings"] if each["kind"] == "exceptions")
    assert finding["place"] == f"src/Program.cs:{planted_line(source / 'Program.cs', 'async-exceptions')}"
    assert "2,000 exceptions" in finding["title"]


def test_a_service_s_repeated_awaits_and_synchronous_calls(tmp_path):
    service = WORKER.with_name("service.js")
    with recording(tmp_path / "out", [require("node"), service], "--goal", "latency") as port:
        load(port, ["GET /orders", "GET /stock", "GET /ping"], clients=1, rounds=15)
    findings = open_trace(tmp_path / "out", workspace=service.parent).report()["findings"]
    kinds = "slow-await", "event-loop-block"
    assert {each["kind"]: each["place"] for each in findings[:2]} == {
        kind: f"service.js:{planted_line(service, kind)}" for kind in kinds
    }
    assert any("in 10 awaits" in each["title"] for each in findings)


@pytest.mark.parametrize("kind", ["hot-code", "growing-heap", "event-loop-block"])
def test_a_node_worker_s_problem(kind, tmp_path):
    done = record(tmp_path / "out", "--", require("node"), WORKER, kind, workspace=WORKER.parent)
    finding = finding_of(done.session, kind)
    if kind == "growing-heap":  # V8's allocation samples have no lines
        assert finding["function"]["name"] == "remember"
    else:
        assert finding["place"] == f"worker.js:{planted_line(WORKER, kind)}"
    assert finding["title"] in done.told  # at the end of the recording


def test_healthy_workers_have_no_finding(ailments, tmp_path):
    source, command = ailments
    programs = {source.parent: command, WORKER.parent: [require("node"), WORKER]}
    for number, (workspace, program) in enumerate(programs.items()):
        done = record(tmp_path / str(number), "--", *program, "none", workspace=workspace)
        assert done.session.report()["findings"] == []
        assert "Nothing stands out" in done.told


def test_no_line_of_a_healthy_service_is_blamed(catalog, tmp_path):
    """Not its host's start either. How long the JIT and a GC take is up to the machine."""
    source, command = catalog
    with recording(tmp_path / "out", command, "--goal", "latency") as port:
        load(port, ["GET /search/{}"], clients=1, rounds=40)
    report = open_trace(tmp_path / "out", workspace=source.parent).report()
    assert {"hot-code", "slow-await", "thread-pool-starvation"} <= set(report["checked"])
    assert [each for each in report["findings"] if each["kind"] not in ("startup", "gc-pause")] == []
