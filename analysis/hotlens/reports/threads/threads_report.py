"""The JSON result about thread states: how long each thread ran, waited for a CPU and was blocked."""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.model.notes import counted
from hotlens.model.schedule import Schedule, State
from hotlens.model.thread_labels import thread_label
from hotlens.model.trace import Trace
from hotlens.query.filter import Scope
from hotlens.query.schedule import Clipped, clipped, waits_by_readier
from hotlens.recipes.remedies import record_switches
from hotlens.reports.results import Json
from hotlens.wording.text import printable
from hotlens.wording.units import format_ms

_STATES = {
    "runningMs": (State.RUNNING,),
    "readyMs": (State.PREEMPTED, State.READIED),
    "blockedMs": (State.BLOCKED,),
}
_MOST_THREADS = 5000
_MOST_TRACK_VALUES = 24_000  # three figures each, which keeps a reply under a megabyte
_MOST_READIERS = 5


def thread_states(scope: Scope, buckets: int, limit: int) -> Json:
    """The threads that ran longest first."""
    schedule, (start, end) = scope.trace.schedule, scope.span_ns
    result = {"startMs": start / 1e6, "bucketMs": (end - start) / 1e6 / buckets if buckets else None}
    if schedule is None:
        why = "the trace has no context switches"
        if any(metric.id == "blocked" for metric in scope.trace.metrics):
            why = "the trace tells only how long threads were off the CPU, which is the metric blocked"
        label = f"Thread states are unknown: {why}. {record_switches(scope.trace)}"
        return {**result, "label": label, "threadCount": None, "threads": None}
    threads = np.flatnonzero(scope.threads).tolist()
    times = np.array([clipped(schedule, thread, start, end).by_state() for thread in threads], np.int64)
    times = times.reshape(-1, len(State))
    seen = np.flatnonzero(times[:, : State.GONE].any(axis=1))
    seen = seen[np.argsort(-times[seen, State.RUNNING], kind="stable")]
    edges = np.linspace(start, end, buckets + 1).round().astype(np.int64)
    rows = []
    for rank, index in enumerate(seen[: min(limit, _MOST_THREADS)].tolist(), 1):
        spans = clipped(schedule, threads[index], start, end)
        row = {**thread_fields(scope.trace, threads[index]), **_times(times[index])}
        row["readiedBy"] = _readiers(scope.trace, schedule, spans) if schedule.has_readies else None
        row["track"] = None
        if 0 < rank * buckets <= _MOST_TRACK_VALUES:
            row["track"] = {name: (spans.between(edges, *of) / 1e6).tolist() for name, of in _STATES.items()}
        rows.append(row)
    whole = _times(times.sum(axis=0))
    facts = [counted(len(seen), "thread"), *(f"{name[:-2]} {format_ms(whole[name])}" for name in _STATES)]
    if not schedule.has_readies:
        facts[-1] += ", including wake-up time"
    return {**result, "label": " · ".join(facts), "threadCount": len(seen), "threads": rows}


def thread_fields(trace: Trace, row: int) -> Json:
    if row < 0:
        return dict.fromkeys(("pid", "process", "tid", "name"))
    thread = trace.threads[row]
    process = trace.processes[thread.process]
    return {"pid": process.pid, "process": process.name, "tid": thread.tid, "name": thread.name}


def _times(by_state: Longs) -> Json:
    return {
        "observedMs": int(by_state[: State.UNKNOWN].sum()) / 1e6,
        **{name: int(by_state[list(states)].sum()) / 1e6 for name, states in _STATES.items()},
        "unknownMs": int(by_state[State.UNKNOWN]) / 1e6,
    }


def _readiers(trace: Trace, schedule: Schedule, spans: Clipped) -> list[Json]:
    waits = [each for each in waits_by_readier(schedule, spans) if each[0] != UNKNOWN]
    return [
        {
            **thread_fields(trace, readier),
            "blockedMs": length_ns / 1e6,
            "count": count,
            "label": f"{printable(thread_label(trace.threads, trace.processes, readier))} · "
            f"{format_ms(length_ns / 1e6)} in {counted(count, 'wait')}",
        }
        for readier, length_ns, count in waits[:_MOST_READIERS]
    ]
