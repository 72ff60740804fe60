"""The thread pool and the start-up in an ETL, and what a real service cannot be made to do on demand."""

import struct
from dataclasses import replace

import pytest

from hotlens import Filter
from hotlens.reports.lenses.sources import Sources
from hotlens.runtimes.clr.work_items import FRAMEWORK_GUID
from hotlens.session.session import Session
from hotlens.source.workspace import Workspace
from hotlens.store.merging.traces import merge_traces
from tests.support.etl_writer import ROOT, RUNTIME, wide
from tests.support.gc_scenes import APP, FREE, HEAPS, LOCKER, POLL, POLLER, READY, Scene
from tests.support.paths import CORPUS, FIXTURES, needs_corpus
from tests.support.sessions import session_of, session_of_bytes

WORKERS, OUTSIDER = HEAPS[:2], POLLER
SLEEP, WAIT = 0x20000004, 0x20000104
MS = 1000


def pool_scene(switches="plain"):
    scene = Scene(switches)
    scene.etl.method(0, APP, OUTSIDER, SLEEP - 4, "System.Threading.Thread.Sleep", token=9)
    scene.etl.method(0, APP, OUTSIDER, WAIT - 4, "System.Threading.Tasks.Task.InternalWait", token=10)
    scene.etl.event(1, APP, OUTSIDER, RUNTIME, 59, struct.pack("<5H", 2, 2, 1, 1, 0))
    for count, tid in enumerate(WORKERS, 1):
        scene.etl.event(10 * count, APP, tid, RUNTIME, 50, struct.pack("<II2x", count, 0))
    return scene


def queue(scene, item, queued_us, taken_us=None):
    scene.etl.event(queued_us, APP, OUTSIDER, FRAMEWORK_GUID, 30, struct.pack("<Q", item))
    if taken_us:
        scene.etl.event(taken_us, APP, WORKERS[0], FRAMEWORK_GUID, 31, struct.pack("<Q", item))


def both_workers_stop(scene, **how):
    """From 100 ms to 1,100 ms, in a sleep."""
    for cpu, tid in enumerate(WORKERS):
        scene.run(99 * MS, cpu, tid)
        scene.run(100 * MS, cpu, 0, **how)
        scene.run(1100 * MS, cpu, tid)
        scene.etl.walk(1100 * MS, 1100 * MS, APP, tid, [SLEEP, POLL, ROOT], cpu)
        scene.run(1101 * MS, cpu, 0)


def test_sleeping_workers_starve_the_queue_behind_them(tmp_path):
    scene = pool_scene()
    both_workers_stop(scene)
    queue(scene, 7, 200 * MS, 1100 * MS + 5)
    session = session_of_bytes(scene.bytes(), tmp_path)
    found = session.pool()["starvation"]
    assert (found["pid"], found["startMs"], found["endMs"], found["mostThreads"]) == (APP, 200, 1100, 2)
    (line,) = found["lines"]
    assert (line["function"]["shortName"], line["call"]) == ("Camera.PollFrame()", "sleep")
    assert (line["threads"], line["blockedMs"], line["longestMs"]) == (2, 1800, 900)
    assert session.requests()["starvation"] == found
    (track,) = session.timeline(Filter(to_ms=1000), buckets=5)["pools"]
    assert (track["queueDelayMs"], track["blockedThreads"]) == ([0, 200, 400, 600, 800], [1, 2, 2, 2, 2])
    assert track["threads"] == [2] * 5


def test_workers_that_wait_for_a_cpu_starve_nobody(tmp_path):
    scene = pool_scene()
    both_workers_stop(scene, left=READY)
    queue(scene, 7, 200 * MS, 1100 * MS + 5)
    verdict = session_of_bytes(scene.bytes(), tmp_path).pool()
    assert (verdict["starved"], verdict["longestQueueDelayMs"]) == (False, 900.005)


@pytest.mark.parametrize(("has_queue", "starved"), [(True, False), (False, None)])
def test_blocked_workers_are_no_starvation_unless_work_waits(has_queue, starved, tmp_path):
    scene = pool_scene()
    both_workers_stop(scene)
    if has_queue:
        queue(scene, 7, 98 * MS, 99 * MS)
    verdict = session_of_bytes(scene.bytes(), tmp_path).pool()
    assert (verdict["starved"], verdict["starvation"]) == (starved, None)
    assert has_queue or "Camera.PollFrame()" in verdict["summary"]


def test_a_deadlock_is_found_though_no_wait_ends_and_no_item_is_taken(tmp_path):
    scene = pool_scene(switches=None)
    queue(scene, 1, 90 * MS, 91 * MS)
    for tid in WORKERS:
        scene.etl.event(100 * MS, APP, tid, RUNTIME, 301, bytes(11), 0, (WAIT, FREE, ROOT))
    queue(scene, 2, 300 * MS)
    scene.etl.event(2000 * MS, APP, OUTSIDER, RUNTIME, 301, bytes(11), 0)
    found = session_of_bytes(scene.bytes(), tmp_path).pool()["starvation"]
    assert (found["startMs"], found["endMs"]) == (300, pytest.approx(2000, abs=0.01))
    assert [(line["function"]["shortName"], line["call"]) for line in found["lines"]] == [
        ("Images.FreeAll()", "task")
    ]


