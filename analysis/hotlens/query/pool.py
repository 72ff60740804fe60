"""One process's thread pool within a scope's range. Its thread, route and metric are ignored."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.model.pool import PoolLog
from hotlens.query.filter import Scope


@dataclass(frozen=True)
class Pool:
    scope: Scope
    log: PoolLog
    process: int
    sees_all_waits: bool

    @cached_property
    def waits(self) -> Longs:
        """The rows of those that reach into the range."""
        table, (start, end) = self.log.waits, self.scope.span_ns
        return np.flatnonzero(
            (table.process == self.process) & (table.end_ns > start) & (table.start_ns < end)
        )

    def stretches(self, certain: bool = True) -> tuple[Longs, Longs]:
        """In which it starved, or may have, cut to the range."""
        table, span = self.log.starvations, self.scope.span_ns
        chosen = (table.process == self.process) & (table.is_certain == certain)
        start_ns, end_ns = np.clip(table.start_ns[chosen], *span), np.clip(table.end_ns[chosen], *span)
        return start_ns[end_ns > start_ns], end_ns[end_ns > start_ns]

    @cached_property
    def starved_ns(self) -> int:
        start_ns, end_ns = self.stretches()
        return int((end_ns - start_ns).sum())

    def most_workers(self, edges_ns: Longs) -> Longs | None:
        """Between each two edges; UNKNOWN before the pool first tells."""
        chosen = self.log.sizes.process == self.process
        if not chosen.any():
            return None
        time_ns, workers = self.log.sizes.time_ns[chosen], self.log.sizes.workers[chosen]
        at_start = np.append(UNKNOWN, workers)[np.searchsorted(time_ns, edges_ns[:-1], "right")]
        return _raised(at_start, edges_ns, time_ns, workers)

    def longest_delay_ns(self, edges_ns: Longs) -> Longs | None:
        """The longest that an item had been queued at any moment between each two edges."""
        chosen = self.log.queue.process == self.process
        if not chosen.any():
            return None
        queued_ns, taken_ns = self.log.queue.queued_ns[chosen], self.log.queue.taken_ns[chosen]
        oldest_ns = np.append(np.minimum.accumulate(queued_ns[::-1])[::-1], edges_ns[-1])
        at_end = np.maximum(edges_ns[1:] - oldest_ns[np.searchsorted(taken_ns, edges_ns[1:])], 0)
        return _raised(at_end, edges_ns, taken_ns, taken_ns - queued_ns)


def pools_in(scope: Scope) -> list[Pool]:
    """The one that starved longest first, and then the busiest."""
    log = scope.trace.pool
    if log is None:
        return []
    rows = zip(log.pools.process.tolist(), log.pools.sees_all_waits.tolist(), strict=True)
    pools = [Pool(scope, log, process, sees_all) for process, sees_all in rows if scope.processes[process]]
    size = len(scope.processes)
    activity = np.bincount(log.queue.process, minlength=size) + np.bincount(log.sizes.process, minlength=size)
    return sorted(pools, key=lambda pool: (-pool.starved_ns, -activity[pool.process]))


def _raised(most: Longs, edges_ns: Longs, time_ns: Longs, values: Longs) -> Longs:
    inside = slice(*np.searchsorted(time_ns, edges_ns[[0, -1]]))
    np.maximum.at(most, np.searchsorted(edges_ns, time_ns[inside], "right") - 1, values[inside])
    return most
