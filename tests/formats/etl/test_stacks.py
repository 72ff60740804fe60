import struct
import uuid

import pytest

from hotlens import Filter
from hotlens.ingest.addresses import with_addresses
from hotlens.session.session import Session
from tests.support.etl_fixtures import ETL, JIT, SCENARIOS
from tests.support.etl_writer import CLOSING, END, EXE, ROOT, RUNTIME, START, Etl, wide
from tests.support.sessions import folded_stacks, note_codes, session_of, session_of_bytes


def machine(**options):
    etl = Etl(**options).boot()
    etl.program(0, 100, "App", 7)
    return etl


@pytest.fixture
def read(tmp_path):
    return lambda etl: session_of_bytes(etl.bytes(), tmp_path)


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_fixtures_are_what_their_script_writes(name):
    assert (ETL / name).read_bytes() == SCENARIOS[name]().bytes()


@pytest.mark.parametrize("name", ["reuse.etl", "reuse-32bit.etl", "reuse-compressed.etl"])
def test_keys_thread_ids_and_halves_are_resolved_at_their_time(name):
    session = session_of(ETL / name)
    assert folded_stacks(session, Filter(process="first.exe")) == {
        "ntdll!?;Job.Main();Job.Parse()": 3,
        "ntdll!?;Job.Main();Job.Write();ntoskrnl!?;ntoskrnl!?": 2,
        "BROKEN;ntoskrnl!?": 1,
    }
    assert folded_stacks(session, Filter(process=200)) == {"ntdll!?;second!?": 1}
    assert note_codes(session) == {
        "broken-stacks",
        "unresolved-frames",
        "no-context-switches",
        "no-inline-data",
    }


def test_only_interrupts_are_kept_of_idle_and_each_cpu_has_its_own(read):
    etl = machine()
    etl.image(0, 4, etl.kernel + 0x200000, "disk.sys")
    etl.sample(500, 0, etl.kernel)
    for cpu, leaf in enumerate((etl.kernel + 4, etl.kernel + 0x200004)):
        etl.sample(1000, 0, leaf, flags=1 + cpu, cpu=cpu)
        etl.walk(1001, 1000, 0, 0, [leaf, etl.kernel], cpu)
    session = read(etl)
    assert session.top()["samples"] == 0
    assert folded_stacks(session, Filter(process=0)) == {
        "ntoskrnl!?;ntoskrnl!?": 1,
        "ntoskrnl!?;disk.sys!?": 1,
    }


def test_nothing_is_dropped(read):
    etl = machine()
    etl.sample(1000, 7, EXE)
    etl.sample(2000, 7, 0)
    etl.sampled(3000, 100, 7, EXE, 0x1234)
    etl.sampled(4000, 100, 8, EXE + 4, EXE)  # a thread without thread events
    etl.sample(5000, 99, etl.kernel)  # and one that nothing places
    etl.sample(6000, 7, etl.kernel)
    etl.use_key(6001, 6000, 100, 7, 0x77, kernel=True)  # never defined
    etl.walk(6002, 6000, 100, 7, [EXE, ROOT])
    session = read(etl)
    assert folded_stacks(session, Filter(process="App")) == {
        "app!?": 1,
        "[no stack]": 1,
        "BROKEN;?!?;app!?": 1,
        "app!?;app!?": 1,
        "ntdll!?;app!?;ntoskrnl!?": 1,
    }
    assert {"pid": None, "name": None, "samples": 1, "gcs": None} in session.info()["processes"]
    assert "?!?;app!?" in folded_stacks(session, Filter(raw_stacks=True))


def test_a_key_whose_definition_is_lost_does_not_get_the_next_one(read):
    etl = machine()
    for us, address in ((1000, ROOT), (2000, EXE)):
        etl.sample(us, 7, address)
        etl.use_key(us + 1, us, 100, 7, 0x77)
    etl.define_key(9000, 0x77, [EXE, ROOT], closing=True)
    session = read(etl)
    assert folded_stacks(session) == {"ntdll!?": 1, "ntdll!?;app!?": 1}
    assert "no-stacks" in note_codes(session)


def test_a_reused_pid_and_reused_addresses_keep_their_own_code(read):
    etl = machine()
    etl.image(100, 100, 0x5000000, "one.dll", START)
    etl.image(1500, 100, 0x5000000, "one.dll", END)
    etl.image(2500, 100, 0x5000000, "two.dll", START)
    etl.method(100, 100, 7, JIT, "A.Old", event=(RUNTIME, 143))
    for us in (1000, 2000, 3000):
        etl.sampled(us, 100, 7, 0x5000004, JIT, ROOT)
    etl.program(4000, 100, "App", 7, opcode=END)
    etl.program(5000, 100, "App", 7, opcode=START)
    etl.sampled(6000, 100, 7, 0x5000004, JIT, ROOT)
    etl.method(9000, 100, 7, JIT, "B.New", pointer=4)
    session = read(etl)
    assert folded_stacks(session, Filter(process="app")) == {
        "ntdll!?;A.Old();one!?": 1,
        "ntdll!?;A.Old();?!?": 1,
        "ntdll!?;A.Old();two!?": 1,
        "ntdll!?;B.New();?!?": 1,
    }
    assert [row["samples"] for row in session.info()["processes"] if row["pid"] == 100] == [3, 1]
    assert next(m.pdb.path for m in session.trace.modules if m.name == "two") == "two.pdb"


