"""Time in which nothing ran is not CPU time."""

import json
import os

import pytest

from hotlens import Filter, open_trace
from hotlens.source.languages.javascript.waiting_lines import waiting_lines
from tests.support.cpuprofiles import ENGINES, frame, open_profile
from tests.support.sessions import note_codes, rows_by_name, session_of, session_of_bytes

WALL = Filter(metric="wall")
WEIGH, LABEL, MAIN = frame("weigh", 0, 14), frame("label", 5, 14), frame("main", 8, 13)
IDLE, PROGRAM = frame("(idle)"), frame("(program)")
READ = MAIN, frame("readSync", 700, 17, "node:fs"), frame("read")


def totals(session, chosen=None):
    return {name: row["total"] for name, row in rows_by_name(session, chosen).items() if row["total"]}


@pytest.mark.parametrize("first", [[], [(1, IDLE)]], ids=["no idle samples", "idle samples"])
def test_the_sample_before_a_hole_weighs_one_usual_gap(first, tmp_path):
    session = open_profile(
        tmp_path, [*first, *[(1, WEIGH)] * 20, (1, LABEL), (2000, WEIGH), *[(1, WEIGH)] * 19]
    )
    assert totals(session) == {"weigh": 40, "label": 1}
    assert totals(session, WALL)["label"] == 1
    assert session.top()["estimated"] and note_codes(session) == {"sample-gaps"}


def test_holes_may_be_most_of_the_gaps(tmp_path):
    session = open_profile(tmp_path, [(100, WEIGH), (100, WEIGH), (100, WEIGH), (1, WEIGH)] * 10)
    assert totals(session) == {"weigh": 40}


def test_waiting_for_a_core_is_wall_time(tmp_path):
    session = open_profile(tmp_path, [(1, IDLE), *[(1, WEIGH), (1, WEIGH), (1, WEIGH), (9, WEIGH)] * 10])
    assert totals(session)["weigh"] == 40 and totals(session, WALL)["weigh"] == 120


def test_a_long_interval_and_jitter_are_no_holes(tmp_path):
    session = open_profile(
        tmp_path, [(50, PROGRAM), (50, IDLE), *[(50, WEIGH), (40, WEIGH), (110, WEIGH)] * 20]
    )
    assert totals(session)["weigh"] == totals(session, WALL)["weigh"] == 3951
    assert not session.top()["estimated"] and not note_codes(session)


@pytest.mark.parametrize("name", ["nap-bun", "nap-bun-old"])
def test_bun_takes_no_samples_during_a_timer(name):
    session = session_of(ENGINES / f"{name}.cpuprofile")
    assert totals(session)["weigh"] == pytest.approx(120, rel=0.3) and session.top()["estimated"]


def test_program_is_waiting_only_where_nothing_is_marked_idle(tmp_path):
    samples = [(1, WEIGH)] * 5 + [(1, PROGRAM)] * 95
    old, new = open_profile(tmp_path, samples), open_profile(tmp_path, [*samples, (1, IDLE)])
    assert totals(old) == {"weigh": 5} and totals(old, WALL)["(program)"] == 95 and old.top()["estimated"]
    assert totals(new) == {"weigh": 5, "(program)": 95} and not new.top()["estimated"]


def test_a_sample_at_the_end_has_no_length(tmp_path):
    session = open_profile(tmp_path, [(100, WEIGH), (300, WEIGH), (700, LABEL)], after_ms=0)
    assert totals(session) == {"weigh": 1000} and session.info()["durationMs"] == pytest.approx(1100)


def test_a_read_waits_only_if_it_goes_on_and_answers_the_sampler(tmp_path):
    def read_ms(samples):
        session = open_profile(tmp_path, [(1, IDLE), *[(1, WEIGH)] * 200, *samples, (1, WEIGH)])
        return totals(session).get("read", 0), totals(session, WALL)["read"]

    assert read_ms([(1, *READ)] * 400) == (0, 400)
    assert read_ms([*[(1, *READ)] * 40, (1, MAIN)] * 10) == (400, 400)  # a loop over small files
    assert read_ms([(50, *READ)] * 100) == (5000, 5000)  # the kernel copies large ones
    assert read_ms([(3000, *READ)]) == (0, 3000)  # a disk that does not answer


@pytest.mark.parametrize("name", ["bun-1.3.2", "bun-1.3.14", "deno-2.9"])
def test_synchronous_waits_of_other_engines(name):
    session = session_of(ENGINES / f"calls-{name}.cpuprofile.gz")
    cpu, wall = totals(session), totals(session, WALL)
    for function in ("wExec", "wRead", *(("wAtomics", "wSleep") if "bun" in name else ())):
        assert cpu.get(function, 0) < 30 and wall[function] > 250, function


def test_atomics_wait_is_known_from_the_source(tmp_path):
    (tmp_path / "app.js").write_text(
        "function weigh(n) {\n  spin(n); // no Atomics.wait(\n  Atomics.wait(cell, 0, 0, 300);\n}\n",
        encoding="utf-8",
    )
    samples = [*[(1, WEIGH), (1, IDLE)] * 30, *[(1, WEIGH)] * 300]
    written = open_profile(tmp_path, samples, line_ticks={WEIGH: {2: 30, 3: 300}}).sources.trace_path
    session = open_trace(written, workspace=tmp_path)
    assert totals(session) == {"weigh": 30} and totals(session, WALL)["weigh"] == 330
    assert session.top()["estimated"] and session.top(Filter(from_ms=62))["samples"] == 0
    assert [(row["line"], row["self"]) for row in session.line_heat(tmp_path / "app.js")["lines"]] == [
        (1, 30)
    ]


def test_a_saved_protocol_reply(tmp_path):
    profile = json.loads((ENGINES / "nap-bun.cpuprofile").read_bytes())
    reply = session_of_bytes(json.dumps({"id": 4, "result": {"profile": profile}}).encode(), tmp_path)
    assert totals(reply) == totals(session_of(ENGINES / "nap-bun.cpuprofile"))


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("const sleep = (ms) => Atomics.wait(cell, 0, 0, ms);", {1}),
        ("function sleep(ms) { Atomics.wait(cell, 0, 0, ms); }", {1}),
        ("function both() { for (;;) work(); Atomics.wait(cell, 0, 0, 1) }", set()),
        ("work(); Atomics.wait(cell, 0, 0, 1);", set()),
        ("Atomics\n  .wait(cell, 0, 0, 600);", {1, 2}),
        ("const { wait } = Atomics;\nwait(cell, 0, 0, 600);\nqueue.wait(3);", {2}),
        ("const { load, wait: block } = Atomics;\nblock(cell, 0, 0, 600);", {2}),
        ("const sleep = Atomics.wait.bind(Atomics, cell, 0, 0);\nsleep(600);", {2}),
    ],
)
def test_only_a_line_that_does_nothing_else_is_a_wait(text, lines):
    assert waiting_lines(text) == lines


def test_a_wait_that_was_written_after_the_recording_takes_no_cpu_time_away(tmp_path):
    profile = open_profile(tmp_path, [(1, WEIGH)] * 300, line_ticks={WEIGH: {2: 300}}).sources.trace_path
    (tmp_path / "app.js").write_text("function weigh(n) {\n  Atomics.wait(cell, 0, 0, 5);\n  spin(n);\n}\n")
    os.utime(profile, (1e9, 1e9))
    assert totals(open_trace(profile, workspace=tmp_path)) == {"weigh": 300}
