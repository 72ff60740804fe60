"""The child's job of parsing a trace into a cache entry."""

import traceback
from collections.abc import Callable
from pathlib import Path

from numba.core import event

from hotlens.binary.pairs import Pairs
from hotlens.binary.spilling import spill_to
from hotlens.errors import TraceError
from hotlens.store.child import Delivery, send
from hotlens.store.file_errors import why_unreadable
from hotlens.store.formats import known_formats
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


def get_ready() -> None:
    """While there is no job yet. With its first kernel, numba loads as much of itself again."""
    known_formats()
    Pairs()


def run(output: Path, path: str, addresses: bool, key: str) -> None:
    last_report = ("", 0)

    def report(stage: str, done: float) -> None:
        nonlocal last_report
        if (stage, int(done * 100)) != last_report:
            last_report = stage, int(done * 100)
            send(stage=stage, done=done)

    spill_to(output.parent)
    delivery = Delivery(output, key)
    event.register(
        "numba:compile", notice := _CompileNotice(lambda: report(_COMPILING, last_report[1] / 100))
    )
    try:
        trace = parse_trace(Path(path), report, addresses, delivery.write_early)
    except TraceError:
        raise
    except OSError as error:
        raise TraceError(why_unreadable(error)) from None
    except MemoryError:
        raise TraceError("there is not enough memory to read it") from None
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        raise TraceError(
            f"it is damaged in a way that hotlens does not handle ({error!r:.200} at {place})"
        ) from None
    finally:
        event.unregister("numba:compile", notice)
    report("Saving", 0.95)
    delivery.finish(trace)