def test_a_wrapped_circular_file_is_named_by_its_closing_events(tmp_path):
    etl = Etl(buffer_size=512)
    etl.circular = True
    for us in range(1000, 21_000, 1000):
        etl.sampled(us, 100 if us <= 5000 else 200, 7, EXE, ROOT)
    etl.program(5500, 100, "Early", 7, opcode=END)
    etl.program(30_000, 200, "Late", 7, opcode=CLOSING)
    etl.interval(30_000, 0x0F4A, 1000, 1000)
    first, *rest = etl.buffers()
    session = session_of_bytes(b"".join([first, *rest[3:], *rest[:3]]), tmp_path)
    assert folded_stacks(session) == {"ntdll!?;early!?": 5, "ntdll!?;late!?": 15}
    assert session.top()["total"] == 20


def test_samples_weigh_the_interval_of_their_time(read):
    etl = machine()
    etl.interval(100, 0x0F48, 50, 50, source=19)
    etl.interval(1500, 0x0F48, 125, 1000)
    for us in (1000, 2000, 2125):
        etl.sample(us, 7, EXE)
    assert read(etl).top()["total"] == 1.25


def test_without_an_interval_the_unit_is_samples(read):
    etl = Etl().boot(interval_us=None)
    etl.sample(1000, 7, EXE)
    assert [read(etl).top()[field] for field in ("unit", "total")] == ["samples", 1]


def test_threads_have_names(read):
    etl = machine()
    etl.thread(10, 100, 8, START, "Reader")
    etl.hook(20, 0x0548, struct.pack("<II", 100, 7) + wide("Größe"))
    assert {(t.tid, t.name) for t in read(etl).trace.threads if t.tid} == {(7, "Größe"), (8, "Reader")}


def test_a_missing_rundown_is_noted_for_managed_processes_only(read):
    etl = machine()
    etl.sampled(1000, 100, 7, JIT, ROOT)
    assert "no-rundown" not in note_codes(read(etl))
    etl.image(0, 100, 0x5000000, "coreclr.dll")
    assert "no-rundown" in note_codes(read(etl))
    etl.method(9000, 100, 7, JIT + 0x100, "A.Other")
    assert "no-rundown" not in note_codes(read(etl))


def test_addresses_can_stand_in_for_missing_names(read):
    etl = machine()
    for us, leaf in ((1000, EXE + 0x1A), (2000, EXE + 0x1A), (3000, 0xFFFF9000_00000010)):
        etl.sampled(us, 100, 7, leaf, ROOT)
    session = Session(with_addresses(read(etl).trace), None)
    assert folded_stacks(session) == {"ntdll!+0x10;app!+0x1a": 2, "ntdll!+0x10;?!0xffff900000000010": 1}


def test_any_event_gets_its_stack_however_that_was_logged(tmp_path):
    etl = machine()
    for number, name in enumerate(("Carried", "Narrow", "Late", "Walked", "Own")):
        etl.method(90_000, 100, 7, JIT + number * 0x100, f"A.{name}", token=number + 1)
    etl.sampled(500, 100, 7, EXE, ROOT)
    etl.event(1000, 100, 7, RUNTIME, 80, stack=[JIT, ROOT])
    etl.event(2000, 100, 7, RUNTIME, 80, stack=[JIT + 0x100, EXE, ROOT], pointer=4)
    etl.event(3000, 100, 7, RUNTIME, 80, stack=[etl.kernel])
    etl.event(3100, 100, 7, uuid.UUID("b675ec37-bdb6-4648-bc92-f3fdc74d3ca2"), 18, stack=[JIT + 0x200, ROOT])
    etl.event(4000, 100, 7, RUNTIME, 80)
    etl.walk(4001, 4000, 100, 7, [JIT + 0x300, ROOT])
    own_stack = struct.pack("<4xI", 2) + etl.pointers(JIT + 0x400, ROOT, 0x999)
    etl.event(5000, 100, 7, RUNTIME, 80)
    etl.event(5001, 100, 7, RUNTIME, 82, own_stack, cpu=1)
    etl.event(6000, 100, 7, RUNTIME, 80)
    etl.event(6100, 100, 7, RUNTIME, 10)  # the stack that follows is this event's
    etl.event(6101, 100, 7, RUNTIME, 82, own_stack)
    session = session_of_bytes(etl.bytes(), tmp_path)
    assert folded_stacks(session) == {"ntdll!?;app!?": 1}
    assert folded_stacks(session, Filter(metric="exceptions", raw_stacks=True)) == {
        "ntdll!?;A.Carried()": 1,
        "ntdll!?;app!?;A.Narrow()": 1,
        "ntdll!?;A.Late();ntoskrnl!?": 1,
        "ntdll!?;A.Walked()": 1,
        "ntdll!?;A.Own()": 1,
        "[no stack]": 1,
    }
