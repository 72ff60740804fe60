import gzip
import json

import pytest

from hotlens import Filter, TraceError, UsageError
from hotlens.ingest.recording import HEAD_BYTES
from hotlens.store.formats import find_format
from tests.support.exchange import LEDGER, lens_lines, metrics_of, opened
from tests.support.paths import FIXTURES, ROOT
from tests.support.sessions import folded_stacks, note_codes, rows_by_name, session_of

PERF = """\
web server 2 10/11 [000] 5.000000: 2000000 cpu-clock:u:
\t 1a2b parse+0x1b (/srv/web)
\t 2b00 main+0x10 (/srv/web)

web server 2 10/11 [000] 5.001000: 700 cache-misses:u:
\t 1a2b parse+0x1b (/srv/web)
\t 2b00 main+0x10 (/srv/web)

web 10/10 [001] 5.004000: 1000000 cpu-clock:u:
\t 9c00 [unknown] (/srv/lib (old).so)
\t 2b00 main+0x10 (/srv/web)

web 10/10 [001] 5.005000: sched:sched_switch: prev_comm=web prev_pid=10 ==> next_comm=swapper/1
\t ffffffff81000000 schedule+0x1 ([kernel.kallsyms])

web 10/10 [001] 5.006000: PERF_RECORD_LOST lost 12
"""
SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: ("\n\n" + text.replace("\n", "\n \n")).encode(),
    "no last ending": lambda text: text.rstrip().encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "tabs as spaces": lambda text: text.replace("\t", "    ").encode(),
    "header": lambda text: f"$ cat profile\nRecorded on Monday, by the night job\n\n{text}".encode(),
}


@pytest.mark.parametrize("how", SAVED_AS)
@pytest.mark.parametrize(
    "name", ["cpp-lines.perf.gz", "folded/python.folded.gz", "python.speedscope.json.gz"]
)
def test_text_reads_the_same_however_it_was_saved(name, how, tmp_path):
    text = gzip.decompress((LEDGER / name).read_bytes()).decode()
    session = opened(tmp_path, SAVED_AS[how](text))
    assert folded_stacks(session) == folded_stacks(session_of(LEDGER / name))
    skipped = [note["count"] for note in session.info()["notes"] if note["code"] != "no-times"]
    assert skipped == ([2] if how == "header" else [])


@pytest.mark.parametrize(
    "text",
    [
        "apples 5\npears 3\n",
        "Dear all; the build broke at 5\nand again at 6\n",
        "name;city;age\nAda;London;36\nAlan;Wilmslow;41\n",
        "2024-01-01;12.5;13 4\n2024-01-02;11.5;12 7\n",
        "2024-05-01 10:00:00.123 GET /index.html 200\n2024-05-01 10:00:01.456 GET /a.css 404\n",
        "for(i=0;i<n;i++) x += 1\n",
        "PATH=C:\\bin;C:\\tools\nNUMBER_OF_PROCESSORS 8\n",
        "var a=1;" * 2000,
        "function f(){g();h();return}" * 500,
        "app 12 3.500: started: ok\napp 12 4.500: stopped: ok\n",
        "Line one.\nLine two.\nLine three.\nLine four.\nLine five.\na;b 1\n",
        '{"name": "package", "version": "1.0"}',
    ],
)
def test_other_text_is_no_profile(text):
    assert find_format(text.encode()[:HEAD_BYTES]) is None


def test_no_source_file_or_page_of_this_project_is_a_profile():
    files = [
        path
        for pattern in ("analysis/**/*.py", "docs/*.md", "fixtures/*/src/**/*.*")
        for path in ROOT.glob(pattern)
    ]
    assert len(files) > 100
    assert [path for path in files if path.is_file() and find_format(path.read_bytes()[:HEAD_BYTES])] == []


def test_one_stack_can_be_longer_than_the_head(tmp_path):
    stack = ";".join(f"org/example/Layer{depth}.call" for depth in range(400))
    assert folded_stacks(opened(tmp_path, f"{stack} 3\n")) == {stack: 3}


def test_a_profile_without_times_invents_none(tmp_path):
    session = opened(tmp_path, "main;work 3000000000000\nmain 1\n")
    assert session.info()["durationMs"] is None
    assert metrics_of(session) == {"samples": ("samples", 3_000_000_000_001, 3_000_000_000_001)}
    assert [session.timeline()[field] for field in ("startMs", "bucketMs", "values")] == [None] * 3
    assert "no-times" in note_codes(session)
    with pytest.raises(UsageError, match="no time ranges"):
        session.top(Filter(from_ms=0))
    with pytest.raises(UsageError, match="no thread"):
        session.top(Filter(thread=1))


def test_fractions_are_not_rounded_away(tmp_path):
    assert rows_by_name(opened(tmp_path, "a;b 0.25\na;c 0.75\n"))["b"]["total"] == 250


def test_each_event_of_perf_is_a_metric(tmp_path):
    session = opened(tmp_path, PERF)
    assert metrics_of(session) == {
        "cpu": ("ms", 2, 3),
        "cache-misses": ("events", 1, 700),
        "sched:sched_switch": ("samples", 1, 1),
    }
    assert folded_stacks(session) == {"main;parse": 1, "main;lib (old).so!?": 1}
    assert folded_stacks(session, Filter(thread=11, to_ms=1)) == {"main;parse": 1}
    assert session.info()["lostEvents"] == 12
    assert [(each["pid"], each["name"]) for each in session.info()["processes"]] == [(10, "web")]


