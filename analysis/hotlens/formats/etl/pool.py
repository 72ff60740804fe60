"""Gives the thread pool's queue its processes and threads."""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.formats.etl.decoder import Machine
from hotlens.model.trace import Metric
from hotlens.runtimes.clr.pool.log import Queue, pool_log
from hotlens.runtimes.clr.work_items import Dequeued, Queued, WorkItems


def follow_pools(machine: Machine, items: WorkItems, handle_waits: Metric | None) -> None:
    """When the builder has its metrics, and before they follow awaits."""
    builder, clr, lives = machine.builder, machine.clr, machine.lives

    def placed(time_ns: Longs, pid: Longs, tid: Longs) -> Queued:
        rows = lives.process_at(pid, time_ns), lives.thread_at(tid, time_ns)
        return Queued(time_ns, *(column.astype(np.int64) for column in rows))

    time_ns, pid, tid, queued_ns, queued_by = items.dequeued
    known, queuer = queued_ns != UNKNOWN, np.full(len(tid), UNKNOWN)
    queuer[known] = lives.thread_at(queued_by[known], queued_ns[known])
    taken = Dequeued(*placed(time_ns, pid, tid), queued_ns, queuer)
    queue = Queue(taken, placed(*items.never_taken()), clr.rundown_began_ns)
    builder.startup = clr.startup.assemble(clr.methods)
    builder.pool = pool_log(builder, clr.pool.rows(), queue, handle_waits, machine.header.processors)
