"""The ways in which trace events are saved, and what is left of a file that is cut or damaged."""

import gzip
import json

import pytest

from hotlens import Filter, TraceError
from hotlens.ingest import decoding
from tests.support.sessions import folded_stacks, note_codes, rows_by_name, session_of_bytes
from tests.support.trace_events import KILN, NODES, SAMPLES, URL, chunk, event, head, opened

COSTS = {"weigh": (6, 6), "label": (3, 3), "main": (1, 10)}
ARRAY = json.dumps(KILN)
TRICKY = event("Paint", args={"text": '}]"\\', "traceEvents": [{"é": "\ud83d"}]})

LAYOUTS = {
    "array": ARRAY,
    "unterminated": ARRAY[:-1],
    "unterminated after a comma": ARRAY[:-1] + ",\n",
    "object": json.dumps({"traceEvents": KILN, "metadata": {}}, indent=2),
    "long metadata first": json.dumps(
        {"metadata": {"source": "DevTools", "resources": [{"content": "[{" * 9000}]}, "traceEvents": KILN}
    ),
    "out of order": json.dumps(KILN[::-1]),
    "brackets in strings": json.dumps([TRICKY, *KILN]),
    "edge": json.dumps(
        {
            "meta": {"fileDocumentType": "x-msedge-session-log"},
            "scripts": [],
            "payload": {"traceEvents": KILN},
        }
    ),
}


def costs(session, chosen=None):
    return {name: (row["self"], row["total"]) for name, row in rows_by_name(session, chosen).items()}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_costs(layout, tmp_path):
    text = LAYOUTS[layout]
    for content in (text.encode(), gzip.compress(text.encode()), text.encode("utf-16")):
        session = session_of_bytes(content, tmp_path)
        assert (costs(session), note_codes(session)) == (COSTS, set())
        assert [(each.tid, each.name) for each in session.trace.threads] == [(1, "CrRendererMain")]


@pytest.mark.parametrize("size", [61, 64, 97])
def test_events_may_span_the_chunks_that_are_read(size, monkeypatch, tmp_path):
    monkeypatch.setattr(decoding, "_CHUNK_BYTES", size)
    for layout in ("brackets in strings", "long metadata first", "edge"):
        session = session_of_bytes(LAYOUTS[layout].encode(), tmp_path)
        assert (costs(session), note_codes(session)) == (COSTS, set())


def test_a_whole_profile_in_one_event(tmp_path):
    nodes = [node | {"children": [n["id"] for n in NODES if n.get("parent") == node["id"]]} for node in NODES]
    nodes = [{key: value for key, value in node.items() if key != "parent"} for node in nodes]
    nodes[2]["positionTicks"] = [{"line": 2, "ticks": 4}, {"line": 3, "ticks": 2}]
    profile = {
        "nodes": nodes,
        "startTime": 5000,
        "endTime": 16000,
        "samples": SAMPLES,
        "timeDeltas": [1000] * 10,
    }
    session = opened([event("CpuProfile", "I", 16000, args={"data": {"cpuProfile": profile}})], tmp_path)
    assert costs(session) == COSTS
    assert (session.trace.line_ticks.line.tolist(), session.trace.line_ticks.ticks.tolist()) == (
        [2, 3],
        [4, 2],
    )


def test_processes_and_workers_keep_their_own_profiles(tmp_path):
    """Ids count in each process, and chunks are written by another thread than the sampled one."""
    events = [
        *KILN,
        head(tid=2, id="0x2"),
        chunk([4] * 5, nodes=NODES, id="0x2"),
        head(pid=31),
        chunk([3] * 2, nodes=NODES, pid=31),
    ]
    session = opened(events, tmp_path)
    assert costs(session) == {"weigh": (8, 8), "label": (8, 8), "main": (1, 17)}
    assert folded_stacks(session, Filter(thread=2)) == {"main;label": 5}
    assert folded_stacks(session, Filter(process=31)) == {"main;weigh": 2}


