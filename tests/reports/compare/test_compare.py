"""Comparing with a baseline: real recordings first, then planted ones for what they do not hold."""

import json
import random
import re
from dataclasses import replace

import numpy as np
import pytest

from hotlens import Filter, TraceError, UsageError
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.named_stacks import NamedStacks, Runs
from hotlens.model.code import Function, Module, ScriptFunction
from hotlens.model.function_table import FunctionTable
from hotlens.model.trace import Extent, Metric, Process, Thread
from hotlens.reports.compare.matching import match_functions
from hotlens.session.session import Session
from tests.support.command_line import hotlens, hotlens_json
from tests.support.paths import FIXTURES, ORDERS
from tests.support.sessions import parsed, rows_by_name, session_of, session_of_bytes

SAMPLE, NET8, SLOWER = (
    ORDERS / name for name in ("cpu-gc.nettrace", "net8-cpu-gc.nettrace", "slower.nettrace.gz")
)
PROGRAM = {f"main;step{number}": cost for number, cost in enumerate((900, 700, 500, 400, 300, 300, 200, 100))}


def by_name(result):
    return {row["shortName"]: row for row in result["functions"]}


def regressions(result):
    return [row["shortName"] for row in result["regressions"]]


def recording(costs, seed, length=1.0, interval_ms=1.0, burst=1, extent=Extent.WHOLE_RUN):
    """Of a program that picks its next piece of work at random. `costs` are {"outer;inner": ms}."""
    chance, builder, named = random.Random(seed), TraceBuilder("planted"), NamedStacks()
    paths = [path.split(";") for path in costs]
    names = sorted({name for path in paths for name in path})
    builder.functions += [Function(name, name) for name in names]
    frames = named.frames([names.index(name) for path in paths for name in path])
    stacks = named.add(Runs.end_to_end(frames, np.array([len(path) for path in paths])))
    named.finish(builder)
    bursts = round(sum(costs.values()) * length / interval_ms / burst)
    stack = np.repeat(chance.choices(stacks.tolist(), list(costs.values()), k=bursts), burst).astype(np.int32)
    weight = np.full(len(stack), round(interval_ms * 1e6))
    builder.processes, builder.threads = [Process(1, "app", extent=extent)], [Thread(0, 1)]
    builder.metrics.append(Metric("cpu", "ms", False, np.cumsum(weight), np.zeros_like(stack), stack, weight))
    return Session(builder.build(), None)


def test_a_trace_does_not_differ_from_itself():
    result = session_of(SAMPLE).diff(session_of(SAMPLE), limit=10**6, fail_above=0)
    top = rows_by_name(session_of(SAMPLE))
    assert {(row["change"], row["significant"]) for row in result["functions"]} == {(0, False)}
    assert all(row["before"] == row["after"] == top[name]["total"] for name, row in by_name(result).items())
    assert result["failed"] is False


@pytest.mark.parametrize(("before", "after"), [(SAMPLE, NET8), (NET8, SAMPLE)])
def test_two_recordings_of_one_program_pass(before, after):
    assert session_of(after).diff(session_of(before), fail_above=5)["failed"] is False


def test_a_regression_fails_the_job_as_shares_though_the_machine_and_the_length_differ():
    done = hotlens("diff", SAMPLE, SLOWER, "--fail-above", 20, "--basis", "share")
    assert done.returncode == 3
    assert "Regression: Orders.Pricing.PriceEngine.Quote(string) +" in done.stdout
    result = hotlens_json("diff", SAMPLE, SLOWER, "--fail-above", 300, "--basis", "share")
    assert result["functions"][0]["shortName"] == "PriceEngine.Quote(string)"
    assert result["functions"][0]["change"] == pytest.approx(1, abs=0.35)
    assert (
        result["functions"][0]["before"]
        == rows_by_name(session_of(SAMPLE))["PriceEngine.Quote(string)"]["total"]
    )


