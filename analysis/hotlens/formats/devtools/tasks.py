"""The tasks of a thread's event loop, and the CPU time of the samples in them.

V8 samples by the clock, so a thread that waits in `Atomics.wait` or a synchronous request, or for a core,
looks like one that computes. But the browser tells how much CPU time each task took. What a task's samples
last beyond that is taken, in this order,

1. from the holes between them, in which the thread probably had no core;
2. from its standstills, longest first: runs of samples at one place, as a wait gives;
3. from all of them evenly.

So a task of 500 ms with 100 ms of CPU time, which computes and then waits for 400 ms, has 100 ms on the
function that computes and none on the one that waits.
"""

import math
from array import array
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Longs
from hotlens.runtimes.v8.samples import DEFAULT_INTERVAL_NS, LATE

TASK_EVENTS = frozenset(
    {
        "RunTask",
        # Those of the category `toplevel`, which old versions of the panel recorded instead.
        "ThreadControllerImpl::RunTask",
        "ThreadControllerImpl::DoWork",
        "TaskQueueManager::ProcessTaskFromWorkQueue",
        "MessageLoop::RunTask",
    }
)

_SHORTEST_STANDSTILL_NS = 5_000_000
_MOST_EXCESS = 0.1  # of CPU time over the tasks' length, beyond which the CPU clock is too coarse to use


class InTasks(NamedTuple):
    """For each sample."""

    is_inside: Flags
    cpu_ns: Longs  # UNKNOWN outside, and where the task does not tell


class Tasks:
    def __init__(self) -> None:
        self._numbers = array("d")

    def add(self, start_us: float, length_us: float, cpu_us: float | None) -> None:
        self._numbers.extend((start_us, length_us, math.nan if cpu_us is None or cpu_us < 0 else cpu_us))

    def measure(self, origin_us: float, time_ns: Longs, has_moved: Flags, is_idle: Flags) -> InTasks:
        """`has_moved` tells which samples are at another place than the one before."""
        start_ns, end_ns, cpu_share = self._outermost(origin_us)
        task = np.searchsorted(start_ns, time_ns, "right") - 1
        is_inside = (task >= 0) & (time_ns < end_ns[task])
        cpu_ns = np.full(len(time_ns), UNKNOWN, np.int64)
        rows = np.flatnonzero(is_inside & ~np.isnan(cpu_share)[task])
        if len(rows):
            gap_ns = np.diff(time_ns)
            usual_ns = float(np.median(gap_ns[gap_ns > 0])) if gap_ns.any() else DEFAULT_INTERVAL_NS
            task = task[rows]
            # Short tasks are mostly missed, so a sample that finds one stands for a whole interval.
            most_ns = end_ns[task] - time_ns[rows] + usual_ns
            length_ns = np.minimum(np.append(gap_ns, usual_ns)[rows], most_ns)
            hole_ns = np.where(
                is_idle[rows], length_ns, (length_ns - usual_ns) * (length_ns > LATE * usual_ns)
            )
            cpu_ns[rows] = np.rint(_cut_to_share(task, length_ns, hole_ns, has_moved[rows], cpu_share))
        return InTasks(is_inside, cpu_ns)

    def spans(self, origin_us: float, duration_ns: int) -> tuple[Longs, Longs]:
        """The start and the end of each that is in no other, and ended in the trace."""
        start_ns, end_ns, _ = self._outermost(origin_us)
        ended = (end_ns >= 0) & (end_ns <= duration_ns)
        return start_ns[ended].clip(0, duration_ns).astype(np.int64), end_ns[ended].astype(np.int64)

    def _outermost(self, origin_us: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By start: each task's start, its end, and the share of it that was CPU time, or NaN."""
        start_us, length_us, cpu_us = np.frombuffer(self._numbers).reshape(-1, 3).T
        order = np.lexsort((-length_us, start_us))
        reached = np.maximum.accumulate((start_us + length_us)[order])
        order = order[np.append(True, reached[1:] > reached[:-1])]
        start_ns, length_us, cpu_us = (start_us[order] - origin_us) * 1000, length_us[order], cpu_us[order]
        share = np.minimum(cpu_us, length_us) / np.maximum(length_us, 1)
        if np.nansum(np.clip(cpu_us - length_us, 0, 1e15)) > _MOST_EXCESS * np.nansum(cpu_us.clip(0, 1e15)):
            share[:] = np.nan
        return start_ns, start_ns + length_us * 1000, share


def _cut_to_share(
    task: Longs, length_ns: np.ndarray, hole_ns: np.ndarray, has_moved: Flags, cpu_share: np.ndarray
) -> np.ndarray:
    def by_task(values: np.ndarray) -> np.ndarray:
        return np.bincount(task, values, len(cpu_share))

    cpu_of_task = by_task(length_ns) * np.nan_to_num(cpu_share)
    length_ns = length_ns - hole_ns * _share(by_task(length_ns) - cpu_of_task, by_task(hole_ns))[task]

    starts_run = has_moved | (np.diff(task, prepend=-1) != 0)
    run = np.cumsum(starts_run) - 1
    run_ns = np.bincount(run, length_ns)
    still = np.flatnonzero(run_ns >= _SHORTEST_STANDSTILL_NS)
    owner = task[starts_run][still]
    still = still[np.lexsort((-run_ns[still], owner))]
    earlier_ns = np.cumsum(run_ns[still]) - run_ns[still]
    earlier_ns -= earlier_ns[np.searchsorted(owner, owner)]  # only those of the same task
    waited = np.zeros(len(run_ns))
    waited[still] = _share((by_task(length_ns) - cpu_of_task)[owner] - earlier_ns, run_ns[still])
    length_ns *= 1 - waited[run]

    evenly: np.ndarray = length_ns * _share(cpu_of_task, by_task(length_ns))[task]
    return evenly


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    share: np.ndarray = np.clip(part / np.maximum(whole, 1), 0, 1)
    return share
