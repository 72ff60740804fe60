"""Selects application events by scope, kind and text."""

from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Longs
from hotlens.model.app_events import NONE, START, AppEvents
from hotlens.query.filter import Scope
from hotlens.reports.events.payloads import fields_of, fields_text, payload_of

MOST_DECODED = 30_000
"""Events in one search, which keeps it to about a second."""

_SCANNED_BYTES = 2**22  # at a time


class Found(NamedTuple):
    rows: Longs
    complete: bool


def in_scope(events: AppEvents, scope: Scope) -> Longs:
    first, last = np.searchsorted(events.time_ns, (scope.from_ns, scope.to_ns)).tolist()
    rows: Longs = first + np.flatnonzero(_is_chosen(events, scope, slice(first, last)))
    return rows


def kinds_named(events: AppEvents, provider: str | None, name: str | None) -> Flags:
    def fits(wanted: str | None, actual: str) -> bool:
        return wanted is None or wanted.casefold() == actual.casefold()

    return np.array(
        [fits(provider, kind.provider) and fits(name, kind.name) for kind in events.kinds], np.bool_
    )


def spans_over(events: AppEvents, scope: Scope, kinds: Flags) -> Longs:
    """The starts of the spans that reach into the range."""
    rows = np.flatnonzero(events.partner[: np.searchsorted(events.time_ns, scope.to_ns)] != NONE)
    rows = rows[np.array([kind.opcode == START for kind in events.kinds], np.bool_)[events.kind[rows]]]
    stops = events.partner[rows]
    kept = (events.time_ns[stops] >= scope.from_ns) & (kinds[events.kind[rows]] | kinds[events.kind[stops]])
    found: Longs = rows[kept & _is_chosen(events, scope, rows)]
    return found


def search(events: AppEvents, rows: Longs, text: str) -> Found:
    """In providers, names and fields as they are shown. Among many events, only those are decoded
    whose bytes hold the text, or what follows its `=`, as text or as a whole number."""
    wanted = text.casefold()
    by_name = np.array(
        [wanted in f"{kind.provider}/{kind.name}".casefold() for kind in events.kinds], np.bool_
    )
    matches = by_name[events.kind[rows]]
    rest = np.flatnonzero(~matches)
    complete = len(rest) <= MOST_DECODED
    if not complete:
        rest = rest[_may_hold(events, rows[rest], text.rpartition("=")[2] or text)][:MOST_DECODED]
    for at, row in zip(rest.tolist(), rows[rest].tolist(), strict=True):
        fields = fields_of(events, row)
        if fields is None:
            raw = payload_of(events, row).lower()
            matches[at] = any(pattern in raw for pattern in _spellings(text))
        else:
            matches[at] = wanted in fields_text(fields).casefold()
    return Found(rows[matches], complete)


def _is_chosen(events: AppEvents, scope: Scope, rows: slice | Longs) -> Flags:
    chosen: Flags = scope.processes[events.process[rows]]
    return chosen if scope.filter.thread is None else chosen & scope.threads[events.thread[rows]]


def _spellings(text: str) -> list[bytes]:
    """In lower case, as far as bytes have one."""
    return [text.encode(encoding, "replace").lower() for encoding in ("utf-16-le", "utf-8")]


def _may_hold(events: AppEvents, rows: Longs, text: str) -> Flags:
    patterns = _spellings(text)
    if text.removeprefix("-").isdecimal() and len(text) < 21:
        patterns.append((int(text) % 2**32).to_bytes(4, "little").lower())
    starts, found = events.start[rows], np.zeros(len(rows), np.bool_)
    order = np.lexsort((events.size[rows], starts))
    starts, reach = starts[order], max(map(len, patterns))
    for base in range(0, len(events.payloads), _SCANNED_BYTES):
        chunk = events.payloads[base : base + _SCANNED_BYTES + reach].tobytes().lower()
        for pattern in (pattern for pattern in patterns if pattern in chunk):
            data = np.frombuffer(chunk, np.uint8)
            places = np.flatnonzero(data[: len(data) - len(pattern) + 1] == pattern[0])
            for step, byte in enumerate(pattern):
                places = places[data[places + step] == byte]
            owner = np.maximum(np.searchsorted(starts, places + base, "right") - 1, 0)
            inside = places + base + len(pattern) <= starts[owner] + events.size[rows[order[owner]]]
            found[order[owner[inside]]] = True
    return found