def test_a_range_is_compared_with_another_per_second():
    result = hotlens_json(
        "diff", SAMPLE, SAMPLE, "--baseline-from", 500, "--baseline-to", 1500, "--from", 2000, "--to", 5000
    )
    assert (result["basis"], result["scale"]) == ("rate", 3)
    assert result["baseline"]["total"] == session_of(SAMPLE).top(Filter(from_ms=500, to_ms=1500))["total"]
    quote = by_name(result)["PriceEngine.Quote(int)"]
    assert not quote["significant"]
    assert quote["scaledBefore"] == pytest.approx(3 * quote["before"])


def paired_names(before, after):
    old, new = parsed(before), parsed(after)
    matches = match_functions(old, new).in_baseline.tolist()
    return {
        ours.short_name: old.functions[at].short_name
        for ours, at in zip(new.functions, matches, strict=True)
        if at >= 0
    }


def test_lambdas_match_after_one_was_added_before_them():
    pairs = paired_names(SAMPLE, SLOWER)
    assert pairs["PriceEngine.Rank.lambda#2(int)"] == "PriceEngine.Rank.lambda#1(int)"
    assert pairs["PriceEngine.Rank.lambda#3(int)"] == "PriceEngine.Rank.lambda#2(int)"
    assert all(pairs[name] == name for name in pairs if "PriceEngine.Quote" in name)


def test_scripts_match_after_their_lines_moved_unless_a_namesake_came():
    trace = parsed(FIXTURES / "shop/node24-shop.cpuprofile.gz")

    def moved(function):
        if not function.script or function.script.line <= 1:
            return function
        return replace(function, name="moved", script=replace(function.script, line=function.script.line + 7))

    edited = replace(trace, functions=FunctionTable.of([*map(moved, trace.functions)]))
    assert match_functions(trace, edited).in_baseline.tolist() == list(range(len(trace.functions)))
    twin = next(
        at for at, each in enumerate(edited.functions) if each.name == "moved" and not each.script.name
    )
    matching = match_functions(
        trace, replace(edited, functions=edited.functions.followed_by([edited.functions[twin]]))
    )
    assert (matching.in_baseline[twin], matching.doubtful[twin]) == (-1, True)


@pytest.mark.parametrize("other", [{}, {"length": 3}, {"length": 0.2}, {"interval_ms": 0.125}, {"burst": 25}])
def test_noise_hardly_ever_fails_a_job_however_many_functions_there_are(other):
    costs = PROGRAM | {f"main;small{number}": 40 for number in range(150)}
    failures = [
        recording(costs, seed, extent=Extent.WINDOW, **other).diff(
            recording(costs, -seed, extent=Extent.WINDOW, burst=other.get("burst", 1)), fail_above=5
        )["failed"]
        for seed in range(1, 41)
    ]
    assert sum(failures) <= 1


@pytest.mark.parametrize("other", [{}, {"interval_ms": 0.125}])
def test_only_the_function_that_grew_is_reported(other):
    result = recording(PROGRAM | {"main;step0": 1350}, 1, **other).diff(recording(PROGRAM, 2), fail_above=25)
    assert regressions(result) == ["step0"]
    assert by_name(result)["step0"]["change"] == pytest.approx(0.5, abs=0.15)
    assert [row["name"] for row in result["functions"] if row["selfSignificant"]] == ["step0"]


def test_most_of_a_program_may_grow_while_the_rest_stays():
    costs = PROGRAM | {f"main;work;part{number}": 400 for number in range(24)}
    doubled = {path: cost * (2 if "work" in path else 1) for path, cost in costs.items()}
    result = recording(doubled, 1).diff(recording(costs, 2), fail_above=50)
    assert result["scale"] == 1
    assert "work" in regressions(result)


def test_a_slowdown_of_everything_fails_though_each_function_grew_by_another_factor():
    uneven = {path: cost * (1 + number % 4 / 5) for number, (path, cost) in enumerate(PROGRAM.items())}
    result = recording(uneven, 1).diff(recording(PROGRAM, 2), fail_above=10)
    assert result["whole"]["change"] == pytest.approx(4180 / 3400 - 1)
    assert (result["whole"]["significant"], result["failed"]) == (True, True)


WHOLE, WINDOW, UNKNOWN = Extent


