"""What `hotlens record` wrote into a log. Each note is a script named hotlens:KIND, whose text is // and
JSON."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from hotlens.formats.v8log.spelling import script_units

PREFIX = b"hotlens:"
_LATEST_US = 2**53


class RecorderNote(NamedTuple):
    kind: str
    time_us: int | None  # on the log's clock
    value: Any


class Clock(NamedTuple):
    thread_id: int  # Node's: 0 for the main thread
    origin_us: int  # process.hrtime when the log's clock read 0


def note_of(url: bytes, time_us: int | None, text: bytes) -> RecorderNote:
    """Raises ValueError."""
    try:
        value = json.loads(script_units(text).decode("utf-16-le", "replace").removeprefix("//"))
    except RecursionError:
        raise ValueError from None
    return RecorderNote(url.removeprefix(PREFIX).decode(), time_us, value)


def clock_of(notes: list[RecorderNote]) -> Clock | None:
    """Each note was logged a little after it read the clock, so the latest origin is the best."""
    clocks = []
    for note in notes:
        if note.kind == "clock" and note.time_us is not None:
            with suppress(TypeError, ValueError, LookupError, OverflowError):
                clocks.append(Clock(int(note.value["threadId"]), int(note.value["hrtimeUs"]) - note.time_us))
    return max((clock for clock in clocks if abs(clock.origin_us) < _LATEST_US), default=None)
