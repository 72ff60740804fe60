"""How long each thread ran, waited for a CPU and was blocked."""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.model.notes import counted
from hotlens.model.schedule import Schedule, State
from hotlens.model.thread_labels import thread_label
from hotlens.model.trace import Trace
from hotlens.query.filter import Scope
from hotlens.query.schedule import Clipped, clipped, waits_by_waker
from hotlens.recipes.remedies import record_switches
from hotlens.reports.threads.results import (
    StateTimes,
    StateTrack,
    ThreadIdentity,
    ThreadStates,
    ThreadTimes,
    Waker,
)
from hotlens.wording.text import printable
from hotlens.wording.units import format_ms

_READY = (State.PREEMPTED, State.READIED)
_MOST_THREADS = 5000
_MOST_TRACK_VALUES = 24_000  # three figures each, which keeps a reply under a megabyte
_MOST_WAKERS = 5


def thread_states(scope: Scope, buckets: int, limit: int) -> ThreadStates:
    schedule, (start, end) = scope.trace.schedule, scope.span_ns
    start_ms, bucket_ms = start / 1e6, (end - start) / 1e6 / buckets if buckets else None
    if schedule is None:
        why = "the trace has no context switches"
        if any(metric.id == "blocked" for metric in scope.trace.metrics):
            why = "the trace tells only how long threads were off the CPU, which is the metric blocked"
        label = f"Thread states are unknown: {why}. {record_switches(scope.trace)}"
        return ThreadStates(startMs=start_ms, bucketMs=bucket_ms, label=label, threadCount=None, threads=None)
    threads = np.flatnonzero(scope.threads).tolist()
    times = np.array([clipped(schedule, thread, start, end).by_state() for thread in threads], np.int64)
    times = times.reshape(-1, len(State))
    seen = np.flatnonzero(times[:, : State.GONE].any(axis=1))
    seen = seen[np.argsort(-times[seen, State.RUNNING], kind="stable")]
    edges = scope.bucket_edges(buckets)
    rows: list[ThreadTimes] = []
    for rank, index in enumerate(seen[: min(limit, _MOST_THREADS)].tolist(), 1):
        spans = clipped(schedule, threads[index], start, end)
        wakers = _wakers(scope.trace, schedule, spans) if schedule.has_readies else None
        track = _track(spans, edges) if 0 < rank * buckets <= _MOST_TRACK_VALUES else None
        identity = thread_fields(scope.trace, threads[index])
        rows.append({**identity, **_times(times[index]), "readiedBy": wakers, "track": track})
    whole = _times(times.sum(axis=0))
    label = (
        f"{counted(len(seen), 'thread')} · running {format_ms(whole['runningMs'])} · "
        f"ready {format_ms(whole['readyMs'])} · blocked {format_ms(whole['blockedMs'])}"
        f"{'' if schedule.has_readies else ', including wake-up time'}"
    )
    return ThreadStates(
        startMs=start_ms, bucketMs=bucket_ms, label=label, threadCount=len(seen), threads=rows
    )


def thread_fields(trace: Trace, row: int) -> ThreadIdentity:
    if row < 0:
        return {"pid": None, "process": None, "tid": None, "name": None}
    thread = trace.threads[row]
    process = trace.processes[thread.process]
    return {"pid": process.pid, "process": process.name, "tid": thread.tid, "name": thread.name}


def _times(by_state: Longs) -> StateTimes:
    return {
        "observedMs": int(by_state[: State.UNKNOWN].sum()) / 1e6,
        "runningMs": int(by_state[State.RUNNING]) / 1e6,
        "readyMs": int(by_state[list(_READY)].sum()) / 1e6,
        "blockedMs": int(by_state[State.BLOCKED]) / 1e6,
        "unknownMs": int(by_state[State.UNKNOWN]) / 1e6,
    }


def _track(spans: Clipped, edges_ns: Longs) -> StateTrack:
    return {
        "runningMs": (spans.between(edges_ns, State.RUNNING) / 1e6).tolist(),
        "readyMs": (spans.between(edges_ns, *_READY) / 1e6).tolist(),
        "blockedMs": (spans.between(edges_ns, State.BLOCKED) / 1e6).tolist(),
    }


def _wakers(trace: Trace, schedule: Schedule, spans: Clipped) -> list[Waker]:
    waits = [each for each in waits_by_waker(schedule, spans) if each[0] != UNKNOWN]
    return [
        {
            **thread_fields(trace, waker),
            "blockedMs": length_ns / 1e6,
            "count": count,
            "label": f"{printable(thread_label(trace.threads, trace.processes, waker))} · "
            f"{format_ms(length_ns / 1e6)} in {counted(count, 'wait')}",
        }
        for waker, length_ns, count in waits[:_MOST_WAKERS]
    ]
