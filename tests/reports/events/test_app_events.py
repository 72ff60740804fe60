"""Application events: real recordings first, then planted ones for what they do not hold."""

import json
import random
import struct
import uuid
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotlens import Filter
from hotlens.ingest.spans import _Nesting
from hotlens.reports.events import selection
from hotlens.reports.events.payloads import decode, payload_of
from tests.support.command_line import hotlens, hotlens_json
from tests.support.etl_writer import Etl
from tests.support.lsp_client import LspClient
from tests.support.nettrace_writer import START_TICKS, NettraceWriter, narrow, sized, varint, wide
from tests.support.paths import CORPUS, FIXTURES, ORDERS, needs_corpus
from tests.support.sessions import session_of, session_of_bytes

TRACKED, PLAIN = FIXTURES / "events/activities.nettrace", FIXTURES / "events/plain.nettrace"
GUID, WHEN = "00112233-4455-6677-8899-aabbccddeeff", "2024-02-29T13:14:15.678000Z"


def fields(result):
    return {event["name"]: event["fields"] for event in result["events"]}


def durations(result):
    return [event["span"] and event["span"]["durationMs"] for event in result["events"]]


def test_every_type_of_field_has_the_value_that_was_written():
    result = session_of(TRACKED).events(limit=8)
    integers = {"i8": -8, "u8": 200, "i16": -16, "u16": 60_000, "i32": -32, "u32": 4_000_000_000}
    others = {"f32": 1.5, "f64": -2.25, "id": GUID, "at": WHEN, "text": "naïve 日本 \x1b[31m<b>", "colour": 2}
    assert fields(result) == {
        "Scalars": {
            "flag": True,
            "letter": "é",
            **integers,
            "i64": str(-(2**63)),
            "u64": str(2**64 - 1),
            **others,
        },
        "Blob": None,
        "Nothing": {},
        "Ratio": {"value": "nan"},
        "Lists": {"numbers": [1, -2, 3], "halves": [0.5, 1.5], "flag": True, "text": "after"},
        "Order": {"Id": 7, "Paid": True, "Buyer": {"Name": "Ada", "Age": 36}, "At": WHEN},
        "Price": {"Amount": 12.5, "Letter": "x", "Key": GUID},
        "Batch": None,
    }
    assert [event["level"] for event in result["events"][:3]] == [4, 4, 3]


@pytest.mark.parametrize("trace", [TRACKED, PLAIN])
def test_overlapping_requests_are_paired_across_threads(trace):
    session = session_of(trace)
    starts, stops = (session.events(name=name)["events"] for name in ("RequestStart", "requeststop"))
    ends = {event["fields"]["path"]: event["timeMs"] for event in stops}
    assert {event["fields"]["path"]: event["span"] and event["span"]["endMs"] for event in starts} == {
        **ends,
        "/unfinished": None,
    }
    assert all((event["activityId"] is not None) == (trace == TRACKED) for event in starts)
    late = Filter(from_ms=ends["/middle"] + 1, to_ms=ends["/middle"] + 2)
    assert [span["endMs"] for span in session.events(late, buckets=1)["spans"]] == [ends["/slow"]]


def test_pages_markers_and_ranges_add_up():
    session, ids, offset = session_of(TRACKED), [], 0
    while offset is not None:
        page = session.events(offset=offset, limit=77, buckets=13)
        ids, offset = ids + [event["id"] for event in page["events"]], page["nextOffset"]
    assert ids == list(range(521))
    assert sum(page["markers"]["counts"]) == sum(kind["count"] for kind in page["kinds"]) == 521
    middle = session.events(offset=200, limit=1)["events"][0]
    halves = Filter(to_ms=middle["timeMs"]), Filter(from_ms=middle["timeMs"])
    assert [session.events(half)["count"] for half in halves] == [200, 321]
    assert {event["tid"] for event in session.events(Filter(thread=middle["tid"]))["events"]} == {
        middle["tid"]
    }


@pytest.mark.parametrize("is_huge", [False, True])
@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("/QUICK", 4),
        ("described", 4),
        ("number=499", 1),
        ("日本", 1),
        ("three", 1),
        ("nowhere", 0),
        ("499 number", 1),
        ("/quick  requestSTART", 1),
        ("/quick nowhere", 0),
        ('"499 number"', 0),
        ('"number=499"', 1),
    ],
)
def test_search(monkeypatch, text, count, is_huge):
    if is_huge:
        monkeypatch.setattr(selection, "MOST_DECODED", 10)
        monkeypatch.setattr(selection, "_SCANNED_BYTES", 50)
    result = session_of(TRACKED).events(search=text)
    assert (result["count"], result["complete"]) == (count, not is_huge)


