"""The files that people bring and that hotlens does not read: what each is, and what to do with it."""

import re
import shlex
import subprocess
import sys
from pathlib import Path, PurePath
from typing import NamedTuple

from hotlens.ingest.decoding import head_text

_CONVERTERS = Path(__file__).absolute().with_name("converters")
_NO_STACKS = "It holds no whole stacks, so nothing converts it"
_RECORD_WITH_PERF = "record with: perf record -g PROGRAM && perf script -F +pid > app.perf"
_SERIALIZED = rb"....!FastSerialization\.1.{0,40}"
_FIRST_KEYS = r'\s*\{\s*"(?:%s)"\s*:'


class Kind(NamedTuple):
    name: str
    start: bytes | str
    """A pattern for the start of the file's bytes, or of its text."""
    advice: str
    """In it, {file} is the file, {out.X} a name for the result, and {jq.X} one of our jq programs."""

    def refusal(self, path: PurePath, is_gzip: bool) -> str:
        has_suffix = is_gzip and path.suffix == ".gz"
        file = path.with_suffix("") if has_suffix else PurePath("UNPACKED") if is_gzip else path

        def spelled(field: re.Match[str]) -> str:
            role, _, detail = field[1].partition(".")
            words = {"file": str(file), "out": f"{file}.{detail}", "jq": str(_CONVERTERS / f"{detail}.jq")}
            return _quoted(words[role])

        advice = re.sub(r"\{([\w.]+)\}", spelled, self.advice)
        if is_gzip and "{file}" in self.advice:
            packed = _quoted(str(path))
            unpack = f"gzip -dk {packed}" if has_suffix else f"gzip -dc < {packed} > {file}"
            advice = f"Unpack it ({unpack}). {advice}"
        return f"it is {self.name}, which hotlens does not read. {advice}"


def _quoted(word: str) -> str:
    return subprocess.list2cmdline([word]) if sys.platform == "win32" else shlex.quote(word)


def _dump(name: str, start: bytes | str, opened_by: str) -> Kind:
    return Kind(
        name,
        start,
        f"It shows one moment and has no samples, so nothing converts it. Open it with {opened_by}",
    )


def _archive(name: str, start: bytes, command: str) -> Kind:
    return Kind(name, start, f"Unpack it with: {command}")


_LEGACY_PPROF = (
    "Convert it, naming the PROGRAM that wrote it, with: go tool pprof -proto PROGRAM {file} > {out.pb.gz}"
)

PERF_DATA = Kind(
    "perf's binary perf.data",
    rb"PERFILE2|2ELIFREP|PERFFILE",
    "On the machine that recorded it, convert it with: perf script -F +pid -i {file} > {out.perf}",
)

