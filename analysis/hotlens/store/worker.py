"""The child process: `python -m hotlens.store.worker TRACE OUTPUT [addresses]` fills one cache file.

It prints one JSON object a line: `stage` and `done` for progress, or `error`. It ends when its
standard input closes, so it never outlives its parent.
"""

import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from numba.core import event

from hotlens.errors import TraceError
from hotlens.store.child import deliver, run_as_child, send
from hotlens.store.parsing import parse_trace

_COMPILING = "Compiling the reader, once"


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Without it, the first trace after an install would seem to hang."""

    def __init__(self, tell: Callable[[], None]) -> None:
        self._tell = tell

    def on_start(self, _: object) -> None:
        self._tell()

    def on_end(self, _: object) -> None:
        pass


def main(trace_path: Path, output: Path, addresses: bool) -> int:
    last_report = ("", 0)

    def report(stage: str, done: float) -> None:
        nonlocal last_report
        if (stage, int(done * 100)) != last_report:
            last_report = stage, int(done * 100)
            send(stage=stage, done=done)

    event.register("numba:compile", _CompileNotice(lambda: report(_COMPILING, last_report[1] / 100)))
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
    deliver(trace, output)
    return 0


def _fail(cause: str) -> int:
    send(error=cause)
    return 1


if __name__ == "__main__":
    source, destination = map(Path, sys.argv[1:3])
    run_as_child(lambda: main(source, destination, addresses="addresses" in sys.argv[3:]), destination)
