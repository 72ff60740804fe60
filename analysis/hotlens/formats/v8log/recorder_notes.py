"""What `hotlens record` wrote into a log. Each note is a script named hotlens:KIND, whose text is // and
JSON."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from hotlens.formats.v8log.script_text import as_text, script_units

PREFIX = b"hotlens:"
LATEST_US = 10**13
_RECORDER_FOLDER = re.compile(r"^.*[\\/]hotlens[\\/]record[\\/]node[\\/]")
_LATEST_HRTIME_US = 2**53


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
        value = json.loads(as_text(script_units(text)).removeprefix("//"))
    except RecursionError:
        raise ValueError from None
    return RecorderNote(url.removeprefix(PREFIX).decode(), time_us, value)


def lists_of(notes: list[RecorderNote], kind: str, key: str) -> list[Any]:
    """The list that each note of a kind has under the key, end to end."""
    values = (note.value.get(key) for note in notes if note.kind == kind and isinstance(note.value, dict))
    return [item for value in values if isinstance(value, list) for item in value]


def shown_url(url: str) -> str:
    """The recorder's own scripts are no part of the program, wherever hotlens is installed."""
    return _RECORDER_FOLDER.sub(PREFIX.decode(), url)


def clock_of(notes: list[RecorderNote]) -> Clock | None:
    """Each note was logged a little after it read the clock, so the latest origin is the best."""
    clocks = []
    for note in notes:
        if note.kind == "clock" and note.time_us is not None:
            with suppress(TypeError, ValueError, LookupError, OverflowError):
                clocks.append(Clock(int(note.value["threadId"]), int(note.value["hrtimeUs"]) - note.time_us))
    return max((clock for clock in clocks if abs(clock.origin_us) < _LATEST_HRTIME_US), default=None)
