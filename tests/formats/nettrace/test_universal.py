"""Traces of dotnet-trace collect-linux."""

import json
import shutil

import pytest

from hotlens.query.filter import Filter
from tests.source.support import DEBUG_TRACE, SHAPES
from tests.support.command_line import hotlens_json
from tests.support.paths import CORPUS, needs_corpus
from tests.support.sessions import folded_stacks, note_codes, rows_by_name, session_of, session_of_bytes
from tests.support.universal_writer import JIT_MEMORY, UNIVERSAL, UniversalWriter

FIXTURE = UNIVERSAL / "shapes.nettrace.gz"
THREAD = (1, 1)
SPELLED_ALIKE = {"int Take(int value) => Burn();", "int Take<T>(int value) => Burn();"}


def lens_places(session, file):
    return {
        (lens["range"]["start"]["line"], lens["range"]["start"]["character"])
        for lens in session.annotate(file)["lenses"]
    }


def session_with(symbols, folder, source=None):
    """One sample in each symbol: {path: names}."""
    writer = UniversalWriter()
    for number, (path, names) in enumerate(symbols.items(), 1):
        writer.mapping(1, path, number << 20, 0x10000, names)
        for index in range(len(names)):
            writer.cpu(1 + index, THREAD, [(number << 20) + 0x100 * index])
    (folder / "trace").write_bytes(writer.finish())
    (folder / "Cart.cs").write_text(source or "")
    return session_of(folder / "trace", folder)


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """An EventPipe trace of the same build, away from its PDB, which only tokens can use."""
    return shutil.copyfile(DEBUG_TRACE, tmp_path_factory.mktemp("alone") / "debug.nettrace")


@needs_corpus
def test_the_planted_answers():
    truth = json.loads((CORPUS / "synthetic/universal-v6.truth.json").read_text(encoding="utf-8"))
    session = session_of(CORPUS / "synthetic/universal-v6.nettrace")
    info = session.info()
    assert (info["events"], info["lostEvents"]) == (truth["events"], 0)
    assert [(row["pid"], row["name"], row["samples"]) for row in info["processes"]] == [
        (process["pid"], process["name"], process["samples"]) for process in truth["processes"]
    ]
    for process in truth["processes"]:
        pid = process["pid"]
        top = session.top(Filter(process=pid, raw_stacks=True), limit=1000)
        assert (top["total"], top["estimated"]) == (process["samples"] * truth["interval_ms"], False)
        assert sorted(
            ((row["module"] or "?").lower(), row["selfSamples"], row["totalSamples"])
            for row in top["functions"]
        ) == sorted(
            (row["name"].partition("!")[0].replace("unknown", "?"), row["self"], row["total"])
            for row in process["functions"]
        )
        for tid, samples in process["samples_by_thread"].items():
            assert session.top(Filter(process=pid, thread=int(tid)))["samples"] == samples
        blocked = session.top(Filter(metric="blocked", process=pid))
        assert blocked["samples"] == process["cswitch_events"]
        assert blocked["total"] == process["switched_out_ns"] / 1e6
        assert session.top(Filter(metric="wall", process=pid))["total"] == top["total"] + blocked["total"]
    rows = rows_by_name(session)
    assert rows["Pricing.Total(Order)"]["selfSamples"] == 592
    assert rows["String.Concat(string, string)"]["totalSamples"] == 342
    assert rows["SocketPal.Send(SafeSocketHandle, ref int)"]["totalSamples"] == 73


@pytest.mark.parametrize("file", sorted((SHAPES / "src").glob("*.cs")), ids=lambda file: file.name)
def test_perf_map_names_get_the_lenses_that_the_runtime_s_events_get_without_a_pdb(file, alone):
    expected = lens_places(session_of(alone, SHAPES / "src"), file)
    missing = expected - lens_places(session_of(FIXTURE, SHAPES / "src"), file)
    lines = file.read_text(encoding="utf-8").splitlines()
    assert {lines[line].strip() for line, _ in missing} == (
        SPELLED_ALIKE if file.stem == "Parameters" else set()
    )


def test_a_function_is_on_the_same_declaration_either_way():
    def places(trace):
        rows = session_of(trace, SHAPES).top(limit=10**6, own_first=True)["functions"]
        return {row["name"]: row["location"] for row in rows if row["location"] and "#" not in row["name"]}

    events, symbols = places(DEBUG_TRACE), places(FIXTURE)
    common = events.keys() & symbols.keys()
    assert len(common) > 0.9 * len(events)
    assert [name for name in common if events[name] != symbols[name]] == []


