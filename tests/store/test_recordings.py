"""A recording's folder as one trace. fixtures/recording-v1 is as the first release wrote it."""

import gzip
import json
import shutil
from datetime import UTC, datetime

import pytest

from hotlens import Filter, TraceError, open_trace
from hotlens.store.recordings import title_of
from tests.fuzz.questions import ask_everything
from tests.support.command_line import hotlens, hotlens_json
from tests.support.paths import FIXTURES, ORDERS
from tests.support.recording import lenses_and_lines
from tests.support.sessions import folded_stacks, note_codes, rows_by_name, session_of
from tests.support.shop import SHOP

FIRST_VERSION = FIXTURES / "recording-v1"


def folder_of(tmp_path, *traces, **facts):
    for number, trace in enumerate(traces):
        content = trace.read_bytes()
        (tmp_path / f"dotnet-{number}.nettrace").write_bytes(
            gzip.decompress(content) if trace.suffix == ".gz" else content
        )
    rows = [
        {"path": rf"C:\elsewhere\dotnet-{number}.nettrace", "startedMs": 10**12 + 7 * number}
        for number in range(len(traces))
    ]
    (tmp_path / "recording.json").write_text(
        json.dumps({"command": "/opt/app/run --fast", "traces": rows, **facts})
    )
    return tmp_path


def test_the_first_version_opens_whole_with_each_process_as_in_its_own_file():
    whole = session_of(FIRST_VERSION)
    assert hotlens_json("top", FIRST_VERSION) == hotlens_json("top", FIRST_VERSION / "recording.json")
    for row in json.loads((FIRST_VERSION / "recording.json").read_text())["traces"]:
        alone, own = session_of(FIRST_VERSION / row["path"].rpartition("/")[2]), Filter(process=row["pid"])
        assert folded_stacks(whole, own) == folded_stacks(alone)
        assert whole.top(own)["total"] == alone.top()["total"] > 0
        for ours, theirs in zip(
            whole.gc(own, limit=999)["collections"], alone.gc(limit=999)["collections"], strict=True
        ):
            assert (ours["pauseMs"], ours["estimated"]) == (theirs["pauseMs"], theirs["estimated"])
    assert "unaligned" in note_codes(whole) and "failed-command" not in note_codes(whole)


@pytest.mark.parametrize(
    ("workspace", "source"), [(ORDERS, "src/Pricing/PriceEngine.cs"), (SHOP / "src", "shop.js")]
)
def test_both_runtimes_of_one_folder_have_lenses_and_lines(workspace, source):
    lenses, lines = lenses_and_lines(session_of(FIRST_VERSION, workspace), workspace / source)
    assert lenses and lines and not any(lens["data"]["stale"] for lens in lenses.values())


def test_a_method_of_two_processes_is_one_row(tmp_path):
    alone = session_of(ORDERS / "cpu-gc.nettrace", ORDERS)
    twice = session_of(folder_of(tmp_path, *[ORDERS / "cpu-gc.nettrace"] * 2), ORDERS)
    assert folded_stacks(twice) == {stack: 2 * samples for stack, samples in folded_stacks(alone).items()}
    assert len(twice.top(limit=10**6)["functions"]) == len(alone.top(limit=10**6)["functions"])
    assert twice.info()["durationMs"] == pytest.approx(alone.info()["durationMs"] + 7, abs=0.01)
    once, both = (lenses_and_lines(each, ORDERS / "src/Pricing/PriceEngine.cs")[1] for each in (alone, twice))
    assert {line: row["totalSamples"] for line, row in both.items()} == {
        line: 2 * row["totalSamples"] for line, row in once.items()
    }


def test_switches_verdicts_costs_and_events_survive_the_merging(tmp_path):
    paths = [
        FIXTURES / name
        for name in ("events/activities.nettrace", "costs/ticks.nettrace.gz", "stolen/root.nettrace.gz")
    ]
    events, costs, stolen = map(session_of, paths)
    whole, last = session_of(folder_of(tmp_path, *paths)), Filter(process="Stolen")
    assert whole.explain(last)["summary"] == stolen.explain()["summary"]
    assert whole.threads(last)["threads"] == stolen.threads()["threads"]
    assert (
        whole.top(Filter(metric="alloc", process=costs.info()["processes"][0]["pid"]))["breakdown"]
        == costs.top(Filter(metric="alloc"))["breakdown"]
    )
    assert whole.events()["events"] == events.events()["events"]
    ask_everything(whole.trace, tmp_path, whole.sources.workspace)


def test_a_recording_is_called_by_its_command_and_local_time(tmp_path):
    started = datetime(2026, 3, 1, 12, 30).astimezone()
    folder = folder_of(tmp_path, ORDERS / "gc-only.nettrace", startedAt=started.astimezone(UTC).isoformat())
    assert title_of(folder) == title_of(folder / "recording.json") == "run --fast · 2026-03-01 12:30:00"
    assert title_of(folder / "dotnet-0.nettrace") == "dotnet-0.nettrace"


@pytest.mark.parametrize(
    ("facts", "failed"),
    [
        ({"exitStatus": 3}, True),
        ({"exitStatus": 130}, False),
        ({"exitStatus": 1, "interrupted": True}, False),
    ],
)
def test_a_command_that_the_user_ended_has_not_failed(tmp_path, facts, failed):
    assert (
        "failed-command" in note_codes(session_of(folder_of(tmp_path, ORDERS / "gc-only.nettrace", **facts)))
    ) == failed


@pytest.mark.parametrize("listing", [b"", b"[1]", b'{"traces": [7]}', b'{"command": "x"}', b"\xef\xbb\xbf{}"])
def test_the_traces_open_whatever_became_of_the_listing(tmp_path, listing):
    folder = shutil.copytree(FIRST_VERSION, tmp_path / "copy")
    (folder / "recording.json").write_bytes(listing)
    assert rows_by_name(session_of(folder)).keys() == rows_by_name(session_of(FIRST_VERSION)).keys()


def test_one_bad_file_costs_only_its_own_process(tmp_path):
    folder = folder_of(tmp_path, *[ORDERS / "gc-only.nettrace"] * 3)
    (folder / "dotnet-0.nettrace").unlink()
    (folder / "dotnet-1.nettrace").write_bytes(b"Nettrace")
    session = open_trace(folder)
    messages = " ".join(
        note["message"] for note in session.info()["notes"] if note["code"] == "missing-traces"
    )
    assert session.gc()["count"] == 198 and "dotnet-0" in messages and "dotnet-1" in messages


def test_another_folder_is_refused_and_a_recording_is_never_exported_over(tmp_path):
    with pytest.raises(TraceError, match=r"folder without a recording\.json"):
        open_trace(tmp_path)
    folder = folder_of(tmp_path, ORDERS / "cpu-gc.nettrace")
    for name in ("recording.json", "dotnet-0.nettrace"):
        assert hotlens("export", folder, "-o", folder / name, "--format", "folded").returncode == 2