def test_the_command_and_the_request_agree_and_text_stays_text():
    shown = hotlens("events", TRACKED, "--limit", 1).stdout
    assert "\\x1b[31m<b>" in shown
    assert "--offset 1" in shown
    with LspClient() as client:
        client.initialize(FIXTURES)
        client.request("hotlens/open", {"path": str(TRACKED)})
        result = client.request("hotlens/events", {"search": "slow", "buckets": 4})
    assert result == hotlens_json("events", TRACKED, "--search", "slow", "--buckets", 4)
    assert [span["name"] for span in result["spans"]] == ["Request", "Query"]


def test_a_trace_without_events_says_how_to_record_them():
    result = session_of(ORDERS / "cpu-gc.nettrace").events()
    assert (result["count"], result["events"]) == (0, [])
    assert "hotlens recipe --provider" in result["label"]


def test_a_damaged_payload_is_undecoded_or_valid_json():
    events, chance = session_of(TRACKED).trace.app_events, random.Random(1)
    for row in range(7):
        kind, payload = events.kinds[events.kind[row]], payload_of(events, row)
        declared = replace(kind, layouts=kind.layouts[:1])
        assert all(decode(declared, payload[:cut]) is None for cut in range(1, len(payload)))
        for _ in range(200):
            json.dumps(
                decode(kind, bytes(chance.choice((b, b, b, 0, 255)) for b in payload)), allow_nan=False
            )


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 2)), max_size=30))
def test_nesting_equals_a_plain_stack(marks):
    open_starts, nested, lone = {0: [], 1: [], 2: []}, set(), set()
    for row, (is_start, key) in enumerate(marks):
        if is_start:
            open_starts[key].append(row)
        elif open_starts[key]:
            start = open_starts[key].pop()
            nested.add((start, row))
            if not open_starts[key] and all(other != key for _, other in marks[start + 1 : row]):
                lone.add((start, row))
    is_start, keys = np.array(marks, np.int64).reshape(-1, 2).T
    nesting = _Nesting(np.arange(len(marks)), is_start == 1, (keys,))
    assert set(zip(*nesting.nested(), strict=True)) == nested
    assert set(zip(*nesting.lone(), strict=True)) == lone


def version_6(declared, rows, label_lists=()):
    """`rows` are (ms, thread, label list, payload) of one event type."""
    writer = NettraceWriter(6)
    described = struct.pack("<H", len(declared)) + b"".join(sized(narrow(n) + t) for n, t in declared.items())
    writer.block(
        3,
        "",
        sized(b"") + sized(b"\1" + narrow("App") + b"\7" + narrow("Work") + described + sized(b"\x08\4")),
    )
    writer.block(6, "", sized(b"\1\3\1") + sized(b"\2\3\2"))
    writer.block(8, "", struct.pack("<II", 1, len(label_lists)) + b"".join(label_lists))
    body, last = struct.pack("<HH16x", 20, 1), 0
    for ms, thread, labels, payload in rows:
        step, last = START_TICKS + ms * 10_000 - last, START_TICKS + ms * 10_000
        body += bytes([0x95, 1, thread]) + varint(step) + varint(labels) + varint(len(payload)) + payload
    writer.block(2, "", body)
    return writer.finish()


def test_version_6_types_and_labels(tmp_path):
    declared = {
        "s": b"\x14",
        "u": b"\x15",
        "pair": b"\x16\x06\2\0",
        "name": b"\x13\x17",
        "ok": b"\x1a",
        "far": b"\x18\x07",
    }
    payload = b"\5" + varint(300) + b"\1\2" + sized("é".encode()) + b"\1" + struct.pack("<HHhh", 0, 4, -1, 9)
    activity = b"\1" + uuid.UUID(GUID).bytes_le
    lists = [
        b"\5" + narrow("k") + narrow("v") + activity + b"\x87\1",
        b"\6" + narrow("n") + b"\2" + activity + b"\7\2\x89\2",
    ]
    content = version_6(declared, [(1, 1, 1, payload), (2, 1, 0, payload), (4, 2, 2, payload)], lists)
    result = session_of_bytes(content, tmp_path).events()
    assert fields(result) == {
        "Work": {"s": -3, "u": 300, "pair": [1, 2], "name": "é", "ok": True, "far": [-1, 9]}
    }
    assert [(event["opcode"], event["level"], event["activityId"]) for event in result["events"]] == [
        ("start", 4, GUID),
        (None, 4, None),
        ("stop", 2, GUID),
    ]
    assert durations(result) == [3, None, 3]


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ([(1, 1), (2, 1), (1, 2), (2, 2)], [2, 2, 2, 2]),  # each stops on its thread
        ([(1, 1), (1, 1), (2, 2), (1, 2)], [None] * 4),  # they overlap, and change threads
        ([(1, 1), (2, 2), (2, 1), (1, 2)], [1] * 4),  # they change threads, one at a time
    ],
)
def test_without_ids_spans_are_made_only_beyond_doubt(tmp_path, marks, expected):
    rows = [(ms, thread, opcode, b"") for ms, (thread, opcode) in enumerate(marks)]
    assert (
        durations(session_of_bytes(version_6({}, rows, [b"\x87\1", b"\x87\2"]), tmp_path).events())
        == expected
    )


