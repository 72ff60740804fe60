"""The child process: `python -m hotlens.store.worker TRACE OUTPUT [addresses]` fills one cache file.

It prints one JSON object a line: `stage` and `done` for progress, or `error`. It ends when its
standard input closes, so it never outlives its parent.
"""

import gc
import json
import os
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path

from hotlens.errors import TraceError
from hotlens.store.cache_file import write_trace
from hotlens.store.parsing import parse_trace


def main(trace_path: Path, output: Path, addresses: bool) -> int:
    last_report = ("", -1)

    def report(stage: str, done: float) -> None:
        nonlocal last_report
        if (stage, int(done * 100)) != last_report:
            last_report = stage, int(done * 100)
            _send(stage=stage, done=done)

    try:
        trace = parse_trace(trace_path, report, addresses)
    except TraceError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"it cannot be read: {error.strerror or error}")
    except MemoryError:
        return _fail("there is not enough memory to read it")
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        return _fail(f"it is damaged in a way that hotlens does not handle ({error!r:.200} at {place})")
    report("Saving", 0.95)
    try:
        with output.open("wb") as file:
            write_trace(trace, file)
    except OSError as error:
        return _fail(
            f"the cache in {output.parent} cannot be written ({error.strerror}); set HOTLENS_CACHE_DIR"
        )
    return 0


def _send(**message: object) -> None:
    print(json.dumps(message), flush=True)


def _fail(cause: str) -> int:
    _send(error=cause)
    return 1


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


if __name__ == "__main__":
    source, destination = map(Path, sys.argv[1:3])
    threading.Thread(target=_end_with_parent, args=(destination,), daemon=True).start()
    # The process is short-lived: looking for cycles, and tearing numba down, would only cost time.
    gc.disable()
    os._exit(main(source, destination, addresses="addresses" in sys.argv[3:]))
