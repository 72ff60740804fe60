"""The JSON results about time: the timeline, with its GC pauses."""

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.gc import GcLog
from hotlens.model.trace import Trace
from hotlens.query import gc
from hotlens.query.profile import Profile
from hotlens.reports.fields import totals
from hotlens.reports.results import Json
from hotlens.reports.timeline.buckets import timeline as bin_samples
from hotlens.wording.units import known, value_of

_MOST_TRACK_VALUES = 40_000
_MOST_TRACKS = 32
_MOST_PAUSES = 1000


def timeline(profile: Profile, buckets: int) -> Json:
    scope, metric, log = profile.scope, profile.scope.metric, profile.scope.trace.gc
    binned = bin_samples(scope, buckets, min(_MOST_TRACKS, _MOST_TRACK_VALUES // buckets))
    start, end = scope.span_ns

    def values(weights: Longs) -> list[float]:
        return [value_of(metric, weight) for weight in weights.tolist()] if metric else []

    def track(row: int, weights: Longs) -> Json:
        thread = scope.trace.threads[row]
        pid = scope.trace.processes[thread.process].pid
        return {"pid": pid, "tid": thread.tid, "name": thread.name, "values": values(weights)}

    if not scope.trace.has_times:
        unknown = dict.fromkeys(("startMs", "bucketMs", "values", "gcPauseMs", "gcPauses"))
        return {**totals(profile), **unknown, "threads": [], "threadCount": binned.thread_count}
    pauses = paused_ms = None
    if log is not None:
        rows = gc.overlapping_pauses(scope, log)
        pauses, paused_ms = (
            _longest_pauses(scope.trace, log, rows),
            gc.paused_between(log, rows, binned.edges_ns),
        )
    return {
        **totals(profile),
        "startMs": start / 1e6,
        "bucketMs": (end - start) / 1e6 / buckets,
        "values": values(binned.weights),
        "threads": [track(row, weights) for row, weights in binned.tracks],
        "threadCount": binned.thread_count,
        "gcPauseMs": None if paused_ms is None else (paused_ms / 1e6).tolist(),
        "gcPauses": pauses,
    }


def _longest_pauses(trace: Trace, log: GcLog, rows: Longs) -> list[Json]:
    pauses, table = log.pauses, log.collections
    length = pauses.end_ns - pauses.start_ns
    longest = np.sort(rows[np.argsort(-length[rows], kind="stable")[:_MOST_PAUSES]])
    return [
        {
            "pid": trace.processes[table.process[collection]].pid,
            "number": known(table.number[collection]),
            "generation": known(table.generation[collection]),
            "startMs": int(pauses.start_ns[row]) / 1e6,
            "pauseMs": int(length[row]) / 1e6,
            "estimated": log.estimated,
        }
        for row, collection in zip(longest.tolist(), pauses.collection[longest].tolist(), strict=True)
    ]
