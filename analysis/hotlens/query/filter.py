"""Which samples a question is about."""

import math
from dataclasses import dataclass, replace

import numpy as np

from hotlens.binary.columns import Flags, Longs
from hotlens.errors import UsageError
from hotlens.model.metrics import kind_of
from hotlens.model.stacks import CallTree
from hotlens.model.trace import IDLE_PID, Metric, Process, Trace
from hotlens.query.requests import work_of_requests
from hotlens.recipes.remedies import record_metric

_LATEST_NS = 2**62


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Chooses samples. The default is the first metric, the whole trace and every process but Idle."""

    metric: str | None = None
    process: int | str | None = None
    """A process id or name."""
    thread: int | None = None
    from_ms: float | None = None
    to_ms: float | None = None
    """Exclusive, so that adjoining ranges add up."""
    route: str | None = None
    """Only the work of this route's requests, on whichever threads. A unique part of its name will do."""
    request: int | None = None
    """Only the work of the request of this id."""
    raw_stacks: bool = False
    """Stacks as recorded: nothing folded, added or moved."""


@dataclass(frozen=True)
class Scope:
    """A Filter checked against one trace."""

    trace: Trace
    filter: Filter
    metric: Metric | None  # None if the trace has no samples
    tree: CallTree
    processes: Flags
    threads: Flags
    from_ns: int
    to_ns: int
    requests: Flags | None = None
    """If some are chosen: those, and the ones that are part of them. One more flag stands for no request."""

    @property
    def span_ns(self) -> tuple[int, int]:
        """The range, cut to the trace."""
        start = min(max(self.from_ns, 0), self.trace.duration_ns)
        return start, max(min(self.to_ns, self.trace.duration_ns), start)

    def bucket_edges(self, buckets: int) -> Longs:
        """Of equal parts of the range, so one more than there are buckets."""
        return np.linspace(*self.span_ns, buckets + 1).round().astype(np.int64)

    def rows(self, metric: Metric) -> slice | Longs:
        """The chosen samples of a metric."""
        first, last = np.searchsorted(metric.time_ns, (self.from_ns, self.to_ns)).tolist()
        if self.threads.all() and self.requests is None:
            return slice(first, last)
        is_chosen = self.threads.take(metric.thread[first:last])
        if self.requests is not None:
            is_chosen &= False if metric.request is None else self.requests[metric.request[first:last]]
        rows: Longs = first + np.flatnonzero(is_chosen)
        return rows


def scope_of(trace: Trace, chosen: Filter, of_samples: bool = True) -> Scope:
    """Unless it is `of_samples`, it may name requests whose work the trace does not tell."""
    processes = np.array([_matches(process, chosen.process) for process in trace.processes], np.bool_)
    if chosen.process is not None and not processes.any():
        known = ", ".join(f"{p.name or 'unnamed'} ({p.pid})" for p in trace.processes[:12])
        raise UsageError(f"The trace has no process {chosen.process}. It has: {known or 'none'}")
    threads = processes[trace.process_of_thread]
    if chosen.thread is not None:
        threads &= np.array([thread.tid == chosen.thread for thread in trace.threads], np.bool_)
        if not threads.any():
            raise UsageError(f"The trace has no thread {chosen.thread} in the chosen processes")
    if not trace.has_times and (chosen.from_ms, chosen.to_ms) != (None, None):
        raise UsageError("The profile does not tell when its samples were taken, so it has no time ranges")
    from_ns, to_ns = _to_ns(chosen.from_ms, -_LATEST_NS), _to_ns(chosen.to_ms, _LATEST_NS)
    if to_ns < from_ns:
        raise UsageError(f"The time range ends ({chosen.to_ms} ms) before it starts ({chosen.from_ms} ms)")
    tree = trace.raw_calls if chosen.raw_stacks else trace.calls
    metric = with_stacks(find_metric(trace, chosen.metric), chosen.raw_stacks)
    if metric and metric.lasts and (from_ns > 0 or to_ns < trace.duration_ns):
        metric = _cut_to(metric, from_ns, to_ns)
    requests = work_of_requests(trace, chosen.route, chosen.request) if of_samples else None
    return Scope(trace, chosen, metric, tree, processes, threads, from_ns, to_ns, requests)


def find_metric(trace: Trace, metric_id: str | None) -> Metric | None:
    if not trace.metrics:
        return None
    for metric in trace.metrics:
        if metric_id in (None, metric.id):
            return metric
    if kind_of(metric_id or "").is_periodic and trace.has_note("no-samples"):
        return None  # the same answer as from a trace without any metric
    refusal = f"The trace has no metric {metric_id}. It has: {', '.join(m.id for m in trace.metrics)}"
    remedy = record_metric(trace, metric_id or "")
    raise UsageError(f"{refusal}. {remedy}" if remedy else refusal)


def with_stacks(metric: Metric | None, as_recorded: bool) -> Metric | None:
    if metric and as_recorded and metric.recorded_stack is not None:
        return replace(metric, stack=metric.recorded_stack)
    return metric


def _cut_to(metric: Metric, from_ns: int, to_ns: int) -> Metric:
    """A wait that began before the range, or outlasts it, counts for its part inside."""
    begun = slice(int(np.searchsorted(metric.time_ns, to_ns)) if to_ns > from_ns else 0)
    inside = metric.take(np.flatnonzero(metric.time_ns[begun] + metric.weight[begun] > from_ns))
    time_ns = np.maximum(inside.time_ns, from_ns)
    return replace(
        inside, time_ns=time_ns, weight=np.minimum(inside.time_ns + inside.weight, to_ns) - time_ns
    )


def _matches(process: Process, wanted: int | str | None) -> bool:
    if wanted is None:
        return process.pid != IDLE_PID
    name = str(wanted).casefold().removesuffix(".exe")
    return name == str(process.pid) or name == (process.name or "").casefold().removesuffix(".exe")


def _to_ns(ms: float | None, default: int) -> int:
    if ms is None:
        return default
    if isinstance(ms, float) and math.isnan(ms):
        raise UsageError("A time must be a number of milliseconds")
    return round(min(max(ms * 1_000_000, -_LATEST_NS), _LATEST_NS))
