"""I/O summed by file, by process and over time."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Bytes, Indexes, Longs
from hotlens.model.io import IoLog, Operation
from hotlens.query.filter import Scope
from hotlens.query.profile import Profile, sum_by

ON_FILE = (Operation.READ, Operation.WRITE, Operation.OPEN, Operation.FLUSH)
ON_DISK = (Operation.DISK_READ, Operation.DISK_WRITE)
_LEVELS = (ON_FILE, ON_DISK, (Operation.HARD_FAULT,))
_KINDS = len(Operation)

Measure = Literal["count", "bytes", "paging", "ns", "failed"]
Sums = dict[tuple[Measure, Operation], int]
"""What the trace did not record is left out."""


class Grouped(NamedTuple):
    groups: Longs  # the files or processes that had any operation
    columns: dict[tuple[Measure, Operation], Longs]  # with a row for each of them

    def row(self, index: int) -> Sums:
        return {key: int(column[index]) for key, column in self.columns.items()}

    def totals(self) -> Sums:
        return {key: int(column.sum()) for key, column in self.columns.items()}


class IoQuery:
    def __init__(self, scope: Scope, log: IoLog) -> None:
        self._scope, self._log = scope, log
        first, last = np.searchsorted(log.time_ns, (scope.from_ns, scope.to_ns)).tolist()
        self._rows = first + np.flatnonzero(scope.threads[log.thread[first:last]])
        self._started = _recorded(log.operation)
        self._ended = _recorded(log.operation[log.duration_ns != UNKNOWN])

    def by_file(self) -> Grouped:
        return self._grouped(self._rows, self._log.file[self._rows], len(self._log.paths))

    def by_process(self, file: int | None) -> Grouped:
        trace, log = self._scope.trace, self._log
        rows = self._rows if file is None else self._rows[log.file[self._rows] == file]
        return self._grouped(rows, trace.process_of_thread[log.thread[rows]], len(trace.processes))

    def bytes_over_time(self, edges_ns: Longs, operation: Operation) -> Longs | None:
        if operation not in self._started:
            return None
        rows = self._rows[self._log.operation[self._rows] == operation]
        bucket = np.searchsorted(edges_ns[1:-1], self._log.time_ns[rows], "right")
        return sum_by(bucket, self._log.size[rows], len(edges_ns) - 1)

    def unfinished(self) -> int:
        """File reads and writes whose end is not in the trace."""
        log, rows = self._log, self._rows
        return int(((log.duration_ns[rows] == UNKNOWN) & (log.operation[rows] <= Operation.WRITE)).sum())

    def _grouped(self, rows: Longs, group: Indexes, count: int) -> Grouped:
        log = self._log
        is_present = np.bincount(group, minlength=count) > 0
        cell = (np.cumsum(is_present, dtype=np.int64) - 1)[group] * _KINDS + log.operation[rows]
        cells, size = int(is_present.sum()) * _KINDS, log.size[rows]
        paging = log.is_paging[rows]
        sums: dict[Measure, Longs] = {
            "count": np.bincount(cell, minlength=cells),
            "bytes": sum_by(cell, size, cells),
            "paging": sum_by(cell[paging], size[paging], cells),
            "ns": sum_by(cell, np.maximum(log.duration_ns[rows], 0), cells),
            "failed": np.bincount(cell[log.failed[rows]], minlength=cells),
        }
        columns = {
            (measure, operation): by_cell[operation::_KINDS]
            for measure, by_cell in sums.items()
            for operation in (self._ended if measure in ("ns", "failed") else self._started)
        }
        return Grouped(np.flatnonzero(is_present), columns)


def _recorded(operations: Bytes) -> list[Operation]:
    """One flag turns on all the operations of a level, so any of them shows that the rest were none."""
    counts = np.bincount(operations, minlength=_KINDS)
    return [operation for level in _LEVELS if counts[list(level)].any() for operation in level]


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
