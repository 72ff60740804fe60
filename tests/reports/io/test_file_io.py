"""File and disk I/O: planted cases, and the reference answers of the corpus."""

import json
from collections import Counter
from pathlib import PureWindowsPath

import pytest

from hotlens import Filter, UsageError
from hotlens.query.filter import scope_of
from hotlens.reports.io.io_report import io_timeline
from tests.support.etl_io import (
    CLOSE,
    KEY_CREATED,
    KEY_DELETED,
    KEY_RUNDOWN,
    NAME,
    QUERY,
    READ,
    VOLUME,
    WRITE,
    IoEtl,
)
from tests.support.paths import CORPUS, ORDERS, needs_corpus
from tests.support.sessions import note_codes, rows_by_name, session_of, session_of_bytes

IO = Filter(metric="io")


def by_path(session, field, *arguments):
    return {row["path"]: row[field] for row in session.io(*arguments, limit=1000)["files"] if row[field]}


@pytest.mark.parametrize(("pointer", "version"), [(8, 3), (8, 2), (4, 3), (4, 2)])
def test_a_name_holds_only_while_its_key_or_object_does(pointer, version, tmp_path):
    etl = IoEtl(pointer, version)
    etl.volume(VOLUME + "\\", "C:\\")
    etl.transfer(100, READ, 0x10, 0xA0, 1)
    etl.name(200, KEY_DELETED, 0xA0, VOLUME + r"\old")
    etl.transfer(300, READ, 0x10, 0xA0, 2)  # between two lives of the key
    etl.name(400, KEY_CREATED, 0xA0, VOLUME + r"\new")
    etl.transfer(500, READ, 0x10, 0xA0, 4)
    etl.create(600, 0x20, VOLUME + r"\NEW")
    etl.transfer(700, READ, 0x20, 0xB0, 8)
    etl.simple(800, CLOSE, 0x20)
    etl.transfer(900, READ, 0x20, 0xB0, 16)
    etl.transfer(1000, READ, 0x30, 0xC0, 32)
    etl.name(2000, KEY_RUNDOWN, 0xC0, VOLUME + r"0\other")
    etl.transfer(1100, READ, 0x40, 0xD0, 64)
    etl.name(2000, NAME, 0xD0, VOLUME + r"\vista")
    session = session_of_bytes(etl.bytes(), tmp_path)
    assert {path and path.lower(): size for path, size in by_path(session, "readBytes").items()} == {
        r"c:\old": 1,
        r"c:\new": 4 + 8,
        None: 2 + 16,
        VOLUME.lower() + r"0\other": 32,
        r"c:\vista": 64,
    }
    assert session.io()["totals"]["readBytes"] == session.top(IO)["total"] == 127
    assert "unnamed-files" not in note_codes(session)


def test_bytes_and_failures_come_from_each_operations_own_end(tmp_path):
    etl = IoEtl()
    etl.create(50, 0x10, "missing", status=0xC0000034)
    etl.transfer(100, READ, 1, 1, 1000, moved=10, stack=True)
    etl.transfer(200, READ, 1, 1, 1000, moved=0, status=0xC0000011)  # the end of the file
    etl.transfer(300, WRITE, 1, 1, 1000, status=0xC000007F)
    etl.transfer(400, WRITE, 1, 1, 300, ends=False, flags=2)
    etl.simple(500, QUERY, 1)
    etl.end(510, 7, 0xC0000001)
    session = session_of_bytes(etl.bytes(), tmp_path)
    result = session.io()
    names = (
        "reads",
        "readBytes",
        "writes",
        "writeBytes",
        "pagingBytes",
        "failures",
        "timeMs",
        "diskReadBytes",
    )
    assert [result["totals"][name] for name in names] == [2, 10, 2, 300, 300, 2, 0.04, None]
    assert "1 operation without an end" in result["label"]
    assert rows_by_name(session, IO)["Store.Load()"]["self"] == 10
    assert session.io(Filter(from_ms=0.15, to_ms=0.3))["totals"]["reads"] == 1
    tracks = io_timeline(scope_of(session.trace, Filter(to_ms=0.5)), 2)
    assert (tracks["readBytes"], tracks["writeBytes"], tracks["diskReadBytes"]) == ([10, 0], [0, 300], None)
    missing = session.io(sort="operations")["files"][-1]
    assert (missing["path"], session.io(file=missing["id"])["stacks"]) == ("missing", [])
    assert session.io(sort="operations", reverse=True, limit=1)["files"] == [missing]
    for sort, field in (("read", "readBytes"), ("written", "writeBytes"), ("reads", "reads")):
        assert session.io(sort=sort, limit=1)["files"][0][field] == max(row[field] for row in result["files"])
    *named, unnamed = session.io(sort="name")["files"]
    by_name = [PureWindowsPath(row["path"]).name.casefold() for row in named]
    assert (by_name, unnamed["path"]) == (sorted(by_name), None)
    (opener,) = session.io(file=missing["id"])["processes"]
    assert (opener["opens"], opener["failures"], opener["readBytes"]) == (1, 1, 0)
    for wrong in ({"file": 99}, {"file": -1}, {"sort": "size"}):
        with pytest.raises(UsageError):
            session.io(**wrong)


