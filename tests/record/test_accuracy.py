"""Lenses of real recordings against the programs' own stopwatches. docs/performance.md has the exact figures;
the margins here allow for the chance in a few thousand samples."""

import json

import pytest

from hotlens import Filter, TraceError
from tests.benchmarks.accuracy import busy_processes
from tests.support.command_line import hotlens
from tests.support.privileges import IS_ROOT, WITHOUT_PERF_EVENTS, WITHOUT_PRIVILEGES
from tests.support.recording import lenses_and_lines, record
from tests.support.sessions import note_codes, rows_by_name
from tests.support.stopwatch import shares_of_steps, unsampled_kernel_share


def every_function(recorded):
    return recorded.session.top(limit=10**6), json.loads(recorded.printed)


def assert_agrees(recorded):
    top, measured = every_function(recorded)
    shares = shares_of_steps(top, measured)
    assert {step: lens for step, (_, lens) in shares.items()} == pytest.approx(
        {step: stopwatch for step, (stopwatch, _) in shares.items()}, abs=0.025
    )
    assert top["total"] == pytest.approx(measured["cpuMs"], rel=0.03) and not top["estimated"]


@pytest.fixture(scope="module")
def small(accuracy, tmp_path_factory):
    source, command = accuracy
    return record(tmp_path_factory.mktemp("small"), "--", *command, "small", 8, workspace=source)


def test_ordinary_steps_without_privileges(accuracy, tmp_path):
    recorded = record(tmp_path, "--", *accuracy[1], "steps", 8, prefix=WITHOUT_PRIVILEGES)
    assert_agrees(recorded)
    assert recorded.listing["sampler"] == "kernel"
    assert recorded.session.health()["status"] == "ok"


def test_inlined_steps_have_their_lenses_and_lines(accuracy, small):
    assert_agrees(small)
    lenses, lines = lenses_and_lines(small.session, accuracy[0] / "Small.cs")
    encode = "string Encode() => Convert.ToHexString(bytes, 0, 20_000);"
    assert lenses[encode]["title"].endswith(" · inlined") and lenses[encode]["data"]["inlined"]
    # The JIT keeps no address of this method, nor of the statement that calls it.
    for line in (encode, "Sink += Encode().Length;"):
        assert lines[line]["total"] == pytest.approx(lenses[encode]["data"]["total"], rel=0.1)
    assert lines["Array.Sort(sorted);"]["total"] > 0.9 * lenses["void Sort()"]["data"]["total"]
    assert rows_by_name(small.session)["Laps.End(int)"]["total"] < 0.02 * small.session.top()["total"]
    assert "no-inline-data" not in note_codes(small.session)


def test_inlined_methods_have_their_allocations(small):
    allocated = rows_by_name(small.session, Filter(metric="alloc"))
    steps = sum(row["total"] for name, row in allocated.items() if name.endswith("()") and "Small." in name)
    assert steps > 0.98 * allocated["Small.Round(Laps)"]["total"]


def test_methods_that_were_never_compiled_on_their_own(accuracy, tmp_path):
    assert_agrees(record(tmp_path, "--", *accuracy[1], "small", 8, DOTNET_TieredCompilation="0"))


@pytest.mark.skipif(not IS_ROOT, reason="only root may sample the kernel")
def test_system_calls_are_their_callers_cost(accuracy, tmp_path):
    assert_agrees(record(tmp_path, "--", *accuracy[1], "system", 8))


def test_without_privileges_system_calls_are_shown_apart(accuracy, tmp_path):
    recorded = record(tmp_path, "--", *accuracy[1], "system", 4, prefix=WITHOUT_PRIVILEGES)
    top, measured = every_function(recorded)
    stopwatch, lens = shares_of_steps(top, measured)["SystemCalls.Echo"]
    assert top["total"] == pytest.approx(measured["cpuMs"], rel=0.03)
    assert unsampled_kernel_share(top) > 0.2 and lens < stopwatch / 2
    health = recorded.session.health()
    assert health["matters"] and "system calls" in health["summary"] and "root" in health["remedy"]


@pytest.mark.parametrize("prefix", [WITHOUT_PRIVILEGES, WITHOUT_PERF_EVENTS], ids=["kernel", "refused"])
def test_the_wait_for_a_core_is_no_cpu(accuracy, tmp_path, prefix):
    with busy_processes(4):
        recorded = record(tmp_path, "--", *accuracy[1], "threads", 5, prefix=prefix)
    top, measured = every_function(recorded)
    assert top["total"] == pytest.approx(measured["cpuMs"], rel=0.04)
    assert sum(row["self"] for row in top["functions"]) == pytest.approx(top["total"])
    is_refused = prefix == WITHOUT_PERF_EVENTS
    assert (recorded.listing["sampler"], top["estimated"]) == (
        "runtime" if is_refused else "kernel",
        is_refused,
    )
    assert recorded.told.count("--cap-add PERFMON") == is_refused


def test_different_samplers_make_no_change(accuracy, small, tmp_path):
    recorded = record(tmp_path, "--sampler", "runtime", "--", *accuracy[1], "small", 3)
    assert recorded.listing["warnings"] == []
    assert rows_by_name(recorded.session)["Small.Sort()"]["inlined"]
    changes = recorded.session.diff(small.session, limit=1000)
    assert {(row["significant"], row["change"]) for row in changes["functions"]} == {(False, None)}
    assert "different samplers" in changes["warnings"][0]
    table = hotlens("diff", small.listing["folder"], tmp_path).stdout
    assert "unknown" in table and "new)" not in table and "%)" not in table
    with pytest.raises(TraceError, match="Record both in the same way"):
        recorded.session.diff(small.session, fail_above=10)
    assert (
        hotlens("diff", small.listing["folder"], small.listing["folder"], "--fail-above", 10).returncode == 0
    )


def test_inline_data_on_one_side_makes_no_change(accuracy, small, tmp_path):
    arguments = "--", "env", "DOTNET_RichDebugInfo=0", *accuracy[1], "small", 3
    without = record(tmp_path, *arguments).session
    inlined = {name for name, row in rows_by_name(small.session).items() if row["inlined"]}
    for before, after in ((without, small.session), (small.session, without)):
        changes = after.diff(before, limit=1000)
        rows = [row for row in changes["functions"] if row["name"] in inlined]
        assert len(rows) > 3 and {(row["significant"], row["change"]) for row in rows} == {(False, None)}
        assert any("inlined" in warning for warning in changes["warnings"])


def test_inlined_controller_actions_have_their_lenses_and_lines(web, tmp_path):
    source, command = web
    session = record(tmp_path, "--", *command, 4, workspace=source).session
    lenses, lines = lenses_and_lines(session, source / "QuotesController.cs")
    digest = lenses["public string Digest()"]["data"]
    assert digest["inlined"]
    assert lines["var digest = SHA512.HashData(Catalog);"]["total"] > 0.7 * digest["total"] > 20
    waits, lines = lenses_and_lines(session, source / "QuotesController.cs", Filter(metric="blocked"))
    stock = "public int Stock() => CountAsync().Result;"
    assert waits[stock]["data"]["inlined"] and lines[stock]["total"] == waits[stock]["data"]["total"] > 200
