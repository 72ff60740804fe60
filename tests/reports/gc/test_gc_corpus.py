"""Generated traces with planted answers, and real ones with TraceEvent's."""

import json
import os
import subprocess
import sys
from itertools import pairwise

import pytest

from hotlens import Filter
from hotlens.reports.explain.explanation import explain
from tests.support.paths import CORPUS, SHARED, needs_corpus
from tests.support.sessions import session_of

pytestmark = needs_corpus

CAUSES = {"preempted": "stolen-cpu", "starved": "stolen-cpu", "heap_work": "imbalance"}
SEEDS = range(int(os.environ.get("HOTLENS_TEST_SEEDS", "4")))


def reference(name):
    return json.loads((CORPUS / f"{name}.expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("scenario", ["gc-stolen", "gc-stolen-noswitch"])
@pytest.mark.parametrize("seed", SEEDS)
def test_planted_pauses(scenario, seed, tmp_path):
    path = tmp_path / "trace.etl"
    subprocess.run(
        [sys.executable, SHARED / "tools/make_etl.py", scenario, path, "--seed", str(seed)], check=True
    )
    session = session_of(path)
    for gc in json.loads(path.with_suffix(".truth.json").read_text())["gc"]["collections"]:
        result, planted = session.explain(gc=gc["number"]), gc["planted"]
        assert (result["pauseMs"], result["stolenMs"]) == pytest.approx((gc["pause_ms"], gc["stolen_ms"]))
        assert [heap["joinWaitMs"] for heap in result["heaps"]] == pytest.approx(gc["join_wait_ms"])
        if planted is None:
            assert result["cause"] == "work" or (result["cause"], gc["stolen_ms"]) == ("unknown", None)
            assert result["culprits"] == []
            continue
        cause, other = CAUSES.get(planted["cause"], planted["cause"]), planted["other"]
        assert (result["cause"], result["estimatedFromSamples"]) == (cause, gc["stolen_ms"] is None)
        assert (result["slowestHeap"], result["stage"]) == (planted["heap"], planted["stage"])
        blamed = [] if other["role"] == "bystander" else [(other["pid"], other["tid"])]
        assert [(culprit["pid"], culprit["tid"]) for culprit in result["culprits"]] == blamed
        for culprit in result["culprits"]:
            assert culprit["stack"][-1]["name"].removesuffix("()") in other["leaf"]
            assert culprit["priority"] == (None if gc["stolen_ms"] is None else other["priority"])
    path.unlink()


@pytest.mark.parametrize(
    ("name", "stolen_ms"), [("samples", None), ("cswitch", pytest.approx(56.1, abs=0.1))]
)
def test_samples_give_the_verdict_of_switches(name, stolen_ms):
    result = session_of(SHARED / f"cases/traces/gc-stolen-{name}-norundown.etl.gz").explain(gc=1718508)
    assert (result["cause"], result["slowestHeap"], result["stolenMs"]) == ("stolen-cpu", 1, stolen_ms)
    assert [(each["tid"], round(each["delayMs"])) for each in result["culprits"]] == [(528, 56)]


def test_real_join_waits_agree_with_traceevent():
    session, (theirs,) = (
        session_of(CORPUS / "orders/server-gc.nettrace"),
        reference("orders/server-gc.nettrace")["gc"],
    )
    waits = session.gc()["processes"][0]["joinWaitMs"]
    assert waits == pytest.approx(list(theirs["join_wait_ms_by_heap"].values()), abs=1e-3)
    trace = session.trace
    for row, pause_ns in enumerate(trace.gc.collections.pause_ns.tolist()):
        found = explain(trace, trace.gc, row)
        assert [len(phases.lanes) for phases in found.pauses] == [2] * len(found.pauses)
        assert sum(charge.length_ns for charge in found.account.charges) == pytest.approx(pause_ns, abs=100)
    assert session.explain()["stolenMs"] is None


@pytest.mark.parametrize(
    "name",
    [
        "orders/server-gc.nettrace",
        "orders/gc-only.nettrace",
        "etl/filtrace-etw.etl",
        "etl/perfview-gcevents.etl.zip",
    ],
)
def test_real_sizes_agree_with_traceevent(name):
    (theirs,) = reference(name)["gc"]
    ours = {row["number"]: row for row in session_of(CORPUS / name).gc(limit=10**6)["collections"]}
    for gc in (dict(zip(theirs["columns"], values, strict=True)) for values in theirs["list"]):
        row = ours[gc["number"]]
        expected = pytest.approx((gc["promoted_mb"] * 1e6, gc["heap_after_mb"] * 1e6), abs=100)
        assert (row["promotedBytes"], row["heapAfterBytes"]) == expected
        assert row["heapBeforeBytes"] > 0


def test_real_switches_add_up_to_each_threads_life():
    session = session_of(CORPUS / "etl/filtrace-etw.etl")
    schedule = session.trace.schedule
    assert len(schedule.turn_ns) == reference("etl/filtrace-etw.etl")["kernel"]["cswitch"]
    lives = {
        (session.trace.processes[thread.process].pid, thread.tid): (
            schedule.start_ns[end - 1] - schedule.start_ns[first]
        )
        / 1e6
        for thread, first, end in zip(
            session.trace.threads, schedule.first_span, schedule.first_span[1:], strict=False
        )
        if end > first
    }
    rows = session.threads(limit=1000)["threads"]
    for row in rows:
        whole = row["runningMs"] + row["readyMs"] + row["blockedMs"] + row["unknownMs"]
        assert whole == pytest.approx(lives[row["pid"], row["tid"]])
        wall = session.top(Filter(metric="wall", process=row["pid"], thread=row["tid"]), limit=0)["total"]
        assert (wall, row["readiedBy"]) == (pytest.approx(whole, abs=1e-3), None)
    # The trace was trimmed to this process, so only the threads of others have gaps.
    assert {row["unknownMs"] for row in rows if row["pid"] == 40356} == {0}


def test_real_allocation_agrees_with_the_allocation_ticks():
    session = session_of(CORPUS / "orders/server-gc.nettrace")
    rows = session.gc(sort="time")["collections"]
    for previous, row in pairwise(rows):
        ticks = session.top(Filter(metric="alloc", from_ms=previous["startMs"], to_ms=row["startMs"]))[
            "total"
        ]
        follows_background = previous["type"] == "background"
        assert row["allocatedBytes"] == (None if follows_background else pytest.approx(ticks, rel=0.05))
