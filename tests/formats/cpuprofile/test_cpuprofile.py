import gzip
import json
from collections import Counter

import pytest

from hotlens import Filter, TraceError
from tests.support.paths import corpus_cases
from tests.support.sessions import folded_stacks, note_codes, rows_by_name, session_of, session_of_bytes
from tests.support.shop import SHOP

RAW = Filter(metric="wall", raw_stacks=True)
PROFILES = [*sorted(SHOP.glob("*.cpuprofile.gz")), *corpus_cases("*/*.cpuprofile", 6)]


def document(path=SHOP / "node24-shop.cpuprofile.gz"):
    content = path.read_bytes()
    return json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)


@pytest.fixture
def opened(tmp_path):
    return lambda profile, **options: session_of_bytes(json.dumps(profile, **options).encode(), tmp_path)


def small(samples, deltas):
    names = ["(root)", "f", "g", "(idle)", "(garbage collector)"]
    nodes = [
        {
            "id": node,
            "callFrame": {
                "functionName": name,
                "url": "a.js" * (len(name) == 1),
                "lineNumber": node if len(name) == 1 else -1,
            },
        }
        for node, name in enumerate(names)
    ]
    nodes[0]["children"] = [1, 2, 3, 4]
    return {"nodes": nodes, "startTime": 500, "endTime": 10_500, "samples": samples, "timeDeltas": deltas}


@pytest.mark.parametrize("path", PROFILES, ids=lambda path: path.name)
def test_every_sample_is_kept(path):
    assert session_of(path).top(RAW)["samples"] == len(document(path)["samples"])


def test_recursion_counts_once():
    profile = document()
    parents = {child: node["id"] for node in profile["nodes"] for child in node.get("children", ())}
    names = {node["id"]: node["callFrame"]["functionName"] for node in profile["nodes"]}

    def is_under(node):
        return node in parents and (names[node] == "countBundles" or is_under(parents[node]))

    rows = rows_by_name(session_of(SHOP / "node24-shop.cpuprofile.gz"), RAW)
    assert rows["countBundles"]["totalSamples"] == sum(map(is_under, profile["samples"]))


def test_deltas_are_signed_gaps_before_their_samples(opened):
    session = opened(small([1, 2, 1, 3], [1000, 4000, -3000, 7000]))  # at 1, 5, 2 and 9 ms
    rows = rows_by_name(session, RAW)
    assert [rows[name]["self"] for name in ("f", "g", "(idle)")] == [4, 4, 1]
    assert session.top()["total"] == 8


def test_gc_is_charged_to_the_stack_before_it_unless_that_was_idle(opened):
    session = opened(small([1, 4, 4, 3, 4, 2], [1000] * 6))
    assert folded_stacks(session) == {"f": 1, "f;(garbage collector)": 2, "(garbage collector)": 1, "g": 1}
    assert [(row["startMs"], row["pauseMs"], row["interrupted"]) for row in session.gc()["collections"]] == [
        (2, 2, "f"),
        (5, 1, None),
    ]


def test_line_ticks_are_kept():
    trace = session_of(SHOP / "node24-shop.cpuprofile.gz").trace
    table, expected, found = trace.line_ticks, Counter(), Counter()
    for node in document()["nodes"]:
        if node["callFrame"]["functionName"] == "checksum":
            expected.update({entry["line"]: entry["ticks"] for entry in node.get("positionTicks", ())})
    for stack, line, ticks in zip(table.stack, table.line, table.ticks, strict=True):
        if trace.functions[trace.frames.function[trace.stacks.frame[stack]]].name == "checksum":
            found[line] += ticks
    assert found == expected and found[50]


def test_other_layouts_give_the_same_stacks(opened):
    profile = document()
    expected = folded_stacks(opened(profile), RAW)
    nodes = {node["id"]: node for node in profile["nodes"]}

    def nested(node):
        frame = node["callFrame"]
        place = {key: frame[key] + 1 for key in ("lineNumber", "columnNumber")}
        return {
            **frame,
            **place,
            "id": node["id"],
            "hitCount": profile["samples"].count(node["id"]),
            "children": [nested(nodes[child]) for child in node.get("children", ())],
        }

    old = {"head": nested(nodes[1]), "startTime": 10, "endTime": 12}
    timed = {
        **old,
        "samples": profile["samples"],
        "timestamps": [10**7 + 1000 * n for n in range(len(profile["samples"]))],
    }
    assert folded_stacks(opened(timed), RAW) == folded_stacks(opened(old), RAW) == expected
    assert opened(old).top(RAW)["total"] == pytest.approx(2000) and "no-times" in note_codes(opened(old))
    assert folded_stacks(opened({"profile": profile}, indent=1, sort_keys=True), RAW) == expected
    for node in profile["nodes"]:
        for child in node.pop("children", ()):
            nodes[child]["parent"] = node["id"]
    assert folded_stacks(opened({**profile, "nodes": profile["nodes"][::-1]}), RAW) == expected


def test_damage(opened, tmp_path):
    content = json.dumps(small([1, 2, 1], [1000, 1000, 1000]))
    assert session_of_bytes(content.encode("utf-16"), tmp_path).top()["samples"] == 3
    cut = session_of_bytes(content[:-4].encode(), tmp_path)
    assert cut.top()["samples"] == 2 and note_codes(cut) == {"truncated"}
    assert folded_stacks(opened(small([1, 99], [1, 1]))) == {"f": 1, "[unknown]": 1}
    assert note_codes(opened(small([], []))) == {"no-samples"}
    for faulty in (small([1, "x"], [1, 1]), small([1], [1e300]), {**small([1], [1]), "nodes": []}):
        with pytest.raises(TraceError):
            opened(faulty)


@pytest.mark.parametrize("renumbered", [lambda node: -node, lambda node: node * 10**12, float])
def test_ids_may_be_any_numbers(opened, renumbered):
    profile = document()
    expected = folded_stacks(opened(profile), RAW)
    for node in profile["nodes"]:
        node |= {"id": renumbered(node["id"]), "children": [*map(renumbered, node.get("children", ()))]}
    profile["samples"] = [*map(renumbered, profile["samples"])]
    assert folded_stacks(opened(profile), RAW) == expected
    assert folded_stacks(opened(small([1, 1.5, 10**30], [1, 1, 1]))) == {"f": 1, "[unknown]": 2}


@pytest.mark.parametrize(
    ("written", "shown"), [(rb"a\ud83d", "a?"), (b"a\xff", "a\ufffd"), (b"a\tb", "a\tb"), (rb"a\"]", 'a"]')]
)
def test_a_name_may_hold_what_strict_json_may_not(tmp_path, written, shown):
    content = json.dumps(small([1, 2], [1000, 1000])).encode().replace(b'"f"', b'"%s"' % written)
    assert set(rows_by_name(session_of_bytes(content, tmp_path), RAW)) == {shown, "g"}


def test_a_cut_anywhere_in_the_times_keeps_the_whole_ones(tmp_path):
    content = json.dumps(small([1, 2, 1], [1000, 1000, 1000]), indent=1).encode()
    first = content.rindex(b"[") + 1
    for end in range(first, content.rindex(b"]") + 1, 3):
        trace = session_of_bytes(content[:end], tmp_path).trace
        assert trace.events == content[first:end].count(b",")
        assert "truncated" in {note.code for note in trace.notes}


def test_nodes_in_a_circle_hang_from_no_root(opened):
    profile = small([1, 2], [1000, 1000])
    profile["nodes"][2]["children"] = [2]
    assert folded_stacks(opened(profile)) == {"f": 1, "[unknown]": 1}
