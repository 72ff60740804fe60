"""Finds requests and outgoing HTTP calls among the start and stop events of EventSources."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs, each_row
from hotlens.binary.history import MISSING, History
from hotlens.binary.layout import Field, Layout, Payloads
from hotlens.binary.pairs import Pairs
from hotlens.binary.text_numbers import NO_TEXT, TextNumbers
from hotlens.model.app_events import NONE, START, STOP, AppEvents, EventKind
from hotlens.model.requests import NO_REQUEST, OutgoingCalls, Requests, route_name
from hotlens.runtimes.routes import template_of, with_ids_collapsed, without_query

_HOSTING = ("Microsoft.AspNetCore.Hosting", "Microsoft-AspNetCore-Hosting")
_PLATFORM = ("System.", "Microsoft.", "Microsoft-", "Private.", "MSNT_", "Windows ", "PerfView")
_REQUEST = Layout(method=Field.WIDE_TEXT, path=Field.WIDE_TEXT)
_CALL = Layout(scheme=Field.WIDE_TEXT, host=Field.WIDE_TEXT, port=Field.U32, path=Field.WIDE_TEXT)
_MATCH = Layout(
    source=Field.WIDE_TEXT, name=Field.WIDE_TEXT, count=Field.U16, key=Field.WIDE_TEXT, values=Field.WIDE_TEXT
)
_MATCHED = "Microsoft.AspNetCore.Routing.EndpointMatched"
_ROUTE_VALUE = re.compile(r"\[(\w+), (.*?)\](?=,\[|$)")
_NAMES_OF_CODE = ("action", "controller", "area", "page")  # route values that tell routes apart


class FoundRequests(NamedTuple):
    requests: Requests  # none is followed yet
    is_http: Flags
    end_thread: Indexes
    unpaired: int  # HTTP requests with only one end in the trace, or whose ends cannot be paired


def find_requests(events: AppEvents) -> FoundRequests:
    def is_served(kind: EventKind) -> bool:
        return kind.provider in _HOSTING and kind.span_name == "Request"

    def is_own(kind: EventKind) -> bool:
        return not kind.provider.startswith(_PLATFORM)

    served = _of_kinds(events, lambda kind: is_served(kind) and kind.opcode in (START, STOP))
    unpaired = int((served & (events.partner == NONE)).sum())
    is_start = _of_kinds(events, lambda kind: kind.opcode == START and (is_served(kind) or is_own(kind)))
    rows = np.flatnonzero(is_start & (events.partner != NONE))
    is_http, texts = served[rows], TextNumbers()
    fields = _REQUEST.read(_payloads(events, rows))
    first, second = (texts.intern(events.payloads, fields.numbers(name)) for name in ("method", "path"))
    has_text = _of_kinds(events, _starts_with_text)[rows]
    path = np.where(is_http, second, np.where(has_text, first, NO_TEXT))

    # A route is worked out once for each kind, method, path and set of route values.
    values = np.where(is_http, _route_values(events, rows, texts), NONE)
    distinct = Pairs()
    case = distinct.intern(
        np.where(is_http, first.astype(np.int64) << 32 | second, ~events.kind[rows]), values
    )
    routes: dict[str, int] = {}
    route_of_case = [
        routes.setdefault(
            events.kinds[~key].span_name
            if key < 0
            else _route(texts.texts, key >> 32, key & 0xFFFFFFFF, told),
            len(routes),
        )
        for key, told in each_row(*distinct.columns())
    ]
    used, path = np.unique(path, return_inverse=True)
    start_ns, stops = events.time_ns[rows], events.partner[rows]
    requests = Requests(
        tuple(routes),
        tuple(without_query(texts.texts[each]) for each in used.tolist()),
        np.array(route_of_case, np.int32)[case],
        path.astype(np.int32),
        start_ns,
        start_ns,
        events.time_ns[stops],
        events.thread[rows],
        np.full(len(rows), NO_REQUEST, np.int32),
        np.zeros(len(rows), np.bool_),
    )
    return FoundRequests(requests, is_http, events.thread[stops], unpaired)


def find_calls(events: AppEvents, request_at: Callable[[Indexes, Longs], Indexes]) -> OutgoingCalls | None:
    def is_call(kind: EventKind) -> bool:
        return (kind.provider, kind.span_name, kind.opcode) == ("System.Net.Http", "Request", START)

    rows = np.flatnonzero(_of_kinds(events, is_call) & (events.partner != NONE))
    request = request_at(events.thread[rows], events.time_ns[rows])
    rows, request = rows[request != NO_REQUEST], request[request != NO_REQUEST]
    if len(rows) == 0:
        return None
    fields, targets = _CALL.read(_payloads(events, rows)), dict[str, int]()
    target = [
        targets.setdefault(f"{host}:{port}{without_query(path)}", len(targets))
        for host, port, path in each_row(fields.texts("host"), fields.numbers("port"), fields.texts("path"))
    ]
    times = events.time_ns[rows], events.time_ns[events.partner[rows]]
    return OutgoingCalls(tuple(targets), np.array(target, np.int32), *times, request, events.thread[rows])


def _route(texts: list[str], method: int, path: int, values: int) -> str:
    bare = without_query(texts[path]) or "/"
    if values == NONE:
        return route_name(texts[method], with_ids_collapsed(bare))
    told = [pair for pair in _ROUTE_VALUE.findall(texts[values]) if pair[0] not in _NAMES_OF_CODE]
    return route_name(texts[method], template_of(bare, told))


def _route_values(events: AppEvents, starts: Longs, texts: TextNumbers) -> Indexes:
    """Of each request's first match, which has its activity id. NONE without one."""
    rows = np.flatnonzero(
        _of_kinds(events, lambda kind: kind.provider == "Microsoft-Diagnostics-DiagnosticSource")
    )
    fields = _MATCH.read(_payloads(events, rows))
    name, values = (texts.intern(events.payloads, fields.numbers(each)) for each in ("name", "values"))
    is_match = np.array([text == _MATCHED for text in texts.texts], np.bool_)[name] & fields.has("values")
    is_match &= events.activity[rows] != NONE
    rows, values = rows[is_match], values[is_match]

    def key(chosen: Longs) -> Longs:
        keys: Longs = events.process[chosen].astype(np.int64) << 32 | events.activity[chosen].view(np.uint32)
        return keys

    match = History(key(rows), events.time_ns[rows]).next(key(starts), events.time_ns[starts])
    return np.append(values, np.int32(NONE))[np.where(match == MISSING, len(values), match)]


def _starts_with_text(kind: EventKind) -> bool:
    return bool(kind.layouts and kind.layouts[0] and kind.layouts[0][0].type == "utf16z")


def _of_kinds(events: AppEvents, holds: Callable[[EventKind], bool]) -> Flags:
    return np.array([*map(holds, events.kinds), False], np.bool_)[events.kind]


def _payloads(events: AppEvents, rows: Longs) -> Payloads:
    size = events.size[rows].astype(np.int64)
    return Payloads(events.payloads, events.start[rows], size, np.full(len(rows), 8))
