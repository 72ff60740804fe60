"""Chooses the process that an editor shows first, of a trace of a whole machine."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.trace import IDLE_PID, Trace
from hotlens.query.views import within
from hotlens.reports.health.health_report import activity_of_processes
from hotlens.wording.text import printable


class Preselection(NamedTuple):
    pid: int
    name: str | None
    runs_own_code: bool

    @property
    def message(self) -> str:
        why = "which runs this workspace's code" if self.runs_own_code else "the busiest process"
        return f"Showing {printable(self.name or 'process')} ({self.pid}), {why}."


def preselect(trace: Trace, find_own_functions: Callable[[], Collection[int]]) -> Preselection | None:
    """The one with most samples in the workspace's code, else the busiest. None without a choice."""
    samples, collections = activity_of_processes(trace)
    rows = [
        row
        for row in np.flatnonzero(samples + collections).tolist()
        if trace.processes[row].pid not in (None, IDLE_PID)
    ]
    if len(rows) < 2:
        return None
    own_samples = own_samples_of_processes(trace, find_own_functions() if trace.metrics else ())
    best = max(rows, key=lambda row: (own_samples[row], samples[row], collections[row]))
    process = trace.processes[best]
    assert process.pid is not None
    return Preselection(process.pid, process.name, bool(own_samples[best]))


def own_samples_of_processes(trace: Trace, own_functions: Collection[int]) -> Longs:
    """How many samples of each have one of these functions on their stack."""
    if not (trace.metrics and own_functions):
        return np.zeros(len(trace.processes), np.int64)
    metric, tree = trace.metrics[0], trace.calls
    is_below_own = within(tree, np.isin(tree.function, list(own_functions)))
    threads = metric.thread[is_below_own[tree.node_of_stack[metric.stack]]]
    return np.bincount(trace.process_of_thread[threads], minlength=len(trace.processes))
