"""Real traces against TraceEvent's answers, and generated ones against what was planted in them."""

import json
import struct
from collections import Counter

import numpy as np
import pytest

from hotlens import Filter
from hotlens.formats.etl.records import hooks
from hotlens.formats.etl.scanner import Scanner
from hotlens.formats.etl.sessions import Sessions
from hotlens.store.containers import find_recording
from tests.support.paths import CORPUS, corpus_cases, needs_corpus
from tests.support.sessions import folded_stacks, note_codes, session_of

pytestmark = needs_corpus

REAL = corpus_cases("etl/*.expected.json", 9, ".expected.json")
FRAMEWORK = CORPUS / "etl/perfview-net.4.5.2.x64.etl.zip"
TRIMMED = CORPUS / "etl/filtrace-etw.etl"


def expected(path):
    return json.loads(path.with_name(f"{path.name}.expected.json").read_text(encoding="utf-8"))


def samples_by_name(session, process, field):
    """Spelled as the reference answers are."""
    found = Counter()
    for row in session.top(Filter(process=process, raw_stacks=True), limit=10**6)["functions"]:
        methods = session.trace.functions[row["id"]].clr_methods
        name = row["name"]
        if methods:
            parameters = methods[0].signature[methods[0].signature.index("(") :]
            name = f"{(row['module'] or '').lower()}!{methods[0].type_name}.{methods[0].name}{parameters}"
        found[name] += row[field]
    return found


@pytest.mark.parametrize("path", REAL, ids=lambda path: path.name)
def test_events_samples_and_gcs(path):
    session, reference = session_of(path), expected(path)
    info = session.info()
    assert (info["events"], info["lostEvents"]) == (reference["events"]["total"], reference["events"]["lost"])
    assert info["durationMs"] == pytest.approx(reference["trace"]["last_event_ms"], abs=0.001)
    assert not note_codes(session) & {"damaged", "truncated"}
    assert {row["pid"]: row["samples"] for row in info["processes"] if row["samples"]} == {
        pid: samples for pid, _, _, samples in reference["processes"]["list"] if samples
    }
    collections = session.gc(limit=10**6)["collections"]
    assert len(collections) == sum(process["count"] for process in reference["gc"])
    ours = {(gc["pid"], gc["number"]): (gc["generation"], gc["startMs"], gc["pauseMs"]) for gc in collections}
    for process in reference["gc"]:
        for number, generation, _, _, start, pause, *_ in process["list"]:
            assert ours[process["pid"], number] == pytest.approx((generation, start, pause), abs=0.001)


@pytest.mark.parametrize("scope", ["non_idle", "pid=1632", "pid=3676", "pid=3988"])
def test_self_samples_of_the_hottest_functions(scope):
    reference = dict(expected(FRAMEWORK)["hot"][scope]["exclusive"])
    ours = samples_by_name(session_of(FRAMEWORK), None if scope == "non_idle" else scope[4:], "selfSamples")
    assert {name: ours[name] for name in reference} == reference


def test_total_samples_of_the_hottest_functions():
    reference = dict(expected(FRAMEWORK)["hot"]["non_idle"]["inclusive"])
    ours = samples_by_name(session_of(FRAMEWORK), None, "totalSamples")
    differences = {name.partition("(")[0]: ours[name] - count for name, count in reference.items()}
    assert {name: by for name, by in differences.items() if by} == {
        # Six samples whose user half TraceEvent misses: see test_broken_stacks.
        **dict.fromkeys(["ntdll!?", "kernel32!?", "clr!?", "wow64!?", "wow64cpu!?"], 6),
        "mscorlib!System.Threading.ExecutionContext.Run": 6,
        # Callers in Test.x64 that lie in code which was loaded at their sample's time, and that
        # TraceEvent leaves unnamed, probably as it looks up a keyed stack only when the key is defined.
        "?!?": -45,
        "kernelbase!?": 6 + 1,
    }


def test_broken_stacks():
    """TraceEvent has 120, and leaves six samples of PerfView's thread 3780 without their user half.
    Yet each kernel half of that thread is followed by a user half which names the first of its run.
    We also count two stacks that it does not; one is a lone frame in clr, where no thread starts."""
    session, reference = session_of(FRAMEWORK), expected(FRAMEWORK)["hot"]

    def broken(**chosen):
        stacks = folded_stacks(session, Filter(**chosen))
        return {stack: count for stack, count in stacks.items() if "BROKEN;" in stack}

    for pid in (1632, 3676):
        assert sum(broken(process=pid).values()) == reference[f"pid={pid}"]["broken"]
    assert broken(thread=3780) == {}
    assert broken(process=3988)["BROKEN;clr!?"] == 1
    assert sum(broken(process=3988).values()) == reference["pid=3988"]["broken"] - 6 + 1
    note = next(note for note in session.trace.notes if note.code == "broken-stacks")
    assert note.count == sum(broken().values()) == reference["non_idle"]["broken"] - 6 + 2


def test_a_trimmed_trace_charges_each_sample_to_its_instruction_pointer():
    """Its evicted keys were removed, so most keys lead to a later, unrelated stack. TraceEvent takes
    those, and its figures for functions are not a reference here. The samples' own addresses are."""
    scanner, addresses = Scanner(), []
    scanner.subscribe(
        hooks(0x0F2E),
        lambda records: addresses.extend(
            struct.unpack_from("<q", records.payloads.data, start)[0] for start in records.payloads.start
        ),
    )
    Sessions(find_recording(TRIMMED, lambda _: None)[1]).scan(scanner)
    trace = session_of(TRIMMED).trace
    leaves = trace.frames.address[trace.stacks.frame[trace.metrics[0].stack]]
    assert np.sort(leaves).tolist() == sorted(addresses)
    assert any("another sample's stack" in note.message for note in trace.notes)


def test_the_files_of_a_visual_studio_session_are_one_trace():
    info = session_of(CORPUS / "etl/perfview-diaghub-dotnetcore3.1-win-x64-diagsession.zip").info()
    assert info["events"] == 62_379 + 16_335 + 4 + 22_035


@pytest.mark.parametrize("path", corpus_cases("synthetic/*.etl", 4), ids=lambda path: path.name)
def test_planted_samples(path):
    session, truth = session_of(path), json.loads(path.with_suffix(".truth.json").read_text(encoding="utf-8"))
    assert session.top()["total"] == truth["trace"]["samples"] * truth["trace"]["sample_interval_ms"]
    for process in truth["processes"]:
        for field, key in (("selfSamples", "exclusive"), ("totalSamples", "inclusive")):
            ours = samples_by_name(session, process["pid"], field)
            assert {name.removesuffix("()"): count for name, count in ours.items() if count} == process[key]
