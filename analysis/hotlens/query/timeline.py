"""Samples binned over time, in all and for the busiest threads."""

from dataclasses import dataclass

import numpy as np

from hotlens.model.columns import Longs
from hotlens.query.filter import Scope
from hotlens.query.profile import sum_by


@dataclass(frozen=True)
class Timeline:
    edges_ns: Longs  # one more than there are buckets
    weights: Longs
    tracks: list[tuple[int, Longs]]  # threads with their weights, busiest first
    thread_count: int  # with samples, whether or not they have a track


def timeline(scope: Scope, buckets: int, track_limit: int) -> Timeline:
    start, end = scope.span_ns
    edges = np.linspace(start, end, buckets + 1).round().astype(np.int64)
    if scope.metric is None:
        return Timeline(edges, np.zeros(buckets, np.int64), [], 0)
    rows = scope.rows(scope.metric)
    weight, thread = scope.metric.weight[rows], scope.metric.thread[rows]
    bounds = np.searchsorted(scope.metric.time_ns[rows], edges[1:-1])
    bucket = np.repeat(np.arange(buckets), np.diff(bounds, prepend=0, append=len(weight)))

    thread_weights = sum_by(thread, weight, len(scope.trace.threads))
    active = np.flatnonzero(thread_weights)
    busiest = active[np.argsort(-thread_weights[active], kind="stable")[:track_limit]]
    # All other threads share one last track, so that the tracks sum to the whole.
    track_of_thread = np.full(len(thread_weights), len(busiest))
    track_of_thread[busiest] = np.arange(len(busiest))
    grid = sum_by(track_of_thread[thread] * buckets + bucket, weight, (len(busiest) + 1) * buckets)
    grid = grid.reshape(-1, buckets)
    return Timeline(edges, grid.sum(axis=0), list(zip(busiest.tolist(), grid, strict=False)), len(active))
