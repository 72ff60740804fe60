"""The requests that Node served, and the calls that they made."""

from collections.abc import Iterable

import numpy as np

from hotlens.binary.columns import Indexes
from hotlens.ingest.tasks.graph import NONE
from hotlens.model.requests import NO_REQUEST, OutgoingCalls, Requests, route_name
from hotlens.runtimes.routes import with_ids_collapsed
from hotlens.runtimes.v8.tasks.awaiters import Awaiters
from hotlens.runtimes.v8.tasks.events import Events, Kind


def find_requests(events: Events, texts: list[str], awaiters: Awaiters) -> tuple[Requests | None, Indexes]:
    """And the row of each, by its event."""
    rows = np.flatnonzero((awaiters.response[:-1] != NONE) & (events.detail != NONE))
    rows = rows[np.argsort(events.time_ns[rows], kind="stable")]
    number = np.full(len(awaiters.response), NO_REQUEST, np.int32)
    number[rows] = np.arange(len(rows))
    if not len(rows):
        return None, number
    response = awaiters.response[rows]
    pairs, pair = np.unique(
        np.stack([events.detail[rows], events.detail[response]]), axis=1, return_inverse=True
    )
    named = [(texts[asked], None if found == NONE else texts[found]) for asked, found in pairs.T.tolist()]
    routes, route = _numbered(_route(*each) for each in named)
    paths, path = _numbered(asked.partition(" ")[2] for asked, _ in named)
    arrivals = np.flatnonzero((events.kind == Kind.ARRIVAL) & (events.detail > 0))
    unread_ns = np.zeros(len(number), np.int64)
    unread_ns[events.subject[arrivals]] = 1000 * events.detail[arrivals].astype(np.int64)
    handled_ns, pair = events.time_ns[rows], pair.ravel()
    times = np.maximum(handled_ns - unread_ns[rows], 0), handled_ns, events.time_ns[response]
    parent = np.full(len(rows), NO_REQUEST, np.int32)
    is_followed = awaiters.request[rows] != NONE
    return Requests(
        routes, paths, route[pair], path[pair], *times, events.thread[rows], parent, is_followed
    ), number


def find_calls(events: Events, texts: list[str], request: Indexes) -> OutgoingCalls:
    """`request` is the row of the one in whose time and code each event happened."""
    answers = np.flatnonzero(events.kind == Kind.ANSWER)
    end_ns = np.full(len(events.kind) + 1, NONE, np.int64)
    np.maximum.at(end_ns, events.subject[answers], events.time_ns[answers])
    rows = np.flatnonzero((events.kind == Kind.CALL) & (events.detail != NONE) & (end_ns[:-1] != NONE))
    rows = rows[np.argsort(events.time_ns[rows], kind="stable")]
    targets, target = _numbered(texts[each] for each in events.detail[rows].tolist())
    return OutgoingCalls(
        targets, target, events.time_ns[rows], end_ns[rows], request[rows], events.thread[rows]
    )


def _route(asked: str, found: str | None) -> str:
    method, _, path = asked.partition(" ")
    if found is None:
        return route_name(method, with_ids_collapsed(path))
    mount, _, template = found.partition(" ")
    return route_name(
        method, with_ids_collapsed(mount) + template if template != "/" else with_ids_collapsed(mount) or "/"
    )


def _numbered(names: Iterable[str]) -> tuple[tuple[str, ...], Indexes]:
    known: dict[str, int] = {}
    numbers = np.array([known.setdefault(name, len(known)) for name in names], np.int32)
    return tuple(known), numbers
