"""The order of the server's jobs, and how long ones stop and give way."""

import threading

import pytest

from hotlens.checkpoints import checkpoint
from hotlens_lsp.work_thread import Urgency, WorkThread
from tests.support.lsp_client import TIMEOUT_SECONDS


class Scene:
    def __init__(self):
        self.revision, self.log = 0, []
        self.thread = WorkThread(lambda: self.revision)
        self._has_started, self._may_go_on = threading.Event(), threading.Event()

    def start_long(self, urgency, **options):
        """It stands before its checkpoint until `log_after` is called."""

        def run():
            self.log.append("start")
            self._has_started.set()
            self._may_go_on.wait(TIMEOUT_SECONDS)
            checkpoint()
            self.log.append("end")
            return self.revision

        future = self.thread.submit(run, urgency, **options)
        assert self._has_started.wait(TIMEOUT_SECONDS)
        return future

    def add(self, urgency):
        return self.thread.submit(lambda: self.log.append(urgency.name), urgency)

    def edit(self):
        self.revision += 1

    def log_after(self):
        last = self.thread.submit(lambda: None, Urgency.FINDINGS)
        self._may_go_on.set()
        last.result(TIMEOUT_SECONDS)
        return " ".join(self.log)


@pytest.mark.parametrize(
    ("urgency", "log"),
    [
        (Urgency.CHANGE, "start end TYPING CHANGE QUERY FINDINGS"),
        (Urgency.TYPING, "start end TYPING CHANGE QUERY FINDINGS"),
        (Urgency.QUERY, "start TYPING CHANGE end QUERY FINDINGS"),
        (Urgency.FINDINGS, "start TYPING CHANGE QUERY end FINDINGS"),
    ],
)
def test_only_more_urgent_jobs_overtake(urgency, log):
    scene = Scene()
    scene.start_long(urgency)
    for each in reversed(Urgency):
        scene.add(each)
    assert scene.log_after() == log


@pytest.mark.parametrize("urgency", Urgency)
def test_a_cancelled_job_stops_unless_it_changes_the_state(urgency):
    scene = Scene()
    assert scene.start_long(urgency).cancel() and scene.add(Urgency.QUERY).cancel()
    assert scene.log_after() == ("start end" if urgency is Urgency.CHANGE else "start")


@pytest.mark.parametrize(("reads_source", "log"), [(True, "start start end"), (False, "start end")])
def test_a_job_that_reads_source_starts_again_after_an_edit(reads_source, log):
    scene = Scene()
    long = scene.start_long(Urgency.QUERY, reads_source=reads_source)
    scene.thread.submit(scene.edit, Urgency.CHANGE)
    assert (scene.log_after(), long.result()) == (log, 1)


def test_a_failure_is_only_that_of_its_own_job():
    scene = Scene()
    long, failing = scene.start_long(Urgency.QUERY), scene.thread.submit(lambda: 1 / 0, Urgency.TYPING)
    assert (scene.log_after(), long.result()) == ("start end", 0)
    assert isinstance(failing.exception(), ZeroDivisionError)


def test_a_query_keeps_the_selection_that_it_was_sent_under(client):
    expected = client.request("hotlens/hotFunctions")
    asked = client.start("hotlens/hotFunctions")
    client.start("hotlens/select", {"filter": {"toMs": 100}})
    client.start("hotlens/close", {})
    assert client.result_of(asked) == expected
