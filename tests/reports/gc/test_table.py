"""The GC table and its notes."""

import pytest

from hotlens import Filter, UsageError
from tests.support.etl_writer import END, START
from tests.support.gc_scenes import APP, FIXTURE, HEAPS, Scene
from tests.support.paths import ORDERS
from tests.support.sessions import note_codes, session_of, session_of_bytes


def test_sizes_and_allocation():
    first, second = session_of(FIXTURE).gc(sort="time", limit=2)["collections"]
    assert (second["heapBeforeBytes"], second["heapAfterBytes"]) == (3_450_000, 453_000)
    assert (second["promotedBytes"], second["compacted"], second["allocatedBytes"]) == (700, True, 2_997_000)
    seconds = (second["startMs"] - first["endMs"]) / 1000
    assert second["allocatedBytesPerSecond"] == pytest.approx(2_997_000 / seconds, rel=1e-3)
    assert first["allocatedBytesPerSecond"] is None


def test_allocation_is_unknown_after_a_gc_that_is_missing(tmp_path):
    scene = Scene()
    for number in (5, 6, 8):
        scene.gc(10_000 * number, number)
    rows = session_of_bytes(scene.bytes(), tmp_path).gc(sort="time")["collections"]
    assert [row["allocatedBytes"] for row in rows] == [None, 2_997_000, None]


@pytest.mark.parametrize(
    ("sort", "field"),
    [("suspend", "suspendMs"), ("after", "heapAfterBytes"), ("rate", "allocatedBytesPerSecond")],
)
def test_sorting_and_paging(sort, field):
    session = session_of(ORDERS / "cpu-gc.nettrace")
    rows = session.gc(sort=sort, limit=1000)["collections"]
    figures = [-1 if row[field] is None else row[field] for row in rows]
    assert figures == sorted(figures, reverse=True)
    assert figures[0] > 0
    turned = session.gc(sort=sort, reverse=True, limit=1000)["collections"]
    known = sorted(figure for figure in figures if figure >= 0)
    assert [row[field] for row in turned] == known + [None] * (len(rows) - len(known))
    assert session.gc(sort=sort, offset=3, limit=2)["collections"] == rows[3:5]
    with pytest.raises(UsageError, match="sort must be"):
        session.gc(sort=field)


def test_percentiles_and_the_share_of_a_short_life(tmp_path):
    scene = Scene()
    scene.etl.program(100_000, 300, "Brief", 40, opcode=START)
    for number in range(1, 11):
        scene.etl.gc(100_000 + 15_000 * number, 300, 40, number, 1000 * number)
    scene.etl.process(300_000, 300, "Brief.exe", END)
    scene.etl.thread(900_000, APP, HEAPS[0], END)
    session = session_of_bytes(scene.bytes(), tmp_path)
    (row,) = session.gc()["processes"]
    assert [row[name] for name in ("p50Ms", "p90Ms", "p99Ms", "maxMs")] == [5, 9, 10, 10]
    assert row["pausedShare"] == pytest.approx(55 / 200)
    assert session.gc(Filter(from_ms=250, to_ms=254))["processes"][0]["pausedShare"] == 1
    assert session.gc()["collections"][0]["heapAfterBytes"] is None


def test_heap_sizes_over_time():
    (track,) = session_of(FIXTURE).heap(Filter(from_ms=50, to_ms=200), buckets=3)["processes"]
    assert (track["beforeBytes"], track["afterBytes"]) == ([None, 3_450_000, None], [None, 453_000, None])


@pytest.mark.parametrize(
    ("event_id", "us", "noted"), [(21, 10_100, True), (22, 10_100, True), (15, 10_100, True), (15, 50, False)]
)
def test_costly_events_are_noted(event_id, us, noted, tmp_path):
    scene = Scene()
    scene.gc(10_000, 1)
    scene.clr(us, HEAPS[0], event_id, bytes(100))
    session = session_of_bytes(scene.bytes(), tmp_path)
    assert ("costly-events" in note_codes(session)) == noted
    assert ("The recording itself" in session.explain()["summary"]) == noted


@pytest.mark.parametrize(("sort", "field"), [("number", "number"), ("reason", "reason"), ("time", "startMs")])
def test_a_page_is_of_all_rows_in_order(sort, field):
    session = session_of(ORDERS / "cpu-gc.nettrace")
    every = sorted(row[field] for row in session.gc(limit=1000)["collections"])
    assert every[0] != every[-1]
    for reverse, expected in ((False, every[:3]), (True, every[:-4:-1])):
        assert [
            row[field] for row in session.gc(sort=sort, reverse=reverse, limit=3)["collections"]
        ] == expected
