"""The CPU estimate on real recordings, against the kernel's own count where we have it."""

import json

import pytest

from hotlens import Filter
from hotlens.model.notes import RUNTIME_SAMPLER_ERROR
from hotlens.source.outline import Position
from tests.support.paths import FIXTURES, ORDERS
from tests.support.sessions import folded_stacks, note_codes, rows_by_name, session_of

WAITS = FIXTURES / "waits"
each_runtime = pytest.mark.parametrize("name", ["cpu-gc.nettrace", "net8-cpu-gc.nettrace"])


@pytest.mark.parametrize("name", ["busy-10.0.0", "busy-10.0.12", "idle-10.0.0"])
def test_each_threads_cpu_is_near_the_kernels_count(name):
    session = session_of(WAITS / f"{name}.nettrace.gz")
    truth = json.loads((WAITS / f"{name}.cpu.json").read_text())
    estimates = {thread: session.top(Filter(thread=facts["tid"]))["total"] for thread, facts in truth.items()}
    assert estimates == pytest.approx(
        {thread: facts["cpuMs"] for thread, facts in truth.items()}, rel=0.12, abs=25
    )


@pytest.mark.parametrize("runtime", ["8.0", "10.0.12"])
def test_inlined_native_calls_count_if_they_work_and_not_if_they_wait(runtime):
    session = session_of(FIXTURES / f"inlined-calls/{runtime}.nettrace.gz")
    truth = json.loads((FIXTURES / f"inlined-calls/{runtime}.cpu.json").read_text())
    estimates = {thread: session.top(Filter(thread=facts["tid"]))["total"] for thread, facts in truth.items()}
    assert estimates == pytest.approx({thread: facts["cpuMs"] for thread, facts in truth.items()}, rel=0.15)


def test_health_and_hovers_say_how_rough_the_figures_are_and_what_may_hide():
    session, source = session_of(ORDERS / "cpu-gc.nettrace", ORDERS), ORDERS / "src/Pricing/PriceEngine.cs"
    health, profile = session.health(), session.profile(Filter())
    assert (health["status"], health["matters"]) == ("limited", False)
    hover = session.sources.hover_of(profile, session.callers("Quote(int)")["function"]["id"])
    assert RUNTIME_SAMPLER_ERROR in health["summary"] and RUNTIME_SAMPLER_ERROR in hover
    assert "May hide inlined code" in hover
    getter = Position(6, 17)  # Money.Cents
    reason = session.sources.why_no_lens(profile, source.with_name("Money.cs"), getter)
    assert "hides in the self cost of its callers" in reason


def test_an_idle_process_reads_as_idle_once_it_has_started():
    session = session_of(WAITS / "idle-10.0.0.nettrace.gz")
    running = Filter(from_ms=400, to_ms=1900)
    assert session.top(running)["total"] == 0
    assert "Mostly idle" in session.top(running)["summary"]
    assert session.top(Filter(metric="wall", from_ms=400, to_ms=1900))["total"] > 7 * 1400


@each_runtime
def test_waiting_methods_have_wall_time_and_next_to_no_cpu(name):
    session = session_of(ORDERS / name)
    cpu, wall = rows_by_name(session), rows_by_name(session, Filter(metric="wall"))
    for method in ("Watcher.SleepHoldingLock()", "Watcher.WaitForLock()"):
        assert cpu[method]["total"] < 10
        assert wall[method]["total"] == pytest.approx(session.info()["durationMs"], rel=0.06)


@each_runtime
def test_the_overloads_stand_near_four_to_two_to_one(name):
    rows = rows_by_name(session_of(ORDERS / name))
    costs = [
        rows[f"PriceEngine.Quote({parameters})"]["self"] for parameters in ("int", "string", "int, double")
    ]
    assert [cost / sum(costs) * 7 for cost in costs] == pytest.approx([4, 2, 1], rel=0.15)


@each_runtime
def test_a_method_is_not_charged_for_its_awaiters_continuation(name):
    session = session_of(ORDERS / name)
    default, raw = rows_by_name(session), rows_by_name(session, Filter(raw_stacks=True))
    (async_lambda,) = (name for name in default if "SubmitAsync.lambda" in name)
    assert raw[async_lambda]["totalSamples"] > 10 * raw[async_lambda]["selfSamples"]
    assert default[async_lambda]["totalSamples"] < 1.3 * raw[async_lambda]["selfSamples"]
    assert default["Program.PriceEverything(int)"]["total"] == raw["Program.PriceEverything(int)"]["total"]
    assert not any("Checkout" in stack and "PriceEngine" in stack for stack in folded_stacks(session))


def test_safe_points_are_charged_to_their_caller():
    session = session_of(WAITS / "busy-10.0.12.nettrace.gz")
    assert any("PollGC" in name for name in rows_by_name(session, Filter(raw_stacks=True)))
    assert not any("PollGC" in name for name in rows_by_name(session))


def test_capped_stacks_go_under_a_root_of_their_own():
    session = session_of(WAITS / "busy-10.0.12.nettrace.gz")
    rows = rows_by_name(session)
    (descend,) = (row for name, row in rows.items() if "Descend" in name)
    assert "stack-cap" in note_codes(session)
    assert rows["[truncated]"]["totalSamples"] == descend["totalSamples"] > 500
    assert "[truncated]" not in rows_by_name(session, Filter(raw_stacks=True))


def test_a_killed_process_keeps_its_samples_and_says_what_is_missing():
    session = session_of(ORDERS / "killed.nettrace")
    assert {"truncated", "no-rundown"} <= note_codes(session)
    assert list(rows_by_name(session)) == ["[unknown]"]
    # One thread works and six wait, which must show without any names.
    assert 0.7 < session.top()["total"] / session.info()["durationMs"] < 1.1


def test_a_trace_without_samples_says_so_and_gives_no_zero():
    session = session_of(ORDERS / "gc-only.nettrace")
    top = session.top()
    assert (top["total"], top["functions"], top["summary"]) == (None, [], "No CPU samples.")
    assert "no-samples" in note_codes(session)
    assert session.gc()["count"] == 198
