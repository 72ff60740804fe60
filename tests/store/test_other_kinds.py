"""Files of other tools are named, and the command in the refusal gives one that opens."""

import gzip
import json
import os
import re
import subprocess
import sys
import zipfile

import pytest

from hotlens import TraceError
from tests.editor.tools import require
from tests.support.sessions import folded_stacks, parsed, session_of

posix_only = pytest.mark.skipif(os.name != "posix", reason="runs the command in sh")

_SERIALIZED = b"\x14\0\0\0!FastSerialization.1\4\4\1\n\0\0\0\x08\0\0\0\n\0\0\0"

STARTS = [
    (b"PERFILE2h" + bytes(95), "perf script"),
    (b"FLR\0\0\2\0\1" + bytes(60), "Flight Recorder.*jfr print"),
    (b"\xfb)\x03\xfa\x04p.py\xe9\x02\0\0\0\xda\x04main", "cProfile.*flameprof"),
    (b"".join(word.to_bytes(8, "little") for word in (0, 3, 0, 10000, 0)), "legacy pprof.*pprof -proto"),
    (b"".join(word.to_bytes(4, "big") for word in (0, 3, 0, 10000, 0)), "legacy pprof.*pprof -proto"),
    (b"heap profile: 9: 335 [11: 356] @ heap/1048576\n", "legacy pprof"),
    (b"--- mutex:\ncycles/second=2596090911\n", "legacy pprof"),
    ("goroutine profile: total 1\n".encode("utf-16"), "legacy pprof"),
    (b"go 1.26 trace\0\0\0", "go tool trace"),
    (b'{"libs":[{"name":"firefox","breakpadId":"ECBE"}', "Firefox.*jq"),
    (b'{"otherData":{},"traceEvents":[{"name":"Threads","cat":"sampleEvent"', r"Open the \.nettrace"),
    (b'{"snapshot":{"meta":{"node_fields":["type"', "heap snapshot"),
    (b"# callgrind format\nversion: 1\n", "Callgrind.*perf record"),
    (b"desc: I1 cache: 32768 B\ncmd: ./a\nevents: Ir\nfl=a.c\nfn=f(int)\n1 2\n", "Cachegrind"),
    (b"desc: (none)\ncmd: ./a\ntime_unit: i\n", "Massif"),
    (_SERIALIZED + b"GCHeapDump\6", r"\.gcdump"),
    (_SERIALIZED + b"Microsoft.Diagnostics.Tracing.Etlx.TraceLog\6", r"\.etlx"),
    (b"JAVA PROFILE 1.0.2\0", "Java heap dump"),
    (b"MDMP\x93\xa7" + bytes(30), "Windows memory dump"),
    (b"\x7fELF\2\1\1" + bytes(9) + b"\4\0>\0", "core dump"),
    (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "expandDiagSession"),
    (b"\x28\xb5\x2f\xfd\4X", "zstd -d"),
]


def refusal(path):
    with pytest.raises(TraceError) as caught:
        parsed(path)
    return str(caught.value)


def converted(path, **words):
    command = refusal(path).rpartition("with: ")[2]
    for word, value in words.items():
        command = command.replace(word, str(value))
    before = set(path.parent.iterdir())
    subprocess.run(command, shell=True, check=True, capture_output=True)
    (result,) = set(path.parent.iterdir()) - before
    return session_of(result)


def converted_json(tmp_path, content):
    require("jq")
    (path := tmp_path / "it's a $profile").write_text(json.dumps(content))
    return converted(path)


@pytest.mark.parametrize(("content", "words"), STARTS, ids=[words for _, words in STARTS])
def test_each_kind_is_named_also_in_a_gzip_or_zip(tmp_path, content, words):
    (tmp_path / "plain").write_bytes(content)
    (tmp_path / "packed.gz").write_bytes(gzip.compress(content))
    with zipfile.ZipFile(tmp_path / "some.zip", "w") as archive:
        archive.writestr("member", content)
    for path in tmp_path.iterdir():
        assert re.search(words, refusal(path))


def test_a_command_for_a_gzip_unpacks_it_first(tmp_path):
    (tmp_path / "perf.data.gz").write_bytes(gzip.compress(STARTS[0][0]))
    assert re.search(
        r"gzip -dk \S+perf\.data\.gz.* -i \S+perf\.data\W* > ", refusal(tmp_path / "perf.data.gz")
    )


def test_a_real_profile_of_cprofile_is_named(tmp_path):
    subprocess.run([sys.executable, "-m", "cProfile", "-o", tmp_path / "out", "-m", "this"], check=True)
    assert "cProfile" in refusal(tmp_path / "out")


@posix_only
@pytest.mark.parametrize(
    "prefixes", [{"prefix": [None, 0, 0]}, {"prefixOffset": [0, 1, 2]}], ids=["by thread", "shared"]
)
def test_a_processed_firefox_profile_converts(tmp_path, prefixes):
    tables = {
        "stackTable": {**prefixes, "frame": [2, 1, 0]},
        "frameTable": {"func": [1, 2, 0]},
        "funcTable": {"name": [2, 0, 1]},
        "stringArray": ["label", "weigh", "main"],
    }
    thread = {"name": "app", "samples": {"stack": [1, 2, None, 1], "weight": [5, 3, 1, 1]}}
    content = {"meta": {"preprocessedProfileVersion": 55}}
    content |= (
        {"threads": [thread | tables]} if "prefix" in prefixes else {"shared": tables, "threads": [thread]}
    )
    assert folded_stacks(converted_json(tmp_path, content)) == {"app;main;weigh": 6, "app;main;label": 3}


@posix_only
def test_a_raw_firefox_profile_converts_with_its_child_processes(tmp_path):
    thread = {
        "name": "app",
        "samples": {"schema": {"stack": 0, "time": 1}, "data": [[1, 0], [1, 1], [0, 2], [None, 3]]},
        "stackTable": {"schema": {"prefix": 0, "frame": 1}, "data": [[None, 1], [0, 0]]},
        "frameTable": {"schema": {"location": 0}, "data": [[0], [1]]},
        "stringTable": ["weigh", "main"],
    }
    content = {"meta": {"stackwalk": 1}, "threads": [thread], "processes": [{"threads": [thread]}]}
    assert folded_stacks(converted_json(tmp_path, content)) == {"app;main;weigh": 4, "app;main": 2}


@posix_only
def test_a_profile_of_hermes_converts(tmp_path):
    frames = {"1": {"name": "main"}, "2": {"name": "weigh", "parent": 1}}
    samples = [{"ts": "1000", "weight": "1", "sf": frame} for frame in (2, 2, 1)]
    session = converted_json(tmp_path, {"traceEvents": [], "samples": samples, "stackFrames": frames})
    assert folded_stacks(session) == {"main;weigh": 2, "main": 1}


@posix_only
def test_a_real_flight_recording_converts(tmp_path):
    require("jfr")
    require("jq")
    (tmp_path / "Kiln.java").write_text(
        "class Kiln { static long sum; static void heat() { for (long i = 1; i < 3e8; i++) sum += i % 7; }"
        " public static void main(String[] words) { heat(); } }"
    )
    command = ["java", "-XX:StartFlightRecording=filename=kiln.jfr,settings=profile", "Kiln.java"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert any(
        stack.endswith("Kiln.main;Kiln.heat") for stack in folded_stacks(converted(tmp_path / "kiln.jfr"))
    )
