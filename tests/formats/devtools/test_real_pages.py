"""Pages in the real Chromium: one that its Performance panel saved, and others that are recorded here."""

import shutil
import subprocess

import pytest

from hotlens import Filter
from tests.support.browser import PAGE, record_page
from tests.support.npm_tools import node_modules
from tests.support.sessions import note_codes, rows_by_name, session_of

HOT = {"prices.ts": ["checksum", "buildCatalog"], "worker.ts": ["countPrimes"]}

WAITING_PAGE = """<script>
const wait = () => {};
const run = () => new Promise((resolve) => (new Worker("worker.js").onmessage = resolve));
</script>"""
WAITING_WORKER = """function work() {
  let sum = 1;
  for (let round = 0; round < 2e7; round++) sum = (sum * 31 + round) % 1000003;
  return sum;
}
function nap() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);
}
setTimeout(() => postMessage([work(), nap()]), 50);
"""


def check_lenses_and_lines(session, project):
    for file, names in HOT.items():
        found = session.annotate(project / "src" / file)
        for name in names:
            first = next(at for at, line in enumerate(found["lines"]) if f"function {name}(" in line)
            last = found["lines"].index("}", first)
            # The script's own lens shares its first line, if a sample fell there.
            lenses = (lens for lens in found["lenses"] if not lens["title"].endswith("top-level code"))
            (cost,) = (lens["data"] for lens in lenses if lens["range"]["start"]["line"] == first)
            assert (session.trace.functions[cost["id"]].short_name, cost["stale"]) == (name, False)
            on_lines = sum(row["self"] for row in found["lineHeat"] if first <= row["line"] <= last)
            assert 0.9 * cost["self"] <= on_lines <= 1.001 * cost["self"]
            assert cost["self"] > 5


def spans_of(session):
    return {span["name"]: span["durationMs"] for span in session.events(buckets=1)["spans"]}


@pytest.mark.parametrize("is_minified", [False, True], ids=["with its text", "minified, without its text"])
def test_a_page_that_is_recorded_here(is_minified, tmp_path):
    project = shutil.copytree(PAGE, tmp_path / "page")
    if is_minified:
        build = ["src/main.ts", "src/worker.ts", "--bundle", "--minify", "--sourcemap", "--outdir=dist"]
        subprocess.run([node_modules() / ".bin/esbuild", *build], cwd=project, check=True)
    content, measures = record_page(project, with_texts=not is_minified)
    (path := tmp_path / "trace.json").write_bytes(content)
    session = session_of(path, project)
    check_lenses_and_lines(session, project)

    # The page's own stopwatch is the reference.
    spans, wall = spans_of(session), rows_by_name(session, Filter(metric="wall"))
    assert spans.keys() == {"run", "checksum", "catalog", "primes"}
    assert {name: spans[name] for name in measures} == pytest.approx(measures, abs=1)
    assert wall["checksum"]["total"] == pytest.approx(measures["checksum"], rel=0.25)
    assert wall["countPrimes"]["total"] == pytest.approx(spans["primes"], rel=0.25)
    gcs = session.gc()
    assert not gcs["estimated"]
    assert "buildCatalog" in [row["interrupted"] for row in gcs["collections"]]


def test_a_wait_that_v8_does_not_mark_is_no_cpu_time(tmp_path):
    (tmp_path / "index.html").write_text(WAITING_PAGE)
    (tmp_path / "worker.js").write_text(WAITING_WORKER)
    (path := tmp_path / "trace.json").write_bytes(record_page(tmp_path)[0])
    session = session_of(path)
    cpu, wall = rows_by_name(session), rows_by_name(session, Filter(metric="wall"))
    assert wall["nap"]["total"] > 900
    assert cpu["work"]["self"] > 20
    assert cpu["nap"]["self"] < 300  # each sample wakes the thread


def test_a_trace_that_the_panel_saved_needs_no_build(tmp_path):
    """It has the page's map, but the panel left out the worker's."""
    shutil.copytree(PAGE, tmp_path, ignore=shutil.ignore_patterns("*.js", "main.js.map"), dirs_exist_ok=True)
    session = session_of(tmp_path / "panel.json.gz", tmp_path)
    check_lenses_and_lines(session, tmp_path)
    assert note_codes(session) == set()
    assert [each.name for each in session.trace.processes] == ["Renderer 127.0.0.1"]
    assert [each.name for each in session.trace.threads] == ["CrRendererMain", "DedicatedWorker thread"]

    # The figures are those that the page measured, and the file's own for the tasks that ran these.
    assert spans_of(session)["checksum"] == pytest.approx(457.8, abs=0.1)
    rows = rows_by_name(session)
    assert rows["checksum"]["total"] == pytest.approx(225.4, rel=0.05)
    assert rows["countPrimes"]["total"] == pytest.approx(167.9, rel=0.05)
    longest = session.gc()["collections"][0]
    assert (longest["pauseMs"], longest["heapAfterBytes"]) == (52.93, 20_071_256)
    assert longest["interrupted"] == "buildCatalog"


def test_the_panel_s_scripts_and_maps_are_on_their_modules():
    modules = {module.name: module for module in session_of(PAGE / "panel.json.gz").trace.modules}
    assert modules["main.js"].source == (PAGE / "dist/main.js").read_bytes()
    assert b"../src/prices.ts" in modules["main.js"].source_map
    (inside_the_page,) = (module for module in modules.values() if module.path.endswith("/"))
    assert inside_the_page.source is None
