"""Opening through the real child process and the cache."""

import os
import shutil
import threading
import zipfile

import pytest

from hotlens.errors import CancelledError, TraceError
from hotlens.store import cache
from hotlens.store.loading import load_trace
from tests.support.paths import ORDERS
from tests.support.sessions import parsed


@pytest.fixture
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("HOTLENS_CACHE_DIR", str(tmp_path / "cache"))
    return lambda: sorted(tmp_path.glob("cache/traces/*"))


def load_and_tell_if_parsed(path):
    stages = []
    return load_trace(path, lambda stage, done: stages.append(stage)), bool(stages)


def test_the_cache_is_used_until_the_trace_or_the_entry_changes(tmp_path, entries):
    path = tmp_path / "trace é 中.nettrace"
    shutil.copy(ORDERS / "cpu-gc.nettrace", path)
    before = path.read_bytes(), path.stat().st_mtime_ns
    assert [load_and_tell_if_parsed(path)[1] for _ in range(2)] == [True, False]
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before

    (entry,) = entries()
    whole = entry.read_bytes()
    middle = len(whole) // 2
    for damaged in (
        whole[:middle],
        whole[:middle] + bytes(len(whole) - middle),
        whole[:50] + b"?" + whole[51:],
    ):
        entry.unlink()
        entry.write_bytes(damaged)
        assert load_and_tell_if_parsed(path)[1]
        assert entry.read_bytes() == whole

    shutil.copy(ORDERS / "gc-only.nettrace", path)
    assert load_trace(path).events == 3776


def test_cancelling_leaves_no_file(entries):
    cancel = threading.Event()
    with pytest.raises(CancelledError):
        load_trace(ORDERS / "cpu-gc.nettrace", lambda stage, done: cancel.set(), cancel)
    assert entries() == []


def test_a_trace_opens_when_the_cache_folder_is_unusable(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HOTLENS_CACHE_DIR", str(tmp_path / "file"))
    assert load_trace(ORDERS / "gc-only.nettrace").events == 3776


def test_the_child_imports_nothing_from_the_working_folder(tmp_path, entries, monkeypatch):
    (tmp_path / "numba.py").write_text("raise SystemExit('from the workspace')")
    monkeypatch.chdir(tmp_path)
    assert load_trace(ORDERS / "gc-only.nettrace").events == 3776


def test_trimming_keeps_the_entries_used_last(tmp_path):
    new, middle, old, kept = (f"{digit * 32}.trace" for digit in "0123")
    left, being_written = (f"{digit * 32}.partial" for digit in "45")
    for age, name in enumerate([new, middle, old, kept, left, "the user's own.trace"]):
        (tmp_path / name).write_bytes(bytes(100))
        os.utime(tmp_path / name, (10**9 - age,) * 2)
    (tmp_path / being_written).touch()
    cache.trim("traces", keep=tmp_path / kept, max_bytes=250)
    assert {path.name for path in tmp_path.iterdir()} == {
        new,
        middle,
        kept,
        being_written,
        "the user's own.trace",
    }


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({}, "holds no trace, only: nothing"),
        ({"notes.txt": b"hello"}, "holds no trace, only: 'notes.txt'"),
        ({"a.nettrace": b"Nettrace", "b.nettrace": b"Nettrace"}, "several .*'a.nettrace', 'b.nettrace'"),
    ],
)
def test_a_zip_without_exactly_one_trace_lists_what_it_holds(tmp_path, members, message):
    with zipfile.ZipFile(tmp_path / "some.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(TraceError, match=message):
        parsed(tmp_path / "some.zip")