def test_a_lock_s_holder_is_named_by_its_sample_during_the_wait(tmp_path):
    scene = Scene()
    scene.burst(1 * MS, 50 * MS, 0, LOCKER, FREE)
    for us, holder in ((10 * MS, LOCKER), (60 * MS, LOCKER), (80 * MS, 0)):
        scene.etl.event(us, APP, POLLER, RUNTIME, 81, struct.pack("<19xQ", holder), 2, (POLL, ROOT))
        scene.etl.event(us + 5 * MS, APP, POLLER, RUNTIME, 91, bytes(3))
    rows = session_of_bytes(scene.bytes(), tmp_path).top(Filter(metric="contention"))["breakdown"]["rows"]
    assert {row["name"] for row in rows} == {
        f"Images.FreeAll(), on thread {LOCKER}",
        f"thread {LOCKER}",
        "[unknown thread]",
    }


def test_nested_background_and_unfinished_compilations(tmp_path):
    etl = Scene().etl

    def compile_method(tid, from_ms, to_ms, number, tier):
        etl.event(from_ms * MS, APP, tid, RUNTIME, 145, struct.pack("<Q", number))
        head = struct.pack(
            "<QQQIII", number, 0x5000, 0x30000000 + to_ms * 0x100, 0x100, 0x06000020 + number, tier << 7
        )
        if to_ms:
            names = wide("App.Shop") + wide(f"Step{number}") + wide("void  ()")
            etl.event(to_ms * MS, APP, tid, RUNTIME, 143, head + names + bytes(2))

    quick, optimized, instrumented = 3, 4, 6
    compile_method(POLLER, 10, 50, 1, quick)
    for ms, event_id in ((15, 290), (35, 291)):
        etl.event(ms * MS, APP, POLLER, RUNTIME, event_id, bytes(2) + wide("Plugin, Version=1.0") + wide(""))
    compile_method(POLLER, 18, 0, 9, quick)  # it throws
    compile_method(POLLER, 20, 23, 2, quick)
    compile_method(POLLER, 60, 62, 3, instrumented)  # the first code of a method with a loop
    compile_method(LOCKER, 70, 74, 1, instrumented)
    compile_method(LOCKER, 80, 88, 1, optimized)
    times = session_of_bytes(etl.bytes(), tmp_path).startup()
    assert [(each["shortName"], each["jitMs"], each["backgroundJitMs"]) for each in times["methods"]] == [
        ("Shop.Step1()", 20, 12),
        ("Shop.Step2()", 3, 0),
        ("Shop.Step3()", 2, 0),
    ]
    assert [(each["name"], each["jitMs"], each["loadMs"]) for each in times["assemblies"]] == [
        ("App", 25, 0),
        ("Plugin", 0, 17),
    ]


def test_a_trace_without_their_events_says_unknown():
    session = session_of(FIXTURES / "orders/gc-only.nettrace")
    assert (session.pool()["starved"], session.startup()["jitMs"], session.timeline()["pools"]) == (
        None,
        None,
        [],
    )
    assert "hotlens record" in session.pool()["remedy"] and "hotlens record" in session.startup()["remedy"]


@needs_corpus
def test_a_starving_program_that_dotnet_trace_recorded_on_windows():
    found = session_of(CORPUS / "nettrace/filtrace-threadpool.nettrace").pool()["starvation"]
    assert (
        "StarveThreadPool" in found["lines"][0]["function"]["name"] and found["lines"][0]["call"] == "sleep"
    )


def test_of_several_processes_the_one_that_starved_is_found(tmp_path):
    healthy, starving = pool_scene(), pool_scene()
    both_workers_stop(starving)
    queue(starving, 7, 200 * MS, 1100 * MS + 5)
    for scene in (healthy, starving):
        scene.etl.event(5 * MS, APP, OUTSIDER, RUNTIME, 290, bytes(2) + wide("Plugin") + wide(""))
        scene.etl.event(7 * MS, APP, OUTSIDER, RUNTIME, 291, bytes(2) + wide("Plugin") + wide(""))
    first, second = (session_of_bytes(scene.bytes(), tmp_path).trace for scene in (healthy, starving))
    merged = merge_traces([replace(first, began_ns=0), replace(second, began_ns=10**9)])
    session = Session(merged, Sources(merged, tmp_path, Workspace([])))
    found = session.pool()["starvation"]
    assert (found["startMs"], found["endMs"], found["longestQueueDelayMs"]) == (1200, 2100, 900.005)
    assert found["lines"][0]["function"]["shortName"] == "Camera.PollFrame()"
    assert len(session.timeline()["pools"]) == 2
    assert (session.startup()["loadMs"], session.startup(Filter(from_ms=1000))["loadMs"]) == (4, 2)