def test_a_reply_is_bounded(tmp_path):
    content = version_6({"text": b"\x12"}, [(ms, 1, 0, wide("語" * 5000)) for ms in range(100)])
    result = session_of_bytes(content, tmp_path).events(limit=10**9, buckets=10_000)
    assert len(json.dumps(result)) < 600_000
    assert result["nextOffset"] == len(result["events"]) > 0


MANIFEST = b"""<instrumentationManifest xmlns="http://schemas.microsoft.com/win/2004/08/events">
<instrumentation><events><provider name="Shop"><events>
<event value="1" version="1" symbol="Saved" template="Args"/></events><templates><template tid="Args">
<data name="size" inType="win:UInt32"/><data name="bytes" inType="win:Binary" length="size"/>
<data name="at" inType="win:Pointer"/><data name="ids" inType="win:Int16" count="2"/>
</template></templates></provider></events></instrumentation></instrumentationManifest>"""


def test_tracelogging_and_a_manifest_that_comes_last_and_in_chunks(tmp_path):
    writer, shop, logger = Etl(), uuid.UUID(int=1), uuid.UUID(int=2)
    writer.program(0, 40, "shop.exe", 41)
    writer.event(10, 40, 41, shop, 1, struct.pack("<I2sQhh", 2, b"\xab\xcd", 0x1F, -1, 2))
    writer.event(11, 40, 41, uuid.UUID(int=3), 1, b"no manifest")
    for us, name in ((20, b"Load"), (21, b"Save")):
        schema = b"\0" + name + b"\0who\0\x98\2id\0\x07ok\0\x84\3list\0\x46"
        items = b""
        for kind, more, data in (
            (12, 1, b"\0\0Logger\0"),
            (11, 0, struct.pack("<H", len(schema) + 2) + schema),
        ):
            padded = data + bytes(-len(data) % 8)
            items += struct.pack("<4H", 8 + len(padded), kind, more, len(data)) + padded
        body = items + struct.pack("<iBHH", -5, 1, 1, 7)
        header = struct.pack("<4HIIq", 80 + len(body), 0xC013, 1, 0, 41, 40, writer.ticks(us))
        writer.raw(us, header + logger.bytes_le + bytes(40) + body)
    for number, chunk in enumerate((MANIFEST[:100], MANIFEST[100:])):
        writer.event(
            30 + number, 40, 41, shop, 0xFFFE, struct.pack("<4BHH", 1, 1, 0, 0x5B, 2, number) + chunk
        )
    result = session_of_bytes(writer.bytes(), tmp_path).events(Filter(process="shop"))
    logged = {"who": {"id": -5, "ok": True}, "list": [7]}
    assert fields(result) == {
        "Saved": {"size": 2, "bytes": "abcd", "at": "0x1f", "ids": [-1, 2]},
        "Load": logged,
        "Save": logged,
    }
    assert [event["provider"] for event in result["events"]] == ["Shop", "Logger", "Logger"]
    assert "Left out: 1 event " in result["label"]


@needs_corpus
@pytest.mark.parametrize(
    "name", ["etl/filtrace-etw.etl", "etl/perfview-net.4.5.2.x64.etl.zip", "nettrace/sentry-sample.nettrace"]
)
def test_counts_agree_with_trace_event(name):
    expected = json.loads((CORPUS / f"{name}.expected.json").read_text())["events"]["by_id"]
    events = session_of(CORPUS / name).trace.app_events
    built_in = ("Windows Kernel", "KernelTraceControl", "DotNET")
    theirs = {
        (provider, event_id): count
        for provider, _, event_id, _, _, count in expected
        if event_id not in (None, 0xFFFE) and not any(word in provider for word in built_in)
    }
    ours = dict.fromkeys(theirs, 0)
    for kind, count in zip(events.kinds, np.bincount(events.kind).tolist(), strict=True):
        ours[kind.provider, kind.event_id] += count
    assert ours == theirs


@needs_corpus
def test_real_tracelogging():
    result = session_of(CORPUS / "etl/perfview-SelfDescribingSingleEvent.etl").events()
    assert fields(result) == {"TestEvent": {"a": {"b": "Hello", "c": "World!"}}}


@pytest.mark.parametrize(
    ("sort", "key"),
    [
        ("time", lambda event: event["timeMs"]),
        ("name", lambda event: event["name"].casefold()),
        ("thread", lambda event: event["tid"]),
        ("span", lambda event: event["span"] and -event["span"]["durationMs"]),
    ],
)
def test_a_page_is_of_all_events_in_order(sort, key):
    session = session_of(TRACKED)
    keys = sorted(filter(None, map(key, session.events(limit=1000)["events"])))
    for reverse in (False, True):
        page = session.events(sort=sort, reverse=reverse, offset=1, limit=4)["events"]
        assert list(map(key, page)) == (keys[::-1] if reverse else keys)[1:5]
