"""The runtime's events in traces of dotnet-trace collect-linux."""

import struct

import pytest

from hotlens.query.filter import Filter
from tests.support.nettrace_writer import RUNTIME, wide
from tests.support.sessions import session_of, session_of_bytes
from tests.support.universal_writer import JIT_MEMORY, KERNEL, UNIVERSAL, UniversalWriter

THREAD = (1, 1)
MAIN, WORK, THROW_HELPER, INTEROP, STUB = range(0x100010, 0x100510, 0x100)
RUNTIME_CODE, LIBC, CORE_LIBRARY, OWN_LIBRARY, NOWHERE = range(0x200010, 0x700010, 0x100000)
LOGGING = [RUNTIME_CODE, RUNTIME_CODE + 0x800, LIBC, KERNEL + 8]


def self_costs(session, metric, **chosen):
    rows = session.top(Filter(metric=metric, **chosen))["functions"]
    return {row["shortName"]: row["self"] for row in rows if row["self"]}


def test_gcs_and_allocations_of_a_whole_file():
    session = session_of(UNIVERSAL / "gc.nettrace")
    fields = ("generation", "reason", "heapCount", "heapBeforeBytes", "compacted")
    assert [tuple(row[field] for field in fields) for row in session.gc(sort="time")["collections"]] == [
        (0, "alloc-small", 1, 4_000_000, True),
        (1, "alloc-small", 1, 4_000_000, True),
        (2, "alloc-large", 1, 4_000_000, True),
    ]
    assert list(self_costs(session, "alloc")) == ["Program.Make()"]
    assert list(self_costs(session, "alloc", raw_stacks=True)) == ["user_event_perf"]


def test_each_event_has_the_version_of_its_own_label_or_else_the_newest(tmp_path):
    writer = UniversalWriter()
    for number, version in enumerate([2, 0, None, 0, 2], 1):
        writer.event(RUNTIME, 1, number, struct.pack("<IIIIH", number, 1, 4, 0, 0), THREAD, version=version)
        if number == 3:  # the same ids then stand for other versions
            writer.sequence_point()
    rows = session_of_bytes(writer.finish(), tmp_path).gc(sort="time")["collections"]
    old, new = (None, "induced"), (1, "alloc-large")
    assert [(row["generation"], row["reason"]) for row in rows] == [new, old, new, old, new]


@pytest.mark.parametrize(
    ("metric", "between", "charged"),
    [
        ("alloc", [STUB], "Program.Work()"),
        ("alloc", [CORE_LIBRARY], "System.Private.CoreLib!?"),
        ("exceptions", [RUNTIME_CODE, THROW_HELPER, INTEROP], "Program.Work()"),
        ("exceptions", [RUNTIME_CODE, CORE_LIBRARY], "Program.Work()"),
        ("exceptions", [OWN_LIBRARY], "Lib!?"),
        ("contention", [CORE_LIBRARY], "Program.Work()"),
        ("contention", [NOWHERE], "?!?"),
    ],
)
def test_an_event_is_charged_to_the_managed_code_that_caused_it(metric, between, charged, tmp_path):
    writer = UniversalWriter()
    names = [
        "void [App] App.Program::Main()[QuickJitted]",
        "void [App] App.Program::Work()[OptimizedTier1]",
        "void [System.Private.CoreLib] System.Runtime.EH::DispatchEx()[OptimizedTier1]",
        "void [System.Private.CoreLib] dynamicClass::IL_STUB_PInvoke()[Optimized]",
        "stub<7> AllocateTemporaryEntryPoints<PRECODE_STUB>",
    ]
    writer.mapping(1, JIT_MEMORY, MAIN - 0x10, 0x1000, names)
    writer.mapping(1, "/dotnet/libcoreclr.so", RUNTIME_CODE - 0x10, 0x1000, ["IL_Throw"])
    writer.mapping(1, "/lib/ld-musl-x86_64.so.1", LIBC - 0x10, 0x1000, ["writev"])
    writer.mapping(1, "/dotnet/System.Private.CoreLib.dll", CORE_LIBRARY - 0x10, 0x1000)
    writer.mapping(1, "/app/Lib.dll", OWN_LIBRARY - 0x10, 0x1000)
    writer.mapping(1, "vmlinux", KERNEL, 2**47 - 1)
    event_id, payload = {
        "alloc": (10, struct.pack("<IIHQQ", 100_000, 0, 0, 100_000, 1) + wide("Order")),
        "exceptions": (80, wide("Failure")),
        "contention": (81, bytes(27)),
    }[metric]
    writer.event(RUNTIME, event_id, 1, payload, THREAD, [LIBC, MAIN, WORK, *between, *LOGGING][::-1])
    writer.event(RUNTIME, 91, 2, bytes(3), THREAD)
    assert list(self_costs(session_of_bytes(writer.finish(), tmp_path), metric)) == [charged]
