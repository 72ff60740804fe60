"""Every way to print a perf recording keeps what it prints."""

import itertools
import shutil
import subprocess

import pytest

from hotlens import Filter
from hotlens.formats.perf.syntax import heading_of
from tests.support.exchange import LEDGER, metrics_of, opened
from tests.support.sessions import folded_stacks, note_codes, rows_by_name, session_of

STACKS = [("glaze", "fire", "main")] * 6 + [("cool", "main")] * 3 + [("main",)]
FOLDED = {"main;fire;glaze": 6, "main;cool": 3, "main": 1}


def printed(heading, stacks=STACKS, frame="\t{address:16x} {name} (/opt/kiln)"):
    """A sample every millisecond."""
    text = ""
    for number, stack in enumerate(stacks, 1):
        text += heading.format(time=f"5000.{number * 1000:06d}") + "\n"
        for depth, name in enumerate(stack):
            line = name if name.startswith("\t") else frame.format(address=0x401000 + depth, name=name)
            text += f"{line}\n"
        text += "\n"
    return text


def owners(session):
    trace = session.trace
    return [(trace.processes[each.process].pid, each.tid, each.name) for each in trace.threads]


@pytest.mark.parametrize(
    ("heading", "metric", "duration", "owner"),
    [
        ("kiln  {time}:    1000000 cpu-clock: ", ("cpu", "ms", 10), 10, (None, None, "kiln")),
        (
            "kiln 811 {time}:    1000000 cpu-clock/period=1000000/u: ",
            ("cpu", "ms", 10),
            10,
            (None, 811, "kiln"),
        ),
        ("kiln 811 {time}: 1000000 software/config=0,freq=9/: ", ("cpu", "ms", 10), 10, (None, 811, "kiln")),
        ("org.kiln\t41/47 [002] {time}: 1000000 cpu-clock:", ("cpu", "ms", 10), 10, (41, 47, "org.kiln")),
        (
            "tmux: server   811 [001] U     {time}:          7 ",
            ("events", "events", 70),
            9,
            (None, 811, "tmux: server"),
        ),
        ("kiln   811 ", ("samples", "samples", 10), None, (None, 811, "kiln")),
        ("kiln        811 ", ("events", "events", 8110), None, (None, None, "kiln")),
        ("Worker 2 28576 cycles:P: ", ("cycles", "samples", 10), None, (None, 28576, "Worker 2")),
        ("  811/812            5 cpu/cycles,period=5/: ", ("cycles", "cycles", 50), None, (811, 812, None)),
        ("", ("samples", "samples", 10), None, (None, None, None)),
    ],
)
def test_headings(heading, metric, duration, owner, tmp_path):
    session = opened(tmp_path, printed(heading))
    assert metrics_of(session) == {metric[0]: (metric[1], 10, metric[2])}
    assert session.info()["durationMs"] == (duration and pytest.approx(duration))
    assert (folded_stacks(session), owners(session)) == (FOLDED, [owner])
    assert note_codes(session) <= {"no-times"}


def test_old_simpleperf(tmp_path):
    stacks = [("Mixer::blend(int)", "Mixer::run()")] * 5 + [("Mixer::run()", "__start_thread")] * 2
    heading, frame = (
        "Audio Out\t932 [000] {time}:\t\t500000 task-clock:u:",
        "{address:16x}\t{name} (/lib/m.so)",
    )
    session = opened(tmp_path, printed(heading, stacks, frame))
    rows = rows_by_name(session)
    assert (rows["Mixer::blend(int)"]["self"], rows["Mixer::run()"]["self"]) == (2.5, 1)
    assert owners(session) == [(None, 932, "Audio Out")]


@pytest.mark.parametrize(
    "events",
    [
        ("cpu_core/cycles/P", "cpu_atom/cycles/P"),
        ("cpu_core/cycles:Pu/", "cpu_atom/cycles:u/"),
        ("armv8_cortex_a76/cycles,period=9/", "armv8_cortex_a55/cycles/"),
    ],
)
def test_both_kinds_of_core_count_for_one_event(events, tmp_path):
    text = printed(f"kiln 811 {{time}}:    2000000 {events[0]}: ", STACKS[:6])
    text += printed(f"kiln 811 {{time}}:    2000000 {events[1]}: ", STACKS[6:])
    assert metrics_of(opened(tmp_path, text)) == {"cycles": ("cycles", 10, 20_000_000)}


