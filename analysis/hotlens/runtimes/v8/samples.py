"""Turns V8's samples into the metrics and the GC log.

V8 cannot walk the stack while it collects garbage, and logs no GC events. So a GC sample is charged
to the stack of a sample beside it, and a run of GC samples is taken for one pause.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import UNKNOWN, Flags, Indexes, Longs
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.named_stacks import NamedStacks, Runs
from hotlens.model.gc import Collections, GcLog, Pauses, Suspensions
from hotlens.model.notes import Note, counted
from hotlens.model.stacks import ROOT
from hotlens.model.trace import Metric
from hotlens.recipes.remedies import MEASURE_V8_GCS
from hotlens.runtimes.v8.functions import GARBAGE_COLLECTOR, Functions
from hotlens.runtimes.v8.waits import LONGEST_WAIT_FOR_A_CORE_NS, blocked_note

STACK_CAP = 255
TRUNCATED_ROOT = "[truncated]"
DEFAULT_INTERVAL_NS = 1_000_000
FEWEST_TO_MEASURE = 20
TELLING_SHARE = 0.02  # of CPU time: if more rests on judgement, it is an estimate
LATE = 3  # a sample is late after this many of the usual gaps

_GOLDEN_RATIO = 1.618033988749895
_NEIGHBOURS = 64  # on each side of a GC
_FURTHEST_CAUSE_NS = 25_000_000
_GCS_AT_ONCE = 10_000
_MOST_INTERVALS_APART = 10  # after a longer gap, the sample before says nothing about this one


class Times(NamedTuple):
    """When each sample was taken, and what it weighs."""

    time_ns: Longs
    wall_ns: Longs
    cpu_ns: Longs  # if it was neither idle nor blocked
    is_idle: Flags
    is_blocked: Flags  # by judgement, in a synchronous call
    is_cpu_estimated: bool  # even if none is blocked


class Samples(NamedTuple):
    """By thread, then by time."""

    thread: Indexes
    times: Times
    stack: Indexes  # of a GC sample: without the collector's frame, and so mostly the root
    is_gc: Flags
    is_capped: Flags


def gap_while_running(gaps_ns: Longs, interval_ns: int) -> int:
    """The interval that a sampler achieved, which on Windows can be 15 times the one asked for.

    It takes no samples while the thread is idle, so most gaps may be waits.
    """
    shortest = max(np.quantile(gaps_ns, 0.05, method="lower"), interval_ns)
    return int(np.quantile(gaps_ns[gaps_ns <= _MOST_INTERVALS_APART * shortest], 0.5, method="lower"))


def add_samples(
    builder: TraceBuilder,
    functions: Functions,
    named: NamedStacks,
    samples: Samples,
    allocating: NDArray[np.float64] | None = None,
) -> Indexes:
    """Finishes `named`, and returns each sample's final stack. `allocating` is how fast its function does."""
    times = samples.times
    follows = np.zeros(len(samples.thread), np.bool_)
    gaps = np.diff(times.time_ns)
    usual_gap = int(np.median(gaps[gaps > 0])) if (gaps > 0).any() else 0
    follows[1:] = (gaps <= _MOST_INTERVALS_APART * usual_gap) & (np.diff(samples.thread) == 0)
    gc_rows = np.flatnonzero(samples.is_gc)
    starts_run = ~(follows[gc_rows] & samples.is_gc[gc_rows - 1])
    first, run_of_row = gc_rows[starts_run], np.cumsum(starts_run) - 1

    # On a busy machine a GC often waits for a core, since it wakes helper threads.
    before = np.maximum.accumulate(np.where(samples.is_gc, 0, np.arange(len(follows))))[first]
    breaks = np.cumsum(~follows & (np.append(0, gaps) > LONGEST_WAIT_FOR_A_CORE_NS))
    was_running = (breaks[before] == breaks[first]) & (samples.thread[before] == samples.thread[first])
    was_running &= ~times.is_idle[before] & ~samples.is_gc[before]
    cause = before if allocating is None else _likely_causes(samples, allocating, first, before)
    borrowed = named.borrow(np.where(was_running, samples.stack[cause], ROOT), functions.are_scripts())
    stack, is_capped = samples.stack.copy(), samples.is_capped.copy()
    stackless = stack[gc_rows] == ROOT
    stack[gc_rows[stackless]] = borrowed[run_of_row[stackless]]
    is_capped[gc_rows[stackless]] = (samples.is_capped[cause] & (borrowed != ROOT))[run_of_row[stackless]]
    interrupted = stack[first]
    if len(gc_rows):
        collector = named.frames(functions.without_source(GARBAGE_COLLECTOR))
        stack[gc_rows] = named.extend(stack[gc_rows], Runs.single(np.repeat(collector, len(gc_rows))))
    named.finish(builder)
    stack = builder.put_under(TRUNCATED_ROOT, stack, is_capped)

    order = np.argsort(times.time_ns, kind="stable")
    running = order[~(times.is_idle | times.is_blocked)[order]]
    blocked = int(times.is_blocked.sum())
    for metric, estimated, rows, weight, whole in (
        ("cpu", times.is_cpu_estimated or blocked > 0, running, times.cpu_ns, "wall"),
        ("wall", False, order, times.wall_ns, None),
    ):
        columns = times.time_ns[rows], samples.thread[rows], stack[rows], weight[rows]
        builder.metrics.append(Metric(metric, "ms", estimated, *columns, part_of=whole))
    if blocked:
        builder.notes.append(blocked_note(blocked))
    builder.duration_ns = max(builder.duration_ns, int((times.time_ns + times.wall_ns).max()))

    pause_ns = np.zeros(len(first), np.int64)
    np.add.at(pause_ns, run_of_row, times.wall_ns[gc_rows])
    function = np.append(builder.frames.function, np.int32(UNKNOWN))[builder.stacks.frame[interrupted]]
    process = np.array([each.process for each in builder.threads], np.int32)[samples.thread[first]]
    builder.gc = _gc_log(process, samples.thread[first], times.time_ns[first], pause_ns, function)
    if len(gc_rows):
        builder.notes.append(sampled_gc_note(len(first)))
    if samples.is_capped.any():
        builder.notes.append(_stack_cap(int(samples.is_capped.sum())))
    return stack


