"""pprof and speedscope files as other profilers write them."""

import json

import pytest

from hotlens import Filter, TraceError
from tests.support.exchange import lens_lines, metrics_of, opened
from tests.support.sessions import folded_stacks, note_codes, rows_by_name

HEAP = ["alloc_objects count", "alloc_space bytes", "inuse_objects count", "inuse_space bytes"]


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    return b"".join(
        varint(field << 3 | 2) + varint(len(value)) + value
        if isinstance(value, bytes)
        else varint(field << 3) + varint(value % 2**64)
        for field, value in fields
    )


def pprof(types, samples, drop="", keep="", file="main.c"):
    """`samples` has the values of each stack, whose frames are `name` or `name:line`."""
    strings, fields = {"": 0}, []

    def text(value):
        return strings.setdefault(value, len(strings))

    frames = list(dict.fromkeys(frame for stack in samples for frame in stack.split(";")))
    fields += [(1, message(*enumerate(map(text, each.split()), 1))) for each in types]
    for stack, values in samples.items():
        locations = [(1, frames.index(frame) + 1) for frame in reversed(stack.split(";"))]
        fields.append((2, message(*locations, *((2, value) for value in values))))
    for number, frame in enumerate(frames, 1):
        name, _, line = frame.partition(":")
        fields.append((4, message((1, number), (4, message((1, number), (2, int(line or 0)))))))
        fields.append((5, message((1, number), (2, text(name)), (4, text(file)))))
    fields += [(7, text(drop)), (8, text(keep))]
    return message(*fields, *((6, each.encode()) for each in strings))


def test_dropped_frames_count_for_their_caller(tmp_path):
    samples = {
        "main;load;malloc;grow": [600],
        "main;save;tc_new(unsigned long)": [400],
        "malloc;tc_keep": [1],
    }
    session = opened(tmp_path, pprof(["space bytes"], samples, drop="malloc|tc_.*", keep="tc_keep"))
    costs = {name: row["self"] for name, row in rows_by_name(session).items() if row["self"]}
    assert costs == {"load": 600, "save": 400, "tc_keep": 1}
    assert rows_by_name(session, Filter(raw_stacks=True))["grow"]["self"] == 600


@pytest.mark.parametrize("pattern", ["(a+)+b", "(a|a)" * 40, "[[:alpha:]]+", "("])
def test_a_pattern_that_cannot_be_used_is_told(pattern, tmp_path):
    session = opened(tmp_path, pprof(["samples count"], {f"main;{'a' * 60}": [1]}, drop=pattern))
    assert (folded_stacks(session), "interpreted" in note_codes(session)) == ({f"main;{'a' * 60}": 1}, True)


def test_a_heap_profile_of_a_stretch_of_time(tmp_path):
    samples = {"main;load": [40, 4 << 20, 8, 1 << 20], "main;cache": [10, 1 << 20, -6, -(1 << 19)]}
    session = opened(tmp_path, pprof(HEAP, samples))
    assert [(name, each[2]) for name, each in metrics_of(session).items()] == [
        ("alloc", 5 << 20),
        ("alloc_objects", 50),
    ]
    assert (rows_by_name(session)["load"]["self"], "interpreted" in note_codes(session)) == (4 << 20, True)
    with pytest.raises(TraceError, match="differences"):
        opened(tmp_path, pprof(HEAP, {"main;load": [-1, -8, 0, 0]}))


def test_node_s_pprof_gets_lenses(tmp_path):
    files = {"app.js": "function weigh() {\n}\n\nfunction main() {\n}\n"}
    session = opened(tmp_path, pprof(["samples count"], {"main:4;weigh:1": [3]}, file="/srv/app.js"), files)
    assert lens_lines(session, tmp_path / "app.js") == {1: 3, 4: 3}


def speedscope(frames, **profile):
    profile = {"type": "sampled", "unit": "milliseconds", "name": "main"} | profile
    return json.dumps({"shared": {"frames": frames}, "profiles": [profile]})


def each_once(tmp_path, file, *places, files=None):
    frames = [{"name": name, "file": file, "line": line, "col": column} for name, line, column in places]
    samples = [[row] for row in range(len(frames))]
    return opened(tmp_path, speedscope(frames, samples=samples, weights=[4] * len(frames)), files)