@pytest.mark.parametrize(
    "events",
    [
        ("cycles:u", "cycles:k"),
        ("cpu-clock/period=5/", "cpu-clock/period=9/"),
        ("cpu_core/cycles,period=5/", "cpu_core/cycles,period=9/"),
        ("cpu_core/event=0x3c/", "cpu_atom/event=0x3c/"),
    ],
)
def test_other_events_are_not_summed(events, tmp_path):
    text = "".join(printed(f"kiln 811 {{time}}:          5 {each}: ") for each in events)
    assert [each[1] for each in metrics_of(opened(tmp_path, text)).values()] == [10, 10]


def test_the_header_tells_a_clock_that_the_user_named(tmp_path):
    header = "# event : name = tick, , id = { 1 }, type = 1, size = 128, sample_type = IP|TID\n"
    for event in ("tick: ", ""):
        session = opened(tmp_path, header + printed(f"kiln 811 {{time}}:    1000000 {event}"))
        assert metrics_of(session) == {"cpu": ("ms", 10, 10)}


def test_task_events_are_no_samples(tmp_path):
    text = "perf-exec     0     0.000000: PERF_RECORD_COMM: perf-exec:811/811\nPERF_RECORD_FINISHED_ROUND\n"
    text += printed("kiln   811  {time}:    1000000 cpu-clock: ")
    session = opened(tmp_path, f"{text}kiln   811  5009.011000: PERF_RECORD_EXIT(811:811):(810:810)\n")
    assert (metrics_of(session), session.info()["durationMs"]) == ({"cpu": ("ms", 10, 10)}, 10)
    assert note_codes(session) == set()


@pytest.mark.parametrize(
    ("frame", "name"), [("", "[no stack]"), (" ffffffff81500a10 blk_start ([kernel.kallsyms])", "blk_start")]
)
def test_a_tracepoint_without_stacks(frame, name, tmp_path):
    fields = "block:block_rq_issue: 8,0 W 8192 () 9000 + 16 [kiln]"
    session = opened(
        tmp_path, f"            kiln   811/811   [002]  5000.000000:          1    {fields}{frame}\n" * 4
    )
    assert metrics_of(session) == {"block:block_rq_issue": ("events", 4, 4)}
    assert (folded_stacks(session), note_codes(session)) == ({name: 4}, {"no-stacks"})


def test_a_pointer_among_a_tracepoint_s_fields_is_no_frame(tmp_path):
    line = "kworker 9 5.000000: workqueue:work_start: work struct ffff88810a3c1234 function f\n"
    assert folded_stacks(opened(tmp_path, line)) == {"[no stack]": 1}


def test_lost_headings_are_a_warning_and_other_output_is_not(tmp_path):
    text = printed("kiln   811  {time}:    1000000 cpu-clock: ")
    for damaged in (
        text.partition("\n")[2],
        text.replace("5000.003000:", "5000.0030?"),
    ):
        session = opened(tmp_path, damaged)
        assert (session.top()["total"], note_codes(session)) == (9, {"skipped-cost"})
    noisy = opened(
        tmp_path, text.replace("\t          401001", "BFD: DWARF error: no line\n\t          401001")
    )
    assert (folded_stacks(noisy), note_codes(noisy)) == (FOLDED, {"unknown-records"})


def test_rust_names_that_perf_left_half_spelled(tmp_path):
    name = "_$LT$kiln..Oven$u20$as$u20$core..fmt..Display$GT$::fmt::h{}123456789abcdef"
    stacks = [(name.format(each), "kiln::main::hfedcba9876543210") for each in "01"]
    session = opened(tmp_path, printed("kiln 811 {time}: cpu-clock: ", stacks))
    assert folded_stacks(session) == {"kiln::main;<kiln::Oven as core::fmt::Display>::fmt": 2}


def test_an_inlined_copy_is_in_its_function_s_row(tmp_path):
    stacks = [
        ("\t 12 mix+0x2 (inlined)", "\t 12 main+0x2 (/app)"),
        ("\t 50 mix+0x0 (/app)", "\t 14 main+0x4 (/app)"),
    ]
    session = opened(tmp_path, printed("app 7 {time}: cpu-clock: ", stacks))
    assert [(row["name"], row["total"]) for row in session.top()["functions"]] == [("mix", 2), ("main", 2)]


STRAY, KERNEL = "\t 0 [unknown] ([unknown])", "\tffffffff81000000 schedule ([kernel.kallsyms])"


