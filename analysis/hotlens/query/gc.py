"""The collections and pauses in a scope. They belong to processes, so its thread is ignored."""

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.gc import GcLog
from hotlens.model.intervals import time_between
from hotlens.query.filter import Scope


def collections_by_pause(scope: Scope, log: GcLog) -> Longs:
    """The rows of the GCs that start in the range, longest pause first and unknown ones last."""
    rows = rows_by_pause(scope, log)
    return rows[log.collections.is_gc[rows]]


def rows_by_pause(scope: Scope, log: GcLog) -> Longs:
    """The same, with the pauses outside any GC."""
    table = log.collections
    in_range = (table.start_ns >= scope.from_ns) & (table.start_ns < scope.to_ns)
    rows = np.flatnonzero(in_range & scope.processes[table.process])
    return rows[np.argsort(-table.pause_ns[rows], kind="stable")]


def overlapping_pauses(scope: Scope, log: GcLog) -> Longs:
    """The rows of the pauses that reach into the range, by time."""
    pauses = log.pauses
    overlaps = (pauses.end_ns > scope.from_ns) & (pauses.start_ns < scope.to_ns)
    return np.flatnonzero(overlaps & scope.processes[log.collections.process[pauses.collection]])


def paused_between(log: GcLog, rows: Longs, edges_ns: Longs) -> Longs:
    """The time that these pauses take up between each two neighbouring edges."""
    return time_between(log.pauses.start_ns[rows], log.pauses.end_ns[rows], edges_ns)
