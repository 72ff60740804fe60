"""Has a child process (worker.py) do a job. It can be stopped at once, gives its memory back, and may
crash without taking us along.

The command line imports this before anything else, so it must stay quick to import.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from hotlens.errors import CancelledError, TraceError
from hotlens.progress import Progress

_CANCEL_POLL_SECONDS = 0.05
_SPARE_SECONDS = 60
_HUGE_PAGES = {
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"
}  # for columns that grow; numpy asks only for new ones


class _KernelCacheError(Exception):
    """See worker.py."""


class _Child:
    """Its process starts with the first job, and is replaced if it has ended."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self.end()
            # -P keeps the working folder, which may be an untrusted workspace, off the module path.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "hotlens.store.worker", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**_HUGE_PAGES, **os.environ, "OPENBLAS_NUM_THREADS": "1"},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        return self._process

    def end(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()


_kept: ContextVar[_Child | None] = ContextVar("kept", default=None)
_spares: list[_Child] = []


def start_spare() -> None:
    """A child for the next job, which is ended if none comes soon."""
    child = _Child()
    child.start("ahead")
    _spares.append(child)
    timer = threading.Timer(_SPARE_SECONDS, lambda: _spare_or_new().end())
    timer.daemon = True
    timer.start()


def _spare_or_new() -> _Child:
    try:
        return _spares.pop()
    except IndexError:
        return _Child()


@contextmanager
def one_child(start_now: bool = False) -> Iterator[None]:
    """Within this, one process does all jobs, since it takes half a second to start."""
    child = _kept.get() or _spare_or_new()
    token = _kept.set(child)
    try:
        if start_now:
            child.start("ahead")
        yield
    finally:
        _kept.reset(token)
        child.end()


def run_child(job: Mapping[str, object], progress: Progress, cancel: threading.Event) -> bytes | None:
    """Returns the entry that the child made, if it could not be saved."""
    try:
        return _run(job, progress, cancel)
    except _KernelCacheError:
        return _run(job, progress, cancel, "no-kernel-cache")


def _run(
    job: Mapping[str, object], progress: Progress, cancel: threading.Event, *arguments: str
) -> bytes | None:
    kept, is_over = _kept.get(), threading.Event()
    child, stays = kept or _spare_or_new(), False
    try:
        process = child.start(*arguments)
        threading.Thread(target=_kill_on_cancel, args=(process, cancel, is_over), daemon=True).start()
        unsaved = _converse(process, job, progress)
        stays = child is kept
    except TraceError:
        if not cancel.is_set():
            raise
    finally:
        is_over.set()
        if cancel.is_set() or not stays:
            child.end()
    if cancel.is_set():
        raise CancelledError("Opening the trace was cancelled")
    return unsaved


def _converse(
    process: subprocess.Popen[bytes], job: Mapping[str, object], progress: Progress
) -> bytes | None:
    assert process.stdin is not None and process.stdout is not None
    with suppress(OSError):  # if it has ended, its output tells why
        process.stdin.write(json.dumps(job).encode() + b"\n")
        process.stdin.flush()
    last_output = ""
    for line in process.stdout:
        if not line.startswith(b'{"') or not line.endswith(b"\n"):
            last_output = line.decode(errors="replace").strip() or last_output
        elif "stage" in (message := json.loads(line)):
            progress(message["stage"], message["done"])
        elif "error" in message:
            raise TraceError(message["error"])
        elif "kernel_cache_failed" in message:
            raise _KernelCacheError
        elif "finished" in message:
            return None
        else:
            unsaved = process.stdout.read()
            if process.wait() == 0:
                return unsaved
    detail = last_output or "it may have run out of memory"
    raise TraceError(f"the process reading it ended with status {process.wait()}: {detail}")


def _kill_on_cancel(
    process: subprocess.Popen[bytes], cancel: threading.Event, is_over: threading.Event
) -> None:
    while not is_over.is_set():
        if cancel.wait(_CANCEL_POLL_SECONDS):
            process.kill()
            return