@pytest.mark.parametrize(
    ("was", "now", "length", "basis", "failed", "is_undecided"),
    [
        (WHOLE, WHOLE, 3, "total", True, False),
        (WHOLE, WHOLE, 0.3, "total", False, False),
        (WINDOW, WINDOW, 3, "rate", False, False),
        (UNKNOWN, UNKNOWN, 3, "total", True, True),
        (UNKNOWN, WHOLE, 3, "total", True, True),
        (WINDOW, WHOLE, 3, "rate", True, True),
        (UNKNOWN, UNKNOWN, 0.3, "total", False, False),
        (UNKNOWN, UNKNOWN, 1, "total", False, False),
    ],
)
def test_the_basis_comes_from_how_the_sides_were_recorded(was, now, length, basis, failed, is_undecided):
    result = recording(PROGRAM, 1, length, extent=now).diff(recording(PROGRAM, 2, extent=was), fail_above=10)
    assert (result["basis"], result["failed"]) == (basis, failed)
    assert ("--basis total" in (result["undecided"] or "")) == is_undecided


def test_a_shorter_recording_cannot_hide_a_regression():
    slower = recording(PROGRAM | {"main;step3": 1600}, 1, length=0.25, extent=UNKNOWN)
    baseline = recording(PROGRAM, 2, extent=UNKNOWN)
    result = slower.diff(baseline, fail_above=20)
    assert "compared per second, and none as recorded" in result["undecided"]
    assert regressions(result) == ["step3"]
    assert re.search(r"as recorded, or \+\d{3}% per second$", by_name(result)["step3"]["label"])
    assert [slower.diff(baseline, basis=each, fail_above=20)["failed"] for each in ("total", "rate")] == [
        False,
        True,
    ]


def test_leaving_out_the_warm_up_of_whole_runs_cannot_hide_a_regression():
    result = recording(PROGRAM, 1, length=3).diff(recording(PROGRAM, 2), Filter(from_ms=500), fail_above=10)
    assert result["failed"]


def test_closed_ranges_of_two_runs_are_compared_per_second():
    ranges = {"filter": Filter(from_ms=500, to_ms=3000), "baseline_filter": Filter(to_ms=1000)}
    result = recording(PROGRAM, 1).diff(recording(PROGRAM, 2), fail_above=10, **ranges)
    assert (result["basis"], result["scale"], result["failed"]) == ("rate", 2.5, False)


@pytest.mark.parametrize(("costs", "change"), [([3000] * 10, 2), ([2000] * 8 + [1000] * 2, 0.8)])
def test_profiles_without_times_are_compared_as_recorded(tmp_path, costs, change):
    for name, counts in (("before", [1000] * 10), ("after", costs)):
        (tmp_path / name).write_text("".join(f"main;step{at} {count}\n" for at, count in enumerate(counts)))
    done = hotlens("diff", "before", "after", "--fail-above", 10, "--json", cwd=tmp_path)
    result = json.loads(done.stdout)
    assert (done.returncode, result["undecided"]) == (3, None)
    assert result["whole"]["change"] == pytest.approx(change)


def test_a_gate_that_cannot_tell_says_which_basis_to_give():
    done = hotlens("diff", SAMPLE, SLOWER, "--fail-above", 150)
    assert done.returncode == 3
    assert "Give --basis total if" in " ".join(done.stdout.split())
    assert "Regression:" not in done.stdout


def test_cost_that_only_moved_fails_nothing():
    before = PROGRAM | {"main;step0;helper": 50, "main;old": 400}
    after = PROGRAM | {"main;step0": 150, "main;step0;helper": 800, "main;renamed": 400}
    result = recording(after, 1).diff(recording(before, 2), fail_above=10)
    rows = by_name(result)
    assert result["failed"] is False
    assert rows["helper"]["significant"]
    assert (rows["renamed"]["change"], rows["renamed"]["label"]) == (None, "not in baseline")
    assert (rows["old"]["id"], rows["old"]["after"], rows["old"]["change"]) == (None, 0, -1)


