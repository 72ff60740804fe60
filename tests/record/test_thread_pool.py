"""The thread pool's verdict on a real service, which starves in three ways, or is only busy."""

import subprocess
from urllib.parse import urlsplit

import pytest

from hotlens import Filter, open_trace
from tests.support.command_line import hotlens, hotlens_json
from tests.support.privileges import WITHOUT_PRIVILEGES
from tests.support.recording import RECORD, lenses_and_lines
from tests.support.service import load, recording, serving

CLIENTS = 20
RESULT, WAIT, SLEEP = "int stock = query.Result;", "saved.Wait();", "Thread.Sleep(milliseconds);"
CALLS = {RESULT: ("GET /result", 1), WAIT: ("GET /wait", 1), SLEEP: ("GET /sleep/100", 3)}


@pytest.fixture(autouse=True)
def two_workers(monkeypatch):
    """The pool starts with a worker for each processor, and a large machine would need more load."""
    monkeypatch.setenv("DOTNET_PROCESSOR_COUNT", "2")


def starve(port, line):
    """Returns the longest that a client waited."""
    call, rounds = CALLS[line]
    load(port, [call], clients=1, rounds=1)
    return max(load(port, [call], CLIENTS, rounds)[call])


def text_at(source, location):
    file = source / location["uri"].rpartition("/")[2]
    return file.read_text().splitlines()[location["range"]["start"]["line"]].strip()


@pytest.mark.parametrize(
    ("line", "goal", "sampler"),
    [
        (RESULT, "general", "kernel"),
        (RESULT, "latency", "runtime"),
        (WAIT, "latency", "kernel"),
        (WAIT, "general", "runtime"),
        (SLEEP, "general", "kernel"),
        (SLEEP, "latency", "runtime"),
    ],
)
def test_the_verdict_names_the_line_that_blocks(line, goal, sampler, starving, tmp_path):
    source, command = starving
    with recording(tmp_path / "trace", command, "--goal", goal, "--sampler", sampler) as port:
        slowest_ms = starve(port, line)
    session = open_trace(tmp_path / "trace", workspace=source)
    verdict = session.pool()
    found = verdict["starvation"]
    assert verdict["starved"] and line in verdict["summary"]
    assert session.requests()["starvation"] == found
    first = found["lines"][0]
    assert (text_at(source, first["location"]), first["call"]) == (line, "sleep" if line == SLEEP else "task")
    assert 2 <= first["threads"] <= min(CLIENTS, verdict["mostThreads"])
    assert 90 <= first["longestMs"] <= found["starvedMs"] < first["blockedMs"]
    worst = session.report()["findings"][0]
    assert (worst["kind"], worst["location"]) == ("thread-pool-starvation", first["location"])
    assert line not in worst["summary"]  # a report may be handed on without source

    chosen = found["filter"]
    evidence = Filter(
        metric=chosen["metric"], process=chosen["process"], from_ms=chosen["fromMs"], to_ms=chosen["toMs"]
    )
    _, lines = lenses_and_lines(session, source / first["location"]["uri"].rpartition("/")[2], evidence)
    assert lines[line]["total"] > chosen["toMs"] - chosen["fromMs"]
    assert not session.pool(Filter(to_ms=found["startMs"]))["starvation"]

    (track,) = session.timeline(buckets=200)["pools"]
    assert max(filter(None, track["threads"])) == verdict["mostThreads"]
    assert 1.5 < max(track["blockedThreads"]) <= verdict["mostThreads"]
    assert (track["starvedFromMs"][0], track["starvedToMs"][-1]) == (found["startMs"], found["endMs"])
    if goal == "latency":
        assert 100 <= found["longestQueueDelayMs"] <= slowest_ms + 100
        assert max(track["queueDelayMs"]) == pytest.approx(verdict["longestQueueDelayMs"], abs=0.01)
    else:
        assert (track["queueDelayMs"], found["longestQueueDelayMs"]) == (None, None)
        assert "--goal latency" in verdict["remedy"]


