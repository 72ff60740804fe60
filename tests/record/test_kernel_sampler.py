"""What a recording by the kernel's sampler holds, and what becomes of it when something fails."""

import json
import os
import signal
import struct
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from hotlens import Filter, open_trace
from hotlens.formats.nettrace.blocks import BlockKind, BlockStream
from hotlens.formats.nettrace.writer import NettraceWriter, last_ticks, varint
from hotlens.record.running import running_processes
from tests.support.command_line import hotlens
from tests.support.privileges import WITHOUT_PERF_EVENTS, WITHOUT_PRIVILEGES
from tests.support.recording import RECORD, lenses_and_lines, record
from tests.support.sessions import folded_stacks, note_codes, rows_by_name


@pytest.fixture(scope="module")
def recorded(stacks, tmp_path_factory):
    return record(tmp_path_factory.mktemp("stacks"), "--", *stacks[1], 6, prefix=WITHOUT_PRIVILEGES)


@contextmanager
def service(command, seconds=120):
    with subprocess.Popen([*command, str(seconds)], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "started\n"
            yield process
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def own_callers_of_spin(session):
    """The program's methods on each stack, with their samples."""
    found = {}
    for stack, samples in folded_stacks(session).items():
        own = tuple(name[7:].partition("(")[0] for name in stack.split(";") if name.startswith("Stacks."))
        if own[-1:] == ("Spin",):
            found[own] = found.get(own, 0) + samples
    return found


def test_no_caller_is_skipped_or_made_up(recorded):
    right = [(), ("Frameless",), ("Descend",) * 301, ("SortNatively", "Compare"), ("Recover",)]
    found = own_callers_of_spin(recorded.session)
    samples = [found.get(("Main", "Work", *callers, "Spin"), 0) for callers in right]
    assert min(samples) > 50 and sum(samples) > 0.995 * sum(found.values())


def test_native_code_without_frame_pointers_leads_to_its_caller(recorded):
    stacks = {
        stack: count for stack, count in folded_stacks(recorded.session).items() if "libcrypto" in stack
    }
    assert (
        sum(count for stack, count in stacks.items() if "HashSecret" in stack)
        > 0.98 * sum(stacks.values())
        > 100
    )


def test_waits_are_where_the_stopwatch_has_them(recorded):
    session, (long_ms, short_ms) = recorded.session, map(int, recorded.printed.split()[1:])
    (waiter,) = (thread for thread in session.threads()["threads"] if thread["name"] == "waiter")
    assert waiter["blockedMs"] + waiter["readyMs"] == pytest.approx(long_ms + short_ms, rel=0.05)
    for metric in ("blocked", "wall"):
        rows = rows_by_name(session, Filter(metric=metric, thread=waiter["tid"]))
        waited = rows["Stacks.NapOnce()"]["total"], rows["Stacks.NapOften()"]["total"]
        assert waited == pytest.approx((long_ms, short_ms), rel=0.15)


def test_the_file_holds_no_stack_memory(recorded):
    content = Path(recorded.listing["traces"][0]["path"]).read_bytes()
    assert b"libcrypto" in content and b"the-stac" not in content and b"k-secret" not in content


def test_our_events_keep_the_order_that_the_format_demands(recorded):
    reached = ours = 0
    with Path(recorded.listing["traces"][0]["path"]).open("rb") as file:
        for block in (stream := BlockStream(file)):
            if block.kind == BlockKind.SEQUENCE_POINT:
                assert last_ticks(block) >= ours
            elif block.kind == BlockKind.EVENTS and varint(2**31 - 2) in block.body[:50]:
                first, ours = struct.unpack_from("<qq", block.body, 4)
                assert first >= reached
            reached = max(reached, last_ticks(block))
    assert ours and stream.reached_end and stream.version == 4


def test_compiled_code_is_read_without_the_right_to_debug(stacks, monkeypatch):
    from hotlens.record.kernel import address_space

    with service(stacks[1]) as process:
        lines = Path(f"/proc/{process.pid}/maps").read_text().splitlines()
        start = next(
            int(line.split("-")[0], 16) for line in reversed(lines) if "r-xs" in line and "mapper" in line
        )
        allowed = address_space.AddressSpace(process.pid, NettraceWriter())
        opened = address_space._opened
        monkeypatch.setattr(
            address_space, "_opened", lambda path: None if path.name == "mem" else opened(path)
        )
        refused = address_space.AddressSpace(process.pid, NettraceWriter())
        process.send_signal(signal.SIGSTOP)
        rules = [
            [space.rule_at(start + offset, False) for offset in range(0, 4096, 16)]
            for space in (allowed, refused)
        ]
        assert (
            refused.reads_code
            and rules[0] == rules[1]
            and refused.read(start, 4096) == allowed.read(start, 4096)
        )


def test_a_running_process_is_recorded_and_outlives_a_killed_recorder(stacks, tmp_path):
    source, command = stacks
    with service(command) as process:
        assert {"pid": process.pid, "command": " ".join([*command, "120"])} in running_processes()
        with subprocess.Popen([*RECORD, "--pid", str(process.pid), "-o", tmp_path / "cut"]) as recorder:
            wait_until(lambda: any(file.stat().st_size > 300_000 for file in tmp_path.glob("cut/*.nettrace")))
            recorder.kill()
        cut = open_trace(tmp_path / "cut", workspace=source)
        assert "truncated" in note_codes(cut) and cut.top()["total"] > 100

        again = record(tmp_path / "whole", "--pid", process.pid, "--duration", 2, workspace=source)
        assert process.poll() is None and again.listing["exitStatus"] is None
    lenses, lines = lenses_and_lines(again.session, source / "Program.cs")
    assert (
        lines["sum += (sum + 7) % i;"]["total"] > 0.3 * lenses["static long Spin(int count)"]["data"]["total"]
    )
    (main,) = again.session.threads(Filter(thread=process.pid))["threads"]
    assert again.session.top(Filter(thread=process.pid))["total"] == pytest.approx(main["runningMs"], rel=0.1)
    assert "no-inline-data" in note_codes(again.session) and not again.session.health()["matters"]


@pytest.mark.parametrize(("ending", "status"), [("3", 3), ("crash", 128 + signal.SIGABRT)])
def test_a_program_that_fails_is_reported_and_keeps_its_lenses(stacks, tmp_path, ending, status):
    source, command = stacks
    failed = record(tmp_path, "--", *command, 1, ending, workspace=source)
    for session in (failed.session, open_trace(failed.listing["traces"][0]["path"], workspace=source)):
        assert "program failed" in session.health()["summary"]
        assert f"status {status}" in session.info()["notes"][0]["message"]
        assert session.info()["processes"][0]["name"] == "Stacks"
    assert "static long Spin(int count)" in lenses_and_lines(failed.session, source / "Program.cs")[0]


def test_a_full_disk_keeps_what_was_written(stacks, tmp_path):
    limited = record(
        tmp_path, "--", *stacks[1], 3, prefix=("prlimit", "--fsize=400000:unlimited"), **_UNLIMITED
    )
    assert limited.listing["exitStatus"] == 0
    (warning,) = limited.listing["warnings"]
    assert "not recorded in full: File too large" in warning and limited.told.count(warning) == 1
    assert "truncated" in note_codes(limited.session) and limited.session.top()["total"] > 50


_UNLIMITED = {"DOTNET_EnableWriteXorExecute": "0"}  # otherwise the runtime needs a large file of its own


def test_lost_records_are_counted_and_the_total_holds(accuracy, tmp_path):
    command = [*RECORD, "-o", tmp_path, "--", *accuracy[1], "small", "5"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as recorder:
        wait_until(lambda: any(file.stat().st_size > 300_000 for file in tmp_path.glob("*.nettrace")))
        recorder.send_signal(signal.SIGSTOP)
        time.sleep(1.5)
        recorder.send_signal(signal.SIGCONT)
        printed, told = recorder.communicate()
    session = open_trace(tmp_path, workspace=tmp_path)
    lost = session.info()["lostEvents"]
    assert lost > 100 and f"dropped {lost:,} of its records" in told and "lost-events" in note_codes(session)
    assert session.top()["total"] == pytest.approx(json.loads(printed)["cpuMs"], rel=0.03)
    assert rows_by_name(session)["[not sampled]"]["total"] > 0.9 * lost


def test_a_process_with_its_own_ids_is_not_taken_for_another(stacks, tmp_path):
    contained = ("unshare", "--user", "--map-root-user", "--pid", "--fork")
    if subprocess.run([*contained, "true"]).returncode:
        pytest.skip("pid namespaces are not allowed")
    recorded = record(tmp_path, "--", *contained, *stacks[1], 1)
    assert recorded.listing["sampler"] == "runtime" and "inside that container" in recorded.told
    assert rows_by_name(recorded.session)["Stacks.Spin(int)"]["total"] > 100


def test_asking_for_a_refused_sampler_runs_nothing(kernel_sampler, tmp_path):
    command = [*WITHOUT_PERF_EVENTS, *RECORD, "--sampler", "kernel", "--", "touch", "ran"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and "PERFMON" in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [
        (["--pid", "OWN"], 1, "no program of .NET"),
        (["--pid", 2**31 - 2], 1, "no such process"),
        (["--pid", "OWN", sys.executable], 2, "either a command"),
        (["--duration", 1, sys.executable], 2, "goes with --pid"),
    ],
)
def test_what_cannot_be_attached_to_is_one_line(tmp_path, arguments, status, reason):
    done = hotlens("record", *(os.getpid() if each == "OWN" else each for each in arguments), cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (status, 1) and reason in done.stderr
    assert list(tmp_path.iterdir()) == []