def test_a_new_function_fails_through_its_caller():
    result = recording(PROGRAM | {"main;step3;added": 600}, 1).diff(recording(PROGRAM, 2), fail_above=50)
    assert regressions(result) == ["step3"]


def test_without_samples_changes_are_unknown_and_a_gate_does_not_pass():
    full, empty = session_of(SAMPLE), session_of(ORDERS / "gc-only.nettrace")
    for after, before in ((full, empty), (empty, full)):
        result = after.diff(before)
        assert all(row["change"] is None for row in after.diff(before, group="module")["functions"])
        assert {(row["change"], row["label"]) for row in result["functions"]} == {(None, "change unknown")}
        with pytest.raises(TraceError, match="no samples"):
            after.diff(before, fail_above=10)


def test_questions_that_do_not_fit_are_refused():
    session = session_of(SAMPLE)
    with pytest.raises(UsageError, match="no metric wall"):
        session.diff(recording(PROGRAM, 1), Filter(metric="wall"))
    with pytest.raises(UsageError, match="cannot be compared"):
        session.diff(session, baseline_filter=Filter(metric="wall"))
    with pytest.raises(UsageError, match="fail_above must be finite"):
        session.diff(session, fail_above=float("nan"))


def test_a_process_id_finds_its_counterpart_in_the_baseline():
    after, before = session_of(SLOWER), session_of(SAMPLE)
    pid = after.info()["processes"][0]["pid"]
    assert after.diff(before, Filter(process=pid))["baseline"]["total"] == before.top()["total"]


@pytest.mark.parametrize("cut", [{"from_ms": 20}, {"to_ms": 100_000}, {"to_ms": 2000}])
def test_a_range_on_one_side_cannot_hide_a_regression(cut):
    slower, baseline = recording(PROGRAM, 1, length=3), recording(PROGRAM, 2)
    assert slower.diff(baseline, baseline_filter=Filter(**cut), fail_above=10)["failed"]


@pytest.mark.parametrize("kind", ["folded", "sampled", "evented"])
def test_costs_without_sample_counts_are_not_taken_for_single_samples(tmp_path, kind):
    def profile(factor):
        weights = [4000.5 * factor, 2000.5 * factor]
        sampled = {"type": "sampled", "unit": "milliseconds", "samples": [[0], [1]], "weights": weights}
        ends = [(0, "O", 0), (weights[0], "C", 0), (weights[0], "O", 1), (sum(weights), "C", 1)]
        events = [dict(zip(("at", "type", "frame"), end, strict=True)) for end in ends]
        listed = sampled if kind == "sampled" else {"type": kind, "unit": "milliseconds", "events": events}
        document = {
            "$schema": "https://www.speedscope.app/file-format-schema.json",
            "shared": {"frames": [{"name": "a"}, {"name": "b"}]},
            "profiles": [{**listed, "name": "", "startValue": 0, "endValue": sum(weights)}],
        }
        text = json.dumps(document) if kind != "folded" else "main;a {}\nmain;b {}\n".format(*weights)
        return session_of_bytes(text.encode(), tmp_path, f"{factor}")

    result = profile(3).diff(profile(1), basis="total", fail_above=10)
    assert result["failed"]
    assert not any("few samples" in warning for warning in result["warnings"])


@pytest.mark.parametrize("has_source", [True, False])
def test_a_callback_that_replaces_another_is_not_taken_for_it(has_source):
    def build(*lines):
        module = Module("app.js", "/app.js", source="\n".join(lines).encode() if has_source else None)
        places = [(row, line.index("(c)") + 1) for row, line in enumerate(lines, 1) if "(c)" in line]
        functions = tuple(Function("", "", 0, script=ScriptFunction("", *place)) for place in places)
        return replace(parsed(SAMPLE), modules=(module,), functions=FunctionTable.of(functions))

    kept = "total(items.map((c) => c.cents));"
    before = build("customers.find((c) => c.id === id);", kept)
    matching = match_functions(before, build("", "new Map(customers.map((c) => [c.id, c]));", kept))
    assert (matching.in_baseline.tolist(), matching.doubtful.tolist()) == ([-1, 1], [True, False])