@pytest.mark.parametrize("file", ["https://example.test/app.min.js", "page.lua"])
def test_functions_on_one_line_differ_in_column(file, tmp_path):
    session = each_once(tmp_path, file, ("(anonymous)", 1, 10), ("(anonymous)", 1, 480))
    assert [row["self"] for row in rows_by_name(session).values()] == [4, 4]


def test_a_script_s_places_give_lenses(tmp_path):
    files = {"app.js": "function draw() {}\nrun(() => 1, () => 2);\n"}
    session = each_once(tmp_path, "/srv/app.js", ("draw", 1, 14), ("(anonymous)", 2, 14), files=files)
    assert lens_lines(session, tmp_path / "app.js") == {1: 1, 2: 1}


@pytest.mark.parametrize(
    ("file", "lines", "totals"),
    [("a.php", (3, 4, 9), [12]), ("a.js", (3, 4), [8]), ("a.go", (3, 9), [8]), ("a.py", (3, 9), [4, 4])],
)
def test_running_lines_are_one_function_and_namesakes_are_not(file, lines, totals, tmp_path):
    session = each_once(tmp_path, file, *(("run", line, 0) for line in lines))
    assert [row["total"] for row in rows_by_name(session).values()] == totals


@pytest.mark.parametrize(
    ("draw", "callback"),
    [
        ({"name": "draw (app.js:2)"}, {"name": "(anonymous) (app.js:3)"}),
        ({"name": "draw app.js:2"}, {"name": "(anonymous) app.js:3"}),
        ({"name": "draw (/my app/app.js:2:14)"}, {"name": "(anonymous function) (/my app/app.js:3:5)"}),
        ({"name": "draw", "file": "/srv/app.js:2:14"}, {"name": "", "file": "/srv/app.js:3:5"}),
        (
            {"name": "draw", "file": "app.js", "line": 1, "col": 13},
            {"name": "", "file": "app.js", "line": 2, "col": 4},
        ),
        (
            {"name": "draw", "file": "app.js", "line": 2},
            {"name": "(anonymous:L#3:C#5)", "file": "app.js", "line": 3},
        ),
        ({"name": "draw", "file": "https://example.test/app.js?v=2"}, None),
    ],
)
def test_every_spelling_of_a_script_s_place_gives_fresh_lenses(draw, callback, tmp_path):
    frames = [draw, callback] if callback else [draw]
    document = speedscope(frames, samples=[list(range(len(frames)))], weights=[4])
    session = opened(tmp_path, document, {"app.js": "\nfunction draw() {}\nrun(() => 1);\n"})
    lenses = session.annotate(tmp_path / "app.js")["lenses"]
    assert [each["range"]["start"]["line"] for each in lenses] == [1, 2][: len(frames)]
    assert not any(each["data"]["stale"] for each in lenses)


def test_a_script_s_running_lines_give_one_lens(tmp_path):
    files = {"app.js": "function draw() {\n  fill();\n  stroke();\n}\n"}
    session = each_once(tmp_path, "/srv/app.js", ("draw", 2, 0), ("draw", 3, 0), files=files)
    lenses = [each["data"] for each in session.annotate(tmp_path / "app.js")["lenses"]]
    assert [(each["totalSamples"], each["stale"]) for each in lenses] == [(2, False)]


def evented(tmp_path, text):
    """`+a0` opens a at 0 ms."""
    events = [
        {"type": "CO"[sign == "+"], "frame": "mabx".index(name), "at": int(at)}
        for sign, name, at in text.split()
    ]
    return opened(tmp_path, speedscope([{"name": each} for each in "mabx"], type="evented", events=events))


@pytest.mark.parametrize(
    "at_six", ["-a6 -x6 +b6 +x6", "+b6 +x6 -x6 -a6", "-a6 +b6 +x6 -x6", "-x6 -b6 -a6 +b6 +b6 +x6"]
)
def test_events_of_one_time_in_any_order(at_six, tmp_path):
    session = evented(tmp_path, f"+m0 +a0 +x0 {at_six} -x9 -b9 -m9")
    assert {name: row["total"] for name, row in rows_by_name(session).items()} == {
        "m": 9,
        "x": 9,
        "a": 6,
        "b": 3,
    }
    assert "interpreted" in note_codes(session)


def test_frames_that_cross_are_refused(tmp_path):
    with pytest.raises(TraceError, match="out of order"):
        evented(tmp_path, "+a0 +b1 -a2 -b3")
