"""Background GCs and changes of the heap count: of a real .NET 10 server GC, and planted."""

import json
import struct

import pytest

from hotlens.query.filter import Filter
from tests.support.nettrace_writer import RUNTIME, NettraceWriter
from tests.support.paths import FIXTURES
from tests.support.sessions import session_of, session_of_bytes

PREPARATION, BACKGROUND = 6, 1
HEAP_0, ITS_BACKGROUND_THREAD = 1, 2
GENERATION_DETERMINED, AFTER_ABSORB = 2, 29


@pytest.fixture(scope="module")
def real():
    session = session_of(FIXTURES / "server-gc/datas.nettrace.gz")
    return session, session.gc(sort="time", limit=1000)


def lacks_events(result):
    return [each["message"] for each in result["unknowns"] if "context switches" not in each["message"]]


def test_every_background_gc_is_followed_through_its_joins(real):
    session, table = real
    backgrounds = [row for row in table["collections"] if row["type"] == "background"]
    assert len(backgrounds) == 5
    for row in backgrounds:
        result = session.explain(gc=row["number"])
        assert (lacks_events(result), len(result["heaps"])) == ([], row["heapCount"])


def test_a_change_of_the_heap_count_is_in_every_total_and_is_no_gc(real):
    session, table = real
    counted = json.loads((FIXTURES / "server-gc/datas.json").read_text())
    assert table["count"] == session.info()["processes"][0]["gcs"] == counted["gcs"]
    (change,) = table["otherPauses"]
    assert (change["reason"], change["heapCount"], change["number"]) == ("heap-count-change", 2, None)
    assert "including 10.1 ms in 1 change of the heap count" in table["label"]
    total = pytest.approx(change["pauseMs"] + sum(row["pauseMs"] for row in table["collections"]))
    assert table["totalPauseMs"] == total
    assert table["processes"][0]["totalPauseMs"] == total
    assert sum(session.timeline()["gcPauseMs"]) == total

    result = session.explain(Filter(from_ms=change["startMs"] - 0.001, to_ms=change["startMs"] + 1))
    assert result["summary"].startswith("A change to 2 heaps paused")
    assert (lacks_events(result), len(result["heaps"])) == ([], 2)
    assert "GCDynamicAdaptationMode" in result["advice"][-1]


def test_allocation_across_a_background_gc_s_sweep_is_unknown_and_not_zero(real):
    foregrounds = [row["allocatedBytes"] for row in real[1]["collections"] if row["type"] == "foreground"]
    assert None in foregrounds and 0 not in foregrounds


def history(writer, ms, heaps, generation=0, thread=HEAP_0):
    writer.event(RUNTIME, 205, ms, struct.pack("<Q5I", 0, heaps, generation, 0, 0, 0), thread)


def blocking(writer, number, ms, heaps):
    writer.suspension(ms, ms + 1, ms + 10)
    writer.collection(number, ms + 2, ms + 9)
    history(writer, ms + 8, heaps)


def lone_join(writer, ms, stage, thread):
    for step, (is_end, kind) in enumerate([(0, 0), (0, 2), (1, 2)]):
        writer.event(RUNTIME, 203, ms + step / 10, struct.pack("<3I2xi", 0, is_end, kind, stage), thread)


@pytest.mark.parametrize(("heaps", "reason"), [(2, "heap-count-change"), (8, "preparation")])
def test_a_pause_between_gcs_is_counted_without_joins_too(heaps, reason, tmp_path):
    writer = NettraceWriter()
    blocking(writer, 1, 100, 8)
    writer.suspension(200, 201, 230, PREPARATION)
    writer.suspension(250, 251, 252, reason=0)  # the sampler's
    blocking(writer, 2, 300, heaps)
    session = session_of_bytes(writer.finish(), tmp_path)
    table = session.gc()
    assert (table["count"], table["totalPauseMs"], table["processes"][0]["maxMs"]) == (2, 50, 10)
    assert [(row["reason"], row["pauseMs"]) for row in table["otherPauses"]] == [(reason, 30)]
    alone = session.gc(Filter(from_ms=150, to_ms=260))
    assert (alone["count"], alone["totalPauseMs"], alone["processes"][0]["totalPauseMs"]) == (0, 30, 30)
    assert session.explain()["number"] == 1


def test_a_lost_restart_makes_no_pause_across_other_gcs(tmp_path):
    writer = NettraceWriter()
    writer.suspension(10, 11, 500, PREPARATION, ITS_BACKGROUND_THREAD)
    writer.collection(1, 100, 110)
    assert session_of_bytes(writer.finish(), tmp_path).gc()["otherPauses"] == []


@pytest.mark.parametrize("last_join_is_lost", [False, True])
def test_a_change_that_a_background_gc_cancels_lacks_no_joins(last_join_is_lost, tmp_path):
    writer = NettraceWriter()
    writer.suspension(10, 11, 15)
    lone_join(writer, 12, GENERATION_DETERMINED, HEAP_0)
    writer.collection(1, 13, 100, 2, BACKGROUND)
    writer.suspension(20, 21, 22, PREPARATION, HEAP_0)
    lone_join(writer, 30, AFTER_ABSORB, ITS_BACKGROUND_THREAD)
    writer.suspension(50, 51, 60, PREPARATION, ITS_BACKGROUND_THREAD)
    if not last_join_is_lost:
        lone_join(writer, 55, AFTER_ABSORB, ITS_BACKGROUND_THREAD)
    history(writer, 99, 2, generation=2)
    result = session_of_bytes(writer.finish(), tmp_path).explain()
    assert result["pauseMs"] == 17
    assert ["are missing" in message for message in lacks_events(result)] == [True] * last_join_is_lost
