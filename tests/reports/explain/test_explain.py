"""The verdicts on pauses whose causes were planted."""

import random

import pytest

from hotlens import Filter, UsageError
from hotlens.reports.explain.document import pause_document
from hotlens.reports.explain.explanation import explain
from hotlens.reports.explain.stage_words import WORK_BEFORE, stage_moment
from hotlens.runtimes.clr.gc_layouts import STAGES
from tests.support.gc_scenes import (
    APP,
    BACKUP,
    CPUS,
    FIXTURE,
    HEAPS,
    LOCKER,
    LOOPER,
    OTHER,
    POLL,
    POLLER,
    Scene,
    pauses,
)
from tests.support.invariants import check_main_answers, sendable
from tests.support.paths import FIXTURES, ORDERS
from tests.support.sessions import note_codes, session_of, session_of_bytes

VERDICTS = {
    1: ("work", []),
    2: ("stolen-cpu", [POLLER]),
    3: ("blocked", []),
    4: ("imbalance", []),
    5: ("suspension", [LOOPER]),
    6: ("stolen-cpu", [BACKUP]),
    7: ("stolen-cpu", [POLLER, BACKUP]),
}


def near(ms):
    return pytest.approx(ms, abs=0.03)


def verdicts(session):
    results = {number: session.explain(gc=number) for number in VERDICTS}
    return {n: (r["cause"], [culprit["tid"] for culprit in r["culprits"]]) for n, r in results.items()}


def test_the_fixture_is_what_its_script_writes():
    assert FIXTURE.read_bytes() == pauses().bytes()


@pytest.mark.parametrize("switches", ["plain", "compact"])
@pytest.mark.parametrize("readies", [True, False])
def test_each_pause_gets_its_cause_and_no_bystander(switches, readies, tmp_path):
    session = session_of_bytes(pauses(switches=switches, readies=readies).bytes(), tmp_path)
    assert verdicts(session) == VERDICTS
    assert [session.explain(gc=n)["stolenMs"] for n in VERDICTS] == near([0, 20, 0, 10, 0, 12, 35])
    assert session.explain(gc=2)["culprits"][0]["priority"] == 12


def test_a_theft_is_told_with_its_figures():
    result = session_of(FIXTURE).explain(gc=2)
    assert (
        "Heap 1 (thread 12, priority 10) lost 20.0 ms while choosing what to collect "
        "(before generation_determined) to thread 21 "
        "(priority 12) of the same process, in Camera.PollFrame(). 2 other heaps waited."
    ) in result["summary"]
    (theft,) = result["thefts"]
    assert (theft["startMs"], theft["lengthMs"], theft["cpu"], theft["heap"]) == (100.05, 20, CPUS[1], 1)
    assert (theft["by"]["pid"], theft["stack"][-1]["name"]) == (APP, "App.Camera.PollFrame()")
    stage = result["stages"][0]
    assert (stage["stage"], stage["slowestHeap"]) == ("generation_determined", 1)
    assert [heap["waitingMs"] for heap in stage["heaps"]] == near([20.01, 0, 19.99])
    assert (stage["heaps"][1]["singleThreadedMs"], stage["heaps"][1]["restartingMs"]) == (0.01, 0.002)
    assert session_of(FIXTURE).explain(gc=6)["culprits"][0]["pid"] == OTHER


def test_a_blocked_gc_thread_has_its_stack_and_its_waker():
    result = session_of(FIXTURE).explain(gc=3)
    assert [heap["blockedMs"] for heap in result["heaps"]] == [0, 0, 30]
    (block,) = result["blocks"]
    assert (block["tid"], block["reason"], block["stack"][-1]["name"]) == (13, "WrAlertByThreadId", "ntdll!?")
    assert (block["readiedBy"]["tid"], result["slowestHeap"]) == (LOCKER, 2)
    assert "woken by thread 22 of App (100), in Images.FreeAll()" in result["summary"]


def test_a_harmless_theft_is_listed_as_such():
    result = session_of(FIXTURE).explain(gc=4)
    assert [(theft["lengthMs"], theft["delayMs"]) for theft in result["thefts"]] == [(10, 0)]
    assert result["slowestHeap"] == 0


