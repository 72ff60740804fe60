"""The requests of several traces, as those of one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hotlens.binary.columns import Indexes, Longs
from hotlens.model.requests import OutgoingCalls, Requests, Segments
from hotlens.model.trace import Trace
from hotlens.store.merging.parts import Part, in_order, joined, shifted


def request_numbers(traces: Sequence[Trace], delays_ns: Sequence[int]) -> list[Indexes]:
    """The new row of each trace's requests."""
    times_ns = [
        trace.requests.handled_ns + delay_ns if trace.requests else np.empty(0, np.int64)
        for trace, delay_ns in zip(traces, delays_ns, strict=True)
    ]
    rows = np.argsort(_order(np.concatenate(times_ns))).astype(np.int32)
    return np.split(rows, np.cumsum([len(each) for each in times_ns])[:-1])


def merged_requests(parts: Sequence[Part]) -> Requests | None:
    routes: dict[str, int] = {}
    paths: dict[str, int] = {}
    tables = [
        replace(
            shifted(part, own, times=["start_ns", "handled_ns", "end_ns"], threads=["thread"]),
            route=_numbers(own.routes, routes)[own.route],
            path=_numbers(own.paths, paths)[own.path],
        )
        for part in parts
        if (own := part.trace.requests)
    ]
    if not tables:
        return None
    whole = replace(joined(tables), routes=tuple(routes), paths=tuple(paths))
    return in_order(whole, _order(whole.handled_ns))


def merged_segments(parts: Sequence[Part]) -> Segments | None:
    times = ["start_ns", "ready_ns", "end_ns", "called_ns"]
    tables = [shifted(part, own, times, ["thread"]) for part in parts if (own := part.trace.segments)]
    return in_order(whole := joined(tables), _order(whole.start_ns)) if tables else None


def merged_calls(parts: Sequence[Part]) -> OutgoingCalls | None:
    targets: dict[str, int] = {}
    tables = [
        replace(
            shifted(part, own, times=["start_ns", "end_ns"], threads=["thread"]),
            target=_numbers(own.targets, targets)[own.target],
        )
        for part in parts
        if (own := part.trace.outgoing_calls)
    ]
    if not tables:
        return None
    whole = replace(joined(tables), targets=tuple(targets))
    return in_order(whole, _order(whole.start_ns))


def _numbers(names: Sequence[str], known: dict[str, int]) -> Indexes:
    return np.array([known.setdefault(name, len(known)) for name in names], np.int32)


def _order(time_ns: Longs) -> Longs:
    return np.argsort(time_ns, kind="stable")
