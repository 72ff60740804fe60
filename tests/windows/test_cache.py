"""The cache, where names ignore case and an open file can be neither replaced nor deleted."""

import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from hotlens.binary import spilling
from hotlens.session.editing.pages import write_shown_file
from hotlens.store import cache
from hotlens.store.cache_file import borrowing_entries, write_trace
from hotlens.store.file_version import file_version
from hotlens.store.loading import cached_trace, fingerprint, load_trace
from tests.support.paths import ORDERS

TRACE, EVENTS = ORDERS / "gc-only.nettrace", 3776


@pytest.fixture(scope="module")
def trace():
    return load_trace(TRACE)


def test_a_path_in_another_case_has_the_same_entry(tmp_path):
    path = shutil.copy(TRACE, tmp_path)
    assert fingerprint(Path(path.lower())) == fingerprint(Path(path.upper())) is not None


def test_a_rewritten_file_is_known_by_its_change_time(tmp_path):
    (path := tmp_path / "large").write_bytes(bytes(300_000))
    status, before = path.stat(), file_version(path)
    path.write_bytes(bytes(150_000) + b"!" + bytes(149_999))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert file_version(path) != before


@pytest.mark.parametrize("held", ["the other editor's entry", "a damaged entry", "ours, by a virus scanner"])
def test_a_file_that_another_program_holds_open_stops_no_load_and_adds_no_entry(trace, entries, held):
    name, opened = cache.name_for("some trace", cache.ENTRY_SUFFIX), []

    def write(partial):
        with cache.create(partial) as file:
            write_trace(trace, file, name)
        if "entry" in held:
            entry = partial.with_name(name)
            entry.write_bytes(partial.read_bytes()[: 100 if "damaged" in held else None])
        opened.append((entry if "entry" in held else partial).open("rb"))

    assert cached_trace(name, write).events == EVENTS
    opened[0].close()
    assert entries() == [".trace" if "entry" in held else ".partial"]


def test_of_six_loads_at_once_one_reads(entries):
    stages = []
    with ThreadPoolExecutor(6) as pool:
        loads = [pool.submit(load_trace, TRACE, lambda stage, _: stages.append(stage)) for _ in range(6)]
    assert [each.result().events for each in loads] == [EVENTS] * 6
    assert (stages.count("Starting"), entries()) == (1, [".trace"])
    assert list((cache.cache_root() / "locks").iterdir()) == []


def test_clearing_takes_read_only_pages_and_spares_a_mapped_entry(entries, monkeypatch):
    monkeypatch.setattr("hotlens.store.cache_file._ALWAYS_COPIED_BYTES", 0)
    page = write_shown_file("report", ".txt", "a page")
    with borrowing_entries():
        mapped = load_trace(TRACE)
        cache.clear()
        assert (page.exists(), mapped.events) == (False, EVENTS)


def test_columns_are_spilled_without_a_trace_and_stay_in_memory_if_the_folder_refuses(tmp_path, monkeypatch):
    monkeypatch.setattr(spilling, "SPILLED_FROM_ROWS", 1)
    monkeypatch.setattr(spilling, "_folder", tmp_path)
    column, attempts = np.arange(5), []
    moved = spilling.spilled(column)
    assert moved is not column and moved.tolist() == column.tolist()
    del moved
    assert list(tmp_path.iterdir()) == []

    def refuse(*arguments):
        """As an access control list does, of which os.access knows nothing."""
        attempts.append(arguments)
        assert len(attempts) == 1
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(os, "open", refuse)
    assert spilling.spilled(column) is column
