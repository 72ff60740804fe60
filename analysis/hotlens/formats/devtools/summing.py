"""Bounds the memory that very many samples take, by summing alike ones that are close in time.

Totals and counts stay exact. Each sum stands at the time of its first sample.
"""

from dataclasses import replace

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.notes import Note
from hotlens.model.trace import Metric
from hotlens.runtimes.v8.samples import Samples

MOST_ROWS = 4_000_000  # each takes over 100 bytes while the Trace is built

# Rather than make times much rougher than this many samples, more memory is spent.
_WIDE_WINDOW, _MORE_IF_WIDE = 256, 2.5


class Summing:
    def __init__(self, samples: int) -> None:
        self._samples = samples
        self._window = 2  # how many samples in a row are close
        self._longest_ns = 0
        self._counts: list[Longs] = []

    def summed(self, samples: Samples) -> Samples:
        """They are of one thread."""
        if self._samples <= MOST_ROWS:
            return samples
        times, row = samples.times, np.arange(len(samples.stack))
        # A GC is charged to the sample before it, so those two stay as they are.
        stays = samples.is_gc | np.append(samples.is_gc[1:], False)
        kind = samples.stack.astype(np.int64) << 2 | times.is_idle << 1 | times.is_blocked
        while True:
            key = np.where(stays, ~row, kind * len(row) + row // self._window)
            first, group = np.unique(key, return_index=True, return_inverse=True)[1:]
            most = MOST_ROWS * (1 if self._window < _WIDE_WINDOW else _MORE_IF_WIDE)
            is_few = len(first) - stays.sum() <= len(row) * most / self._samples
            if is_few or self._window >= len(row):
                break
            self._window *= 2
        self._longest_ns = max(self._longest_ns, int((times.time_ns - times.time_ns[first][group]).max()))
        order = np.argsort(first)
        kept = first[order]
        self._counts.append(np.bincount(group)[order])

        def sums(values: Longs) -> Longs:
            found = np.zeros(len(first), np.int64)
            np.add.at(found, group, values)
            return found[order]

        return Samples(
            samples.thread[kept],
            times._replace(
                time_ns=times.time_ns[kept],
                wall_ns=sums(times.wall_ns),
                cpu_ns=sums(times.cpu_ns),
                is_idle=times.is_idle[kept],
                is_blocked=times.is_blocked[kept],
            ),
            samples.stack[kept],
            is_gc=samples.is_gc[kept],
            is_capped=samples.is_capped[kept],
        )

    def with_counts(self, metric: Metric, samples: Samples) -> Metric:
        """`samples` are all that `summed` gave, and the metric has them, or those that ran, by time."""
        if not self._counts:
            return metric
        times = samples.times
        rows = np.argsort(times.time_ns, kind="stable")
        if metric.part_of:
            rows = rows[~(times.is_idle | times.is_blocked)[rows]]
        return replace(metric, count=np.concatenate(self._counts)[rows])

    def notes(self) -> list[Note]:
        if not self._longest_ns:
            return []
        message = (
            f"The trace has {self._samples:,} samples, so alike ones were summed. Totals are exact, but in "
            f"timelines and ranges a sample may stand up to {self._longest_ns / 1e6:,.0f} ms early."
        )
        return [Note("summed-samples", message, "For exact times, record for a shorter time.")]
