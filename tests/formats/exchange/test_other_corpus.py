"""Other people's profiles. The totals are counted from the files by other means."""

import gzip
import json
import re

import pytest

from hotlens import Filter, TraceError
from tests.support.exchange import metrics_of
from tests.support.paths import CORPUS, needs_corpus
from tests.support.sessions import folded_stacks, note_codes, rows_by_name, session_of

pytestmark = needs_corpus


@pytest.mark.parametrize("name", ["crlf", "utf16-be", "utf16-le", "with-invalids"])
def test_folded_stacks(name):
    session = session_of(CORPUS / f"folded/speedscope-simple-{name}.txt")
    assert folded_stacks(session) == {"a;b;c": 5, "a;b;d": 4, "a;b": 5}
    assert ("unknown-records" in note_codes(session)) == (name == "with-invalids")


def test_recursion_counts_once():
    path = CORPUS / "folded/speedscope-recursion.txt"
    stacks = [line.split() for line in path.read_text().splitlines() if line]
    for name, row in rows_by_name(session_of(path)).items():
        assert row["total"] == sum(int(count) for stack, count in stacks if name in stack.split(";"))


@pytest.mark.parametrize(
    ("name", "samples", "metric"),
    [
        ("firefox-gzip.perf.gz", 420, "cycles"),
        ("mslinux-perf.data.txt", 102, "cpu"),
        ("speedscope-forks.linux-perf.txt", 561, "cpu"),
        ("speedscope-one-sample.linux-perf.txt", 1, "cpu"),
        ("speedscope-simple-with-header.linux-perf.txt", 136, "cpu"),
    ],
)
def test_perf(name, samples, metric):
    path = CORPUS / "perf" / name
    text = (gzip.decompress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()).decode()
    periods = sum(map(int, re.findall(r"\d: +(\d+) +(?:cpu-clock|cycles):", text)))
    session = session_of(path)
    expected = (
        ("ms", samples, pytest.approx(periods / 1e6)) if metric == "cpu" else ("cycles", samples, periods)
    )
    assert metrics_of(session) == {metric: expected}
    assert session.top()["samples"] == samples - len(re.findall(r"(?m)^swapper", text))
    assert "unknown-records" not in note_codes(session)


def test_pprof():
    """As `go tool pprof -top` reports them."""
    go = session_of(CORPUS / "pprof/speedscope-simple.prof")
    assert metrics_of(go)["cpu"] == ("ms", 150, 1500)
    assert metrics_of(session_of(CORPUS / "pprof/pprof-cppbench.cpu_no_samples_type")) == {
        "cpu": ("ms", 712, 7120)
    }


def test_speedscope():
    simple = session_of(CORPUS / "speedscope/speedscope-0.0.1-simple.speedscope.json")
    assert folded_stacks(simple) == {"a;b;c": 5, "a;b;d": 4, "a;b": 5}
    two = session_of(CORPUS / "speedscope/speedscope-0.6.0-two-sampled.speedscope.json")
    assert (two.top()["total"], [thread.name for thread in two.trace.threads]) == (28_000, ["one", "two"])


@pytest.mark.parametrize(("name", "cause"), [("incomplete", "incomplete"), ("out-of-order", "out of order")])
def test_invalid_speedscope_files_are_refused_with_their_cause(name, cause):
    with pytest.raises(TraceError, match=cause):
        session_of(CORPUS / f"speedscope/speedscope-invalid-{name}.json")


def test_an_export_of_trace_event():
    path = CORPUS / "speedscope/filtrace-hotloop.speedscope.json"
    profiles = json.loads(path.read_text(encoding="utf-8-sig"))["profiles"]
    session = session_of(path)
    assert session.top()["total"] == pytest.approx(
        sum(each["endValue"] - each["startValue"] for each in profiles)
    )
    assert [
        (thread.tid, session.trace.processes[thread.process].pid) for thread in session.trace.threads
    ] == [
        (20456, 60832),
        (25036, 60832),
    ]
    rows = rows_by_name(session)
    assert rows["HotLoop.StringWork()"]["self"] > 0
    assert not [name for name in rows if re.match(r"CPU_TIME|UNMANAGED|Process64|Threads$|Activity ", name)]
    assert "CPU_TIME" in rows_by_name(session, Filter(raw_stacks=True))
