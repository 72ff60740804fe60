"""The child process. It reads one JSON job a line, whose `task` is a module here with a `run` for it.

It answers with one JSON object a line: `stage` and `done` for progress, then `finished`, `error`,
`entry_follows` or `kernel_cache_failed`. It ends when its standard input closes, so it never outlives its
parent.

numba raises when its cache is damaged or the disk is full, and cannot be told to go on without it. So the
parent then gives the job to a new child, whose kernels have no cache.
"""

import gc
import importlib
import json
import os
import queue
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

# numba asks `platform` for the processor. On Windows that asks WMI, and a slow answer can crash Python 3.12
# (CPython's issue 130727). Without this module, `platform` reads the environment.
sys.modules["_wmi"] = None  # type: ignore[assignment]

# ruff: noqa: E402
from hotlens.binary import kernel_cache
from hotlens.errors import TraceError
from hotlens.store.child import send

_POLL_SECONDS = 0.02
_SWITCH_SECONDS = 0.0003


def main() -> None:
    jobs: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
    threading.Thread(target=_read_jobs, args=(jobs,), daemon=True).start()
    # Looking for cycles during a job would only cost time.
    gc.disable()
    # A thread that comes back from a kernel waits this long for one that runs Python.
    sys.setswitchinterval(_SWITCH_SECONDS)
    kernel_cache.set_numba_variables()
    if "ahead" in sys.argv:
        with suppress(Exception):  # the job meets it too, and reports it
            _import_task("parse_job").get_ready()
    if "no-kernel-cache" in sys.argv:
        from hotlens.binary import kernel

        kernel.use_cache = False
    while True:
        job = jobs.get()
        try:
            task = _import_task(job.pop("task"))
            gc.freeze()
        except TraceError as error:
            send(error=str(error))
            continue
        try:
            task.run(Path(job.pop("output")), **job)
        except Exception as error:
            if "no-kernel-cache" not in sys.argv and (failure := _failure_in_numba(error)):
                if not isinstance(failure, OSError):  # on a full disk, what has been saved is still good
                    kernel_cache.discard()
                send(kernel_cache_failed=True)
            elif isinstance(error, TraceError):
                send(error=str(error))
            else:
                raise
        else:
            send(finished=True)
        gc.collect()


def _import_task(name: str) -> ModuleType:
    try:
        return importlib.import_module(f"hotlens.store.{name}")
    except (ImportError, OSError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise TraceError(
            f"a file of hotlens itself is damaged or locked ({cause}). Try again, then install hotlens again"
        ) from None


def _failure_in_numba(error: BaseException | None) -> BaseException | None:
    """The first in the chain that arose while a kernel was loaded or saved. One that runs leaves no
    frames."""
    if error is None:
        return None
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    is_in_numba = any(module.startswith("numba.") for module in modules)
    return _failure_in_numba(error.__context__) or (error if is_in_numba else None)


def _read_jobs(jobs: queue.SimpleQueue[dict[str, Any]]) -> None:
    pending, output = b"", None
    while chunk := _read_input():
        *lines, pending = (pending + chunk).split(b"\n")
        for job in map(json.loads, lines):
            output = Path(job["output"])
            jobs.put(job)
    if output:
        with suppress(OSError):
            output.unlink()
    os._exit(1)


def _read_input() -> bytes:
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        # A pending read on standard input would block the loading of numba's DLLs, so we poll.
        try:
            while not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))[0]:
                time.sleep(_POLL_SECONDS)
        except OSError:
            return b""
    return os.read(0, 2**16)


if __name__ == "__main__":
    main()
