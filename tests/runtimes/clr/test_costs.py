"""Allocations, lock waits and exceptions, against what the recorded program measured itself."""

import json
import struct

import pytest

from hotlens import Filter
from hotlens.wording.units import format_bytes
from tests.support import etl_writer, nettrace_writer
from tests.support.etl_writer import EXE, NTDLL, ROOT, Etl, wide
from tests.support.paths import CORPUS, FIXTURES, needs_corpus
from tests.support.sessions import folded_stacks, note_codes, rows_by_name, session_of, session_of_bytes

COSTS = FIXTURES / "costs"
ALLOC, CONTENTION, EXCEPTIONS = (Filter(metric=name) for name in ("alloc", "contention", "exceptions"))
each_recording = pytest.mark.parametrize("name", ["ticks", "sampled"])


def recorded(name):
    return session_of(COSTS / f"{name}.nettrace.gz", COSTS / "src"), json.loads(
        (COSTS / f"{name}.json").read_text()
    )


def parts(result):
    return {row["name"]: row["value"] for row in result["breakdown"]["rows"]}


@each_recording
def test_allocations_are_near_the_runtimes_own_count(name):
    session, truth = recorded(name)
    rows = rows_by_name(session, ALLOC)
    for method, allocated in truth["allocated"].items():
        row = rows[f"Program.{method}()"]
        # Ticks come at even distances; random samples are allowed three standard deviations.
        error = 0.01 if name == "ticks" or method == "Huge" else 3 / row["totalSamples"] ** 0.5
        assert row["self"] == pytest.approx(allocated, rel=error)
    mixed = parts(session.callers("Program.Mixed", ALLOC))
    assert mixed["System.Int32[]"] / sum(mixed.values()) == pytest.approx(0.75, abs=0.05)
    assert session.top(ALLOC)["estimated"]
    assert "estimated-alloc" in note_codes(session)


@each_recording
def test_waits_and_throws_are_charged_to_their_methods(name):
    session, truth = recorded(name)
    wait = rows_by_name(session, CONTENTION)["Program.Wait()"]
    assert wait["selfSamples"] == 5
    assert 0.85 * truth["waitedMs"] < wait["self"] <= truth["waitedMs"]  # spinning comes before the event
    assert len(parts(session.callers("Program.Wait", CONTENTION))) == 5  # each had a holder of its own
    holder = "Program.Hold(ManualResetEventSlim) sleeping, on thread " if name == "sampled" else "thread "
    assert all(each.startswith(holder) for each in parts(session.callers("Program.Wait", CONTENTION)))
    assert rows_by_name(session, EXCEPTIONS)["Program.Validate(int)"]["self"] == 40
    assert parts(session.top(EXCEPTIONS)) == {
        "System.InvalidOperationException": 30,
        "System.FormatException": 10,
    }


def test_lenses_and_hovers_read_in_each_unit():
    session, _ = recorded("ticks")

    def titles(chosen):
        result = session.annotate(COSTS / "src" / "Program.cs", chosen)
        return {
            result["lines"][lens["range"]["start"]["line"]].split()[2]: lens["title"]
            for lens in result["lenses"]
        }

    assert (
        titles(ALLOC)["Huge()"] == "Alloc ~14% · ~40.0 MB total · ~40.0 MB self · 10 samples · mostly Int64[]"
    )
    assert titles(CONTENTION)["Wait()"].endswith(" ms self · 5 waits")
    assert (
        titles(EXCEPTIONS)["Main()"]
        == "Exceptions 100% · 40 thrown · 0 by itself · mostly InvalidOperationException"
    )
    hover = session.sources.hover_of(
        session.profile(ALLOC), rows_by_name(session, ALLOC)["Program.Main()"]["id"]
    )
    assert "**Types allocated**\n\n- `System.Byte[]` · 37% · 102 MB" in hover


def test_a_trace_with_only_other_metrics_still_says_that_it_has_no_cpu_samples():
    session, _ = recorded("ticks")
    assert "no-samples" in note_codes(session)
    assert session.top()["metric"] == "alloc"
    assert "no CPU samples" in session.top()["summary"]
    assert "no CPU samples" in session.health()["summary"]
    assert session.top(Filter(metric="cpu"))["summary"] == "No CPU samples."
    assert session.info()["processes"][0]["samples"] == 0
    assert recorded("sampled")[0].top()["metric"] == "cpu"


