"""Lenses of real Node recordings against the programs' own stopwatches. docs/performance.md has the exact
figures; the margins here allow for a busy machine, and for the chance in a few thousand samples."""

import json
import sys

import pytest

from hotlens import Filter
from tests.benchmarks.accuracy import node_program
from tests.editor.tools import require
from tests.support.paths import FIXTURES
from tests.support.recording import lenses_and_lines, record
from tests.support.sessions import rows_by_name
from tests.support.stopwatch import shares_of_steps

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stopwatch reads /proc")

SOURCE = FIXTURES / "accuracy/node"


def test_builtins_without_a_frame_stand_on_the_function_and_line_that_called_them(tmp_path):
    require("node")
    recorded = record(tmp_path, "--", *node_program("small"), 4, workspace=SOURCE)
    shares = shares_of_steps(recorded.session.top(limit=10**6), json.loads(recorded.printed))
    for step, (stopwatch, lens) in shares.items():
        assert lens == pytest.approx(stopwatch, rel=0.35), step
    lenses, lines = lenses_and_lines(recorded.session, SOURCE / "small.js")
    for caller, inlined in (
        ("function addSizes() {", "const sizeOf = (shape) => shape.size;"),
        ("function search() {", "const positionOf = (number) => numbers.indexOf(number);"),
    ):
        assert lines[inlined]["total"] > 0.6 * lenses[caller]["data"]["total"]


def test_gcs_stand_on_the_functions_that_allocate(tmp_path):
    require("node")
    session = record(tmp_path, "--", *node_program("garbage"), 4).session
    rows, allocated = rows_by_name(session), rows_by_name(session, Filter(metric="alloc"))
    in_gc = {name: rows[name]["total"] - rows[name]["self"] for name in ("buildList", "average")}
    assert in_gc["buildList"] > 0.4 * rows["(garbage collector)"]["total"] > 2 * in_gc["average"]
    assert max(allocated, key=lambda name: allocated[name]["self"]) in ("buildList", "exports.round")


def test_warm_code_has_its_lines(tmp_path):
    """Enough code gets warm here for V8 to compile a batch with Sparkplug, if that is on."""
    (tmp_path / "warm.js").write_text("""
        const rows = Array.from({ length: 3000 }, (_, id) => ({ id, sku: "S" + id }));
        function clone() {
          const text = JSON.stringify(rows);
          return JSON.parse(text);
        }
        for (let i = 0; i < 300; i++) require("util").inspect(clone().slice(0, 3));
    """)
    session = record(
        tmp_path / "out", "--", require("node"), tmp_path / "warm.js", workspace=tmp_path
    ).session
    lenses, lines = lenses_and_lines(session, tmp_path / "warm.js")
    costs = [
        lines[text]["total"] for text in ("const text = JSON.stringify(rows);", "return JSON.parse(text);")
    ]
    assert sum(costs) > 0.9 * lenses["function clone() {"]["data"]["total"]
