"""Finds in V8's samples the stretches in which one callback kept the event loop.

A *run* is the samples in a row that have the same outermost function outside the runtime. Next to no time
passes between two calls of a callback, so a run may also be many calls. That shows where a sample does fall
between two of them, and the same work goes on right after it.
"""

import re
from collections.abc import Mapping

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Indexes, Longs
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.named_stacks import nearest_flagged
from hotlens.model.code import NO_MODULE
from hotlens.model.event_loop import SHORTEST_BLOCK_MS, USUAL_BLOCK_MS, Bounds, LoopStretches
from hotlens.model.stacks import ROOT, Frames
from hotlens.runtimes.v8.names import BUILT_IN
from hotlens.runtimes.v8.samples import Samples
from hotlens.runtimes.v8.waits import LONGEST_WAIT_FOR_A_CORE_NS

_SCHEDULER = re.compile(r"timers|task_queues")  # they take microseconds from one callback to the next
_MOST_LOST_FRAMES = 3  # in a row
_RIGHT_AFTER_NS = 20_000_000
# Where idle time has no samples, only its length tells it from a wait for a core.
_LONGEST_UNMARKED_GAP_NS = 30_000_000
_LEAST_SAMPLED_SHARE = 0.3


def frames_outside_runtime(builder: TraceBuilder, frames: Frames) -> Flags:
    """For each frame, whether it is JavaScript of the program or its packages; and False for no frame."""
    is_built_in = [module.path.startswith(BUILT_IN) for module in builder.modules]
    flags = [
        bool(f.script) and (f.module == NO_MODULE or not is_built_in[f.module]) for f in builder.functions
    ]
    return np.append(np.array(flags, np.bool_)[frames.function], False)


def entry_nodes(parent: Indexes, is_flagged: Flags) -> Indexes:
    """For each node the outermost flagged one on its path, or the root."""
    return nearest_flagged(parent, is_flagged & (nearest_flagged(parent, is_flagged)[parent] == ROOT))


def add_stretches(
    builder: TraceBuilder, samples: Samples, stack: Indexes, beats_ns: Mapping[int, Longs] | None = None
) -> None:
    """`stack` is each sample's in the builder. `beats_ns` are times at which a thread's loop came round."""
    if not any(note.code == "no-times" for note in builder.notes):
        builder.loop_stretches = _stretches(builder, samples, stack, beats_ns or {})


def with_timed(sampled: LoopStretches, thread: Indexes, start_ns: Longs, end_ns: Longs) -> LoopStretches:
    """Given every callback, each thread's in order. The samples still tell of the time before the first,
    and of one that the recording's end cut short."""
    sampled_start_ns, sampled_end_ns = sampled.start_ns.copy(), sampled.end_ns.copy()
    for each in np.unique(thread).tolist():
        since_ns, until_ns, own = (
            start_ns[thread == each][0],
            end_ns[thread == each][-1],
            sampled.thread == each,
        )
        sampled_end_ns[own & (sampled.start_ns < since_ns) & (sampled.end_ns > since_ns)] = since_ns
        sampled_start_ns[own & (sampled.start_ns >= since_ns) & (sampled.start_ns < until_ns)] = until_ns
    thread, bounds = (
        np.append(thread, sampled.thread),
        np.append(np.full(len(thread), Bounds.TIMED, np.uint8), sampled.bounds),
    )
    start_ns, end_ns = np.append(start_ns, sampled_start_ns), np.append(end_ns, sampled_end_ns)
    kept = end_ns - start_ns >= SHORTEST_BLOCK_MS * 1e6
    return LoopStretches(thread[kept], start_ns[kept], end_ns[kept], bounds[kept])


