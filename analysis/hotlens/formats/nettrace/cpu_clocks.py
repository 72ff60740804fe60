"""The system's count of CPU time, as `hotlens record` read it, and samples held to that count."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.formats.nettrace import recorder_events as recorded
from hotlens.formats.nettrace.headers import TraceHeader
from hotlens.formats.nettrace.recorder_log import RecorderLog
from hotlens.formats.nettrace.threads import ThreadTable
from hotlens.ingest.builder import TraceBuilder
from hotlens.model.trace import Metric

NOT_SAMPLED, BEFORE_RECORDING = "[not sampled]", "[before the recording]"

_WINDOW_NS = 250_000_000
"""Of CPU time. Clocks move in steps of up to 16 ms, which shorter windows would take for unsampled time."""
_MOST_STRETCH = 1.25
_LARGEST_NS = 2**55


class Clock(NamedTuple):
    time_ns: Longs
    cpu_ns: Longs  # never falls


class Clocks(NamedTuple):
    of_thread: dict[int, Clock]
    whole: Clock
    main_thread: int
    before_ns: int  # what the process had used by the first reading, if it was started for the recording


class Unsampled(NamedTuple):
    """CPU time for which there is no stack."""

    time_ns: Longs
    thread: Longs
    weight: Longs


def clocks_of(log: RecorderLog, header: TraceHeader, threads: ThreadTable) -> Clocks | None:
    time_ns, rows = log.table(recorded.CLOCKS, header)
    order = np.argsort(rows["tid"], kind="stable")
    tids, firsts = np.unique(rows["tid"][order], return_index=True)
    clocks = {}
    for tid, own in zip(tids.tolist(), np.split(order, firsts[1:]), strict=False):
        cpu_ns = np.clip(rows["cpu_ns"][own], 0, _LARGEST_NS)
        steps = np.diff(cpu_ns, prepend=0)
        # A clock that falls is that of a new thread with an old id.
        clocks[tid] = Clock(np.maximum(time_ns[own], 0), np.cumsum(np.where(steps < 0, cpu_ns, steps)))
    if (whole := clocks.pop(recorded.WHOLE_PROCESS, None)) is None:
        return None
    of_thread = {threads.own(tid): clock for tid, clock in clocks.items()}
    main_thread = threads.own(header.pid or 0) if header.pid in clocks or not clocks else min(of_thread)
    before_ns = sum(int(each.cpu_ns[0]) for each in clocks.values() if each.time_ns[0] == whole.time_ns[0])
    return Clocks(of_thread, whole, main_thread, 0 if log.setup.is_attached else before_ns)


def joined(parts: list[Unsampled]) -> Unsampled:
    none = np.empty(0, np.int64)
    time_ns, thread, weight = (np.concatenate(column) for column in zip((none,) * 3, *parts, strict=True))
    return Unsampled(time_ns[weight > 0], thread[weight > 0], weight[weight > 0])


def with_start(builder: TraceBuilder, cpu: Metric, before_ns: int, main_thread: int) -> Metric:
    """A runtime has done some work by the time it can be recorded."""
    early = Unsampled(np.array([0]), np.array([main_thread]), np.array([before_ns]))
    return with_unsampled(builder, cpu, joined([early]), BEFORE_RECORDING)


def with_unsampled(builder: TraceBuilder, metric: Metric, rows: Unsampled, name: str) -> Metric:
    if len(rows.weight) == 0:
        return metric
    stack = np.full(len(rows.weight), builder.lone_stack(name), np.int32)
    time_ns = np.append(metric.time_ns, rows.time_ns)
    order = np.argsort(time_ns, kind="stable")
    return replace(
        metric,
        cpu=None,
        time_ns=time_ns[order],
        thread=np.append(metric.thread, rows.thread)[order].astype(np.int32),
        stack=np.append(metric.stack, stack)[order].astype(np.int32),
        weight=np.append(metric.weight, rows.weight)[order],
    )


def held_to_clocks(
    time_ns: Longs, thread: Indexes, weight: Longs, is_running: Flags, is_doubtful: Flags, clocks: Clocks
) -> tuple[Longs, Unsampled]:
    """New weights for the samples of the runtime's sampler, which are in time order, and what is left over.

    In each window of a thread's CPU time, its running samples shrink to fit: it may have been waiting for a
    core. If they fall short, the samples in unexplained native calls were work after all. The rest is time
    in which the runtime takes no sample, as in a GC.
    """
    held, rests, by_threads = np.where(is_running, weight, 0), [], 0
    order = np.argsort(thread, kind="stable")
    for number, (read_ns, cpu_ns) in _from_their_start(clocks).items():
        rows = order[slice(*np.searchsorted(thread, (number, number + 1), sorter=order))]
        # A window ends at a reading. The last is open, since a thread runs on after its last reading.
        cuts = np.unique([0, *np.flatnonzero(np.diff(cpu_ns // _WINDOW_NS)) + 1, len(cpu_ns) - 1])
        if len(cuts) < 2:  # its clock never moved
            held[rows] *= time_ns[rows] > clocks.whole.time_ns[-1]
            continue
        window = np.clip(np.searchsorted(read_ns[cuts], time_ns[rows]) - 1, 0, len(cuts) - 2)
        is_read = (read_ns[0] < time_ns[rows]) & (time_ns[rows] <= read_ns[-1])
        spent = np.diff(cpu_ns[cuts])
        by_threads += int(spent.sum())
        running, doubtful = (
            np.bincount(window, weight[rows] * (chosen[rows] & is_read), len(spent))
            for chosen in (is_running, is_doubtful)
        )
        for_doubtful = np.clip(spent - running, 0, doubtful)
        for_running = np.minimum(spent - for_doubtful, running * _MOST_STRETCH)
        held[rows] = weight[rows] * (
            is_running[rows] * (for_running / np.maximum(running, 1))[window]
            + (is_doubtful[rows] & is_read) * (for_doubtful / np.maximum(doubtful, 1))[window]
        )
        share = np.repeat(1 - (for_running + for_doubtful) / np.maximum(spent, 1), np.diff(cuts))
        rest = (np.diff(cpu_ns) * share).astype(np.int64)
        rests.append(Unsampled(read_ns[1:], np.full(len(rest), number), rest))

    # Only the process's clock has the threads that came and went between readings. It cannot be behind
    # theirs.
    read_ns, cpu_ns = clocks.whole
    is_read = (read_ns[0] < time_ns) & (time_ns <= read_ns[-1])
    spent = max(int(cpu_ns[-1] - cpu_ns[0]), by_threads)
    sampled, unsampled = int(held[is_read].sum()), sum(int(each.weight.sum()) for each in rests)
    if sampled + unsampled > spent:
        held = (held * (max(spent - unsampled, 0) / max(sampled, 1))).astype(np.int64)
    else:
        rest = (np.diff(cpu_ns) * (1 - (sampled + unsampled) / max(spent, 1))).astype(np.int64)
        rests.append(Unsampled(read_ns[1:], np.full(len(rest), clocks.main_thread), rest))
    return held, joined(rests)


def _from_their_start(clocks: Clocks) -> dict[int, Clock]:
    """A clock is written only when it has moved. So each gets the reading before, at which it stood still,
    and that of a thread which started later begins at 0."""
    filled, whole = {}, clocks.whole
    for number, (read_ns, cpu_ns) in clocks.of_thread.items():
        before = np.searchsorted(whole.time_ns, read_ns) - 1
        earlier_ns = whole.time_ns[np.maximum(before, 0)]
        is_gap = (before >= 0) & (earlier_ns > np.append(-1, read_ns[:-1]))
        at = np.flatnonzero(is_gap)
        filled[number] = Clock(
            np.insert(read_ns, at, earlier_ns[at]), np.insert(cpu_ns, at, np.append(0, cpu_ns)[at])
        )
    return filled
