import pytest

from hotlens.store import cache_file
from hotlens.store.cache_file import DamagedCacheError, map_trace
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
        map_trace(tmp_path / "entry")


def test_a_large_entry_is_mapped_and_a_page_of_zeros_in_it_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_file, "_MOST_CRC_BYTES", 0)
    monkeypatch.setattr(cache_file, "_COPIED_BYTES", 0)
    trace = parsed(ORDERS / "cpu-gc.nettrace")
    (tmp_path / "entry").write_bytes(content := packed(trace))
    assert plain(map_trace(tmp_path / "entry")) == plain(trace)
    (tmp_path / "zeroed").write_bytes(content[:4096] + bytes(4096) + content[8192:])
    with pytest.raises(DamagedCacheError):
        map_trace(tmp_path / "zeroed")
