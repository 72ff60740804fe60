"""V8's sampling heap profiles, as the metric `alloc`."""

import json
import subprocess

import pytest

from hotlens import TraceError
from tests.editor.tools import require
from tests.support.cpuprofiles import ENGINES
from tests.support.sessions import folded_stacks, note_codes, rows_by_name, session_of, session_of_bytes

KILN = json.loads((ENGINES / "kiln.heapprofile").read_text())

LEAK = """const kept = (globalThis.kept = []);
function leak() {
  kept.push(new Array(100000).fill(1));
}
function dive(depth) {
  if (depth) dive(depth - 1);
  else kept.push(new Array(1000000).fill(1.5));
}
for (let i = 0; i < 30; i++) leak();
dive(200);
globalThis.keep = () => {};
"""


def opened(profile, folder):
    return session_of_bytes(json.dumps(profile).encode(), folder)


@pytest.mark.parametrize(
    "saved",
    [KILN, {"profile": KILN}, {"id": 4, "result": {"profile": KILN}}, dict(reversed(KILN.items()))],
    ids=["plain", "result", "reply", "samples first"],
)
def test_sizes_are_bytes_of_alloc(saved, tmp_path):
    session = opened(saved, tmp_path)
    assert [(each["id"], each["unit"], each["estimated"]) for each in session.info()["metrics"]] == [
        ("alloc", "bytes", True)
    ]
    assert {name: (row["self"], row["total"]) for name, row in rows_by_name(session).items()} == {
        "weigh": (1_048_576, 1_048_576),
        "label": (524_288, 524_288),
        "main": (0, 1_572_864),
    }
    assert folded_stacks(session) == {"main;weigh": 2, "main;label": 1}
    assert note_codes(session) == {"estimated-alloc", "no-times"}
    assert [each["label"] for each in session.health()["answers"]] == ["Allocations: recorded"]


def test_a_real_profile_of_node(tmp_path):
    (script := tmp_path / "leak.js").write_text(LEAK)
    command = [require("node"), "--heap-prof", "--heap-prof-interval=32768", "--heap-prof-name=heap", script]
    subprocess.run(command, cwd=tmp_path, check=True)
    session = session_of(tmp_path / "heap", tmp_path)
    rows = rows_by_name(session)
    assert rows["leak"]["total"] == pytest.approx(30 * 800_000, rel=0.05)
    assert rows["[truncated]"]["total"] >= 8e6
    assert "stack-cap" in note_codes(session)
    lenses = {lens["range"]["start"]["line"]: lens for lens in session.annotate(script)["lenses"]}
    assert lenses[1]["title"].startswith("Alloc")


def test_functions_of_a_discarded_script_keep_their_cost(tmp_path):
    frame = {"functionName": "leak", "scriptId": "81", "url": "", "lineNumber": -1, "columnNumber": -1}
    session = opened({"head": KILN["head"] | {"children": [{"callFrame": frame, "selfSize": 64}]}}, tmp_path)
    assert rows_by_name(session)["leak"]["self"] == 64
    assert "unresolved-frames" in note_codes(session)


def test_a_profile_without_samples_says_why(tmp_path):
    session = opened({"head": KILN["head"] | {"children": []}, "samples": []}, tmp_path)
    assert (session.info()["metrics"], note_codes(session)) == ([], {"no-samples"})


@pytest.mark.parametrize("size", [-1, 1e300, "many", None, float("nan")])
def test_a_size_that_is_none_is_refused(size, tmp_path):
    with pytest.raises(TraceError, match=r"negative|wrong kind"):
        opened({"head": KILN["head"] | {"selfSize": size}}, tmp_path)
