"""Samples binned over time, in all and for the busiest processes or threads."""

from dataclasses import dataclass

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.query.filter import Scope
from hotlens.query.profile import sum_by

_SAMPLES_IN_A_BUCKET = 4


@dataclass(frozen=True)
class Binned:
    edges_ns: Longs  # one more than there are buckets
    weights: Longs
    tracks: list[tuple[int, Longs]]  # threads or processes with their weights, busiest first
    active_count: int  # of the threads or processes with samples, whether or not they have a track


def bin_samples(scope: Scope, buckets: int, track_limit: int, by_process: bool = False) -> Binned:
    edges = scope.bucket_edges(buckets)
    if scope.metric is None:
        return Binned(edges, np.zeros(buckets, np.int64), [], 0)
    rows = scope.rows(scope.metric)
    weight, owner = scope.metric.weight[rows], scope.metric.thread[rows]
    if by_process:
        owner = scope.trace.process_of_thread[owner]
    bounds = np.searchsorted(scope.metric.time_ns[rows], edges[1:-1])
    bucket = np.repeat(np.arange(buckets), np.diff(bounds, prepend=0, append=len(weight)))

    owner_weights = sum_by(owner, weight, len(scope.trace.processes if by_process else scope.trace.threads))
    active = np.flatnonzero(owner_weights)
    busiest = active[np.argsort(-owner_weights[active], kind="stable")[:track_limit]]
    # All others share one last track, so that the tracks sum to the whole.
    track_of_owner = np.full(len(owner_weights), len(busiest))
    track_of_owner[busiest] = np.arange(len(busiest))
    grid = sum_by(track_of_owner[owner] * buckets + bucket, weight, (len(busiest) + 1) * buckets)
    grid = grid.reshape(-1, buckets)
    if scope.metric.lasts:
        _spread(grid, edges, track_of_owner[owner], bucket, scope.metric.time_ns[rows] + weight)
    return Binned(edges, grid.sum(axis=0), list(zip(busiest.tolist(), grid, strict=False)), len(active))


def _spread(grid: Longs, edges: Longs, track: Longs, bucket: Longs, end_ns: Longs) -> None:
    """Move what samples reach past the end of their first bucket into the later ones.

    With edges at 0, 10, 20 and 30, a wait from 5 to 27 starts as [22, 0, 0]. It overhangs the buckets' ends
    by [17, 7, 0], and each bucket hands its overhang to the next: [5, 10, 7].
    """
    crossing = np.flatnonzero(end_ns > edges[bucket + 1])
    row, end_ns = track[crossing] * grid.shape[1], end_ns[crossing]
    first, last = row + bucket[crossing], row + np.searchsorted(edges[1:-1], end_ns)

    def open_at_edges(values: Longs) -> Longs:
        changes = sum_by(first, values, grid.size) - sum_by(last, values, grid.size)
        return np.cumsum(changes.reshape(grid.shape), axis=1)

    overhang = open_at_edges(end_ns) - open_at_edges(np.ones_like(end_ns)) * edges[1:]
    grid -= np.diff(overhang, prepend=0)


def useful_buckets(scope: Scope, wanted: int) -> int:
    """Buckets about as short as a sample would show the sampler's rhythm as spikes."""
    metric = scope.metric
    if metric is None or not metric.kind.is_periodic or metric.unit != "ms" or len(metric.weight) == 0:
        return wanted
    interval = int(np.median(metric.weight[:: len(metric.weight) // 1000 + 1]))
    start, end = scope.span_ns
    return min(wanted, max(1, (end - start) // max(1, _SAMPLES_IN_A_BUCKET * interval)))
