import errno
import shutil

import pytest

from hotlens import TraceError
from hotlens.store import cache_file
from hotlens.store.cache_file import DamagedCacheError, borrowing_entries, is_sound, read_trace
from tests.formats.test_contract import plain
from tests.fuzz.questions import packed
from tests.support.paths import ORDERS
from tests.support.sessions import parsed


def test_words_that_have_changed_places_are_noticed(tmp_path):
    trace = parsed(ORDERS / "cpu-gc.nettrace")
    first, last = (trace.metrics[0].time_ns[row].tobytes() for row in (0, -1))
    content = bytearray(packed(trace))
    at, to = content.index(first), content.index(last)
    content[at : at + 8], content[to : to + 8] = last, first
    (tmp_path / "entry").write_bytes(content)
    with pytest.raises(DamagedCacheError):
        read_trace(tmp_path / "entry")


@pytest.mark.parametrize("most_in_memory", [0, 2**30])
def test_what_was_read_outlives_any_harm_to_the_entry(tmp_path, monkeypatch, most_in_memory):
    monkeypatch.setattr(cache_file, "_MOST_BYTES_IN_MEMORY", most_in_memory)
    trace, entry = parsed(ORDERS / "cpu-gc.nettrace"), tmp_path / "entry"
    entry.write_bytes(content := packed(trace))
    read = read_trace(entry)
    assert list(tmp_path.iterdir()) == [entry] and not read.metrics[0].weight.flags.writeable
    for harmed in (content[:4096] + bytes(4096) + content[8192:], content[:100], b""):
        entry.write_bytes(harmed)
        assert plain(read) == plain(trace)
        assert not is_sound(entry, "")
        with pytest.raises(DamagedCacheError):
            read_trace(entry)


def test_a_large_entry_is_kept_in_memory_if_the_disk_has_no_room_for_its_copy(tmp_path, monkeypatch):
    def fill_the_disk(source, target, size):
        source.read(100)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(cache_file, "_MOST_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(shutil, "copyfileobj", fill_the_disk)
    trace = parsed(ORDERS / "gc-only.nettrace")
    (tmp_path / "entry").write_bytes(packed(trace))
    assert plain(read_trace(tmp_path / "entry")) == plain(trace)
    assert is_sound(tmp_path / "entry", "") and not is_sound(tmp_path / "entry", "another key")


def test_an_answer_from_a_borrowed_entry_is_withdrawn_if_the_entry_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_file, "_ALWAYS_COPIED_BYTES", 0)
    trace, entry = parsed(ORDERS / "cpu-gc.nettrace"), tmp_path / "entry"
    entry.write_bytes(packed(trace))
    with borrowing_entries():
        assert plain(read_trace(entry)) == plain(trace)
    with pytest.raises(TraceError, match="Try again"), borrowing_entries(), entry.open("r+b") as file:
        read_trace(entry)
        file.write(b"overwritten")
