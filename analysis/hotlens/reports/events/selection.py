"""Selects application events by scope, kind and text, and sorts them."""

import re
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Longs
from hotlens.model.app_events import NONE, START, AppEvents
from hotlens.model.trace import Trace
from hotlens.query.filter import Scope
from hotlens.reports.events.payloads import fields_of, fields_text, payload_of
from hotlens.reports.events.results import EventSort
from hotlens.reports.ordering import alphabetical_ranks

MOST_DECODED = 30_000
"""Events in one search, which keeps it to about a second."""

_SCANNED_BYTES = 2**22  # at a time
_MOST_SCANS = 4  # of all payloads, one for a word
_WORD = re.compile(r'"([^"]+)"|(\S+)')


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
    """Those that have every word in their provider, name or fields, as these are shown. Among many events,
    only those are decoded whose bytes hold a word, or what follows its `=`, as text or as a whole number."""
    words = list(dict.fromkeys(quoted or bare for quoted, bare in _WORD.findall(text)))
    names = [f"{kind.provider}/{kind.name}".casefold() for kind in events.kinds]
    sought = [[word for word in words if word.casefold() not in name] for name in names]  # for each kind
    kinds = events.kind[rows]
    matches = np.array([not each for each in sought], np.bool_)[kinds]
    rest = np.flatnonzero(~matches)
    complete = len(rest) <= MOST_DECODED
    if not complete:
        held = np.zeros(len(rest), np.int64)
        for word in words[-_MOST_SCANS:]:
            is_sought = np.array([word in each for each in sought], np.bool_)[kinds[rest]]
            held += is_sought & _may_hold(events, rows[rest], word.rpartition("=")[2] or word)
        # A field's name is in no payload, so not every word need be.
        rest = rest[np.argsort(-held, kind="stable")[: min(np.count_nonzero(held), MOST_DECODED)]]
    for at, row, kind in zip(rest.tolist(), rows[rest].tolist(), kinds[rest].tolist(), strict=True):
        matches[at] = _has_words(events, row, sought[kind])
    return Found(rows[matches], complete)


def in_order(trace: Trace, events: AppEvents, rows: Longs, sort: EventSort, reverse: bool) -> Longs:
    """Ties stay in the order of time, and what lacks the figure comes last either way."""
    if sort == "time":
        return rows[::-1] if reverse else rows
    if sort == "span":
        partner = events.partner[rows]
        keys, lacks = -np.abs(events.time_ns[partner] - events.time_ns[rows]), partner == NONE
    else:
        if sort == "name":
            keys = alphabetical_ranks([kind.name for kind in events.kinds])[events.kind[rows]]
        else:
            tids = [UNKNOWN if thread.tid is None else thread.tid for thread in trace.threads]
            keys = np.array(tids, np.int64)[events.thread[rows]]
        lacks = keys == UNKNOWN
    return rows[np.lexsort((np.where(lacks, 0, -keys if reverse else keys), lacks))]


def _has_words(events: AppEvents, row: int, words: list[str]) -> bool:
    fields = fields_of(events, row)
    if fields is None:
        raw = payload_of(events, row).lower()
        return all(any(pattern in raw for pattern in _spellings(word)) for word in words)
    shown = fields_text(fields).casefold()
    return all(word.casefold() in shown for word in words)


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
