"""I/O summed by file, by process and over time."""

from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Indexes, Longs
from hotlens.model.io import IoLog, Operation
from hotlens.query.filter import Scope
from hotlens.query.profile import Profile, sum_by

_KINDS = len(Operation)
_ON_FILE = (Operation.READ, Operation.WRITE, Operation.OPEN, Operation.FLUSH)
_ON_DISK = (Operation.DISK_READ, Operation.DISK_WRITE)
_FAULT = (Operation.HARD_FAULT,)

FIGURES: dict[str, tuple[str, tuple[Operation, ...]]] = {
    "reads": ("count", (Operation.READ,)),
    "writes": ("count", (Operation.WRITE,)),
    "readBytes": ("bytes", (Operation.READ,)),
    "writeBytes": ("bytes", (Operation.WRITE,)),
    "pagingBytes": ("paging", (Operation.READ, Operation.WRITE)),
    "opens": ("count", (Operation.OPEN,)),
    "readMs": ("ns", (Operation.READ,)),
    "writeMs": ("ns", (Operation.WRITE,)),
    "timeMs": ("ns", _ON_FILE),
    "failures": ("failed", _ON_FILE),
    "diskReads": ("count", (Operation.DISK_READ,)),
    "diskWrites": ("count", (Operation.DISK_WRITE,)),
    "diskReadBytes": ("bytes", (Operation.DISK_READ,)),
    "diskWriteBytes": ("bytes", (Operation.DISK_WRITE,)),
    "diskTimeMs": ("ns", _ON_DISK),
    "hardFaults": ("count", _FAULT),
    "hardFaultBytes": ("bytes", _FAULT),
    "hardFaultMs": ("ns", _FAULT),
}
"""What is summed for each, over which operations. Times are still nanoseconds here."""

Figures = dict[str, Longs]
"""A row for each group. Those that the trace did not record are left out."""


class IoQuery:
    def __init__(self, scope: Scope, log: IoLog) -> None:
        self._scope, self._log = scope, log
        first, last = np.searchsorted(log.time_ns, (scope.from_ns, scope.to_ns)).tolist()
        self._rows = first + np.flatnonzero(scope.threads[log.thread[first:last]])

    def of_file(self, file: int) -> "IoQuery":
        narrowed = copy(self)
        narrowed._rows = self._rows[self._log.file[self._rows] == file]
        return narrowed

    def by_file(self) -> tuple[Longs, Figures]:
        """The files that had any operation, and their figures."""
        return self._grouped(self._log.file[self._rows], len(self._log.paths))

    def by_process(self) -> tuple[Longs, Figures]:
        trace = self._scope.trace
        owners = np.array([thread.process for thread in trace.threads], np.int32)
        return self._grouped(owners[self._log.thread[self._rows]], len(trace.processes))

    def bytes_over_time(self, edges_ns: Longs, operation: Operation) -> Longs | None:
        if not self._is_recorded("bytes", operation):
            return None
        rows = self._rows[self._log.operation[self._rows] == operation]
        bucket = np.searchsorted(edges_ns[1:-1], self._log.time_ns[rows], "right")
        return sum_by(bucket, self._log.size[rows], len(edges_ns) - 1)

    def unfinished(self) -> int:
        """File reads and writes whose end is not in the trace."""
        log, rows = self._log, self._rows
        return int(((log.duration_ns[rows] == UNKNOWN) & (log.operation[rows] <= Operation.WRITE)).sum())

    def _grouped(self, group: Indexes, count: int) -> tuple[Longs, Figures]:
        log, rows = self._log, self._rows
        is_present = np.bincount(group, minlength=count) > 0
        cell = (np.cumsum(is_present) - 1)[group] * _KINDS + log.operation[rows]
        cells, size = int(is_present.sum()) * _KINDS, log.size[rows]
        paging = log.is_paging[rows]
        sums = {
            "count": np.bincount(cell, minlength=cells),
            "bytes": sum_by(cell, size, cells),
            "paging": sum_by(cell[paging], size[paging], cells),
            "ns": sum_by(cell, np.maximum(log.duration_ns[rows], 0), cells),
            "failed": np.bincount(cell[log.failed[rows]], minlength=cells),
        }
        return np.flatnonzero(is_present), {
            name: sums[what].reshape(-1, _KINDS)[:, list(operations)].sum(axis=1)
            for name, (what, operations) in FIGURES.items()
            if self._is_recorded(what, operations[0])
        }

    def _is_recorded(self, what: str, operation: Operation) -> bool:
        """One flag turns on all the operations of a level, so any of them shows that the rest were none."""
        level = next(each for each in (_ON_FILE, _ON_DISK, _FAULT) if operation in each)
        started, ended = self._seen
        return bool((ended if what in ("ns", "failed") else started)[list(level)].any())

    @cached_property
    def _seen(self) -> tuple[Flags, Flags]:
        operation = self._log.operation
        ended = operation[self._log.duration_ns != UNKNOWN]
        return np.bincount(operation, minlength=_KINDS) > 0, np.bincount(ended, minlength=_KINDS) > 0


def io_profile(scope: Scope, file: int | None) -> Profile | None:
    """The `io` metric in the scope, for one file or for all."""
    metric = next((each for each in scope.trace.metrics if each.id == "io"), None)
    if metric is None or metric.tags is None:
        return None
    if file is not None:
        kept = metric.tags.of_sample == file
        columns = {name: getattr(metric, name)[kept] for name in ("time_ns", "thread", "stack", "weight")}
        metric = replace(metric, tags=None, **columns)
    return Profile(replace(scope, metric=metric))
