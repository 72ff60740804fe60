import random
import struct
import uuid

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotlens import TraceError
from hotlens.binary.history import MISSING, History
from hotlens.store.parsing import parse_trace
from tests.support.etl_fixtures import JIT, reuse
from tests.support.etl_writer import CYCLES, EXE, QPC, ROOT, SYSTEM_TIME, Etl
from tests.support.sessions import folded_stacks, note_codes, session_of, session_of_bytes

pairs = st.lists(st.tuples(st.integers(-1, 2), st.integers(-9, 9)), max_size=60)


@given(pairs, pairs)
def test_a_history_agrees_with_a_plain_search(rows, asked):
    history = History(*np.array(rows, np.int64).reshape(-1, 2).T)
    questions = np.array(asked, np.int64).reshape(-1, 2).T
    answers = zip(*(find(*questions) for find in (history.latest, history.exact, history.next)), strict=True)
    for (wanted, at), answer in zip(asked, answers, strict=True):
        own = sorted((time, row) for row, (number, time) in enumerate(rows) if number == wanted)
        assert answer == (
            next((row for time, row in reversed(own) if time <= at), MISSING),
            next((row for time, row in own if time == at), MISSING),
            next((row for time, row in own if time >= at), MISSING),
        )


@pytest.mark.parametrize("clock", [QPC, SYSTEM_TIME, CYCLES])
@pytest.mark.parametrize("pointer", [4, 8])
def test_every_clock_and_header_type(clock, pointer, tmp_path):
    etl = Etl(pointer, clock).boot()
    etl.program(0, 100, "App", 7)
    etl.raw(500, struct.pack("<HH4x5s", 13, 0x9000, b"a WPP"))
    etl.sample(1000, 7, EXE, header="perf", counters=3)
    etl.sample(2000, 7, EXE, header="system")
    etl.sample(3000, 7, EXE, header="compact")
    for us, instance in ((4000, False), (5_000_000, True)):
        body = etl.pointers(EXE) + struct.pack("<II", 7, 1)
        etl.classic(us, uuid.UUID("ce1dbfb4-137e-4da6-87b0-3f59aa102cbc"), 46, body, instance=instance)
    session = session_of_bytes(etl.bytes(), tmp_path)
    assert folded_stacks(session) == {"app!?": 5}
    assert session.trace.metrics[0].time_ns.tolist() == [ms * 10**6 for ms in (1, 2, 3, 4, 5000)]
    assert session.info()["events"] == len(etl.records[0]) + 1


def test_a_full_compressed_buffer_that_holds_its_own_flags_is_whole(tmp_path):
    etl = Etl(compressed=True, buffer_size=1024)
    for number in range(2):
        etl.hook(number, 0x0BAD, bytes(1024 - 72 - 16))
    first, *full = etl.buffers()
    longer = [struct.pack("<I", len(buffer) + 4) + buffer[4:] + buffer[52:56] for buffer in full]
    session = session_of_bytes(b"".join([first, *longer]), tmp_path)
    assert session.info()["events"] == 3
    assert "damaged" not in note_codes(session)


def ten_buffers_of_ten(compressed):
    etl = Etl(compressed=compressed)
    for cpu in range(10):
        for us in range(10):
            etl.sample(cpu * 100 + us, 7, EXE + us, cpu=cpu)
    return [bytearray(buffer) for buffer in etl.buffers()]


