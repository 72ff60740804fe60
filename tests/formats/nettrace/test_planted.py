"""Written traces, for layouts and mishaps that our recordings do not have."""

import gzip
import itertools
import struct

import pytest

from hotlens import Filter, TraceError
from hotlens.formats.nettrace.reader import program_name
from tests.support.nettrace_writer import RUNTIME, NettraceWriter
from tests.support.sessions import folded_stacks, note_codes, rows_by_name, session_of_bytes

WALL = Filter(metric="wall")
LOAD, UNLOAD = (RUNTIME, 143), (RUNTIME, 144)

each_layout = pytest.mark.parametrize(
    "layout", list(itertools.product([4, 5, 6], [4, 8], [True, False])), ids=str
)


@each_layout
def test_every_layout_gives_the_same_answers(layout, tmp_path):
    writer = NettraceWriter(*layout)
    main, work = writer.method("Main"), writer.method("Work", start=2 ** (8 * layout[1]) - 0x1000)
    for ms in range(3):
        writer.sample(ms, [main, work])
    writer.sequence_point()
    writer.drop(5)
    writer.sample(3, [main], thread=2)  # has the id that the other stack had
    writer.sample(4, [])
    writer.block(77, "FutureBlock", b"unknown to us")
    writer.drop(2)
    writer.sequence_point()
    session = session_of_bytes(writer.finish(), tmp_path)
    assert folded_stacks(session, WALL) == {
        "Program.Main();Program.Work()": 3,
        "Program.Main()": 1,
        "[no stack]": 1,
    }
    assert folded_stacks(session, Filter(metric="wall", thread=2)) == {"Program.Main()": 1}
    info = session.info()
    assert (info["events"], info["lostEvents"], info["processes"][0]["pid"]) == (7, 7, 4242)
    assert not {"truncated", "damaged"} & note_codes(session)


@pytest.mark.parametrize("layout", [(4, 8, True), (4, 4, False), (6, 8, True)], ids=str)
def test_a_cut_keeps_every_whole_event(layout, tmp_path):
    writer = NettraceWriter(*layout)
    for ms in range(4):
        writer.sample(ms, [0x1234])
    content = writer.finish()
    counts = []
    for length in range(len(content) - 360, len(content)):
        try:
            session = session_of_bytes(content[: max(length, 0)], tmp_path)
        except TraceError:
            continue
        assert "truncated" in note_codes(session)
        assert "damaged" not in note_codes(session)
        counts.append(session.info()["events"])
    assert counts == sorted(counts)
    assert set(counts) == {0, 1, 2, 3, 4}


