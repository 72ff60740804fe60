"""Compilations and loads, against the runtime's own count and a stopwatch."""

import json

import pytest

from hotlens import Filter
from tests.support.command_line import hotlens
from tests.support.recording import record

_SEARCH_MS = 400  # planted in the load of one assembly, which the JIT asks for


@pytest.fixture(scope="module")
def recorded(startup, tmp_path_factory):
    source, command = startup
    done = record(tmp_path_factory.mktemp("startup") / "trace", "--", *command, workspace=source)
    return done.session, json.loads(done.printed), done.listing["folder"]


def test_the_slow_load_is_a_finding(recorded):
    (finding,) = [each for each in recorded[0].report()["findings"][:2] if each["kind"] == "startup"]
    assert "loading System.Web.HttpUtility took" in finding["summary"]


def test_the_times_agree_with_the_runtime_s_own(recorded):
    session, truth, _ = recorded
    times = session.startup()
    # The runtime's clock runs on while the JIT loads, and is read a few methods before the end.
    assert times["jitMs"] + times["loadMs"] == pytest.approx(truth["mainMs"], rel=0.15)
    assert times["backgroundJitMs"] == pytest.approx(truth["allMs"] - truth["mainMs"], rel=0.15)
    assert times["compilations"] == pytest.approx(truth["onMain"], abs=15)
    assert truth["all"] - truth["onMain"] > 50


def test_a_load_inside_a_compilation_counts_once(recorded):
    session, truth, _ = recorded
    times = session.startup(limit=10_000)
    (slow,) = (each for each in times["assemblies"] if each["name"] == "System.Web.HttpUtility")
    (escape,) = (each for each in times["methods"] if each["shortName"] == "Work.Escape(string)")
    assert _SEARCH_MS <= slow["loadMs"] < slow["loadMs"] + escape["jitMs"] <= truth["prepareMs"]
    assert escape["location"]["uri"].endswith("Program.cs") and escape["compilations"] == 1
    for key in ("jitMs", "backgroundJitMs"):
        assert sum(each[key] for each in times["methods"]) == pytest.approx(times[key])
        assert sum(each[key] for each in times["assemblies"]) == pytest.approx(times[key])


def test_ranges_add_up_and_the_command_prints_both_tables(recorded):
    session, _, folder = recorded
    middle_ms = session.trace.duration_ns / 4e6
    halves = [session.startup(each) for each in (Filter(to_ms=middle_ms), Filter(from_ms=middle_ms))]
    for key in ("jitMs", "backgroundJitMs", "loadMs"):
        assert sum(half[key] for half in halves) == pytest.approx(session.startup()[key])
    printed = hotlens("startup", folder, "--limit", 500).stdout
    assert "System.Web.HttpUtility" in printed and "Work.Escape(string)" in printed


def test_a_provider_s_keywords_add_to_the_goal_s_and_its_level_holds(startup, tmp_path):
    loader, buffers = (
        "Microsoft-Windows-DotNETRuntime:4:informational",
        "System.Buffers.ArrayPoolEventSource::4",
    )
    options = "--goal", "cpu", "--provider", loader, "--provider", buffers
    session = record(tmp_path / "trace", *options, "--", *startup[1]).session
    times = session.startup()
    assert times["loadMs"] >= _SEARCH_MS and times["compilations"] > 100
    events = session.events(provider=buffers.partition(":")[0], limit=1000)["events"]
    assert "BufferAllocated" in {each["name"] for each in events}
    assert "BufferRented" not in {each["name"] for each in events}  # its level is 5
