"""Small files that would cost what huge ones do. docs/limits.md gives the limits."""

import gzip
import io
import json
import random
import struct
import subprocess
import sys
import zipfile

import pytest

from hotlens import TraceError, limits
from hotlens.store.containers import find_recording
from hotlens.store.loading import load_trace
from tests.fuzz.questions import ask_everything
from tests.support.command_line import hotlens
from tests.support.etl_writer import Etl
from tests.support.nettrace_writer import NettraceWriter, varint
from tests.support.sessions import folded_stacks, note_codes, session_of_bytes

_MOST_MEMORY = 2**30
_MOST_CPU_SECONDS = 30
_ETL = Etl().boot().bytes()
_FOLDED = b"main;work 1\n" * 400
_SPEEDSCOPE = b'{"shared":{"frames":[{"name":"f"}]},"profiles":[%s]}'


def gzipped_with(start, filler, megabytes):
    """gzip allows one stream after another."""
    return gzip.compress(start) + gzip.compress(filler * 2**20) * megabytes


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for number, content in enumerate(members):
            archive.writestr(f"{number}.etl", content)
    return file.getvalue()


def etl_of_inflating_buffers():
    """Each is a zero, then a copy of it that is 16 MiB long."""
    body = struct.pack("<IBHBBHI", 2**30, 0, 7, 15, 255, 0, 2**24 - 76)
    return _ETL + (struct.pack("<II40xIH18x", 72 + len(body), 2**24, 2**24, 0x40) + body) * 50_000


def chain(depth):
    nodes = [{"id": n, "callFrame": {"functionName": f"f{n % 9}"}, "children": [n + 1]} for n in range(depth)]
    return json.dumps({"nodes": nodes, "samples": [depth - 1], "timeDeltas": [1]}).encode()


def evented(depth):
    events = [{"type": "OC"[at >= depth], "frame": 0, "at": at} for at in range(2 * depth)]
    return _SPEEDSCOPE % json.dumps({"type": "evented", "unit": "none", "events": events}).encode()


def pprof_of_inlined_stacks():
    def field(number, body):
        return bytes([number << 3 | 2]) + varint(len(body)) + body

    location = field(4, b"\x08\1" + field(4, b"\x08\1") * 10_000)
    start = field(1, b"\x08\1\x10\1") + field(6, b"") + field(6, b"f") + field(5, b"\x08\1\x10\1")
    return start + field(2, b"\x08\1\x10\1") * 100_000 + location


EXCESSES = {
    "gzip of 20 GB": (lambda: gzipped_with(_ETL, b"\0", 20_000), "500 times"),
    "gzip of JSON": (lambda: gzipped_with(b'{"startTime":1,', b" ", 20_000), "500 times"),
    "gzip in a zip": (lambda: zipped([gzipped_with(_ETL, bytes(1), 2000)]), "500 times"),
    "zip": (lambda: zipped([_ETL + bytes(40 * 2**20)]), "500 times"),
    "bzip2": (lambda: zipped([_ETL], zipfile.ZIP_BZIP2), "packed in a rare way"),
    "members": (lambda: zipped([b""] * (limits.MOST_ZIP_MEMBERS + 1), zipfile.ZIP_STORED), "20,000 files"),
    "buffers": (etl_of_inflating_buffers, "500 times"),
    "line": (lambda: _FOLDED + b"a" * 70 * 2**20, "line far longer"),
    "folded depth": (lambda: _FOLDED + b"f;" * 10**6 + b"g 1\n", "16,384 frames"),
    "tree depth": (lambda: chain(limits.DEEPEST_STACK + 1), "16,384 frames"),
    "open frames": (lambda: evented(16_000), "far deeper"),
    "inlined frames": (pprof_of_inlined_stacks, "far deeper"),
    "cpuprofile nesting": (lambda: b'{"startTime":1,"nodes":' + b"[" * 10**6, "nests far deeper"),
    "speedscope nesting": (lambda: _SPEEDSCOPE % (b"[" * 10**6), "nests far deeper"),
    "hit count": (lambda: b'{"nodes":[{"id":1,"callFrame":{},"hitCount":2000000000}]}', "hit counts"),
}

_UNDER_CAPS = f"""
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_DATA, ({_MOST_MEMORY},) * 2)
resource.setrlimit(resource.RLIMIT_CPU, ({_MOST_CPU_SECONDS},) * 2)
from hotlens import TraceError
from hotlens.store.parsing import parse_trace
for path in sys.argv[1:]:
    try:
        print("read", parse_trace(Path(path)).events)
    except TraceError as error:
        print(error)
"""


