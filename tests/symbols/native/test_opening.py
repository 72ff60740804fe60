"""Traces of native code, opened as users open them."""

import os
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from hotlens import Filter, open_trace
from hotlens.store import overlay
from tests.support.command_line import hotlens, hotlens_json
from tests.support.native import (
    CHECKSUM,
    DISTANCE,
    IMAGE,
    KEY,
    LENGTH,
    MAIN,
    NATIVE,
    PDB,
    PLAN,
    SQUARE,
    identity,
    put,
    write_trace,
)  # fmt: skip
from tests.support.sessions import note_codes


def stacks(session, **chosen):
    rows = session.stacks(Filter(**chosen))["stacks"]
    return {tuple(frame["name"] for frame in row["frames"][1:]): row["samples"] for row in rows}


def module(session, name="routes"):
    return next(row for row in session.symbols()["modules"] if row["name"] == name)


def test_a_pdb_names_frames_and_is_kept_after_a_rebuild(tmp_path, monkeypatch):
    trace = write_trace(tmp_path)
    unnamed = open_trace(trace, workspace=tmp_path)
    assert module(unnamed)["status"] == "not-found"
    assert module(unnamed)["reasons"] == ["routes.pdb was not found on this machine."]

    put(PDB, tmp_path / "routes.pdb")
    monkeypatch.setattr("hotlens.store.loading.parse_in_child", lambda *_: pytest.fail("parsed again"))
    session = open_trace(trace, workspace=tmp_path)
    rest = {(MAIN, PLAN, CHECKSUM): 3, (MAIN, PLAN): 1, ("ntdll!?",): 1}
    assert stacks(session) == {(MAIN, PLAN, LENGTH, DISTANCE, SQUARE): 5, **rest}
    assert stacks(session, raw_stacks=True) == {(MAIN, PLAN, LENGTH): 5, **rest}
    assert session.trace.functions[: len(unnamed.trace.functions)] == unnamed.trace.functions
    assert [(row["name"], row["samples"], row["namedSamples"]) for row in session.symbols()["modules"]] == [
        ("routes", 9, 9),
        ("ntdll", 1, 0),
    ]
    (note,) = (note for note in session.info()["notes"] if note["code"] == "unresolved-frames")
    assert (note["count"], note["message"][:15]) == (1, "1 of 10 samples")

    assert session.callers("distance")["callers"][0]["name"] == LENGTH

    # One address in plan is line 14 as a return address, and line 15 where it was running.
    frames, tree = session.trace.frames, session.trace.stacks
    plan = session.callers(PLAN)["function"]["id"]
    nodes = [node for node, frame in enumerate(tree.frame[1:], 1) if frames.function[frame] == plan]
    assert {(node in tree.parent, frames.line[tree.frame[node]]) for node in nodes} == {
        (True, 14),
        (False, 15),
    }

    monkeypatch.setattr(overlay, "run_child", lambda *_: pytest.fail("read again"))
    assert stacks(open_trace(trace, workspace=tmp_path)) == stacks(session)
    (tmp_path / "routes.pdb").unlink()
    later = open_trace(trace, workspace=tmp_path)
    assert stacks(later) == stacks(session)
    assert "changed or gone since" in module(later)["label"]


def test_a_pdb_rewritten_with_the_same_size_and_time_is_read_again(tmp_path):
    trace, pdb, content = write_trace(tmp_path), tmp_path / "routes.pdb", PDB.read_bytes()
    for written, status in (bytes(len(content)), "unreadable"), (content, "resolved"):
        pdb.write_bytes(written)
        os.utime(pdb, (10**9, 10**9))
        assert module(open_trace(trace, workspace=tmp_path))["status"] == status


def test_nothing_is_started_when_no_file_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(overlay, "run_child", lambda *_: pytest.fail("a child was started"))
    session = open_trace(write_trace(tmp_path), workspace=tmp_path)
    assert session.trace is session.found_symbols.base


def test_numba_stays_out_of_the_asking_process(tmp_path):
    put(PDB, tmp_path / "routes.pdb")
    script = "import hotlens, sys; print(hotlens.open_trace('routes.etl').top(), 'numba' in sys.modules)"
    write_trace(tmp_path)
    output = subprocess.check_output([sys.executable, "-X", "utf8", "-c", script], cwd=tmp_path)
    assert b"square" in output
    assert output.split()[-1] == b"False"


def test_the_commands_use_a_zips_pdbs_also_with_addresses_and_for_a_baseline(tmp_path):
    trace = write_trace(tmp_path / "elsewhere")
    with zipfile.ZipFile(tmp_path / "routes.etl.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(trace, "routes.etl")
        archive.write(PDB, rf"symbols\routes.pdb\{KEY}\routes.pdb")
    top = hotlens_json("top", "routes.etl.zip", "--addresses", cwd=tmp_path)["functions"]
    assert {row["name"] for row in top if row["self"]} == {SQUARE, CHECKSUM, PLAN, "ntdll!+0x500"}
    table = hotlens("symbols", "routes.etl.zip", "--addresses", cwd=tmp_path).stdout
    assert "Symbols for 1 of 2 native modules. They name 9 of the 10 samples" in table
    assert "ntdll.pdb was not found" in table

    diff = hotlens_json("diff", trace, "routes.etl.zip", "--symbols", PDB.parent, cwd=tmp_path)
    assert {row["name"]: (row["before"], row["after"]) for row in diff["functions"]}[SQUARE] == (5, 5)


@pytest.mark.parametrize("wrong", [{"age": 2}, {"guid": "ab" * 16}])
def test_files_of_another_build_are_reported_and_not_used(tmp_path, wrong):
    trace = write_trace(tmp_path, replace(identity(), **wrong))
    session = open_trace(trace, workspace=NATIVE)
    assert (module(session)["status"], module(session)["namedSamples"]) == ("mismatch", 0)
    assert [KEY in reason for reason in module(session)["reasons"]] == [True, True]  # the PDB and the .exe
    assert "pdb-mismatch" in note_codes(session)
    assert session.trace is session.found_symbols.base


def test_a_damaged_pdb_is_reported_and_exports_stand_in(tmp_path):
    (tmp_path / "routes.pdb").write_bytes(PDB.read_bytes()[:30000])
    put(IMAGE, tmp_path / "routes.exe")
    session = open_trace(write_trace(tmp_path), workspace=tmp_path)
    assert module(session)["status"] == "exports"
    assert module(session)["reasons"] == [f"{tmp_path / 'routes.pdb'} cannot be read: it is cut short."]
    assert "pdb-unreadable" in note_codes(session)
    assert stacks(session)["routes!?", "plan [nearest export]", "routes!?"] == 8


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("node"), reason="needs Node on Linux")
def test_the_native_ticks_of_node_get_names(tmp_path):
    work = "const a = [...Array(5000).keys()]; for (let i = 0; i < 2000; i++) JSON.parse(JSON.stringify(a))"
    subprocess.run(
        ["node", "--prof", "--logfile=v8.log", "--no-logfile-per-isolate", "-e", work], cwd=tmp_path
    )
    session = open_trace(tmp_path / "v8.log", workspace=tmp_path)
    hottest = session.symbols()["modules"][0]
    assert (hottest["status"], hottest["source"]) == ("resolved", "elf")
    if "libnode" not in hottest["name"]:  # which distributions strip
        assert any("v8::internal::Json" in row["name"] for row in session.top(limit=8)["functions"])