@pytest.mark.parametrize(
    ("stack", "code"),
    [
        (("glaze",), "broken-stacks"),
        (("glaze", STRAY), "broken-stacks"),
        ((KERNEL, "glaze", "fire", STRAY), "broken-stacks"),
        (("glaze",) * 127, "stack-cap"),
        (("glaze", "__libc_start_main", STRAY), None),
        (("glaze", "\t 2724a [unknown] (/usr/lib/libc.so.6)", STRAY), None),
        (("glaze", "worker"), None),
        ((KERNEL,), None),
    ],
)
def test_which_stacks_are_broken(stack, code, tmp_path):
    session = opened(tmp_path, printed("kiln 811 {time}: cpu-clock: ", [stack] * 5))
    assert note_codes(session) == ({code} if code else set())


@pytest.mark.parametrize("path", sorted(LEDGER.glob("*.perf.gz")), ids=lambda path: path.name)
def test_real_stacks_with_frame_pointers_are_sound(path):
    assert "broken-stacks" not in note_codes(session_of(path))


PERF_RECORD = ["perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock:u", "-c", "2000000"]
PROGRAM = """volatile long sink;
__attribute__((noinline)) void glaze(void) { for (long i = 0; i < 9000000; i++) sink += i; }
int main(void) { for (int i = 0; i < 30; i++) glaze(); return 0; }
"""


@pytest.fixture
def record(tmp_path):
    """Records a C program. Returns a function that opens what `perf script` prints with given flags."""

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)

    def recorded(compiler_flag, *flags):
        if not (shutil.which("perf") and shutil.which("gcc")):
            pytest.skip("perf or gcc is missing")
        (tmp_path / "kiln.c").write_text(PROGRAM)
        run("gcc", "-g", compiler_flag, "kiln.c", "-o", "kiln").check_returncode()
        if run(*PERF_RECORD, *flags, "./kiln").returncode:
            pytest.skip("perf cannot record here")
        return lambda *printing: opened(tmp_path, run("perf", "script", "-i", "perf.data", *printing).stdout)

    return recorded


@pytest.mark.parametrize("flags", [["-g"], []], ids=["stacks", "flat"])
def test_field_lists_of_the_real_perf(flags, record):
    script = record("-O0", *flags)
    whole = script()
    count, glaze = whole.top()["samples"], rows_by_name(whole)["glaze"]["selfSamples"]
    assert glaze > 5
    for chosen in itertools.product(
        *(("", each) for each in ("comm,", "tid,", "time,", "period,", "event,"))
    ):
        fields = f"{''.join(chosen)}ip,sym"
        session = script("-F", fields)
        metric = session.trace.metrics[0]
        assert metric.weight.tolist() == [2_000_000 if "period" in fields else 1] * count, fields
        assert session.trace.has_times == ("time" in fields), fields
        assert rows_by_name(session)["glaze"]["selfSamples"] == glaze, fields
        assert (session.trace.threads[0].tid is not None) == ("tid" in fields), fields
    for more in (["--header", "--show-task-events", "--show-mmap-events"], ["-F", "+misc,+srccode,+insn"]):
        session = script(*more)
        assert (folded_stacks(session), note_codes(session)) == (folded_stacks(whole), note_codes(whole))
    first_half = Filter(to_ms=whole.info()["durationMs"] / 2)
    assert script("--deltatime").top(first_half)["samples"] == pytest.approx(
        whole.top(first_half)["samples"], abs=1
    )


def test_the_real_perf_without_frame_pointers(record):
    note = next(each for each in record("-O2", "-g")().trace.notes if each.code == "broken-stacks")
    assert "--call-graph dwarf" in note.remedy
    assert "broken-stacks" not in note_codes(record("-O0", "-g")())
    assert "broken-stacks" not in note_codes(record("-O2", "--call-graph", "dwarf")())


@pytest.mark.parametrize("address", ["564230193140", "401136"])
def test_bare_samples_at_an_address_without_a_letter(tmp_path, address):
    assert rows_by_name(opened(tmp_path, f" {address:>16} glaze\n".encode() * 4))["glaze"]["selfSamples"] == 4


@pytest.mark.parametrize("line", ["kiln \x1f250000000", "kiln 71 5.000000: \x1f  250000"])
def test_a_control_character_is_no_padding_of_a_period(line):
    assert heading_of(line).period is None
