"""What holds for every reader, tried on every trace under fixtures/."""

import dataclasses
import gzip
import random
import zipfile

import numpy as np
import pytest

from hotlens import Filter, TraceError
from hotlens.ingest.recording import HEAD_BYTES
from hotlens.model.function_table import FunctionTable
from hotlens.store.cache_file import read_trace, write_trace
from hotlens.store.containers import files_of_recording
from hotlens.store.formats import find_format, known_formats
from tests.support.invariants import check_main_answers, check_samples
from tests.support.paths import FIXTURES
from tests.support.sessions import folded_stacks, parsed, session_of, session_of_bytes


def content_of(path):
    content = path.read_bytes()
    return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content


def is_trace(path):
    found = path.is_file() and find_format(content_of(path)[:HEAD_BYTES])
    return found and (not found.format.is_last_resort or path.parent.name == found.package.rpartition(".")[2])


def stands_alone(path):
    """A V8 log that keeps Node's name for it takes its pid, and its workers' logs, from that name."""
    return len(files_of_recording(path)) == 1 and not path.name.startswith("isolate-")


TRACES = [path for path in sorted(FIXTURES.rglob("*")) if is_trace(path) and stands_alone(path)]
each_trace = pytest.mark.parametrize("path", TRACES, ids=lambda path: str(path.relative_to(FIXTURES)))


def plain(value):
    if isinstance(value, FunctionTable):
        return list(value)
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.tobytes()
    return [plain(item) for item in value] if isinstance(value, tuple) else value


def check_or_refuse(content, folder):
    """The session, or None for a file that is refused. Only opening may refuse."""
    try:
        session = session_of_bytes(content, folder)
    except TraceError as error:
        assert "\n" not in str(error)
        return None
    check_main_answers(session)
    return session


def test_every_format_has_a_fixture():
    assert {find_format(content_of(path)[:HEAD_BYTES]) for path in TRACES} == set(known_formats())


@pytest.mark.parametrize("known", known_formats(), ids=lambda known: known.package)
def test_the_specimen_is_of_its_format(known, tmp_path):
    assert find_format(known.specimen()[:HEAD_BYTES]) == known
    assert session_of_bytes(known.specimen(), tmp_path).info()["metrics"]


@each_trace
def test_the_cache_gives_back_the_same_trace(path, tmp_path):
    with (tmp_path / "entry").open("wb") as file:
        write_trace(parsed(path), file)
    assert plain(read_trace(tmp_path / "entry")) == plain(parsed(path))


@each_trace
def test_name_and_container_change_nothing(path, tmp_path):
    content = content_of(path)
    with zipfile.ZipFile(tmp_path / "packed", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("read me.txt", "Recorded on Monday.")
        archive.writestr("../some folder/data", content)
    original = session_of(path)
    for variant in (content, gzip.compress(content, 1), (tmp_path / "packed").read_bytes()):
        other = session_of_bytes(variant, tmp_path)
        assert (folded_stacks(other), other.gc()) == (folded_stacks(original), original.gc())


@each_trace
def test_the_views_of_each_metric_agree(path):
    session = session_of(path)
    check_main_answers(session)
    for metric in session.info()["metrics"]:
        for raw in (False, True):
            check_samples(session, Filter(metric=metric["id"], raw_stacks=raw))


@each_trace
def test_a_cut_file_gives_part_of_the_events_or_one_line(path, tmp_path):
    content = content_of(path)
    generator = random.Random(1)
    for length in [
        *generator.sample(range(min(len(content), 400)), 3),
        *generator.sample(range(len(content)), 4),
    ]:
        if session := check_or_refuse(content[:length], tmp_path):
            assert session.info()["events"] <= parsed(path).events


@each_trace
def test_a_damaged_file_gives_a_result_or_one_line(path, tmp_path):
    generator = random.Random(2)
    for _ in range(5):
        content = bytearray(content_of(path))
        for _ in range(generator.choice([1, 20, 300])):
            content[generator.randrange(len(content))] = generator.choice([0, 255, generator.randrange(256)])
        check_or_refuse(content, tmp_path)
