"""A full disk gives one message that says what to do."""

import errno
import os
from pathlib import Path

import pytest

from hotlens.errors import HotlensError, TraceError
from hotlens.record.folder import recording_into
from hotlens.store import parse_job

REMEDY = "Free some space"


def fill_the_disk(monkeypatch, owner, name):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(owner, name, refuse)


def test_before_a_recording_nothing_is_left(tmp_path, monkeypatch):
    fill_the_disk(monkeypatch, Path, "write_text")
    with pytest.raises(HotlensError, match=REMEDY), recording_into(tmp_path / "out", "node"):
        pass
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("is_told_already", [False, True])
def test_during_a_recording_it_is_told_once(tmp_path, monkeypatch, is_told_already):
    told = f"Not recorded in full: {os.strerror(errno.ENOSPC)}. {REMEDY}, or write to another disk."
    with recording_into(tmp_path / "out", "node") as folder:
        fill_the_disk(monkeypatch, Path, "write_text")
        (warning,) = folder.finish([], [told] * is_told_already, 0, False, 0)["warnings"]
    assert REMEDY in warning


def test_a_reader_that_lacks_room_does_not_blame_the_trace(tmp_path, monkeypatch):
    monkeypatch.setattr(parse_job, "spill_to", lambda folder: None)
    fill_the_disk(monkeypatch, parse_job, "parse_trace")
    with pytest.raises(TraceError, match=f"temporary folder is full. {REMEDY}"):
        parse_job.run(tmp_path / "entry", "a.etl", False, "")