_KINDS = (
    PERF_DATA,
    Kind(
        "a Java Flight Recorder (JFR) recording",
        rb"FLR\0",
        "Convert it with async-profiler's jfrconv -o collapsed, or with: jfr print --json --stack-depth 2048 "
        "--events jdk.ExecutionSample {file} | jq -rf {jq.jfr} > {out.folded}",
    ),
    Kind(
        "a profile of Python's cProfile (pstats)",
        # A marshalled dict, whose first key is a file, a line and a name.
        rb"[{\xfb]([)\xa9]\x03|[(\xa8]\x03\0\0\0)[zZaAustr\xfa\xda\xe1\xc1\xf5\xf3\xf4]",
        "It holds no whole stacks, so py-spy record -f speedscope is more exact. To estimate them, in "
        "microseconds, pip install flameprof and convert it with: python -m flameprof --format=log {file} > "
        "{out.folded}",
    ),
    Kind(
        "a legacy pprof CPU profile, as from gperftools",
        rb"\0{8}\x03\0{15}|\0{4}\x03\0{7}|\0{15}\x03\0{8}|\0{7}\x03\0{4}",  # the words 0, 3, 0
        _LEGACY_PPROF,
    ),
    Kind(
        "a heap profile of jemalloc",
        r"heap_v2/\d+\s",
        "Convert it with: jeprof --collapsed PROGRAM {file} > {out.folded}",
    ),
    Kind(
        "a legacy pprof text profile",
        r"heap profile: *\d+: *\d+ *\[|\S+ profile: total \d+\s"
        r"|--- (contention|mutex|heap|thread|growth)z?\b",
        _LEGACY_PPROF,
    ),
    Kind(
        "a Go execution trace",
        rb"go 1\.\d+ trace\0",
        "Take the time that goroutines were blocked from it with: go tool trace -pprof=sync {file} > "
        "{out.pb.gz}",
    ),
    Kind(
        "a Firefox Profiler profile, as from Firefox or samply",
        _FIRST_KEYS
        % "meta|libs|threads|shared"
        + r'.*"(preprocessedProfileVersion|stackwalk|breakpadId|markerSchema|subcategories|stackTable'
        r'|processType|threads)"',
        "Convert its samples, those of waiting threads too, with: jq -rf {jq.firefox} {file} > {out.folded}",
    ),
    Kind(
        "the Chromium trace-event export of a .NET trace",
        r'\s*\{.*"traceEvents".*"cat"\s*:\s*"sampleEvent"',
        "Open the .nettrace or .etl that it was made from",
    ),
    Kind(
        "a Hermes profile, in Chrome's trace-event format",
        r'\s*\{.*"samples"\s*:\s*\[\s*\{[^}]*"sf"',
        "Convert it with: jq -rf {jq.hermes} {file} > {out.folded}",
    ),
    Kind(
        "a heap profile of Valgrind's DHAT",
        _FIRST_KEYS % "dhatFileVersion",
        "Read it with Valgrind's dh_view.html",
    ),
    Kind(
        "a session of pyinstrument",
        _FIRST_KEYS % "start_time|frame_records" + r'.*("start_call_stack"|\\u0000)',
        "Convert it with: pyinstrument --load {file} -r speedscope -o {out.json}",
    ),
    Kind(
        "a capture of Memray",
        rb"(\x04\x22\x4d\x18.{0,24})?memray\0",  # as it is, or packed with LZ4
        "Convert it with: memray transform speedscope -o {out.json} {file}",
    ),
    Kind("Austin's binary MOJO", rb"MOJ[\x01-\x08]", "Convert it with: mojo2austin {file} {out.austin}"),
    Kind(
        "a recording of heaptrack",
        r"v [0-9a-f]+ \d+\n[XxI] ",
        "Read it with heaptrack_print or heaptrack_gui",
    ),
    Kind(
        "a heap profile of Valgrind's Massif",
        r"desc: .*\ntime_unit: ",
        "Nothing converts it. Read it with: ms_print {file}",
    ),
    Kind(
        "a Callgrind or Cachegrind profile",
        r"# callgrind format|(version|creator|pid|cmd|desc|part|positions): .*\nevents: |events: .*\nf[ln]=",
        f"{_NO_STACKS}. Read it with callgrind_annotate or KCachegrind, or {_RECORD_WITH_PERF}",
    ),
    Kind("gprof's gmon.out", rb"gmon\x01\0\0\0", f"{_NO_STACKS}. Read it with gprof, or {_RECORD_WITH_PERF}"),
    _dump(
        "a V8 heap snapshot",
        _FIRST_KEYS % "snapshot" + r'.*"node_fields"',
        "the Memory panel of Chrome DevTools",
    ),
    _dump(
        "a .NET heap dump (.gcdump)",
        _SERIALIZED + b"GCHeapDump",
        "PerfView, Visual Studio or dotnet-gcdump report",
    ),
    _dump("a Java heap dump (.hprof)", rb"JAVA PROFILE 1\.", "VisualVM or Eclipse MAT"),
    _dump(
        "a Windows memory dump",
        rb"MDMP\x93\xa7|PAGEDU(MP|64)",
        "WinDbg, or for .NET with dotnet-dump analyze",
    ),
    _dump(
        "a core dump",
        rb"\x7fELF.(\x01.{10}\x04\0|\x02.{10}\0\x04)|\xcf\xfa\xed\xfe.{8}\x04\0\0\0",
        "gdb or lldb, or for .NET with dotnet-dump analyze",
    ),
    Kind(
        "TraceEvent's .etlx index",
        _SERIALIZED + rb"[\w.]*TraceLog",
        "Open the .nettrace or .etl that it was made from",
    ),
    Kind(
        "in the .netperf format of .NET Core 2",
        _SERIALIZED + b"Trace",
        "Record a .nettrace on .NET Core 3.0 or later",
    ),
    Kind(
        "a compound file",
        rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
        "If it is a .diagsession, unpack it to get the .etl inside, with: VSDiagnostics.exe "
        "expandDiagSession {file}",
    ),
    Kind("a Git LFS pointer", rb"version https://git-lfs", "Fetch the trace itself with: git lfs pull"),
    _archive("a tar archive", rb".{257}ustar(  )?\0", "tar -xf"),
    _archive("a gzip inside a gzip", rb"\x1f\x8b\x08", "gzip -dc < {file} > {out.unpacked}"),
    _archive("a zip inside another archive", rb"PK\x03\x04", "unzip {file}"),
    _archive("packed with xz", rb"\xfd7zXZ\0", "xz -dk {file}"),
    _archive("packed with Zstandard", rb"\x28\xb5\x2f\xfd", "zstd -d {file}"),
    _archive("packed with bzip2", rb"BZh\d1AY&SY", "bzip2 -dk {file}"),
    _archive("a 7-Zip archive", rb"7z\xbc\xaf\x27\x1c", "7z x {file}"),
)


def has_other_signature(head: bytes) -> bool:
    return any(isinstance(kind.start, bytes) and re.match(kind.start, head, re.DOTALL) for kind in _KINDS)


def kind_of(head: bytes) -> Kind | None:
    text = head_text(head)
    for kind in _KINDS:
        start = kind.start
        if re.match(start, head, re.DOTALL) if isinstance(start, bytes) else re.match(start, text, re.DOTALL):
            return kind
    return None
