"""What every child process does: talk to its parent, and end with it."""

import gc
import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hotlens.model.trace import Trace
from hotlens.store import cache
from hotlens.store.cache_file import write_trace

_sending = threading.Lock()


def run_as_child(main: Callable[[], int], output: Path) -> None:
    """Exits with the status of `main`, or as soon as standard input closes."""
    threading.Thread(target=_end_with_parent, args=(output,), daemon=True).start()
    # The process is short-lived: looking for cycles, and tearing numba down, would only cost time.
    gc.disable()
    os._exit(main())


def send(**message: object) -> None:
    """Any thread may report, as when it compiles a kernel, and their lines must not run together."""
    with _sending:
        print(json.dumps(message), flush=True)


def deliver(trace: Trace, output: Path) -> None:
    """If the disk is full or read-only, the parent gets the entry itself, to keep in memory."""
    try:
        with cache.create(output) as file:
            write_trace(trace, file)
    except OSError:
        cache.remove(output)
        send(entry_follows=True)
        write_trace(trace, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _end_with_parent(output: Path) -> None:
    if os.name == "nt":
        _wait_for_closed_pipe_on_windows()
    else:
        os.read(0, 1)
    with suppress(OSError):
        output.unlink()
    os._exit(1)


def _wait_for_closed_pipe_on_windows() -> None:
    """A pending read on standard input would block the loading of numba's DLLs, so we poll."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt
        import time

        with suppress(OSError):
            while True:
                _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))
                time.sleep(0.2)
