"""The one thread that uses the editor's state.

Jobs of one urgency run in order. At each checkpoint (hotlens/checkpoints.py) a job stops if it was cancelled,
and otherwise runs the more urgent jobs that wait. If those change the source, it starts again, and finds
in the caches what still holds of its work.
"""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple, TypeVar

from hotlens.session.editing import at_checkpoint

T = TypeVar("T")


class Urgency(IntEnum):
    CHANGE = 0  # to the state. It runs to its end
    TYPING = 1  # what the editor shows in the text. It keeps its place among the changes
    QUERY = 2
    FINDINGS = 3


class _Job(NamedTuple):
    run: Callable[[], Any]
    urgency: Urgency
    reads_source: bool
    future: Future[Any]  # never marked as running, so that it can always be cancelled


class _Interrupted(BaseException):
    """No handler of errors may take it for one."""


class WorkThread:
    def __init__(self, source_revision: Callable[[], object]) -> None:
        self._source_revision = source_revision
        in_order = deque[_Job]()
        self._queues = [in_order, in_order, deque[_Job](), deque[_Job]()]
        self._has_jobs = threading.Event()
        threading.Thread(target=self._serve, name="hotlens-work", daemon=True).start()

    def submit(self, run: Callable[[], T], urgency: Urgency, reads_source: bool = True) -> Future[T]:
        job = _Job(run, urgency, reads_source, Future())
        self._queues[urgency].append(job)
        self._has_jobs.set()
        return job.future

    def _serve(self) -> None:
        while self._has_jobs.wait():
            self._has_jobs.clear()
            self._run_jobs_before(len(Urgency))

    def _run_jobs_before(self, urgency: int) -> None:
        while queue := next(filter(None, self._queues[:urgency]), None):
            self._run(queue.popleft())

    def _run(self, job: _Job) -> None:
        token = at_checkpoint.set(None if job.urgency is Urgency.CHANGE else partial(self._attend, job))
        try:
            while not job.future.done():
                with suppress(_Interrupted, InvalidStateError):  # the latter if it was just cancelled
                    try:
                        result = job.run()
                    except Exception as error:
                        job.future.set_exception(error)
                    else:
                        job.future.set_result(result)
        finally:
            at_checkpoint.reset(token)

    def _attend(self, job: _Job) -> None:
        if job.urgency > Urgency.TYPING and any(self._queues[: job.urgency]) and not job.future.cancelled():
            revision = self._source_revision()
            self._run_jobs_before(job.urgency)
            if job.reads_source and revision != self._source_revision():
                raise _Interrupted
        if job.future.cancelled():
            raise _Interrupted
