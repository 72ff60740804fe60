"""The tracks of the trace view's timeline. Unlike the timeline report, they need no aggregation by stack."""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.model.gc import GcLog
from hotlens.model.trace import Metric
from hotlens.query import gc
from hotlens.query.filter import Scope
from hotlens.reports.results import Json
from hotlens.reports.timeline.buckets import timeline, useful_buckets
from hotlens.wording.phrases import weight_text
from hotlens.wording.text import printable
from hotlens.wording.units import known, value_of

MOST_BUCKETS = 2000
_MOST_PROCESSES = 8
_MOST_THREADS = 24


def tracks(scope: Scope, buckets: int) -> Json:
    trace, metric = scope.trace, scope.metric
    start, end = scope.span_ns
    useful = useful_buckets(scope, buckets)
    threads = timeline(scope, useful, _MOST_THREADS)
    processes = timeline(scope, useful, _MOST_PROCESSES, by_process=True)
    result: Json = {
        "unit": metric.unit if metric else None,
        "startMs": start / 1e6,
        "bucketMs": (end - start) / 1e6 / useful,
        "all": None,
        "processes": [],
        "processCount": processes.thread_count,
        "threads": [],
        "threadCount": threads.thread_count,
        "gc": None if trace.gc is None else _pauses(scope, trace.gc, buckets),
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


def _track(metric: Metric, weights: Longs, name: str | None) -> Json:
    return {
        "name": name and printable(name[:200]),
        "label": weight_text(metric, int(weights.sum())),
        "values": [value_of(metric, weight) if weight else 0 for weight in weights.tolist()],
    }


def _pauses(scope: Scope, log: GcLog, buckets: int) -> Json:
    """The longest pause of each generation in each bucket, so that no stretch with pauses looks empty."""
    rows = gc.overlapping_pauses(scope, log)
    pauses, table = log.pauses, log.collections
    start, end = scope.span_ns
    length = pauses.end_ns - pauses.start_ns
    rows = rows[np.argsort(-length[rows], kind="stable")]
    bucket = ((pauses.start_ns[rows] - start) * (buckets / max(1, end - start))).astype(np.int64)
    generation = np.clip(table.generation[pauses.collection[rows]], UNKNOWN, 2)
    shown = np.sort(rows[np.unique(np.maximum(bucket, 0) * 4 + generation, return_index=True)[1]])
    collections = pauses.collection[shown]
    return {
        "count": len(rows),
        "estimated": log.estimated,
        "startMs": (pauses.start_ns[shown] / 1e6).tolist(),
        "pauseMs": (length[shown] / 1e6).tolist(),
        "generation": [known(each) for each in table.generation[collections].tolist()],
        "number": [known(each) for each in table.number[collections].tolist()],
        "pid": [scope.trace.processes[each].pid for each in table.process[collections].tolist()],
    }
