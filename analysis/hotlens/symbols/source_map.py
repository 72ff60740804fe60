"""Source maps (ECMA-426): from a place in generated JavaScript to the place in its original source."""

import base64
import json
import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

import numpy as np

from hotlens.binary.columns import Longs, each_row

Place = tuple[int, int]  # line and column from 0; columns count UTF-16 units

_COMMENT = re.compile(r"(?://|/\*)[#@]\s*sourceMappingURL=([^\s*]+)\s*(?:\*/)?(?:\s*//[^\n]*+)*[\s});]*")
_GUARD = re.compile(r"\A\)\]\}'[^\n]*\n")
_COMMA, _SEMICOLON, _INVALID = 64, 65, 66
_DIGITS = np.full(256, _INVALID, np.uint8)
_DIGITS[list(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/,;")] = range(66)
_LONGEST_NUMBER = 7
_ALL = slice(None)


class SourceMapError(Exception):
    """Its message completes "The source map cannot be used:"."""


@dataclass(frozen=True, eq=False)
class Original:
    url: str  # with the map's sourceRoot; relative to the map unless it is absolute
    content: str | None


class Origin(NamedTuple):
    generated: Place
    original: Original
    place: Place
    name: str | None


def map_reference(script: str) -> str | None:
    """The URL in the comment that ends a script. One that code follows is only quoted there, unless that
    code just closes a loader's wrapper."""
    at = script.rfind("sourceMappingURL=")
    if at < 0:
        return None
    start = max(script.rfind(opener, max(at - 16, 0), at) for opener in ("//", "/*"))
    found = _COMMENT.fullmatch(script, start) if start >= 0 else None
    return found[1] if found else None


def inline_map(reference: str) -> "SourceMap":
    header, _, payload = reference.partition(",")
    try:
        content = unquote_to_bytes(payload)
        if header.endswith(";base64"):
            content = base64.b64decode(content + b"==", altchars=b"-_")
    except ValueError:
        raise SourceMapError("its data: URL is damaged") from None
    return SourceMap(content.decode("utf-8", "replace"))


class SourceMap:
    """A plain map or an index map. Mappings are decoded when first needed, so all methods raise
    SourceMapError."""

    def __init__(self, text: str) -> None:
        try:
            self._sections = _sections_of(json.loads(_GUARD.sub("", text)), (0, 0))
        except (json.JSONDecodeError, RecursionError):
            raise SourceMapError("it is not valid JSON") from None
        except (TypeError, KeyError, AttributeError, ValueError, OverflowError):
            raise SourceMapError("it lacks sources or mappings, or has values of the wrong kind") from None
        self._sections.sort(key=lambda section: section.start)
        self._starts = [section.start for section in self._sections]
        self.originals = [original for section in self._sections for original in section.originals]

    def check(self) -> None:
        """Decode all mappings now. Once this has passed, no method raises."""
        for section in self._sections:
            section.between((0, 0), (0, 0), _ALL)

    def between(self, start: Place, end: Place, part: slice = _ALL) -> list[Origin]:
        """The mapped places from `start` up to and including `end`, or a part at either end of them."""
        first = max(bisect_right(self._starts, start) - 1, 0)
        sections = self._sections[first : bisect_right(self._starts, end)]
        return [origin for section in sections for origin in section.between(start, end, part)][part]

    def first(self, start: Place, end: Place) -> Origin | None:
        return next(iter(self.between(start, end, slice(1))), None)

    def last(self, start: Place, end: Place) -> Origin | None:
        return next(iter(self.between(start, end, slice(-1, None))), None)


class _Section:
    def __init__(self, record: dict[str, Any], start: Place) -> None:
        self.start = start
        root = record.get("sourceRoot") or ""
        root += "/" if root and not root.endswith("/") else ""
        if not isinstance(record["sources"], list):
            raise TypeError
        contents = iter(record.get("sourcesContent") or ())
        self.originals = [
            Original(
                root + (url or ""), content if isinstance(content := next(contents, None), str) else None
            )
            for url in record["sources"]
        ]
        self._names = [str(name) for name in record.get("names") or ()]
        self._mappings: bytes = record["mappings"].encode()

    def between(self, start: Place, end: Place, part: slice) -> list[Origin]:
        keys, rows = self._segments
        first, last = np.searchsorted(keys, (_key(start), _key(end) + 1)).tolist()
        return [
            Origin(divmod(key, 2**32), self.originals[source], (line, column), self._name(name))
            for key, (source, line, column, name) in each_row(keys[first:last][part], rows[first:last][part])
        ]

    def _name(self, index: int) -> str | None:
        return self._names[index] if 0 <= index < len(self._names) else None

    @cached_property
    def _segments(self) -> tuple[Longs, Longs]:
        line, column, rows = decode_mappings(self._mappings)
        if (rows[:, :3] < 0).any() or (column < 0).any() or (rows[:, 0] >= len(self.originals)).any():
            raise SourceMapError("its mappings point outside its sources")
        keys = (line + self.start[0] << 32) + np.where(line == 0, column + self.start[1], column)
        order = np.argsort(keys, kind="stable")
        return keys[order], rows[order]


def decode_mappings(mappings: bytes) -> tuple[Longs, Longs, Longs]:
    """Of each mapped segment: its generated line and column, and (source, line, column, name or -1)."""
    digits = _DIGITS[np.frombuffer(mappings + b";", np.uint8)]
    is_separator, continues = digits >= _COMMA, (digits >= 32) & (digits < _COMMA)
    ends = np.flatnonzero(digits < 32)
    starts = np.flatnonzero(~is_separator & ~np.append(False, continues[:-1]))
    if (digits == _INVALID).any() or len(starts) != len(ends) or (ends - starts >= _LONGEST_NUMBER).any():
        raise SourceMapError("its mappings are damaged")
    values = (digits[starts] & 31).astype(np.int64)
    for place in range(1, _LONGEST_NUMBER):
        longer = np.flatnonzero(ends - starts >= place)
        values[longer] |= (digits[starts[longer] + place] & 31).astype(np.int64) << 5 * place
    values = np.where(values & 1, -(values >> 1), values >> 1)

    first = np.flatnonzero(is_separator[starts - 1])  # the added semicolon stands before the first
    fields = np.diff(first, append=len(values))
    if not np.isin(fields, (1, 4, 5)).all():
        raise SourceMapError("its mappings are damaged")
    line = np.searchsorted(np.flatnonzero(digits == _SEMICOLON), starts[first])
    running = np.cumsum(values[first])
    column = running - (running - values[first])[np.searchsorted(line, line)]
    mapped = fields > 1
    first, is_named = first[mapped], fields[mapped] == 5
    rows = np.full((len(first), 4), -1, np.int64)
    for field in range(3):
        rows[:, field] = np.cumsum(values[first + 1 + field])
    rows[is_named, 3] = np.cumsum(values[first[is_named] + 4])
    return line[mapped], column[mapped], rows


def _sections_of(record: dict[str, Any], start: Place) -> list[_Section]:
    if record.get("version", 3) not in (3, "3"):
        raise SourceMapError("it is not of version 3")
    if "sections" not in record:
        return [_Section(record, start)]
    sections = []
    for section in record["sections"]:
        line, column = int(section["offset"]["line"]), int(section["offset"]["column"])
        if not (0 <= line < 2**24 and 0 <= column < 2**30):
            raise ValueError
        sections += _sections_of(section["map"], (start[0] + line, column + (0 if line else start[1])))
    return sections


def _key(place: Place) -> int:
    return (min(place[0], 2**30) << 32) + max(place[1], 0)