def test_a_thread_that_two_profiles_sampled_counts_once(tmp_path):
    of_console = [head(id="0x2", source="Inspector"), chunk([4] * 12, nodes=NODES, id="0x2")]
    assert costs(opened([*of_console, *KILN], tmp_path)) == COSTS


def test_a_later_profile_may_have_the_same_id(tmp_path):
    renamed = [*NODES[:2], NODES[3] | {"id": 3}]
    later = [head(ts=2_000_000), chunk([3] * 5, nodes=renamed, ts=2_006_000)]
    assert costs(opened([*KILN, *later], tmp_path))["label"] == (8, 8)


def test_v8_s_own_steps_are_their_caller_s(tmp_path):
    step = {"functionName": "CompileLazy", "url": "native V8Runtime"}
    nodes = [*NODES, {"id": 5, "parent": 3, "callFrame": step}, {"id": 6, "parent": 1, "callFrame": step}]
    session = opened([head(), chunk([5, 5, 3, 6], nodes=nodes)], tmp_path)
    assert folded_stacks(session) == {"main;weigh": 3, "(program)": 1}


def test_a_cut_file_keeps_its_whole_events(tmp_path):
    session = session_of_bytes(ARRAY[:-30].encode(), tmp_path)
    assert (folded_stacks(session), note_codes(session)) == ({"main;weigh": 5}, {"truncated"})


@pytest.mark.parametrize("fault", ['{"name": oops}', '{"ts": "soon"}', '{"ts": 1e300}', "[1]"])
def test_a_damaged_event_costs_no_other(fault, tmp_path):
    session = session_of_bytes(ARRAY.replace("}}, {", f"}}}}, {fault}, {{", 1).encode(), tmp_path)
    assert (costs(session), note_codes(session)) == (COSTS, {"damaged"})


def test_a_profile_whose_start_was_overwritten_says_so(tmp_path):
    session = opened([chunk([3, 3, 9], nodes=NODES[2:])], tmp_path)
    assert (folded_stacks(session), note_codes(session)) == ({"weigh": 2, "[unknown]": 1}, {"lost-events"})


@pytest.mark.parametrize("events", [[], [event("Layout", dur=5)]])
def test_trace_events_without_a_profile_say_how_to_record_one(events, tmp_path):
    with pytest.raises(TraceError, match=r"no CPU profile.*Performance panel.*v8\.cpu_profiler"):
        session_of_bytes(json.dumps({"traceEvents": events}).encode(), tmp_path)


def test_gcs_open_without_a_profile(tmp_path):
    session = opened([event("MajorGC", dur=5000)], tmp_path)
    (note,) = session.info()["notes"]
    assert ("no CPU profile" in note["message"], "v8.cpu_profiler" in note["remedy"]) == (True, True)
    assert session.gc()["totalPauseMs"] == 5


def script(number, url=URL, *pieces, **fields):
    identity = {"isolate": "7", "scriptId": number}
    told = [event("ScriptCatchup", args={"data": identity | {"url": url} | fields})]
    for index, piece in reversed(list(enumerate(pieces))):
        data = identity | {"splitIndex": index, "splitCount": len(pieces), "sourceText": piece}
        told.append(event("LargeScriptCatchup", args={"data": data}))
    return told


@pytest.mark.parametrize(
    ("events", "text"),
    [
        (script(1, URL, "één ", "twee"), "één twee".encode()),
        (script(1, URL, "one", "two")[:-1], None),
        (script(1, URL, "same") + script(2, URL, "same"), b"same"),
        (script(1, URL, "before") + script(2, URL, "after"), None),
    ],
    ids=["in pieces", "a piece is lost", "reloaded", "edited and reloaded"],
)
def test_a_script_s_text_is_kept_if_it_is_certain(events, text, tmp_path):
    assert [module.source for module in opened([*events, *KILN], tmp_path).trace.modules] == [text]


def test_edge_lists_scripts_beside_the_events(tmp_path):
    scripts = json.dumps([{"scriptId": "7", "url": URL, "sourceText": "text"}])
    content = LAYOUTS["edge"].replace('"scripts": []', f'"scripts": {scripts}')
    assert session_of_bytes(content.encode(), tmp_path).trace.modules[0].source == b"text"
