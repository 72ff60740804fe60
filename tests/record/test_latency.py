"""Real programs with planted delays, recorded with their awaits."""

from collections import defaultdict

import pytest

from hotlens import Filter, open_trace
from tests.support import checkout as planted
from tests.support.checkout import LATENCY
from tests.support.recording import lenses_and_lines, record
from tests.support.service import CHECKOUT_CALLS, load, recording
from tests.support.sessions import note_codes, rows_by_name

ROUNDS = 3
THROWN = {
    "one after the other": {"Slow": 1, "Quick": 1},
    "shared 1": {"Cache": 1, "User": 1},
    "shared 2": {"User": 1},
    "first of two": {"Winner": 1},
    "on the pool": {"Pool": 2},
    "served 1": {"Customer": 1},
    "served 2": {"Customer": 1},
    "deep": {"Deep": 1},
    "staged": {"Stage": 1},
    "second": {"Stage": 1},
    "stream": {"Stream": 3},
    "blocking": {"Blocked": 1},
}
"""By each run of a job. The clerk's, the loser's and the late one's exceptions are no job's."""


@pytest.mark.parametrize("sampler", ["kernel", "runtime"])
def test_a_service_under_load_agrees_with_its_delays_and_its_clients(checkout, sampler, tmp_path):
    source, command = checkout
    with recording(tmp_path, command, "--goal", "latency", "--sampler", sampler) as port:
        cold, warm = load(port, CHECKOUT_CALLS, 1, 1), load(port, CHECKOUT_CALLS, 4, 2)
    session = open_trace(tmp_path, workspace=source.parent)
    planted.check_await_lines(session, source)
    planted.check_routes(session, {call: cold[call] + warm[call] for call in CHECKOUT_CALLS})
    planted.check_parts(session)


def test_time_queued_in_a_starved_pool_is_part_of_a_request(checkout, tmp_path):
    source, command = checkout
    with recording(tmp_path, command, "--goal", "latency") as port:
        load(port, ["POST /stock/{}"], 1, 1)
        client_ms = load(port, ["POST /stock/{}"], 40, 2)["POST /stock/{}"]
    session = open_trace(tmp_path, workspace=source.parent)
    slowest = session.requests(limit=20)["slowest"]
    assert max(each["queueMs"] for each in slowest) > 50 and all(each["awaitMs"] < 5 for each in slowest)
    assert slowest[0]["durationMs"] < 1.1 * max(client_ms)
    line = lenses_and_lines(session, source / "StockController.cs", LATENCY)[1]
    blocking = line["int stock = warehouse.LookUpAsync(item).Result;"]
    assert "81 blocking waits" in blocking["awaits"]["label"] and blocking["awaits"]["typicalMs"] > 195


def jobs(awaits, folder, *options):
    source, command = awaits
    options = (*options, "--provider", "Sample-Jobs")
    return record(folder, *options, "--", *command, "jobs", ROUNDS, workspace=source.parent).session


def thrown_by_jobs(session):
    found = defaultdict(list)
    for request in session.requests(limit=1000)["slowest"]:
        rows = session.top(Filter(metric="exceptions", request=request["id"]))["breakdown"]["rows"]
        found[request["path"]].append({row["name"][7:-5]: row["value"] for row in rows})
    return found


@pytest.fixture(scope="module")
def followed(awaits, tmp_path_factory):
    return jobs(awaits, tmp_path_factory.mktemp("jobs"), "--goal", "latency")


def test_each_activity_gets_its_own_work_and_no_other(followed):
    found = thrown_by_jobs(followed)
    assert len(found) == 17 and found == {job: [THROWN.get(job, {})] * ROUNDS for job in found}


def test_awaits_of_every_kind_have_their_planted_times(followed, awaits):
    _, lines = lenses_and_lines(followed, awaits[0] / "Jobs.cs", LATENCY)
    expected = {
        "await slow;": 300,
        "await PrepareAndWaitAsync();": 301,
        "await cache;": 250,
        "await Task.WhenAny(WorkAsync<WinnerError>(200), WorkAsync<LoserError>(450));": 200,
        "await Task.Run(async () =>": 220,
        "await foreach (int item in Feed(3, 120).ReadAllAsync())": 120,
        "await Feed(1, 140).ReadAsync();": 140,
        "await Feed(1, 170).ReadAsync();": 170,
        "WorkAsync<BlockedError>(240).Wait();": 240,
    }
    assert {text: lines[text]["awaits"]["typicalMs"] for text in expected} == pytest.approx(expected, rel=0.1)
    forever = lines["await new TaskCompletionSource().Task;"]
    assert forever["label"].startswith("still waiting") and forever["total"] > ROUNDS * 700
    assert "open-awaits" in note_codes(followed)


def test_a_lock_wait_is_a_step_of_its_request_and_a_cost_of_its_awaiter(followed):
    *_, request = (each for each in followed.requests(limit=1000)["slowest"] if each["path"] == "lock 2")
    assert request["blockedMs"] == pytest.approx(360, rel=0.1)
    (lock,) = (
        step for step in followed.waterfall(Filter(request=request["id"]))["steps"] if step["kind"] == "lock"
    )
    assert "lock (gate)" in lock["label"] and lock["durationMs"] == pytest.approx(160, rel=0.15)
    waits = rows_by_name(followed, Filter(metric="contention"))
    (runner,) = (row for name, row in waits.items() if "RunAsync" in name)
    assert runner["total"] >= waits["Jobs.HoldAsync(object, int)"]["total"] > 400


@pytest.mark.parametrize("keywords", ["0x83", "0xC3"])
def test_fewer_task_events_cost_links_and_give_no_wrong_ones(awaits, keywords, tmp_path):
    session = jobs(awaits, tmp_path, "--provider", f"System.Threading.Tasks.TplEventSource:{keywords}:5")
    assert "partial-tasks" in note_codes(session)
    for job, runs in thrown_by_jobs(session).items():
        planted_errors = THROWN.get(job, {})
        if job.startswith(("shared", "stream")):
            assert all(run.items() <= planted_errors.items() for run in runs)
        else:
            assert runs == [planted_errors] * ROUNDS, job
    _, lines = lenses_and_lines(session, awaits[0] / "Jobs.cs", LATENCY)
    assert lines["await PrepareAndWaitAsync();"]["awaits"]["typicalMs"] == pytest.approx(301, rel=0.1)