def test_perf_without_periods_times_or_stacks(tmp_path):
    assert metrics_of(opened(tmp_path, "app 7 1.5: cpu-clock:\n\t 10 f (/app)\n")) == {
        "cpu": ("samples", 1, 1)
    }
    untimed = opened(tmp_path, "app 7 cycles:\n\t 10 f (/app)\n")
    assert (untimed.info()["durationMs"], untimed.timeline()["values"]) == (None, None)
    flat = opened(tmp_path, "       app 7 1.500000:  250000 cpu-clock:      4004f6 add+0x6 (/app)\n" * 2)
    assert (folded_stacks(flat), "no-stacks" in note_codes(flat)) == ({"add": 2}, True)


def test_a_cut_sample_of_perf_is_left_out(tmp_path):
    session = opened(tmp_path, PERF[: PERF.index("9c00") + 45])
    assert (folded_stacks(session), "truncated" in note_codes(session)) == ({"main;parse": 1}, True)


def test_the_values_of_a_heap_profile_are_metrics():
    session = session_of(LEDGER / "go-heap.pb.gz")
    assert list(metrics_of(session)) == ["inuse_space", "alloc_objects", "alloc", "inuse_objects"]
    assert session.top()["estimated"]
    assert rows_by_name(session)["main.fill"]["self"] == pytest.approx(64 * 2**20, rel=0.3)


def test_a_cut_pprof_says_so(tmp_path):
    content = gzip.decompress((LEDGER / "go-cpu.pb.gz").read_bytes())
    with pytest.raises(TraceError, match="cut short"):
        opened(tmp_path, content[:-9])


def test_austin_s_numbers_are_microseconds(tmp_path):
    text = gzip.decompress((LEDGER / "folded/austin.folded.gz").read_bytes()).decode()
    lines = [line for line in text.splitlines() if line.startswith("P")]
    session = opened(tmp_path, text)
    milliseconds = sum(int(line.split()[-1]) for line in lines) / 1000
    assert metrics_of(session) == {"wall": ("ms", len(lines), pytest.approx(milliseconds))}
    assert len(session.trace.threads) == 2 and "unknown-records" not in note_codes(session)
    with pytest.raises(TraceError, match="memory"):
        opened(tmp_path, text.replace("# mode: wall", "# mode: memory"))


def test_threads_of_py_spy_are_threads():
    for name in ("folded/python.folded.gz", "python.speedscope.json.gz"):
        session = session_of(LEDGER / name)
        seen = [rows_by_name(session, Filter(thread=thread.tid)) for thread in session.trace.threads]
        assert sorted(("Receipt.render" in rows, "Invoice.render" in rows) for rows in seen) == [
            (False, True),
            (True, False),
        ]


def evented(stacks, **document):
    """Each stack lasts a millisecond."""
    names = list(dict.fromkeys(name for stack in stacks for name in stack))
    events = [
        {"type": kind, "frame": names.index(name), "at": at + (kind == "C")}
        for at, stack in enumerate(stacks)
        for kind, frames in (("O", stack), ("C", stack[::-1]))
        for name in frames
    ]
    profile = {"type": "evented", "name": "Thread (1)", "unit": "milliseconds", "events": events}
    return json.dumps(
        {**document, "shared": {"frames": [{"name": name} for name in names]}, "profiles": [profile]}
    )


def test_a_range_takes_its_part_of_a_long_stretch(tmp_path):
    session = opened(tmp_path, evented([["a"], ["b"]]))
    assert rows_by_name(session, Filter(from_ms=0.75, to_ms=2))["a"]["total"] == 0.25


def test_waits_are_no_cpu_in_an_export_of_dotnet_trace(tmp_path):
    work, wait = (
        "App!App.Work()",
        "System.Private.CoreLib.il!System.Threading.Monitor.Wait(class System.Object,int32)",
    )
    session = opened(
        tmp_path, evented([[work, "CPU_TIME"], [work, wait, "CPU_TIME"], [work, "UNMANAGED_CODE_TIME"]])
    )
    assert metrics_of(session) == {"wall": ("ms", 3, 3), "cpu": ("ms", 1, 1)}


@pytest.mark.parametrize(
    ("name", "source"), [("orders/cpu-gc.nettrace", "orders/src"), ("shapes/release.nettrace", "shapes/src")]
)
def test_names_as_trace_event_spells_them_get_the_lenses_of_the_nettrace(name, source, tmp_path):
    """Without the return types and the PDB some lenses may be missing, but none may move."""
    original = session_of(FIXTURES / name, FIXTURES / source)
    trace, labels = original.trace, {}
    for index, function in enumerate(trace.functions):
        for method in function.clr_methods if function.module >= 0 else ():
            parameters = method.signature[method.signature.index("  (") + 2 :]
            label = f"{trace.modules[function.module].name}!{method.type_name}.{method.name}{parameters}"
            labels.setdefault(label, []).append(original.sources.index.locate(index))
    (tmp_path / "export").write_text(
        evented([[label, "CPU_TIME"] for label in labels], exporter="TraceEvent")
    )
    export = session_of(tmp_path / "export", FIXTURES / source)
    kept = 0
    for index, function in enumerate(export.trace.functions):
        for method in function.clr_methods:
            parameters = method.signature.partition(" ? ")[2]
            expected = labels[
                f"{export.trace.modules[function.module].name}!{method.type_name}.{method.name}{parameters}"
            ]
            if found := export.sources.index.locate(index):
                assert set(expected) == {found}, function.name
                kept += 1
    assert kept > 0.8 * sum(any(places) for places in labels.values())
    assert any(lens_lines(export, path) for path in (FIXTURES / source).glob("*.cs"))
