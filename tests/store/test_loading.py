"""Opening through the real child process and the cache."""

import os
import shutil
import threading
import zipfile

import pytest

from hotlens.errors import CancelledError, TraceError
from hotlens.session.editing.pages import write_shown_file
from hotlens.store import cache, file_version
from hotlens.store.loading import fingerprint, load_trace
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


def rewrite_keeping_size_and_time(path, old, new):
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert path.stat().st_size == status.st_size


@pytest.mark.parametrize(
    "known_by", ["its content", "its change time", "its content, for want of a change time"]
)
def test_a_trace_rewritten_in_the_middle_with_the_same_size_and_time_is_read_again(
    tmp_path, monkeypatch, known_by
):
    if known_by != "its content":
        monkeypatch.setattr(cache, "_HASHED_BYTES", 0)
    if known_by != "its change time":
        monkeypatch.setattr(
            file_version, "_change_time_ns", lambda file: 2 * 10**9 + (known_by == "its content")
        )
    path, padding = tmp_path / "a.folded", b"main;idle 1\n" * 20_000
    path.write_bytes(padding + b"main;work 100\n" + padding)
    assert load_trace(path).metrics[0].weight.sum() == 40_100
    assert not load_and_tell_if_parsed(path)[1]
    rewrite_keeping_size_and_time(path, b"work 100", b"work 900")
    assert load_trace(path).metrics[0].weight.sum() == 40_900


def test_each_file_of_a_recording_counts_for_its_fingerprint(tmp_path):
    (tmp_path / "recording.json").write_text('{"command": "one"}')
    shutil.copy(ORDERS / "cpu-gc.nettrace", tmp_path / "dotnet-1.nettrace")
    seen = [fingerprint(tmp_path)]
    middle = (ORDERS / "cpu-gc.nettrace").read_bytes()[200_000:200_064]
    for name, old, new in ("recording.json", b"one", b"two"), ("dotnet-1.nettrace", middle, middle[::-1]):
        rewrite_keeping_size_and_time(tmp_path / name, old, new)
        seen.append(fingerprint(tmp_path))
    assert len(set(seen) - {None}) == 3


@pytest.mark.quick
def test_another_trace_s_entry_is_not_served_in_place_of_this_one_s(entries):
    load_trace(ORDERS / "gc-only.nettrace")
    (ours,) = entries()
    load_trace(ORDERS / "cpu-gc.nettrace")
    shutil.copy(*set(entries()) - {ours}, ours)
    assert load_trace(ORDERS / "gc-only.nettrace").events == 3776


def test_clearing_leaves_the_user_s_files_that_are_named_like_pages(tmp_path, entries):
    (pages := tmp_path / "cache/stacks").mkdir(parents=True)
    (own := pages / "report-202601.txt").write_text("mine")
    assert write_shown_file("report", ".txt", "a page").parent == pages
    cache.clear()
    assert list(pages.iterdir()) == [own]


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
