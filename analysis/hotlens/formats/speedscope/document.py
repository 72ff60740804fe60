"""The JSON of a speedscope file, and the stretches of each profile in it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple

from hotlens.errors import TraceError
from hotlens.formats.speedscope import START

Json = dict[str, Any]

_CLOSINGS = ("]}]}", "]}", "}")  # after an event, a profile, and the frames


class Stretch(NamedTuple):
    frames: tuple[int, ...]  # outermost first
    weight: float
    start: float | None  # a sampled profile has an order, but no times


def parse_document(text: str) -> tuple[Json, int, bool]:
    """The document, the number of lines of other text around it, and whether it is cut short."""
    found = START.search(text)
    start = text.index("{", found.start()) if found else 0
    decoder = json.JSONDecoder(object_hook=_shrink, strict=False)
    try:
        document, end = decoder.raw_decode(text, start)
    except json.JSONDecodeError as error:
        whole = text.rfind("}") + 1
        for closing in _CLOSINGS if error.pos >= whole else ():
            with suppress(ValueError, KeyError, RecursionError):
                document = decoder.decode(text[start:whole] + closing)
                if document["shared"] and document["profiles"]:
                    return document, 0, True
        raise TraceError(
            f"its JSON is cut short or damaged (line {error.lineno}, column {error.colno}); "
            "copy or export it again"
        ) from None
    except RecursionError:
        raise TraceError("its JSON nests far deeper than that of any real profile") from None
    return document, sum(bool(line.strip()) for line in f"{text[:start]}\n{text[end:]}".splitlines()), False


def _shrink(record: Json) -> Any:
    """Events come by the million, and a tuple takes a third of the memory."""
    return (record["type"], record["frame"], record["at"]) if "at" in record else record


def frames_open(profile: Json) -> int:
    """The sum of the stack's depth at each event."""
    return sum(map(abs, accumulate(1 if event[0] == "O" else -1 for event in profile.get("events") or ())))


def stretches(profile: Json, is_cut: bool) -> Iterator[Stretch]:
    name = repr(str(profile.get("name", ""))[:80])
    if profile["type"] == "evented":
        yield from _evented(profile["events"], name, is_cut)
    elif profile["type"] != "sampled":
        raise TraceError(f"its profile {name} is neither evented nor sampled")
    elif len(profile["samples"]) != len(profile["weights"]):
        raise TraceError(f"its profile {name} has not as many weights as samples")
    else:
        for frames, weight in zip(profile["samples"], profile["weights"], strict=True):
            yield Stretch(tuple(frames), float(weight), None)


def _evented(events: list[tuple[str, int, float]], name: str, is_cut: bool) -> Iterator[Stretch]:
    stack: list[int] = []
    last = events[0][2] if events else 0
    for number, (kind, frame, at) in enumerate(events, 1):
        if not at >= last:
            raise TraceError(
                f"its profile {name} has events out of order: event {number:,} goes back in time"
            )
        if stack and at > last:
            yield Stretch(tuple(stack), at - last, last)
        last = at
        if kind == "O":
            stack.append(frame)
        elif kind != "C" or not stack or stack.pop() != frame:
            raise TraceError(
                f"its profile {name} has events out of order: event {number:,} closes a frame "
                "that is not the innermost open one"
            )
    if stack and not is_cut:
        raise TraceError(f"its profile {name} is incomplete: it ends with frames still open")