DAMAGE = {
    "zeroed": lambda buffer: bytes(len(buffer)),
    "noise": lambda buffer: random.Random(1).randbytes(len(buffer)),
    "size too large": lambda buffer: struct.pack("<I", 3 * len(buffer)) + buffer[4:],
    "size past the end": lambda buffer: struct.pack("<I", 2**23) + buffer[4:],
    "size too small": lambda buffer: struct.pack("<I", 80) + buffer[4:],
    "first record": lambda buffer: buffer[:72] + b"\x01\xff\xfe\xfd" * 2 + buffer[80:],
    "half of it missing": lambda buffer: buffer[: len(buffer) // 2],
}


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_buffer_costs_only_itself(damage, compressed, tmp_path):
    buffers = ten_buffers_of_ten(compressed)
    buffers[4] = DAMAGE[damage](buffers[4])
    session = session_of_bytes(b"".join(buffers), tmp_path)
    assert session.top()["samples"] == 90
    assert note_codes(session) & {"damaged", "truncated"} == {"damaged"}


@pytest.mark.parametrize(
    ("compressed", "kept", "samples"), [(False, 0, 90), (False, 30, 90), (False, 150, 92), (True, 90, 90)]
)
def test_a_cut_file_keeps_its_whole_records(compressed, kept, samples, tmp_path):
    *buffers, last = ten_buffers_of_ten(compressed)
    session = session_of_bytes(b"".join(buffers) + last[:kept], tmp_path)
    assert session.top()["samples"] == samples
    assert note_codes(session) & {"damaged", "truncated"} == {"truncated"}


def test_space_that_was_never_written_is_no_damage(tmp_path):
    session = session_of_bytes(b"".join(ten_buffers_of_ten(False)) + bytes(300_000), tmp_path)
    assert not note_codes(session) & {"damaged", "truncated"}


def test_losses_are_noted(tmp_path):
    etl = reuse()
    etl.events_lost, etl.buffers_lost = 1234, 2
    info = session_of_bytes(etl.bytes(), tmp_path).info()
    assert info["lostEvents"] == 1234
    assert any("1,234 events and 2 buffers" in note["message"] for note in info["notes"])


@pytest.mark.parametrize("options", [{}, {"compressed": True}, {"pointer": 4}], ids=str)
def test_any_damage_gives_a_valid_trace_or_a_refusal(options, tmp_path):
    original, generator = reuse(buffer_size=1024, **options).bytes(), random.Random(3)
    opened = 0
    for _ in range(150):
        content = bytearray(original)
        for _ in range(generator.choice([1, 8, 60])):
            content[generator.randrange(len(content))] = generator.choice([0, 255, generator.randrange(256)])
        (tmp_path / "t").write_bytes(content)
        try:
            opened += parse_trace(tmp_path / "t").events > 0
        except TraceError as error:
            assert "\n" not in str(error)
    assert opened > 100


def write_sessions(folder, rundown_start_us=20_000):
    kernel, user = Etl().boot(), Etl(clock=SYSTEM_TIME, start_us=100)
    rundown = Etl(start_us=rundown_start_us)
    kernel.process(0, 100, "App.exe")
    kernel.image(0, 100, ROOT, "ntdll.dll", merged=False)
    kernel.sampled(1000, 100, 7, JIT, ROOT)
    kernel.end_us = 10_000
    user.gc(2000, 100, 7, 1, 500)
    rundown.method(rundown_start_us + 1, 100, 7, JIT, "A.Work")
    for name, etl in {
        "x.etl": user,
        "x.kernel.etl": kernel,
        "x.clrRundown.etl": rundown,
        "y.etl": reuse(),
    }.items():
        (folder / name).write_bytes(etl.bytes())
    return kernel, rundown


@pytest.mark.parametrize("opened", ["x.etl", "x.kernel.etl", "x.clrRundown.etl"])
def test_unmerged_files_are_one_trace(opened, tmp_path):
    write_sessions(tmp_path)
    session = session_of(tmp_path / opened)
    assert folded_stacks(session) == {"ntdll!?;A.Work()": 1}
    assert [(gc["pid"], gc["startMs"], gc["pauseMs"]) for gc in session.gc()["collections"]] == [
        (100, 2, 0.5)
    ]


def test_a_file_of_another_recording_is_left_out(tmp_path):
    write_sessions(tmp_path, rundown_start_us=3600 * 10**6)
    session = session_of(tmp_path / "x.etl")
    assert folded_stacks(session) == {"ntdll!?;?!?": 1}
    assert any("x.clrRundown.etl" in note["message"] for note in session.info()["notes"])


@pytest.mark.parametrize("opened", ["x.etl", "x.kernel.etl"])
def test_files_beside_their_merged_copy_do_not_count_twice(opened, tmp_path):
    merged, rundown = write_sessions(tmp_path)
    merged.records[1] = rundown.records[0]
    (tmp_path / "x.etl").write_bytes(merged.bytes())
    session = session_of(tmp_path / opened)
    assert folded_stacks(session) == {"ntdll!?;A.Work()": 1}
    assert session.info()["events"] == 1 + sum(map(len, merged.records.values()))


def test_an_unmerged_file_says_so(tmp_path):
    etl = Etl()
    etl.image(0, 100, EXE, "App.exe", merged=False)
    session = session_of_bytes(etl.bytes(), tmp_path)
    assert note_codes(session) == {"unmerged", "no-samples"}
    assert {"pid": 100, "name": "App", "samples": 0, "gcs": None} in session.info()["processes"]
