"""The metric, the GC pauses and the thread pools over time."""

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.query import gc
from hotlens.query.profile import Profile
from hotlens.reports.fields import totals
from hotlens.reports.pool.tracks import pool_tracks
from hotlens.reports.timeline.buckets import bin_samples
from hotlens.reports.timeline.pauses import longest_first, pause_rows
from hotlens.reports.timeline.results import ThreadValues, Timeline
from hotlens.wording.units import value_of

_MOST_TRACK_VALUES = 40_000
_MOST_TRACKS = 32
_MOST_PAUSES = 1000


def timeline(profile: Profile, buckets: int) -> Timeline:
    scope, metric, trace = profile.scope, profile.scope.metric, profile.scope.trace
    binned = bin_samples(scope, buckets, min(_MOST_TRACKS, _MOST_TRACK_VALUES // buckets))
    start, end = scope.span_ns

    def values(weights: Longs) -> list[float]:
        return [value_of(metric, weight) for weight in weights.tolist()] if metric else []

    def track(row: int, weights: Longs) -> ThreadValues:
        thread = trace.threads[row]
        pid = trace.processes[thread.process].pid
        return {"pid": pid, "tid": thread.tid, "name": thread.name, "values": values(weights)}

    pauses = paused_ms = None
    if trace.has_times and trace.gc is not None:
        rows = gc.overlapping_pauses(scope, trace.gc)
        pauses = pause_rows(trace, trace.gc, np.sort(longest_first(trace.gc, rows)[:_MOST_PAUSES]))
        paused_ms = (gc.paused_between(trace.gc, rows, binned.edges_ns) / 1e6).tolist()
    return {
        **totals(profile),
        "startMs": start / 1e6 if trace.has_times else None,
        "bucketMs": (end - start) / 1e6 / buckets if trace.has_times else None,
        "values": values(binned.weights) if trace.has_times else None,
        "threads": [track(row, weights) for row, weights in binned.tracks if trace.has_times],
        "threadCount": binned.active_count,
        "gcPauseMs": paused_ms,
        "gcPauses": pauses,
        "pools": pool_tracks(scope, binned.edges_ns),
    }
