"""Planted task events, for ETW and for what no real program can be made to do on demand."""

import random
import re

import pytest

from hotlens import Filter, UsageError
from hotlens.ingest.tasks.owners import MOST_TASKS_DEEP
from hotlens.runtimes.routes import template_of, with_ids_collapsed
from tests.support.invariants import check_samples
from tests.support.sessions import note_codes, session_of_bytes
from tests.support.task_scenes import Scene, two_requests

LATENCY = Filter(metric="latency")
each_container = pytest.mark.parametrize("container", ["nettrace", "etl"])


def stacks(session, chosen=LATENCY):
    """{"Outer Inner": whole ms}, with only the program's methods and the added roots."""
    found = {}
    for stack in session.stacks(chosen, limit=10**6)["stacks"]:
        names = (session.trace.functions[frame["id"]].short_name for frame in stack["frames"])
        key = " ".join(own[1] or own[0] for name in names if (own := re.match(r"Shop\.(\w+)|\[.*", name)))
        found[key] = found.get(key, 0) + stack["value"]
    return {key: round(ms) for key, ms in found.items() if round(ms)}


def test_an_etl_has_logical_stacks_and_requests(tmp_path):
    session = session_of_bytes(two_requests(), tmp_path)
    handle = "[async continuation] HandleAsync"
    assert stacks(session, Filter()) == {f"{handle} Find LoadAsync Parse": 80, f"{handle} Print": 10}
    assert stacks(session, Filter(raw_stacks=True)) == {
        "LoadAsync Parse": 80,
        "LoadAsync HandleAsync Print": 10,
    }
    assert stacks(session, Filter(metric="latency", request=1)) == {
        f"{handle} Find LoadAsync": 300,
        f"{handle} Find LoadAsync Parse": 50,
        f"{handle} Print": 5,
    }
    assert [session.top(Filter(request=each))["total"] for each in (1, 2)] == [55, 35]
    result = session.requests()
    assert [
        (row["route"], row["count"], round(row["p50Ms"]), round(row["maxMs"])) for row in result["routes"]
    ] == [("/orders/{id}", 2, 135, 355)]
    slowest = result["slowest"][0]
    assert (slowest["id"], slowest["path"], round(slowest["awaitMs"])) == (1, "/orders/17", 300)
    # Without context switches, nothing tells whether its thread ran.
    assert (slowest["cpuMs"], slowest["blockedMs"], round(slowest["unknownMs"])) == (None, None, 55)


def test_requests_without_task_events_have_durations_and_no_guessed_parts(tmp_path):
    scene = Scene("etl").at(10).request(1, "/a").computes(20, "pool Work").at(50, thread=2).request(1)
    session = session_of_bytes(scene.at(60).request(2, "/unfinished").bytes(), tmp_path)
    (request,) = session.requests(Filter(route="/a"))["slowest"]
    assert round(request["durationMs"]) == round(request["unknownMs"]) == 40
    assert {request[part] for part in ("cpuMs", "awaitMs", "blockedMs", "gcMs", "queueMs")} == {None}
    assert "latency" in session.requests()["remedy"] and "unpaired-requests" in note_codes(session)
    with pytest.raises(UsageError, match=r"does not tell which work.*recipe latency"):
        session.top(Filter(route="/a"))


@each_container
def test_an_id_that_is_used_again_is_another_task(container, tmp_path):
    scene = Scene(container)
    for ms, outer, inner, wait_ms in (
        (10, "FirstAsync", "OneAsync", 100),
        (500, "SecondAsync", "OtherAsync", 40),
    ):
        scene.at(ms).suspends(5, f"pool {outer} start {inner}", awaited=7).suspends(
            6, f"pool {outer}", awaited=5
        )
        scene.at(ms + wait_ms).ends(7).resumes(5).ends(5).resumes(6).ends(6).leaves(2)
    assert stacks(session_of_bytes(scene.bytes(), tmp_path)) == {
        "[async continuation] FirstAsync OneAsync": 100,
        "[async continuation] SecondAsync OtherAsync": 40,
    }


@each_container
def test_tasks_that_await_each_other_make_no_loop(container, tmp_path):
    scene = (
        Scene(container)
        .at(10)
        .suspends(1, "pool OneAsync", awaited=2)
        .suspends(2, "pool OtherAsync", awaited=1)
    )
    session = session_of_bytes(scene.at(110).ends(9).resumes(8).ends(8).leaves().bytes(), tmp_path)
    assert len(session.trace.stacks.parent) < 30 and session.trace.segments.is_open.sum() == 2


