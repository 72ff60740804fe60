"""Keeps an answer within what an agent can take in, and says in its field `cut` what that took.

Asking again for fewer rows comes first, since that keeps counts and offsets true. Only what is still too long
has its longest lists and strings cut.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

MOST_CHARACTERS = 32_000

_ROOM_FOR_NOTES = 2000
_MOST_NOTES = 10
_FIRST_SIZES = {"limit": 1000, "buckets": 10_000}  # more could never fit
_LEAST_SIZES = {"limit": 1, "buckets": 40}
_SHORTEST_CUT_TEXT = 200
_OUTERMOST_FIRST = ("frames", "stack")


class _Part(NamedTuple):
    path: str
    owner: Any
    key: Any


def bounded(ask: Callable[[Mapping[str, int]], dict[str, Any]], asked: Mapping[str, int]) -> str:
    """`ask` takes the params that govern the answer's size, and `asked` has them as the agent gave them."""
    room = MOST_CHARACTERS - _ROOM_FOR_NOTES
    sizes = {key: min(size, _FIRST_SIZES[key]) for key, size in asked.items()}
    text = whole = _as_json(ask(sizes))
    for key in sizes:
        while len(text) > room and sizes[key] > _LEAST_SIZES[key]:
            sizes[key] = max(int(sizes[key] * 0.9 * room / len(text)), _LEAST_SIZES[key])
            text = _as_json(ask(sizes))
    if len(whole) <= room:
        return whole
    result = json.loads(text)  # a copy, since reports remember parts of their results
    notes = [
        f"{key} was lowered from {asked[key]} to {sizes[key]}" for key in sizes if sizes[key] < asked[key]
    ]
    notes += _cut_to(room, result)
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"{len(notes) - _MOST_NOTES} more parts were cut"]
    return _as_json({"cut": f"The answer was too long: {'; '.join(notes)}.", **result})


def _as_json(value: object) -> str:
    """Whatever does not show, such as the marks that reorder text, is escaped."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return (
        text
        if text.isprintable()
        else "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)
    )


def _cut_to(room: int, result: dict[str, Any]) -> list[str]:
    lengths: dict[str, int] = {}
    notes: dict[str, str] = {}
    while (size := len(_as_json(result))) > room and (parts := list(_cuttable(result, ""))):
        path, owner, key = max(parts, key=lambda part: len(_as_json(part.owner[part.key])))
        value = owner[key]
        # At most by half, so that parts of a like size share the loss.
        kept = max(int(len(value) * (1 - (size - room) / len(_as_json(value)))), len(value) // 2)
        keeps_end = key in _OUTERMOST_FIRST
        owner[key] = value[-kept:] if keeps_end else value[:kept]
        whole = f"{lengths.setdefault(path, len(value))}{' characters' * isinstance(value, str)}"
        notes[path] = f"{path} has only the {'last' if keeps_end else 'first'} {kept} of {whole}"
    return list(notes.values())


def _cuttable(value: Any, path: str) -> Iterator[_Part]:
    """The outermost lists of several items, and the long strings outside them."""
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        place = f"{path}[{key}]" if isinstance(key, int) else f"{path}.{key[:40]}".removeprefix(".")
        if isinstance(each, str | list) and len(each) > (_SHORTEST_CUT_TEXT if isinstance(each, str) else 1):
            yield _Part(place, value, key)
        elif isinstance(each, dict | list):
            yield from _cuttable(each, place)
