"""CPU time by the thread's own clock. A sample is taken each millisecond, from 1 ms on."""

import pytest

from hotlens import Filter
from tests.support.sessions import note_codes, rows_by_name
from tests.support.trace_events import LABEL, NODES, PROGRAM, START, STATES, WEIGH, chunk, event, head, opened


def task(start_ms, length_ms, cpu_ms=None, name="RunTask"):
    clock = {} if cpu_ms is None else {"tdur": cpu_ms * 1000}
    return event(name, ts=START + start_ms * 1000, dur=length_ms * 1000, **clock)


def self_costs(tasks, samples, folder, metric="cpu", **fields):
    session = opened([*tasks, head(), chunk(samples, nodes=NODES + STATES, **fields)], folder)
    rows = rows_by_name(session, Filter(metric=metric))
    return {name: round(row["self"], 3) for name, row in rows.items() if row["self"]}, note_codes(session)


def test_a_wait_in_a_task_is_no_cpu_time(tmp_path):
    arguments = [task(1, 500, 100)], [WEIGH] * 100 + [LABEL] * 400, tmp_path
    assert self_costs(*arguments) == ({"weigh": 100}, set())
    assert self_costs(*arguments, metric="wall")[0] == {"weigh": 100, "label": 400}


def test_a_wait_is_told_from_a_longer_loop_by_its_line(tmp_path):
    samples, lines = [WEIGH] * 300 + [LABEL] * 100, [2, 3] * 150 + [7] * 100
    assert self_costs([task(1, 400, 300)], samples, tmp_path, lines=lines)[0] == {"weigh": 300}


@pytest.mark.parametrize(("cpu_ms", "weigh"), [(40, 20), (90, 70)], ids=["no core", "no sampler"])
def test_the_clock_tells_whether_the_thread_ran_in_a_hole(cpu_ms, weigh, tmp_path):
    samples, deltas = [WEIGH] * 20 + [LABEL] * 20, [1000] * 10 + [51_000] + [1000] * 29
    found = self_costs([task(1, 90, cpu_ms)], samples, tmp_path, deltas=deltas)
    assert found == ({"weigh": weigh, "label": 20}, set())


@pytest.mark.parametrize("name", ["RunTask", "MessageLoop::RunTask"])
def test_the_browser_works_in_tasks_and_waits_between_them(name, tmp_path):
    samples = [WEIGH] * 10 + [PROGRAM] * 90
    tasks = [task(1, 30, name=name), task(5, 2, name=name)]
    assert self_costs(tasks, samples, tmp_path) == ({"weigh": 10, "(program)": 20}, set())


def test_a_task_may_be_two_events_and_may_not_end(tmp_path):
    tasks = [
        event("RunTask", "B", START + 1000, tts=500),
        event("", "E", START + 11_000, tts=5500),
        event("RunTask", "B", START + 91_000),
    ]
    assert self_costs(tasks, [WEIGH] * 10 + [PROGRAM] * 90, tmp_path)[0] == {"weigh": 5, "(program)": 10}


def test_without_tasks_the_browser_s_time_is_left_out_with_a_note(tmp_path):
    assert self_costs([], [WEIGH] * 10 + [PROGRAM] * 90, tmp_path) == ({"weigh": 10}, {"estimated-cpu"})


def test_a_cpu_clock_that_ticks_too_rarely_is_not_used(tmp_path):
    tasks = [task(start, 1, 10 * (start % 10 == 0)) for start in range(1, 101)]
    assert self_costs(tasks, [WEIGH] * 100, tmp_path)[0] == {"weigh": 100}