def test_without_switches_samples_name_the_thief_and_nothing_is_zero(tmp_path):
    session = session_of_bytes(pauses(switches=None, readies=False).bytes(), tmp_path)
    assert verdicts(session) == {**VERDICTS, 3: ("unknown", [])}  # nobody ran on the blocked heap's CPU
    stolen = session.explain(gc=2)
    (thief,) = stolen["culprits"]
    assert (stolen["estimatedFromSamples"], stolen["stolenMs"], thief["stolenMs"]) == (True, None, None)
    assert (thief["delayMs"], thief["function"]["shortName"]) == (
        pytest.approx(20, abs=1),
        "Camera.PollFrame()",
    )
    assert "probably" in stolen["summary"] and "cannot rule out" in stolen["unknowns"][0]["message"]
    result = session.explain(gc=3)
    assert (result["stolenMs"], result["slowestHeap"], result["stage"]) == (None, 2, "generation_determined")
    assert not result["estimatedFromSamples"]
    assert {(heap["stolenMs"], heap["blockedMs"]) for heap in result["heaps"]} == {(None, None)}
    assert "/ThreadTime" in result["advice"][0]
    assert result["advice"][0].split("`")[1] in pause_document(result).text
    assert "no-context-switches" in note_codes(session)
    assert session.threads()["threads"] is None


def test_without_joins_the_heaps_are_unknown(tmp_path):
    session = session_of_bytes(pauses(joins=False).bytes(), tmp_path)
    assert verdicts(session) == {**dict.fromkeys(VERDICTS, ("unknown", [])), 5: VERDICTS[5]}
    result = session.explain(gc=2)
    assert (result["stolenMs"], result["slowestHeap"], result["heaps"]) == (None, None, [])
    assert "Verbose" in result["unknowns"][0]["remedy"]


@pytest.mark.parametrize("heap", range(3))
def test_lost_join_events_give_no_verdict(heap, tmp_path):
    scene = Scene()
    scene.gc(10_000, 1, work=(100, 20_000, 120), without=heap)
    result = session_of_bytes(scene.bytes(), tmp_path).explain()
    assert (result["cause"], result["stolenMs"]) == ("unknown", None)


def test_a_workstation_gc_can_lose_its_cpu_too(tmp_path):
    scene = Scene()
    scene.run(900, 1, HEAPS[0])
    scene.etl.gc(1000, APP, HEAPS[0], 1, 9000)
    scene.clr(9990, HEAPS[0], 205, bytes(8) + b"\1" + bytes(19))
    scene.burst(2000, 9500, 1, POLLER, POLL, then=HEAPS[0])
    scene.run(11_000, 1, 0)
    result = session_of_bytes(scene.bytes(), tmp_path).explain()
    assert (result["cause"], result["stolenMs"], result["culprits"][0]["tid"]) == ("stolen-cpu", 7.5, POLLER)


@pytest.mark.parametrize("path", [FIXTURE, ORDERS / "cpu-gc.nettrace", FIXTURES / "etl/orders.etl"])
def test_the_causes_add_up_to_the_pause(path):
    trace = session_of(path).trace
    for row, pause_ns in enumerate(trace.gc.collections.pause_ns.tolist()):
        assert sum(charge.length_ns for charge in explain(trace, trace.gc, row).account.charges) == pause_ns


def test_the_gc_is_chosen_by_number_or_by_length():
    session = session_of(FIXTURE)
    assert session.explain()["number"] == 3
    assert session.explain(Filter(from_ms=350))["number"] == 7
    assert session.explain(Filter(from_ms=350), gc=2)["number"] == 2
    for chosen, number in ((Filter(), 8), (Filter(), -1), (Filter(), 10**30), (Filter(process=OTHER), None)):
        with pytest.raises(UsageError, match=r"[Nn]o GC"):
            session.explain(chosen, gc=number)


def test_damaged_events_still_give_answers(tmp_path):
    generator = random.Random(3)
    for switches in ("plain", "compact") * 8:
        scene = pauses(switches=switches)
        scene.etl.compressed = False
        scene.bytes()
        for records in scene.etl.records.values():
            for at in generator.sample(range(len(records)), len(records) // 25):
                us, record = records[at]
                damaged = bytearray(record)
                damaged[generator.randrange(8, len(damaged))] = generator.choice([0, 1, 255])
                records[at] = us, generator.choice([b"", bytes(damaged)])
        session = session_of_bytes(scene.etl.bytes(), tmp_path)
        answers = [session.threads(buckets=5), session.heap(), session.timeline(Filter(metric="wall"))]
        for row in session.gc()["collections"]:
            answers.append(session.explain(gc=row["number"]))
            assert answers[-1]["summary"][:20] in pause_document(answers[-1]).text
        sendable(answers)
        check_main_answers(session)


def test_every_stage_of_the_runtime_has_plain_words():
    assert set(WORK_BEFORE) == set(STAGES)
    assert stage_moment("join_77", is_in_join=False) == "before join_77"