def test_a_cut_gzip_keeps_what_came_before(tmp_path):
    writer = NettraceWriter()
    for ms in range(2000):
        writer.sample(ms * 1.37, [ms * 7919])
        writer.flush()
    packed = gzip.compress(writer.finish())
    session = session_of_bytes(packed[: len(packed) // 2], tmp_path)
    assert "truncated" in note_codes(session)
    assert 800 < session.info()["events"] < 1200


def test_a_damaged_block_costs_only_itself(tmp_path):
    writer = NettraceWriter()
    writer.sample(0, [1])
    writer.flush()
    writer.block(2, "EventBlock", struct.pack("<HH16x", 20, 1) + b"\xff" * 30)
    writer.sample(1, [1])
    session = session_of_bytes(writer.finish(), tmp_path)
    assert session.info()["events"] == 2
    assert "damaged" in note_codes(session)


def test_a_newer_version_is_refused(tmp_path):
    with pytest.raises(TraceError, match="version 7"):
        session_of_bytes(NettraceWriter(version=7).finish(), tmp_path)


def test_an_address_is_named_by_the_code_that_was_there_at_the_time(tmp_path):
    writer = NettraceWriter()
    address = writer.method("OnlyUnloaded", start=0x5000, event=UNLOAD, ms=10)
    writer.method("Loaded", start=0x5000, event=LOAD, ms=20)
    writer.method("Loaded", start=0x5000, event=UNLOAD, ms=30)
    writer.method("InRundown", start=0x4F00)
    for ms in (1, 21, 22, 31, 32, 33):
        writer.sample(ms, [address])
    stacks = folded_stacks(session_of_bytes(writer.finish(), tmp_path), WALL)
    assert stacks == {"Program.OnlyUnloaded()": 1, "Program.Loaded()": 2, "Program.InRundown()": 3}


def test_a_sample_weighs_the_time_since_the_last_tick_up_to_a_cap(tmp_path):
    writer = NettraceWriter()
    names = ["Usual", "Late", "AfterHole", "AfterGc"]
    usual, late, after_hole, after_gc = map(writer.method, names)
    ticks = [*((2 * n, usual) for n in range(10)), (25, late), (5025, after_hole), (5127, after_gc)]
    for ms, address in ticks:
        writer.sample(ms, [address], thread=1)
        writer.sample(ms + 0.01, [address], thread=2)
    writer.suspension(5026, 5026.1, 5126)
    writer.collection(1, 5027, 5125)
    session = session_of_bytes(writer.finish(), tmp_path)
    for metric, expected in (("wall", [20, 7, 25, 102]), ("cpu", [20, 7, 25, 2])):
        rows = rows_by_name(session, Filter(metric=metric, thread=2))
        assert [rows[f"Program.{name}()"]["total"] for name in names] == pytest.approx(expected)


def test_cpu_never_exceeds_the_processors(tmp_path):
    writer = NettraceWriter(processors=2)
    work = writer.method("Work")
    for ms, thread in itertools.product(range(10), range(1, 9)):
        writer.sample(ms + thread / 1000, [work], thread)
    session = session_of_bytes(writer.finish(), tmp_path)
    assert (session.top()["total"], session.top(WALL)["total"]) == pytest.approx((20, 80))


def pauses_of(writer, tmp_path):
    session = session_of_bytes(writer.finish(), tmp_path)
    return {row["number"]: row["pauseMs"] for row in session.gc()["collections"]}, session


def test_a_background_gc_has_its_own_pauses_and_not_those_inside_it(tmp_path):
    writer = NettraceWriter()
    writer.suspension(10, 10.5, 12)
    writer.collection(1, 11, 100, generation=2, gc_type=1)
    writer.suspension(20, 21, 22, reason=0, thread=9)  # the sampler's
    writer.suspension(30, 31, 40)
    writer.collection(2, 32, 39, gc_type=2)
    writer.collection(2, 32.01, None, gc_type=2)  # logged twice
    # Asked for while the foreground GC's suspension is in force.
    writer.suspension(35, 41, 44, reason=6, thread=5)
    pauses, session = pauses_of(writer, tmp_path)
    assert pauses == pytest.approx({1: 2 + 4, 2: 10})
    assert sum(session.timeline(buckets=7)["gcPauseMs"]) == pytest.approx(16)


def test_a_pause_with_lost_events_is_unknown(tmp_path):
    writer = NettraceWriter()
    writer.collection(1, 5, 6)  # its suspension began before the recording
    writer.suspension(10, 11, 15)
    writer.collection(2, 12, 14)
    writer.suspension(20, 21, 900)  # the restart is that of a much later GC
    writer.collection(3, 22, None)
    writer.suspension(950, 951, None)
    writer.collection(50, 952, 953)
    pauses, session = pauses_of(writer, tmp_path)
    assert pauses == {1: None, 2: 5, 3: None, 50: None}
    assert "incomplete-gcs" in note_codes(session)
    assert "at least 5.0 ms" in session.gc()["label"]


def test_without_gc_events_the_count_is_unknown(tmp_path):
    writer = NettraceWriter()
    writer.sample(1, [1])
    _, session = pauses_of(writer, tmp_path)
    assert (session.gc()["count"], session.gc()["totalPauseMs"], session.timeline()["gcPauses"]) == (
        None,
    ) * 3
    assert "no-gc-events" in note_codes(session)


@pytest.mark.parametrize(
    ("command_line", "name"),
    [
        ("/usr/share/dotnet/dotnet /srv/shop/Shop.Api.dll --port 80", "Shop.Api"),
        (r'"C:\Program Files\dotnet\dotnet.exe" exec "C:\my app\Shop.dll"', "Shop"),
        ("/srv/shop/Shop.Api --plugin Other.dll", "Shop.Api"),
        ("", None),
    ],
)
def test_a_process_is_named_after_its_application(command_line, name):
    assert program_name(command_line) == name
