import mmap

import numpy as np
import pytest

from hotlens.binary import spilling, two_cores
from hotlens.store.cache_file import write_trace
from hotlens.store.parsing import parse_trace
from tests.support.paths import FIXTURES


def stored(trace, path):
    with path.open("wb") as file:
        write_trace(trace, file)
    return path.read_bytes()


@pytest.mark.parametrize("has_room", [True, False])
def test_what_is_done_for_huge_traces_changes_nothing(has_room, monkeypatch, tmp_path):
    path = FIXTURES / "gc" / "pauses.etl"
    expected = stored(parse_trace(path), tmp_path / "plain")
    monkeypatch.setattr(spilling, "SPILLED_FROM_ROWS", 1)
    monkeypatch.setattr(spilling, "_folder", tmp_path if has_room else tmp_path / "absent")
    monkeypatch.setattr(two_cores, "_ROWS_WORTH_A_THREAD", 0)
    trace = parse_trace(path)
    assert isinstance(getattr(trace.schedule.start_ns.base, "obj", None), mmap.mmap) == has_room
    assert np.count_nonzero(trace.schedule.start_ns)
    assert stored(trace, tmp_path / "spilled") == expected
    assert sorted(each.name for each in tmp_path.iterdir()) == ["plain", "spilled"]


def test_columns_are_spilled_before_the_cache_has_its_first_entry(monkeypatch, tmp_path):
    monkeypatch.setattr(spilling, "SPILLED_FROM_ROWS", 1)
    monkeypatch.setattr(spilling, "_folder", None)
    spilling.spill_to(tmp_path / "cache" / "traces")
    assert isinstance(getattr(spilling.spilled(np.arange(9)).base, "obj", None), mmap.mmap)
