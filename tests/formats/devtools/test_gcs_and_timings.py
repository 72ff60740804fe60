"""What a DevTools trace tells beside its samples."""

from tests.support.sessions import note_codes
from tests.support.trace_events import (
    COLLECTOR,
    KILN,
    NODES,
    START,
    STATES,
    WEIGH,
    chunk,
    event,
    head,
    opened,
)

_SAMPLED = [head(), chunk([WEIGH, WEIGH, COLLECTOR, COLLECTOR, WEIGH], nodes=NODES + STATES)]
_FIGURES = ("type", "reason", "startMs", "pauseMs", "heapBeforeBytes", "heapAfterBytes", "allocatedBytes")


def sizes(before, after):
    return {"usedHeapSizeBefore": before, "usedHeapSizeAfter": after}


def test_gcs_are_measured_and_each_thread_has_its_heap(tmp_path):
    gcs = [
        event("MinorGC", ts=START + 2500, dur=2250, args=sizes(900, 100) | {"type": "allocation failure"}),
        event("MinorGC", ts=START + 6000, dur=500, tid=2, args=sizes(5000, 4000)),
        event("MajorGC", "B", START + 8000, args={"usedHeapSizeBefore": 700}),
        event("MajorGC", "E", START + 12_000, args={"usedHeapSizeAfter": 50}),
    ]
    session = opened([*_SAMPLED, *gcs], tmp_path)
    found = session.gc(sort="time")
    assert [tuple(row[key] for key in _FIGURES) for row in found["collections"]] == [
        ("minor", "allocation-failure", 2.5, 2.25, 900, 100, None),
        ("minor", None, 6, 0.5, 5000, 4000, None),
        ("major", None, 8, 4, 700, 50, 600),
    ]
    assert [row["interrupted"] for row in found["collections"]] == ["weigh", None, None]
    assert (found["estimated"], note_codes(session)) == (False, set())


def test_without_their_events_gcs_are_estimated_in_their_own_process(tmp_path):
    other = [each | {"pid": 31} for each in _SAMPLED]
    found = opened([*KILN, *other], tmp_path).gc()
    assert found["estimated"]
    assert [(row["pid"], row["pauseMs"]) for row in found["collections"]] == [(31, 2)]


def timing(name, ph, ms, cat="blink.user_timing", **fields):
    return event(name, ph, START + ms * 1000, cat=cat, **fields)


def stamp(name, ms, **data):
    return timing("TimeStamp", "I", ms, "devtools.timeline", args={"data": {"message": name, **data}})


def test_timings_are_events_and_spans(tmp_path):
    timings = [
        timing("load", "b", -500, id="0x9"),
        timing("load", "e", 1, id="0x9"),
        timing("ready", "R", 2, args={"data": {"detail": '{"a":1}'}}),
        timing("draw", "b", 3, id2={"local": "0x1"}),
        timing("draw", "b", 4, id2={"local": "0x2"}),
        timing("draw", "e", 5, id2={"local": "0x1"}),
        timing("draw", "e", 9, id2={"local": "0x2"}),
        timing("sort", "S", 10, "blink.console", id="0x1"),
        timing("sort", "F", 11, "blink.console", id="0x1"),
        timing("ConsoleMessage::Error", "I", 11, "blink.console"),
        stamp("first", 12),
        stamp("since", 15, start="first", track="Mine"),
    ]
    page = opened([*KILN, *timings], tmp_path).events(buckets=4)
    assert [
        (row["provider"], row["name"], row["text"]) for row in page["events"] if row["opcode"] != "stop"
    ] == [
        ("performance", "ready", 'detail={"a":1}'),
        ("performance", "draw/Start", ""),
        ("performance", "draw/Start", ""),
        ("console", "sort/Start", ""),
        ("console", "first", ""),
        ("console", "since/Start", "track=Mine"),
    ]
    assert (page["events"][0]["name"], page["events"][0]["text"]) == ("load/Stop", "durationMs=501.000")
    assert [(span["name"], span["startMs"], span["durationMs"]) for span in page["spans"]] == [
        ("draw", 3, 2),
        ("draw", 4, 5),
        ("sort", 10, 1),
        ("since", 12, 3),
    ]