def _stretches(
    builder: TraceBuilder, samples: Samples, stack: Indexes, beats_ns: Mapping[int, Longs]
) -> LoopStretches:
    parent, frame = builder.stacks.parent, builder.stacks.frame
    function = np.append(builder.frames.function, np.int32(UNKNOWN))[frame]
    is_outside = frames_outside_runtime(builder, builder.frames)[frame]
    is_script = np.array([*(bool(each.script) for each in builder.functions), False])[function]
    entry, innermost = entry_nodes(parent, is_outside)[stack], nearest_flagged(parent, is_outside)[stack]
    caller = entry_nodes(parent, is_script & ~is_outside)[np.maximum(parent[entry], ROOT)]

    # V8 now and then fails to walk a stack, so one sample without JavaScript proves nothing.
    times, is_mute = samples.times, samples.is_gc | samples.is_capped
    is_bare = (nearest_flagged(parent, is_script)[stack] == ROOT) & ~is_mute
    is_mute = is_mute | (is_bare & ~times.is_idle & ~np.roll(is_bare, 1) & ~np.roll(is_bare, -1))
    # It may also lose the innermost frame, which leaves only the caller if that is the callback's own.
    prior = np.maximum.accumulate(np.where((entry != ROOT) & ~samples.is_gc, np.arange(len(stack)), 0))
    was_innermost = (entry[prior] == innermost[prior]) & (np.arange(len(stack)) - prior <= _MOST_LOST_FRAMES)
    is_mute |= (entry == ROOT) & ~is_bare & was_innermost & (stack == parent[entry[prior]])
    del prior  # there may be millions of samples
    is_inside = (entry != ROOT) & ~is_mute
    if not len(rows := np.flatnonzero(is_inside)):
        return LoopStretches(np.empty(0, np.int32), rows, rows, np.empty(0, np.uint8))

    turn, has_beats = _turns(samples, beats_ns)
    marks_idle = np.isin(samples.thread, samples.thread[times.is_idle])
    gap_ns = times.time_ns - np.roll(times.time_ns + times.wall_ns, 1)
    is_late = gap_ns > np.where(marks_idle, LONGEST_WAIT_FOR_A_CORE_NS, _LONGEST_UNMARKED_GAP_NS)
    breaks = np.cumsum((~is_inside & ~is_mute) | (is_late & ~has_beats))
    starts = _changes(turn[rows], breaks[rows], function[entry[rows]])
    del gap_ns, breaks
    run, first, last = np.cumsum(starts) - 1, rows[starts], rows[np.roll(starts, -1)]
    start_ns, end_ns = times.time_ns[first], times.time_ns[last] + times.wall_ns[last]
    length_ns = end_ns - start_ns

    goes_on = ~_changes(turn[first], function[entry[first]]) & _are_alike(run, function[innermost[rows]])
    goes_on &= start_ns - np.roll(end_ns, 1) <= _RIGHT_AFTER_NS
    chain = np.cumsum(~goes_on) - 1
    is_scheduled = np.where(
        caller[first] == ROOT, ~has_beats[first], _in_scheduler(builder)[function[caller[first]]]
    )
    is_doubtful = np.bincount(chain, is_scheduled | (length_ns < USUAL_BLOCK_MS * 1e6)) > 0
    is_repeated = (is_doubtful & (np.bincount(chain) > 1))[chain]

    weights = np.append(0, np.cumsum(times.wall_ns))
    is_dense = weights[last + 1] - weights[first] >= _LEAST_SAMPLED_SHARE * length_ns
    kept = (length_ns >= SHORTEST_BLOCK_MS * 1e6) & (is_dense | (marks_idle | has_beats)[first])
    bounds = np.where(is_repeated, Bounds.REPEATED, Bounds.SAMPLED).astype(np.uint8)
    return LoopStretches(samples.thread[first][kept], start_ns[kept], end_ns[kept], bounds[kept])


def _turns(samples: Samples, beats_ns: Mapping[int, Longs]) -> tuple[Longs, Flags]:
    """For each sample a number that changes at each beat and with the thread, and whether it has beats."""
    turn = samples.thread.astype(np.int64) << 32
    for thread, beats in beats_ns.items():
        own = samples.thread == thread
        turn[own] += np.searchsorted(beats, samples.times.time_ns[own])
    return turn, np.isin(samples.thread, list(beats_ns))


def _changes(*columns: Longs | Indexes) -> Flags:
    changes: Flags = np.append(True, np.any([column[1:] != column[:-1] for column in columns], axis=0))
    return changes


def _are_alike(run: Longs, function: Indexes) -> Flags:
    """For each run: whether, of it and the one before, the shorter has the longer's commonest function."""
    pairs, counts = np.unique(run << 32 | function, return_counts=True)
    ranked = pairs[np.lexsort((-counts, pairs >> 32))]
    commonest, size = ranked[_changes(ranked >> 32)] & 2**32 - 1, np.bincount(run)
    this = np.arange(len(size))
    is_longer = size > size[this - 1]
    longer, shorter = np.where(is_longer, this, this - 1), np.where(is_longer, this - 1, this)
    return np.isin(shorter << 32 | commonest[longer], pairs)


def _in_scheduler(builder: TraceBuilder) -> Flags:
    """For each function, and for none."""
    flags = np.array([*(bool(_SCHEDULER.search(module.path)) for module in builder.modules), False])
    found: Flags = flags[[*(function.module for function in builder.functions), NO_MODULE]]
    return found
