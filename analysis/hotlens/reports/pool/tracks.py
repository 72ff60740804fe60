"""The thread pools on a timeline."""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.model.intervals import time_between
from hotlens.model.notes import counted
from hotlens.query.filter import Scope
from hotlens.query.pool import Pool, pools_in
from hotlens.reports.pool.results import PoolTrack
from hotlens.wording.units import format_ms, known

_MOST_POOLS = 8
_MOST_VALUES = 10_000  # in each kind of track, over all pools
_MOST_STRETCHES = 500


def pool_tracks(scope: Scope, edges_ns: Longs) -> list[PoolTrack]:
    limit = min(_MOST_POOLS, max(_MOST_VALUES // len(edges_ns), 1))
    return [_track(pool, edges_ns) for pool in pools_in(scope)[:limit]]


def _track(pool: Pool, edges_ns: Longs) -> PoolTrack:
    workers, delay_ns, waits = pool.most_workers(edges_ns), pool.longest_delay_ns(edges_ns), pool.log.waits
    blocked_ns = time_between(waits.start_ns[pool.waits], waits.end_ns[pool.waits], edges_ns)
    blocked = blocked_ns / np.maximum(np.diff(edges_ns), 1)
    start_ns, end_ns = pool.stretches()
    longest = np.sort(np.argsort(start_ns - end_ns, kind="stable")[:_MOST_STRETCHES])
    facts = []
    if workers is not None and workers.max() != UNKNOWN:
        facts.append(f"up to {counted(int(workers.max()), 'thread')}")
    if delay_ns is not None:
        facts.append(f"queued up to {format_ms(delay_ns.max() / 1e6)}")
    if pool.starved_ns:
        facts.append(f"starved for {format_ms(pool.starved_ns / 1e6)}")
    return {
        "pid": pool.scope.trace.processes[pool.process].pid,
        "label": " · ".join(facts),
        "threads": None if workers is None else [known(count) for count in workers.tolist()],
        "blockedThreads": blocked.round(2).tolist() if pool.sees_all_waits else None,
        "queueDelayMs": None if delay_ns is None else (delay_ns / 1e6).round(3).tolist(),
        "starvedFromMs": (start_ns[longest] / 1e6).tolist(),
        "starvedToMs": (end_ns[longest] / 1e6).tolist(),
    }
