"""Answers for application events, remembering the last search while its pages are read."""

import numpy as np

from hotlens.query.filter import Scope
from hotlens.reports.events import pages as present
from hotlens.reports.events import search as query
from hotlens.reports.results import Json


class EventPages:
    def __init__(self) -> None:
        self._last: tuple[object, query.Found] | None = None

    def page(
        self,
        scope: Scope,
        search: str,
        provider: str | None,
        name: str | None,
        offset: int,
        limit: int,
        buckets: int,
    ) -> Json:
        events = scope.trace.app_events
        if events is None or not events.kinds:
            return present.no_events(scope.trace)
        rows, kinds = query.in_scope(events, scope), query.kinds_named(events, provider, name)
        found = query.Found(rows[kinds[events.kind[rows]]], True)
        if search:
            question = scope.filter, search, provider, name
            if self._last is None or self._last[0] != question:
                self._last = question, query.search(events, found.rows, search)
            found = self._last[1]
        result = present.page(scope, events, found, offset, limit)
        result |= {"kinds": present.kinds(events, rows), "markers": None, "spans": None}
        if buckets:
            starts = query.spans_over(events, scope, kinds)
            if search:
                starts = starts[np.isin(starts, found.rows) | np.isin(events.partner[starts], found.rows)]
            result["markers"] = present.markers(scope, events, found.rows, buckets)
            result["spans"] = present.longest_spans(events, starts)
        return result
