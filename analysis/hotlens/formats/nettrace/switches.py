"""Makes the Schedule of the context switches that `hotlens record` took from the Linux kernel.

Each row says what became of one thread. There are no wake-ups, so a wait lasts until its thread runs again.
Who else held a CPU is known only if the recorder could watch whole CPUs.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import UNKNOWN, Flags, Longs, map_distinct
from hotlens.formats.nettrace import recorder_events as recorded
from hotlens.formats.nettrace.headers import TraceHeader
from hotlens.formats.nettrace.recorder_events import Change
from hotlens.formats.nettrace.recorder_log import RecorderLog
from hotlens.formats.nettrace.threads import ThreadTable
from hotlens.ingest.builder import TraceBuilder
from hotlens.model.gc import GcLog
from hotlens.model.schedule import NOBODY, UNKNOWN_BYTE, Schedule, State

_STATE_AFTER = np.array(
    [State.RUNNING, State.PREEMPTED, State.BLOCKED, State.GONE, State.RUNNING, State.BLOCKED], np.uint8
)
"""Each Change."""


class _Turns(NamedTuple):
    time_ns: Longs
    cpu: NDArray[np.int16]
    thread: Longs


def schedule_of(
    log: RecorderLog, header: TraceHeader, threads: ThreadTable, builder: TraceBuilder
) -> Schedule | None:
    time_ns, rows = log.table(recorded.SWITCHES, header)
    is_sound = (rows["change"] < len(Change)) & (rows["cpu"] >= 0)
    time_ns, rows = np.maximum(time_ns[is_sound], 0), rows[is_sound]
    if len(rows) == 0:
        return None
    thread = map_distinct(threads.own, rows["tid"])
    turns, sees_all = _turns_in_pauses(log, header, threads, builder.gc)

    order = np.argsort(thread, kind="stable")
    # A thread's state at the start was read a moment late, and counts only if no switch came before.
    is_first = np.diff(thread[order], prepend=-1) != 0
    order = order[is_first | (rows["change"][order] < Change.WAS_RUNNABLE)]
    time_ns, thread, change, cpu = time_ns[order], thread[order], rows["change"][order], rows["cpu"][order]
    is_last = np.diff(thread, append=-1) != 0
    state = _states(change, is_last)
    if not sees_all:
        is_turn = (state == State.RUNNING) | (change < Change.WAS_RUNNABLE)
        turns = _Turns(
            time_ns[is_turn], cpu[is_turn], np.where(state == State.RUNNING, thread, UNKNOWN)[is_turn]
        )

    ends = np.flatnonzero(is_last & (state != State.GONE))
    start_ns = np.insert(time_ns, ends + 1, np.maximum(time_ns[ends], min(log.watched_until_ns, log.end_ns)))
    thread = np.insert(thread, ends + 1, thread[ends])
    by_cpu = np.lexsort((turns.time_ns, turns.cpu))
    no_byte, no_row = np.full(len(thread), UNKNOWN_BYTE, np.uint8), np.full(len(thread), UNKNOWN, np.int32)
    return Schedule(
        first_span=np.searchsorted(thread, np.arange(len(builder.threads) + 1)),
        start_ns=start_ns,
        state=np.insert(state, ends + 1, State.GONE),
        cpu=np.insert(cpu, ends + 1, UNKNOWN),
        priority=no_byte,
        reason=no_byte,
        waker=no_row,
        stack=no_row,
        first_turn=np.searchsorted(turns.cpu[by_cpu], np.arange(int(turns.cpu.max(initial=0)) + 2)),
        turn_ns=turns.time_ns[by_cpu],
        turn_thread=turns.thread[by_cpu].astype(np.int32),
        turn_priority=np.full(len(by_cpu), UNKNOWN_BYTE, np.uint8),
        wait_reasons=(),
        has_readies=False,
        sees_all_processes=sees_all,
    )


def _states(change: NDArray[Any], is_last: Flags) -> NDArray[np.uint8]:
    """The rows are by thread and time. What a thread does next shows whether it was running."""
    state: NDArray[np.uint8] = _STATE_AFTER[change]
    is_start = change >= Change.WAS_RUNNABLE
    runs_next = ~is_last & (np.roll(change, -1) == Change.RUNS)
    stops_next = ~is_last & ~runs_next
    state[(change == Change.WAS_RUNNABLE) & runs_next] = State.PREEMPTED
    state[is_start & stops_next] = State.RUNNING
    misses_switch = np.where(state == State.RUNNING, runs_next, stops_next & (state != State.GONE))
    state[misses_switch] = State.UNKNOWN
    return state


def _turns_in_pauses(
    log: RecorderLog, header: TraceHeader, threads: ThreadTable, gcs: GcLog | None
) -> tuple[_Turns, bool]:
    """And whether whole CPUs were watched. Only `explain` asks who held a CPU, so the machine's other
    processes are left out unless they ran in a GC pause."""
    time_ns, rows = log.table(recorded.TURNS, header)
    order = np.flatnonzero(rows["cpu"] >= 0)
    order = order[np.argsort(rows["cpu"][order], kind="stable")]
    time_ns, cpu, tid = time_ns[order], rows["cpu"][order], rows["tid"][order]
    in_pause = np.zeros(len(tid), np.bool_)
    if gcs:
        end_ns = np.where(np.diff(cpu, append=-1) == 0, np.roll(time_ns, -1), 2**62)
        begun = np.searchsorted(gcs.pauses.start_ns, end_ns)
        in_pause = begun > np.searchsorted(np.sort(gcs.pauses.end_ns), time_ns, "right")

    def holder(tid: int) -> int:
        if tid <= recorded.IDLE_TID:
            return NOBODY if tid == recorded.IDLE_TID else UNKNOWN
        named = log.threads.get(tid)
        return threads.of_any(named.pid, tid, named.process, named.name) if named else threads.find_own(tid)

    thread = np.full(len(tid), UNKNOWN)
    thread[in_pause] = map_distinct(holder, tid[in_pause])
    kept = in_pause | np.roll(in_pause, 1)
    return _Turns(time_ns[kept], cpu[kept], thread[kept]), len(rows) > 0
