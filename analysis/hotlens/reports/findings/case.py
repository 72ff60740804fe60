"""What a detector looks at, and what it hands back."""

import functools
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hotlens.binary.columns import Flags, Longs
from hotlens.model.thread_labels import process_label
from hotlens.model.trace import Process, Trace
from hotlens.query.filter import Filter, Scope, scope_of
from hotlens.reports.findings.blame import Blame, Samples, Suspect
from hotlens.reports.findings.results import EvidenceView, FindingKind
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.results import Location


@dataclass
class Draft:
    """A finding before it is ranked."""

    kind: FindingKind
    title: str
    summary: str
    advice: str
    cost_ns: float | None
    filter: Filter
    view: EvidenceView
    command: str  # its name, and what follows TRACE
    function: int | None = None
    location: Location | None = None  # by default the function's
    gc: int | None = None
    rank_ns: float | None = None  # what it is ranked by, if not by its cost
    arguments: list[str] = field(default_factory=list)


class Case:
    """One process, in the chosen range."""

    def __init__(self, trace: Trace, sources: Sources, blame: Blame, chosen: Filter) -> None:
        self.trace, self.sources, self.blame, self.filter = trace, sources, blame, chosen
        self.scope: Scope = scope_of(trace, chosen, of_samples=False)
        self.process: Process = trace.processes[int(self.scope.processes.argmax())]
        lives = [each for each, is_in in zip(trace.processes, self.scope.processes, strict=True) if is_in]
        start_ns, end_ns = self.scope.span_ns
        self.start_ns = max(start_ns, min(each.start_ns or 0 for each in lives))
        self.end_ns = max(self.start_ns, min(end_ns, max(each.end_ns or end_ns for each in lives)))
        self.samples = functools.cache(self._samples)
        self.explained: list[tuple[int, int, int]] = []
        """Stretches whose CPU time a finding accounts for: a thread, a start and an end."""
        self.are_pauses_explained = False

    @property
    def length_ns(self) -> int:
        """Of the process's life in the range. 0 for a profile without times."""
        return self.end_ns - self.start_ns

    @property
    def label(self) -> str:
        return process_label(self.process)

    def selecting(self, **changes: Any) -> Filter:
        return replace(self.filter, **changes)

    def name(self, function: int) -> str:
        return self.trace.functions[function].short_name

    def _samples(self, metric_id: str) -> Samples | None:
        """None if the trace lacks the metric, or the selection has none of it."""
        if not any(metric.id == metric_id for metric in self.trace.metrics):
            return None
        scope = scope_of(self.trace, self.selecting(metric=metric_id))
        assert scope.metric
        rows = scope.rows(scope.metric)
        rows = np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
        return Samples(scope.metric, rows) if len(rows) else None


def location_of(suspect: Suspect) -> Location | None:
    return suspect.line.location if suspect.line else None


def during(time_ns: Longs, start_ns: Longs, end_ns: Longs) -> Flags:
    """Which moments lie in any of the stretches."""
    return np.searchsorted(np.sort(start_ns), time_ns, "right") > np.searchsorted(
        np.sort(end_ns), time_ns, "right"
    )


def during_on_threads(samples: Samples, thread: Longs, start_ns: Longs, end_ns: Longs) -> Flags:
    """Which samples lie in a stretch of their own thread."""
    time_ns = samples.metric.time_ns[samples.rows]
    threads, own = np.unique(thread), samples.metric.thread[samples.rows]
    is_inside = np.zeros(len(time_ns), np.bool_)
    for each in np.intersect1d(threads, own).tolist():
        is_inside[own == each] = during(
            time_ns[own == each], start_ns[thread == each], end_ns[thread == each]
        )
    return is_inside