def outcomes_under_caps(paths):
    assert hotlens("prepare").returncode == 0  # compiling would count as time
    done = subprocess.run([sys.executable, "-c", _UNDER_CAPS, *paths], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_each_excess_is_refused_under_a_cap_on_memory_and_time(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    expected = {}
    for name, (content, cause) in EXCESSES.items():
        (tmp_path / name).write_bytes(content())
        expected[tmp_path / name] = cause
    with (tmp_path / "document").open("wb") as file:
        file.write(chain(3))
        file.truncate(limits.MOST_DOCUMENT_BYTES + 1)
    expected[tmp_path / "document"] = "over 2 GiB"
    for (path, cause), outcome in zip(expected.items(), outcomes_under_caps(expected), strict=True):
        assert cause in outcome, path.name


def noisy_stacks(count):
    noise = random.Random(1)
    return b"".join(b"main;f%x 1\n" % noise.getrandbits(256) for _ in range(count))


def stacks_without_end(start, megabytes):
    return gzip.compress(start) + gzip.compress(b"a;b 1\n" * 2**20) * (megabytes // 6)


def zip_of_gzipped_logs():
    log = gzip.compress(
        b"v8-version,11,3,244,8\nshared-library,/node,0x1,0x2,0\n" + b"tick,1,1,0,0\n" * 2**20
    )
    return zipped([log] * 20)


@pytest.mark.parametrize(
    "content",
    [
        lambda: stacks_without_end(b"", 150),
        lambda: stacks_without_end(noisy_stacks(20_000), 9000),
        lambda: zipped([b"a;b 1\n" * 2**23, random.Random(1).randbytes(2**20)]),
        lambda: zipped([stacks_without_end(b"", 150)], zipfile.ZIP_STORED),
        zip_of_gzipped_logs,
    ],
    ids=[
        "gzip",
        "after a real start",
        "beside a large file in a zip",
        "gzip in a zip",
        "many gzips in a zip",
    ],
)
def test_excessive_packing_is_refused_before_any_reader_starts(tmp_path, monkeypatch, content):
    monkeypatch.setattr("hotlens.store.loading.parse_in_child", lambda *_: pytest.fail("a reader started"))
    (tmp_path / "packed").write_bytes(content())
    with pytest.raises(TraceError, match="500 times"):
        load_trace(tmp_path / "packed")


def test_a_reader_gets_little_of_an_excess_that_comes_late(tmp_path):
    start, given = noisy_stacks(100_000), 0
    (tmp_path / "packed").write_bytes(stacks_without_end(start, 9000))
    (part,) = find_recording(tmp_path / "packed", lambda _: None)[1]
    with pytest.raises(TraceError, match="500 times"), part.open() as source:
        while chunk := source.read(2**20):
            given += len(chunk)
    assert len(start) <= given < len(start) + 32 * 2**20


def test_a_dense_stretch_within_the_limits_is_read_whole(tmp_path):
    (tmp_path / "packed").write_bytes(stacks_without_end(start := noisy_stacks(20_000), 60))
    (part,) = find_recording(tmp_path / "packed", lambda _: None)[1]
    with part.open() as source:
        assert source.read(2**30) == start + b"a;b 1\n" * 10 * 2**20


def test_the_deepest_stack_answers_every_question(tmp_path):
    trace = session_of_bytes(chain(limits.DEEPEST_STACK), tmp_path).trace
    assert len(trace.raw_calls.parent) == 1 + limits.DEEPEST_STACK
    ask_everything(trace, tmp_path / "trace")


def test_the_unpacked_size_is_limited_at_any_ratio(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_UNPACKED_BYTES", len(_FOLDED) - 1)
    assert folded_stacks(session_of_bytes(_FOLDED, tmp_path)) == {"main;work": 400}
    for packed in (gzip.compress(_FOLDED), zipped([_FOLDED])):
        with pytest.raises(TraceError, match="GiB; if it is sound, unpack it first"):
            session_of_bytes(packed, tmp_path)


def test_a_block_that_is_too_large_ends_the_reading(tmp_path):
    writer = NettraceWriter()
    writer.sample(1, [5])
    writer.flush()
    writer.block(2, "EventBlock", struct.pack("<HH16x", 20, 1) + bytes(2**24))
    session = session_of_bytes(writer.finish(), tmp_path)
    assert session.info()["events"] == 1
    assert "damaged" in note_codes(session)


def test_long_lines_of_text_profiles_are_read(tmp_path):
    """Patterns once took hours over these."""
    blank = b" " * 3_000_000
    sample = b"app 1 1.000000: 1 cpu-clock:\n\t10 %s+0x1 (/bin/app)\n\n"
    names = [b"main"] * 99 + [blank.join([b"f<", kind, b">"]) for kind in (b"int", b"char")]
    assert session_of_bytes(b"".join(sample % name for name in names), tmp_path).top()["samples"] == 101
    unclosed = b'process 1:"' + b"a" * 3_000_000 + b";work 1\n"
    assert session_of_bytes(_FOLDED + unclosed, tmp_path).top()["samples"] == 401