def test_without_ends_time_and_failures_are_unknown(tmp_path):
    etl = IoEtl()
    etl.transfer(100, READ, 1, 1, 1000, ends=False)
    session = session_of_bytes(etl.bytes(), tmp_path)
    result = session.io()
    assert [result["totals"][name] for name in ("readBytes", "timeMs", "failures")] == [1000, None, None]
    assert result["stacks"] is None
    assert {note["code"] for note in result["notes"]} == {"unnamed-files", "no-io-stacks"}


@pytest.mark.parametrize("pointer", [4, 8])
def test_disk_transfers_stand_in_where_file_operations_were_not_recorded(pointer, tmp_path):
    etl = IoEtl(pointer)
    etl.disk_read(1000, 0xA0, 4096, took_us=2000)
    etl.hard_fault(900, 0xA0, 512, took_us=3000)
    etl.name(9000, KEY_RUNDOWN, 0xA0, "data")
    session = session_of_bytes(etl.bytes(), tmp_path)
    (row,) = session.io(Filter(process="App", to_ms=1.5))["files"]
    names = (
        "path",
        "reads",
        "diskReadBytes",
        "diskWriteBytes",
        "diskTimeMs",
        "hardFaultBytes",
        "hardFaultMs",
    )
    assert [row[name] for name in names] == ["data", None, 4096, 0, 2.0, 512, 3.0]
    assert rows_by_name(session, IO)["Store.Load()"]["self"] == 4096


def test_a_trace_without_io_says_unknown():
    result = session_of(ORDERS / "gc-only.nettrace").io()
    assert not result["recorded"]
    assert set(result["totals"].values()) == {None}


@needs_corpus
@pytest.mark.parametrize("name", ["fileio", "fileio-nonames"])
def test_planted_answers(name):
    session = session_of(CORPUS / "synthetic" / f"{name}.etl")
    truth = json.loads((CORPUS / "synthetic" / f"{name}.truth.json").read_text("utf-8"))["file_io"]
    expected = {
        field: Counter()
        for field in ("reads", "writes", "readBytes", "writeBytes", "readMs", "writeMs", "failures")
    }
    of_process, with_stack = Counter(), 0
    for each in truth["operations"]:
        path, kind = truth["files"][each["file"]]["path"], each["op"]
        expected["failures"][path] += each["status"] != 0
        if kind in ("read", "write"):
            expected[f"{kind}s"][path] += 1
            expected[f"{kind}Bytes"][path] += each["transferred"]
            expected[f"{kind}Ms"][path] += each["duration_ms"]
            of_process[each["pid"]] += each["transferred"]
            with_stack += each["transferred"] * any("ReadBlock" in frame for frame in each["stack"] or ())
    for field, values in expected.items():
        assert by_path(session, field) == pytest.approx(dict(+values)), field
    assert {
        row["pid"]: row["readBytes"] + row["writeBytes"] for row in session.io()["processes"]
    } == of_process
    assert (
        sum(row["self"] for name, row in rows_by_name(session, IO).items() if "ReadBlock" in name)
        == with_stack
    )
    lacking = {"unnamed-files", "no-io-stacks"}
    assert note_codes(session) & lacking == (set() if name == "fileio" else lacking)


@needs_corpus
def test_disk_io_agrees_with_traceevent():
    path = CORPUS / "etl" / "perfview-net.4.5.2.x64.etl.zip"
    session, expected = (
        session_of(path),
        json.loads(path.with_suffix(".zip.expected.json").read_text())["kernel"],
    )
    fields = {
        "DiskIO/Read": ("diskReads", "diskReadBytes"),
        "DiskIO/Write": ("diskWrites", "diskWriteBytes"),
        "HardFault": ("hardFaults", "hardFaultBytes"),
    }
    for kind, (count, size) in fields.items():
        counts = by_path(session, count)
        found = {"count": sum(counts.values()), "named": sum(counts.values()) - counts.get(None, 0)}
        assert {**found, "bytes": session.io()["totals"][size]} == expected["io"][kind]
    for title, size in expected["top_files_by_bytes"]:
        kind, _, file = title.partition(" ")
        assert by_path(session, fields[kind][1])[file] == size