def tick(amount, type_name, pointer=8):
    return struct.pack("<IIHQ", amount, 0, 0, amount) + bytes(pointer) + wide(type_name) + bytes(4)


@pytest.mark.parametrize("pointer", [4, 8])
def test_etl_events_find_their_stacks_in_each_way(pointer, tmp_path):
    etl, runtime, work = Etl(pointer).boot(), etl_writer.RUNTIME, 0x5000000
    etl.program(0, 100, "App", 11, 12)
    etl.method(9000, 100, 11, work, "App.Job.Work")
    stack = (NTDLL + 0x500, work + 8, EXE + 4, ROOT)
    etl.event(100, 100, 11, runtime, 10, tick(120_000, "A", pointer), 2, stack)
    etl.event(200, 100, 11, runtime, 10, tick(100_000, "B", pointer), 2)
    etl.event(201, 100, 11, runtime, 82, struct.pack("<4xI", 4) + etl.pointers(*stack))
    etl.event(300, 100, 11, runtime, 10, struct.pack("<II", 7, 0), 0)
    etl.event(400, 100, 11, runtime, 80, wide("Oops") + wide("why"), 1, stack)
    for us, tid, event in ((500, 11, 91), (1000, 11, 81), (1500, 12, 81), (4000, 11, 91), (4500, 11, 91)):
        etl.event(us, 100, tid, runtime, event, bytes(3), 0, stack if event == 81 else ())
    session = session_of_bytes(etl.bytes(), tmp_path)

    assert parts(session.top(ALLOC)) == {"A": 120_000, "B": 100_000, "[unknown type]": 7}
    own = [rows_by_name(session, chosen)["Job.Work()"]["self"] for chosen in (ALLOC, CONTENTION, EXCEPTIONS)]
    assert own == [220_000, 3.0, 1]
    raw = folded_stacks(session, Filter(metric="exceptions", raw_stacks=True))
    assert raw == {"ntdll!?;app!?;Job.Work();ntdll!?": 1}
    assert "unfinished-waits" in note_codes(session)


def test_bytes_are_not_counted_twice_where_both_kinds_of_event_are_on(tmp_path):
    writer = nettrace_writer.NettraceWriter()
    writer.event(nettrace_writer.RUNTIME, 10, 1, tick(5_000_000, "A"))
    writer.event(nettrace_writer.RUNTIME, 303, 1, bytes(14) + wide("A") + struct.pack("<3Q", 0, 5_000_000, 0))
    session = session_of_bytes(writer.finish(), tmp_path)
    assert session.top(ALLOC)["total"] == 5_000_000
    assert "no-event-stacks" in note_codes(session)


def test_missing_names_are_noted_without_cpu_samples_too(tmp_path):
    writer = nettrace_writer.NettraceWriter()
    writer.event(nettrace_writer.RUNTIME, 10, 1, tick(100_000, "A"), stack=[0x1234])
    assert note_codes(session_of_bytes(writer.finish(), tmp_path)) >= {"no-samples", "no-rundown"}


@pytest.mark.parametrize(
    ("count", "text"), [(0, "0 B"), (999, "999 B"), (1000, "1.0 KB"), (999_600, "1.0 MB"), (2e15, "2,000 TB")]
)
def test_bytes_as_text(count, text):
    assert format_bytes(count) == text


@needs_corpus
@pytest.mark.parametrize(
    ("path", "metric", "event_id"),
    [
        ("nettrace/filtrace-alloc.nettrace", "alloc", 10),
        ("nettrace/filtrace-contention.nettrace", "contention", 91),
        ("nettrace/filtrace-exceptions.nettrace", "exceptions", 80),
        ("etl/filtrace-etw.etl", "alloc", 10),
    ],
)
def test_every_event_of_a_real_trace_is_a_sample(path, metric, event_id):
    rows = json.loads((CORPUS / f"{path}.expected.json").read_text())["events"]["by_id"]
    expected = sum(row[5] for row in rows if (row[1], row[2]) == (str(etl_writer.RUNTIME), event_id))
    assert session_of(CORPUS / path).top(Filter(metric=metric))["samples"] == expected > 0