@pytest.mark.parametrize(("goal", "sampler"), [("latency", "kernel"), ("general", "runtime")])
def test_a_busy_pool_does_not_starve_and_a_lock_s_holder_has_a_name(goal, sampler, starving, tmp_path):
    source, command = starving
    with recording(tmp_path / "trace", command, "--goal", goal, "--sampler", sampler) as port:
        load(port, ["GET /compute", "GET /await"], clients=16, rounds=3)
        load(port, ["GET /result"], clients=1, rounds=2)
        load(port, ["GET /audit"], clients=2, rounds=4)
        load(port, ["GET /post"], clients=1, rounds=1)  # or the first holder is seen while Flush is compiled
        load(port, ["GET /post"], clients=2, rounds=2)
    session = open_trace(tmp_path / "trace", workspace=source)
    verdict = session.pool()
    assert (verdict["starved"], verdict["starvation"]) == (False, None)
    assert session.timeline()["pools"][0]["starvedFromMs"] == []
    assert "thread-pool-starvation" not in [each["kind"] for each in session.report()["findings"]]
    if goal == "latency":  # an unseen wait may borrow a stack, but not another route's
        rows = session.top(Filter(metric="latency", route="/compute"), limit=10**6)["functions"]
        assert rows and not [
            row for row in rows if row["shortName"].startswith(("Ledger.Post", "Ledger.Audit"))
        ]
    holders = session.callers("Ledger.Post", Filter(metric="contention"))["breakdown"]["rows"]
    # On a loaded machine the recorder misses some waits, whose holders then have only their thread's id.
    named = [row["name"] for row in holders if not row["name"].startswith("thread ")]
    assert named[0].startswith("Ledger.Flush() sleeping, on thread ")


def test_the_runtime_s_own_waits_name_the_line_without_any_sampler(starving, tmp_path, monkeypatch):
    source, command = starving
    trace = tmp_path / "waits.nettrace"
    events = {
        "DOTNET_JitNoInline": "1",  # such a trace has no inline trees
        "DOTNET_EnableEventPipe": "1",
        "DOTNET_EventPipeOutputPath": str(trace),
        "DOTNET_EventPipeConfig": "Microsoft-Windows-DotNETRuntime:0x40000030018:5",
    }
    for name, value in events.items():
        monkeypatch.setenv(name, value)
    with serving(command) as port:
        starve(port, WAIT)
    found = hotlens_json("pool", trace, cwd=source)["starvation"]
    assert text_at(source, found["lines"][0]["location"]) == WAIT
    assert found["filter"]["metric"] is None
    assert hotlens_json("pool", trace, "--to", found["startMs"], cwd=source)["starved"] is None
    assert WAIT in hotlens("pool", trace, cwd=source).stdout


def test_a_running_service_s_middleware_is_not_blamed_for_an_inlined_action(starving, tmp_path):
    source, command = starving
    with subprocess.Popen([*WITHOUT_PRIVILEGES, *command], stdout=subprocess.PIPE, text=True) as service:
        try:
            port = urlsplit(service.stdout.readline().strip()).port
            load(port, ["GET /result"], clients=1, rounds=1)
            attach = [
                *WITHOUT_PRIVILEGES,
                *RECORD,
                "--goal",
                "latency",
                "--pid",
                str(service.pid),
                "-o",
                tmp_path / "trace",
            ]
            with subprocess.Popen(attach) as recorder:
                while recorder.poll() is None and not any(tmp_path.glob("trace/*.nettrace")):
                    load(port, ["GET /await"], clients=1, rounds=1)
                starve(port, RESULT)
                load(port, ["GET /quit"], clients=1, rounds=1)
        finally:
            service.terminate()
    found = open_trace(tmp_path / "trace", workspace=source).pool()["starvation"]
    first = found["lines"][0]
    assert "lambda_method" in first["function"]["name"] and (first["location"], first["call"]) == (
        None,
        "task",
    )
    assert "hotlens record -- COMMAND" in found["advice"][0]
    assert first["route"] == "/result" and "serving /result" in found["summary"]