def test_a_chain_of_awaits_makes_no_endless_stack(tmp_path):
    depth, scene = 5000, Scene("nettrace").at(1).suspends(1, "pool LoopAsync", awaited=10**6)
    for task in range(2, depth):
        scene.suspends(task, "pool LoopAsync", awaited=task - 1)
    scene.at(1000).ends(10**6).resumes(1).ends(1).leaves()
    session = session_of_bytes(scene.bytes(), tmp_path)
    assert max(len(stack["frames"]) for stack in session.stacks(LATENCY)["stacks"]) <= MOST_TASKS_DEEP + 3
    assert session.top(LATENCY)["total"] == pytest.approx(session.info()["durationMs"], rel=0.01)


def test_lost_events_give_no_task_the_work_of_another(tmp_path):
    scene = Scene("nettrace")
    for task, caller in ((10, "FirstAsync"), (20, "SecondAsync")):
        scene.at(task).suspends(task, f"pool {caller} start LoadAsync", awaited=task + 2)
        scene.suspends(task + 1, f"pool {caller}", awaited=task)
    # The first one's leaving and the second one's resuming are lost.
    scene.at(100, thread=2).ends(12).resumes(10).at(110, thread=2).loses(2)
    scene.computes(30, "pool resume LoadAsync Parse").ends(20).leaves()
    session = session_of_bytes(scene.bytes(), tmp_path)
    assert set(stacks(session, Filter(metric="wall"))) == {"[async continuation] LoadAsync Parse"}
    assert stacks(session)["[async continuation] FirstAsync LoadAsync"] == 90
    assert session.top(LATENCY)["total"] < 300 and "lost-events" in note_codes(session)


def test_awaits_whose_ends_were_not_recorded_give_no_latency(tmp_path):
    scene = Scene("nettrace").at(10).awaits(1, 2, "pool LoadAsync").computes(20, "pool Work")
    session = session_of_bytes(scene.bytes(), tmp_path)
    assert "partial-tasks" in note_codes(session)
    with pytest.raises(UsageError, match="record --goal latency"):
        session.top(LATENCY)


@pytest.mark.parametrize("seed", range(12))
def test_events_in_any_order_give_a_sound_trace(seed, tmp_path):
    draw, scene = random.Random(seed), Scene("etl")
    # Event ids with the number of their fields. Each seed leaves some out, as a choice of keywords does.
    plain = draw.sample([(7, 5), (8, 3), (9, 4), (11, 3), (13, 1), (15, 2), (16, 2), (17, 2), (18, 1)], 6)
    for _ in range(600):
        task, other, kind = draw.randint(0, 12), draw.randint(0, 12), draw.random()
        stack = " ".join(draw.choices(["pool", "resume", "start", "OneAsync", "OtherAsync", "Work"], k=4))
        scene.at(scene.ms + draw.choice([0, 0, 3]), draw.randint(1, 3))
        if kind < 0.1:
            scene.suspends(task, stack)
        elif kind < 0.3:
            scene.event(10, (1, 0, other, draw.choice([1, 2, 2]), task), stack)
        elif kind < 0.4:
            scene.computes(1, stack)
        elif kind < 0.5:
            scene.request(draw.randint(1, 4), draw.choice([None, "/a"]))
        else:
            event_id, count = draw.choice(plain)
            fields = [1, 0, task, 0, 0] if count > 2 else [task, draw.choice([0, 2])][-count:]
            scene.event(event_id, fields[:count], stack)
    session = session_of_bytes(scene.bytes(), tmp_path)
    for metric in session.info()["metrics"]:
        check_samples(session, Filter(metric=metric["id"]))
    for request in session.requests(limit=1000)["slowest"]:
        parts = [
            ms
            for name, ms in request.items()
            if name.endswith("Ms") and name not in ("startMs", "durationMs")
        ]
        assert sum(filter(None, parts)) == pytest.approx(request["durationMs"])
        assert session.waterfall(Filter(request=request["id"]))["request"] == request


@pytest.mark.parametrize(
    ("path", "values", "template"),
    [
        ("/users/users", [("name", "users")], "/users/{name}"),
        ("/a/1/b/1", [("x", "1"), ("y", "1")], "/a/{x}/b/{y}"),
        ("/v1/orders/1", [("id", "1")], "/v1/orders/{id}"),
        ("/files/a/b.txt", [("rest", "a/b"), ("kind", "txt")], "/files/{rest}.{kind}"),
        ("/list", [("page", "1"), ("sort", "")], "/list"),
    ],
)
def test_route_values_make_a_template(path, values, template):
    assert template_of(path, values) == template


def test_without_route_values_only_ids_are_collapsed():
    path = "/v2/users/17/keys/0f8fad5b-d9cb-469f-a165-70867728950e/decade"
    assert with_ids_collapsed(path) == "/v2/users/{id}/keys/{id}/decade"