def _likely_causes(samples: Samples, allocating: NDArray[np.float64], first: Longs, before: Longs) -> Longs:
    """For each GC, given its first sample and the one before, the sample whose stack it is charged to.

    An allocation sets a GC off. Where functions take turns faster than samples come, the sample just before
    is in any of them. So one nearby is drawn, by how near it is and how fast its function allocates.
    """
    others = np.flatnonzero(~samples.is_gc)
    if not len(others):
        return before
    steps = np.append(np.arange(-_NEIGHBOURS, 0), np.arange(_NEIGHBOURS))
    nearness = 1 / (np.abs(steps + 0.5) + 0.5) ** 2
    causes = before.copy()
    for gcs in np.array_split(np.arange(len(first)), len(first) // _GCS_AT_ONCE + 1):
        rows = others.take(np.searchsorted(others, first[gcs])[:, None] + steps, mode="clip")
        is_own = samples.thread[rows] == samples.thread[first[gcs], None]
        apart_ns = samples.times.time_ns[rows] - samples.times.time_ns[first[gcs], None]
        is_own &= apart_ns <= _FURTHEST_CAUSE_NS  # what ran after a wait did not set it off
        ends = np.cumsum(allocating[rows] * nearness * is_own, axis=1)
        drawn = (ends > ends[:, -1:] * spread(gcs)[:, None]).argmax(axis=1)
        causes[gcs] = np.where(ends[:, -1] > 0, rows[np.arange(len(gcs)), drawn], causes[gcs])
    return causes


def spread(numbers: Longs) -> NDArray[np.float64]:
    """For each a fraction, like a random one but the same each time, and evenly spread even over few."""
    return numbers.astype(np.float64) * _GOLDEN_RATIO % 1


def _gc_log(
    process: Indexes, thread: Indexes, start_ns: Longs, pause_ns: Longs, interrupted: Indexes
) -> GcLog:
    order = np.argsort(start_ns, kind="stable")
    start_ns, pause_ns = start_ns[order], pause_ns[order]
    unknown = np.full(len(order), UNKNOWN, np.int64)
    collections = Collections(
        process=process[order],
        number=unknown,
        generation=unknown,
        type=unknown.astype(np.int32),
        reason=unknown.astype(np.int32),
        start_ns=start_ns,
        pause_ns=pause_ns,
        suspend_ns=unknown,
        duration_ns=unknown,
        heap_count=unknown,
        labels=(),
    )
    pauses = Pauses(np.arange(len(order), dtype=np.int32), start_ns, start_ns + pause_ns)
    return GcLog(collections, pauses, True, interrupted[order], Suspensions(thread[order], unknown))


def sampled_gc_note(count: int) -> Note:
    return Note(
        "sampled-gc",
        f"Samples are all that tells of {counted(count, 'GC pause')}, and those shorter than the sampling "
        "interval may be missed. GC time is charged to the code that was running just before, or, where "
        "allocations were recorded, to the code that was allocating then.",
        f"{MEASURE_V8_GCS} Raw stacks show GC time on its own.",
        count,
    )


def _stack_cap(count: int) -> Note:
    return Note(
        "stack-cap",
        f"V8 cut the stacks of {counted(count, 'sample')} at its depth limit. They show under "
        f"{TRUNCATED_ROOT}, and the totals of their outer callers lack them.",
        "The limit cannot be raised. Self times are not affected.",
        count,
    )
