"""Event-loop blocks and GCs, of real Node programs."""

import signal
import subprocess
import sys

import pytest

from hotlens import Filter, open_trace
from hotlens.session.requests import checked
from tests.editor.tools import require
from tests.support.paths import FIXTURES
from tests.support.recording import RECORD, record

FOLDER = FIXTURES / "storefront"
KEEP = "const kept = []; const keep = () => { for (let i = 0; i < 3e5; i++) kept.push({ i }); };"


@pytest.mark.parametrize("how", ["--cpu-prof", "--prof", "general", "latency"])
def test_blocks_are_found_and_a_busy_loop_is_none(tmp_path, how):
    node = require("node")
    if how.startswith("--"):
        printed = subprocess.check_output([node, how, FOLDER / "loop.js"], cwd=tmp_path, text=True)
        session = open_trace(next(tmp_path.iterdir()), workspace=FOLDER)
    else:
        session, _, printed, _ = record(
            tmp_path / "out", "--goal", how, "--", node, FOLDER / "loop.js", workspace=FOLDER
        )
    blocks = [block for block in session.blocks(min_ms=200)["blocks"] if not block["startup"]]
    stopwatch = {name: float(ms) for name, ms in map(str.split, printed.splitlines())}
    assert len(blocks) == len(stopwatch)
    for block, (name, ms) in zip(
        sorted(blocks, key=lambda each: each["startMs"]), stopwatch.items(), strict=True
    ):
        assert name in [frame["name"] for frame in block["stack"]]
        assert block["durationMs"] == pytest.approx(ms, rel=0.1, abs=50)
        assert block["estimated"] == (how != "latency")
        assert block["location"]["uri"].endswith("/loop.js")
        selected = session.top(checked("filter", block["filter"] | {"metric": "wall"}, Filter), limit=500)
        assert {row["name"] for row in selected["functions"]} & {*stopwatch, "importRows"} == {name}


def test_samples_that_lose_the_callbacks_frame_do_not_end_its_block(tmp_path):
    program = "setTimeout(function render() { for (const end = Date.now() + 400; Date.now() < end; ); }, 50)"
    subprocess.run([require("node"), "--cpu-prof", "-e", program], cwd=tmp_path, check=True)
    block = open_trace(next(tmp_path.iterdir())).blocks(min_ms=350)["blocks"][0]
    assert "render" in [frame["name"] for frame in block["stack"]]


def test_a_browser_has_timed_its_blocks():
    longest = open_trace(FIXTURES / "page/panel.json.gz").blocks()["blocks"][0]
    assert not longest["estimated"]
    assert longest["stack"][0]["ms"] > longest["durationMs"] / 2


def test_blocks_are_unknown_without_an_event_loop(tmp_path):
    (tmp_path / "stacks.folded").write_text("main;work 500\n")
    found = open_trace(tmp_path / "stacks.folded").blocks()
    assert (found["count"], found["blocks"]) == (None, [])


def test_a_gc_has_its_kind_and_heap_sizes(tmp_path):
    program = f"{KEEP} keep(); kept.length = 0; gc(); setTimeout(() => {{}}, 200)"
    session = record(tmp_path / "out", "--", require("node"), "--expose-gc", "-e", program).session
    rows = session.gc(limit=1000)["collections"]
    (forced,) = (row for row in rows if row["reason"] == "forced")
    assert (forced["type"], forced["estimated"]) == ("major", False)
    assert forced["heapBeforeBytes"] - forced["heapAfterBytes"] > 3e5 * 16
    assert "minor" in {row["type"] for row in rows}
    assert "It was a major GC, which took the heap from" in session.explain(gc=forced["number"])["summary"]
    assert max(filter(None, session.heap()["processes"][0]["beforeBytes"])) >= forced["heapBeforeBytes"]


def test_a_script_that_never_yields_has_the_kinds_of_its_long_gcs(tmp_path):
    # Samples see a GC only if other work comes before and after it.
    work = "for (let step = 0, sum = 0; step < 3e7; step++) sum ^= step;"
    program = f"{KEEP} for (let round = 0; round < 8; round++) keep(); {work} gc(); {work}"
    session = record(tmp_path / "out", "--", require("node"), "--expose-gc", "-e", program).session
    told = [row for row in session.gc(sort="time", limit=1000)["collections"] if row["type"]]
    assert all(row["estimated"] for row in told)
    assert max(row["heapAfterBytes"] for row in told) > 8 * 3e5 * 16


def test_the_recorders_gc_at_the_end_is_not_logged(tmp_path):
    record(tmp_path / "out", "--", require("node"), "-e", "0")
    log = next((tmp_path / "out").glob("*.log")).read_bytes()
    notes = [line for line in log.splitlines() if b",hotlens:gcs," in line]
    assert b"hotlens:allocations-stop" in log
    assert notes and not any(b"MarkSweepCompact" in line for line in notes)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_recorders_gc_at_ctrl_c_is_no_pause_of_the_program(tmp_path):
    program = """process.on("SIGINT", () => setTimeout(process.exit, 1500));
        setTimeout(() => console.log("ready"), 10);
        setTimeout(() => {}, 120_000);"""
    with subprocess.Popen(
        [*RECORD, "-o", tmp_path / "out", "--", require("node"), "-e", program],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as recorder:
        assert recorder.stdout.readline() == b"ready\n"
        recorder.send_signal(signal.SIGINT)
        recorder.communicate(timeout=120)
    assert b"MarkSweepCompact" in next((tmp_path / "out").glob("*.log")).read_bytes()
    assert "major" not in {row["type"] for row in open_trace(tmp_path / "out").gc()["collections"]}
