"""Pages of application events, with their markers and spans for a timeline."""

import json
import uuid
from collections import Counter
from typing import Literal

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.app_events import NONE, START, STOP, AppEvents
from hotlens.model.notes import counted
from hotlens.model.trace import Trace
from hotlens.query.filter import Scope
from hotlens.reports.events import selection
from hotlens.reports.events.payloads import fields_of, fields_text, payload_of
from hotlens.reports.events.results import (
    AppEvent,
    EventCount,
    EventMarkers,
    EventPage,
    EventSort,
    EventSpan,
    NamedSpan,
)
from hotlens.wording import phrases

_MOST_EVENTS = 1000
_MOST_SPANS = 200
_PAGE_BYTES = 400_000
_EVENT_BYTES = 100_000
_MOST_KINDS = 300
_LONGEST_NAME, _LONGEST_LINE, _LONGEST_VALUE, _MOST_ITEMS, _SHOWN_BYTES = 120, 300, 4000, 200, 64
_OPCODES: dict[int, Literal["start", "stop"]] = {START: "start", STOP: "stop"}
_REMEDIES = dict.fromkeys(
    ("nettrace", "etl", "recording"), " To record your own EventSource, run `hotlens recipe --provider NAME`."
)


class EventPages:
    """Remembers the last search while its pages are read."""

    def __init__(self) -> None:
        self._last: tuple[object, selection.Found] | None = None

    def page(
        self,
        scope: Scope,
        search: str,
        provider: str | None,
        name: str | None,
        offset: int,
        limit: int,
        buckets: int,
        sort: EventSort = "time",
        reverse: bool = False,
    ) -> EventPage:
        trace, events = scope.trace, scope.trace.app_events
        if events is None or not events.kinds:
            return _no_events(trace)
        in_scope, kinds = selection.in_scope(events, scope), selection.kinds_named(events, provider, name)
        rows, complete = in_scope[kinds[events.kind[in_scope]]], True
        if search:
            question = scope.filter, search, provider, name
            if self._last is None or self._last[0] != question:
                self._last = question, selection.search(events, rows, search)
            rows, complete = self._last[1]
        markers = spans = None
        if buckets:
            starts = selection.spans_over(events, scope, kinds)
            if search:
                starts = starts[np.isin(starts, rows) | np.isin(events.partner[starts], rows)]
            markers, spans = _markers(scope, events, rows, buckets), _longest_spans(events, starts)
        rows = selection.in_order(trace, events, rows, sort, reverse)
        shown = _as_many_as_fit(trace, events, rows[offset : offset + min(limit, _MOST_EVENTS)])
        label = f"{counted(len(rows), 'event')} in {phrases.scope_label(scope)}.{_undescribed(trace)}"
        if not complete:
            label += " There are too many to search in full, so more may match. Narrow the range or the kind."
        return {
            "count": len(rows),
            "offset": offset,
            "nextOffset": end if (end := offset + len(shown)) < len(rows) else None,
            "complete": complete,
            "label": label,
            "events": shown,
            "kinds": _kinds(events, in_scope),
            "markers": markers,
            "spans": spans,
        }


def _no_events(trace: Trace) -> EventPage:
    return {
        "count": 0,
        "offset": 0,
        "nextOffset": None,
        "complete": True,
        "label": f"The trace has no application "
        f"events.{_undescribed(trace)}{_REMEDIES.get(trace.format, '')}",
        "events": [],
        "kinds": [],
        "markers": None,
        "spans": None,
    }


def _as_many_as_fit(trace: Trace, events: AppEvents, rows: Longs) -> list[AppEvent]:
    shown, size = [], 0
    for row in rows.tolist():
        shown.append(_event(trace, events, row))
        size += len(json.dumps(shown[-1]))
        if size > _PAGE_BYTES:
            break
    return shown


def _kinds(events: AppEvents, rows: Longs) -> list[EventCount]:
    counts: Counter[tuple[str, str]] = Counter()
    for kind, count in zip(events.kinds, np.bincount(events.kind[rows]).tolist(), strict=False):
        counts[_clipped(kind.provider, _LONGEST_NAME), _clipped(kind.name, _LONGEST_NAME)] += count
    commonest = (+counts).most_common(_MOST_KINDS)
    return [{"provider": provider, "name": name, "count": count} for (provider, name), count in commonest]


def _markers(scope: Scope, events: AppEvents, rows: Longs, buckets: int) -> EventMarkers:
    start, end = scope.span_ns
    width = max(end - start, 1) / buckets
    bucket = np.clip(((events.time_ns[rows] - start) / width).astype(np.int64), 0, buckets - 1)
    return {
        "startMs": start / 1e6,
        "bucketMs": width / 1e6,
        "counts": np.bincount(bucket, minlength=buckets).tolist(),
    }


def _longest_spans(events: AppEvents, starts: Longs) -> list[NamedSpan]:
    lengths = events.time_ns[events.partner[starts]] - events.time_ns[starts]
    if len(starts) > _MOST_SPANS:
        starts = np.sort(starts[np.argpartition(-lengths, _MOST_SPANS)[:_MOST_SPANS]])
    return [
        {
            "id": row,
            "name": _clipped(events.kinds[events.kind[row]].span_name, _LONGEST_NAME),
            **_span(events, row),
        }
        for row in starts.tolist()
    ]


def _event(trace: Trace, events: AppEvents, row: int) -> AppEvent:
    kind, fields, activity = events.kinds[events.kind[row]], fields_of(events, row), int(events.activity[row])
    if fields is None:
        raw = payload_of(events, row)
        shown = raw[:_SHOWN_BYTES].hex() + "…" * (len(raw) > _SHOWN_BYTES)
        text = f"{counted(len(raw), 'byte')} that the trace does not describe: {shown}"
    else:
        text, fields = fields_text(fields), {name: _bounded(value) for name, value in fields.items()}
        if len(json.dumps(fields)) > _EVENT_BYTES:
            fields = {"…": _clipped(text, _LONGEST_VALUE)}
    guid = events.activity_ids[16 * activity : 16 * activity + 16].tobytes()
    return {
        "id": row,
        "timeMs": int(events.time_ns[row]) / 1e6,
        "pid": trace.processes[events.process[row]].pid,
        "tid": trace.threads[events.thread[row]].tid,
        "provider": _clipped(kind.provider, _LONGEST_NAME),
        "name": _clipped(kind.name, _LONGEST_NAME),
        "eventId": kind.event_id,
        "level": kind.level,
        "opcode": _OPCODES.get(kind.opcode),
        "activityId": None if activity == NONE else str(uuid.UUID(bytes_le=guid)),
        "fields": fields,
        "text": _clipped(text, _LONGEST_LINE),
        "span": None if events.partner[row] == NONE else _span(events, row),
    }


def _span(events: AppEvents, row: int) -> EventSpan:
    start, end = sorted(int(events.time_ns[each]) for each in (row, events.partner[row]))
    return {"startMs": start / 1e6, "endMs": end / 1e6, "durationMs": (end - start) / 1e6}


def _bounded(value: object) -> object:
    if isinstance(value, dict):
        return {name: _bounded(member) for name, member in value.items()}
    if isinstance(value, list):
        return [*map(_bounded, value[:_MOST_ITEMS]), *["…"] * (len(value) > _MOST_ITEMS)]
    return _clipped(value, _LONGEST_VALUE) if isinstance(value, str) else value


def _clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def _undescribed(trace: Trace) -> str:
    count = trace.app_events.undescribed if trace.app_events else 0
    if not count:
        return ""
    return f" Left out: {counted(count, 'event')} without a manifest. Merge the trace where it was recorded."
