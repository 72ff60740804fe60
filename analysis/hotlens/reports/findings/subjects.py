"""Which processes of a trace are examined."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.thread_labels import process_label
from hotlens.query.filter import Filter, Scope
from hotlens.query.profile import sum_by
from hotlens.reports.findings.blame import Blame
from hotlens.reports.health.health_report import activity_of_processes
from hotlens.reports.health.preselection import own_samples_of_processes

_MOST_OWN = 8
_MOST_OTHERS = 3  # by each of CPU, GC pauses and I/O


class Subjects(NamedTuple):
    filters: list[Filter]
    remark: str  # which were examined, if not all


def subjects(scope: Scope, blame: Blame) -> Subjects:
    """Those that run the workspace's code, or else the busiest."""
    trace, chosen = scope.trace, scope.filter
    is_chosen = np.bincount(trace.process_of_thread[scope.threads], minlength=len(trace.processes)) > 0
    is_chosen = is_chosen if chosen.thread is not None else scope.processes
    pids = {trace.processes[row].pid for row in np.flatnonzero(is_chosen).tolist()}
    if len(pids) < 2:  # without ids, what passes for a process may be the name of a thread
        return Subjects([chosen] * bool(pids), "")

    def most(amounts: Longs, count: int) -> list[int]:
        amounts = amounts * is_chosen
        return [row for row in np.argsort(-amounts, kind="stable")[:count].tolist() if amounts[row] > 0]

    measures = _measures(scope)
    active = np.flatnonzero(is_chosen & (sum(measures) > 0)).tolist()
    rows, why = most(own_samples_of_processes(trace, blame.own), _MOST_OWN), "run the workspace's code"
    if not rows:
        rows, why = [row for each in measures for row in most(each, _MOST_OTHERS)], "are the busiest"
    keys = {pid: row for row in rows if (pid := trace.processes[row].pid) is not None}
    if not keys:
        return Subjects([chosen], "")
    names = ", ".join(process_label(trace.processes[row]) for row in keys.values())
    why = why if len(keys) > 1 else why.replace("run ", "runs ").replace("are ", "is ")
    remark = f"Of {len(active):,} processes, this is about {names}, which {why}." * (len(keys) < len(active))
    return Subjects([replace(chosen, process=key) for key in keys], remark)


def _measures(scope: Scope) -> list[Longs]:
    trace, count = scope.trace, len(scope.trace.processes)
    measures = [activity_of_processes(trace)[0]]
    if trace.gc:
        measures.append(
            sum_by(trace.gc.collections.process, np.maximum(trace.gc.collections.pause_ns, 0), count)
        )
    if trace.io:
        measures.append(
            sum_by(trace.process_of_thread[trace.io.thread], np.maximum(trace.io.duration_ns, 0), count)
        )
    return measures
