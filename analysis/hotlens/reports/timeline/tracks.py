"""The tracks of the trace view's timeline. Unlike the timeline report, they need no aggregation by stack."""

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.gc import GcLog
from hotlens.model.trace import Metric
from hotlens.query import gc
from hotlens.query.filter import Scope
from hotlens.query.profile import sum_by
from hotlens.reports.fields import compact_values
from hotlens.reports.pool.tracks import pool_tracks
from hotlens.reports.timeline.buckets import bin_samples, useful_buckets
from hotlens.reports.timeline.pauses import longest_first, pause_rows
from hotlens.reports.timeline.results import PauseTrack, ProcessCost, Track, Tracks
from hotlens.wording.phrases import weight_text
from hotlens.wording.text import printable
from hotlens.wording.units import value_of

_MOST_PROCESSES = 8
_MOST_PROCESS_COSTS = 200
_MOST_THREADS = 24


def tracks(scope: Scope, buckets: int) -> Tracks:
    trace, metric = scope.trace, scope.metric
    start, end = scope.span_ns
    useful = useful_buckets(scope, buckets)
    threads = bin_samples(scope, useful, _MOST_THREADS)
    processes = bin_samples(scope, useful, _MOST_PROCESSES, by_process=True)
    result: Tracks = {
        "unit": metric.unit if metric else None,
        "startMs": start / 1e6,
        "bucketMs": (end - start) / 1e6 / useful,
        "all": None,
        "processes": [],
        "processCount": processes.active_count,
        "processCosts": _process_costs(scope),
        "threads": [],
        "threadCount": threads.active_count,
        "gc": None if trace.gc is None else _pause_track(scope, trace.gc, buckets),
        "pools": pool_tracks(scope, threads.edges_ns),
    }
    if metric is None or not trace.has_times:
        return result
    result["all"] = _track(metric, threads.weights, None)
    for row, weights in processes.tracks:
        process = trace.processes[row]
        result["processes"].append({"pid": process.pid, **_track(metric, weights, process.name)})
    for row, weights in threads.tracks:
        thread = trace.threads[row]
        pid = trace.processes[thread.process].pid
        result["threads"].append({"pid": pid, "tid": thread.tid, **_track(metric, weights, thread.name)})
    return result


def _process_costs(scope: Scope) -> list[ProcessCost]:
    trace, metric = scope.trace, scope.metric
    if metric is None or len(trace.processes) < 2:
        return []
    rows = scope.rows(metric)
    by_thread = sum_by(metric.thread[rows], metric.weight[rows], len(trace.threads))
    weights = sum_by(trace.process_of_thread, by_thread, len(trace.processes)).tolist()
    busiest = sorted(zip(trace.processes, weights, strict=True), key=lambda each: -each[1])
    return [
        {
            "pid": process.pid,
            "name": process.name and process.name[:200],
            "value": value_of(metric, weight),
            "label": weight_text(metric, weight),
        }
        for process, weight in busiest[:_MOST_PROCESS_COSTS]
        if weight and process.pid is not None
    ]


def _track(metric: Metric, weights: Longs, name: str | None) -> Track:
    return {
        "name": name and printable(name[:200]),
        "label": weight_text(metric, int(weights.sum())),
        "values": compact_values(metric, weights),
    }


def _pause_track(scope: Scope, log: GcLog, buckets: int) -> PauseTrack:
    """The longest pause in each bucket, so that no stretch with pauses looks empty."""
    rows = longest_first(log, gc.overlapping_pauses(scope, log))
    start, end = scope.span_ns
    bucket = ((log.pauses.start_ns[rows] - start) * (buckets / max(1, end - start))).astype(np.int64)
    _, first_of_each = np.unique(np.maximum(bucket, 0), return_index=True)
    shown = pause_rows(scope.trace, log, np.sort(rows[first_of_each]))
    return {
        "count": len(rows),
        "estimated": log.estimated,
        "startMs": [pause["startMs"] for pause in shown],
        "pauseMs": [pause["pauseMs"] for pause in shown],
        "generation": [pause["generation"] for pause in shown],
        "number": [pause["number"] for pause in shown],
        "pid": [pause["pid"] for pause in shown],
    }