def test_native_and_kernel_frames_belong_to_their_process():
    session = session_of(FIXTURE)
    assert folded_stacks(session, Filter(process="gzip")) == {"main;gzip!?": 1}
    assert folded_stacks(session, Filter(metric="blocked")) == {"main;schedule": 1}
    assert session.top(Filter(metric="blocked", from_ms=13, to_ms=100))["total"] == 30
    top = hotlens_json("top", FIXTURE, "--process", "gzip", "--addresses")
    assert (top["functions"][0]["name"], top["total"]) == ("gzip!+0x3800", 2)


def test_precompiled_code_is_one_function_with_its_later_tiers(tmp_path):
    session = session_with(
        {
            "/app/Shop.dll": [
                "System.Int32 Shop.Cart::Add(System.String[], Shop.Cart+Mode&)",
                "Shop.Cart::Clear()",
            ],
            JIT_MEMORY: [
                "instance int32 [Shop] Shop.Cart::Add(string[],valuetype Shop.Cart/Mode&)[QuickJitted]"
            ],
        },
        tmp_path,
        "namespace Shop; class Cart {\nint Add(string[] a, ref Mode m) => 1;\nvoid Clear(){}\nenum Mode {}}",
    )
    assert folded_stacks(session) == {"Cart.Add(string[], ref Mode)": 2, "Cart.Clear()": 1}
    assert {line for line, _ in lens_places(session, tmp_path / "Cart.cs")} == {1, 2}


def test_a_method_that_may_be_generic_gets_a_lens_only_if_it_has_no_twin(tmp_path):
    session = session_with(
        {JIT_MEMORY: [f"instance void [Shop] Shop.Cart::{name}()[Optimized]" for name in ("Fill", "Clear")]},
        tmp_path,
        "namespace Shop; class Cart {\nvoid Fill<T>() {}\nvoid Clear() {}\nvoid Clear<T>() {} }",
    )
    assert {line for line, _ in lens_places(session, tmp_path / "Cart.cs")} == {1}


def test_native_code_gets_lenses_by_name_but_not_the_system_s(tmp_path):
    source = tmp_path / "archive.cpp"
    source.write_text("void Archive::add(int n) {}\nvoid schedule() {}\nvoid start_thread() {}\n")
    symbols = {
        "/srv/packer": ["Archive::add(int)"],
        "vmlinux": ["schedule"],
        "/lib/libc.so.6": ["start_thread"],
    }
    assert {line for line, _ in lens_places(session_with(symbols, tmp_path), source)} == {0}


def test_the_lack_of_lines_has_its_true_reason():
    assert "only by name" in session_of(FIXTURE, SHAPES).annotate(SHAPES / "src/Split.cs")["caveat"]


def test_a_file_mapped_over_another_ends_its_symbols(tmp_path):
    writer = UniversalWriter(interval_ns=None)
    writer.mapping(1, "/bin/sh", 0x1000, 0x1000, ["expand"])
    writer.mapping(1, "/bin/ls", 0x1000, 0x1000, ms=5)
    writer.cpu(1, THREAD, [0x1010])
    writer.cpu(9, THREAD, [0x1010])
    writer.cpu(10, THREAD, [0x9000])
    session = session_of_bytes(writer.finish(), tmp_path)
    assert folded_stacks(session) == {"expand": 1, "ls!?": 1, "?!?": 1}
    assert [(metric["id"], metric["unit"]) for metric in session.info()["metrics"]] == [("cpu", "samples")]
    assert {"no-context-switches", "unresolved-frames"} <= note_codes(session)


def test_switches_alone_give_blocked_time_and_unreadable_events_a_note(tmp_path):
    writer = UniversalWriter()
    writer.mapping(1, "/bin/sh", 0x1000, 0x1000, ["wait"])
    writer.switch_out(1, THREAD, [0x1010], 500)
    writer.event("Universal.Events", 7, 2, b"\x80", THREAD, [0x1010])
    writer.event("Universal.System", 4, 2, b"\1\0\1\2\xff\xff", THREAD)
    session = session_of_bytes(writer.finish(), tmp_path)
    assert [(metric["id"], metric["total"]) for metric in session.info()["metrics"]] == [("blocked", 500)]
    assert {"no-samples", "damaged"} <= note_codes(session)


def test_gcs_are_those_of_their_process(tmp_path):
    writer = UniversalWriter()
    writer.suspension(10, 11, 15, thread=(7, 8))
    writer.collection(3, 12, 14, thread=(7, 8))
    writer.cpu(1, THREAD, [0x1010])
    (collection,) = session_of_bytes(writer.finish(), tmp_path).gc()["collections"]
    assert (collection["pid"], collection["number"], collection["pauseMs"]) == (7, 3, 5)
