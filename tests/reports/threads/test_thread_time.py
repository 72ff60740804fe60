"""Thread states, and the metrics made of them, beside a plain simulation of a scheduler."""

import random
from collections import Counter

import pytest

from hotlens import Filter
from tests.support.gc_scenes import APP, FIXTURE, HEAPS, LOCKER, POLLER, READY, TERMINATED, WAITING, Scene
from tests.support.sessions import folded_stacks, note_codes, session_of, session_of_bytes

TIDS = (*HEAPS, POLLER, LOCKER)
STEP_US, STEPS = 700, 300


def simulate(seed, switches):
    """Returns the scene, and each thread's state in each step."""
    generator, scene = random.Random(seed), Scene(switches)
    on_cpu, state, history = [0, 0], {}, []
    for step in range(1, STEPS):
        us, cpu, tid = step * STEP_US, generator.randrange(2), generator.choice((0, *TIDS))
        if tid and state.get(tid, "blocked") == "blocked":
            scene.ready(us, cpu, tid, from_dpc=True)
            state[tid] = "ready"
        elif (state.get(tid) == "ready" or not tid) and tid != on_cpu[cpu]:
            left = generator.choice((READY, WAITING)) if tid else WAITING
            scene.run(us, cpu, tid, left)
            state |= {on_cpu[cpu]: "ready" if left == READY else "blocked", tid: "running"}
            on_cpu[cpu] = tid
        history.append((us, dict(state)))
    for cpu in (0, 1):
        scene.run(STEPS * STEP_US, cpu, 0)
    return scene, history


@pytest.mark.parametrize("switches", ["plain", "compact"])
@pytest.mark.parametrize("seed", range(4))
def test_states_agree_with_the_simulation_in_any_range(seed, switches, tmp_path):
    scene, history = simulate(seed, switches)
    session = session_of_bytes(scene.bytes(), tmp_path)
    for first, end in ((0, STEPS), (37, 38), (100, 220)):
        chosen = Filter(from_ms=first * STEP_US / 1000, to_ms=end * STEP_US / 1000)
        steps = [state for us, state in history if first <= us // STEP_US < end]
        expected = Counter(pair for state in steps for pair in state.items())
        rows = session.threads(chosen, buckets=7)["threads"]
        assert {row["tid"] for row in rows} == {tid for tid, _ in expected} - {0}
        for row in rows:
            for state in ("running", "ready", "blocked"):
                assert row[f"{state}Ms"] == pytest.approx(expected[row["tid"], state] * STEP_US / 1000)
                assert sum(row["track"][f"{state}Ms"]) == pytest.approx(row[f"{state}Ms"])
            blocked = Filter(**{**vars(chosen), "metric": "blocked", "thread": row["tid"]})
            assert session.top(blocked)["total"] == pytest.approx(row["blockedMs"])
            assert session.timeline(blocked, buckets=7)["values"] == pytest.approx(row["track"]["blockedMs"])
            assert [each["tid"] for each in row["readiedBy"]] in ([], [None])


def test_wall_time_is_each_threads_life():
    session = session_of(FIXTURE)
    for row in session.threads()["threads"]:
        wall = session.top(Filter(metric="wall", thread=row["tid"]))["total"]
        assert wall == pytest.approx(row["observedMs"], abs=1e-3)
    rows = {row["shortName"]: row for row in session.top(Filter(metric="wall"))["functions"]}
    assert rows["Camera.PollFrame()"]["total"] == pytest.approx(38)


def test_a_wait_has_its_stack_and_its_waker():
    session, chosen = session_of(FIXTURE), Filter(metric="blocked", thread=HEAPS[2], from_ms=205, to_ms=215)
    assert folded_stacks(session, chosen) == {"ntdll!?;ntdll!?": 1}
    top = session.top(chosen)
    assert [(row["name"], row["value"]) for row in top["breakdown"]["rows"]] == [
        ("thread 22 of App (100)", 10)
    ]
    assert session.threads(chosen)["threads"][0]["readiedBy"][0]["pid"] == APP


def test_a_thread_woken_on_its_way_off_the_cpu_is_ready_and_an_ended_one_is_gone(tmp_path):
    scene = Scene()
    scene.run(1000, 0, POLLER)
    scene.ready(1999, 1, POLLER, from_dpc=True)
    scene.run(2000, 0, LOCKER)
    scene.run(5000, 0, POLLER, TERMINATED)
    scene.run(9000, 0, 0)
    rows = session_of_bytes(scene.bytes(), tmp_path).threads()["threads"]
    assert [(row["tid"], row["observedMs"], row["readyMs"]) for row in rows] == [
        (POLLER, 8, 3),
        (LOCKER, 3, 0),
    ]


def test_a_missing_switch_makes_time_unknown(tmp_path):
    scene = Scene()
    for us, tid in ((1000, POLLER), (2000, LOCKER), (4000, 0), (7000, POLLER), (8000, 0)):
        scene.run(us, 0, tid)
    scene.bytes()
    scene.etl.records[0] = [record for record in scene.etl.records[0] if record[0] != 2000]
    session = session_of_bytes(scene.etl.bytes(), tmp_path)
    row = session.threads(Filter(thread=POLLER))["threads"][0]
    assert (row["runningMs"], row["blockedMs"], row["unknownMs"]) == (1, 0, 6)
    assert "missing-switches" in note_codes(session)
