"""Finds when an awaited call began.

`await Load()` suspends only when Load does, and a stopwatch around it also counts what Load did before. No
event marks the call, but the thread's last samples before the await have the frame of the call, or of
the await, on their stacks.
"""

import numpy as np

from hotlens.binary.columns import Indexes, Longs
from hotlens.binary.history import History, take
from hotlens.binary.integers import widened
from hotlens.binary.kernel import lean_kernel
from hotlens.ingest.tasks.graph import TaskGraph
from hotlens.ingest.tasks.latency import ThreadSamples, first_from
from hotlens.model.requests import Phase
from hotlens.model.stacks import ROOT, Stacks

_WIDEST_GAP_NS = 3_000_000  # between samples of one call


def call_times(graph: TaskGraph, samples: ThreadSamples, stacks: Stacks) -> Longs:
    """For each segment; its start if no sample tells."""
    segments, links = graph.segments, graph.links
    called_ns = segments.start_ns.copy()
    if len(samples.time_ns) == 0:
        return called_ns
    rows = np.flatnonzero((links.floor != ROOT) & (segments.phase[links.segment] != Phase.RUNS))
    segment, frame = links.segment[rows], stacks.frame[links.floor[rows]]
    thread, start_ns = segments.thread[segment], segments.start_ns[segment]
    # The same call may have been made just before, for another await.
    site = thread.astype(np.int64) << 32 | frame
    earliest_ns = take(start_ns, History(site, start_ns).latest(site, start_ns - 1), 0)
    found_ns = start_ns.copy()
    _go_back(
        samples,
        stacks.parent,
        stacks.frame,
        thread,
        frame,
        stacks.frame[segments.top[segment]],
        earliest_ns,
        found_ns,
    )
    np.minimum.at(called_ns, segment, found_ns)
    return called_ns


@lean_kernel
def _go_back(
    samples: ThreadSamples,
    parents: Indexes,
    frames: Indexes,
    threads: Indexes,
    call_frames: Indexes,
    await_frames: Indexes,
    earliest_ns: Longs,
    found_ns: Longs,
) -> None:
    for call in range(len(threads)):
        first, last = samples.bounds[threads[call]], samples.bounds[threads[call] + 1]
        for row in range(first_from(samples.time_ns, first, last, found_ns[call]) - 1, first - 1, -1):
            time, node = samples.time_ns[row], widened(samples.stack[row])
            is_apart = time + samples.weight[row] + _WIDEST_GAP_NS < found_ns[call]
            if time < earliest_ns[call] or (is_apart and not samples.has_waits):
                break
            if parents[node] == ROOT:  # it has no stack, and tells nothing
                continue
            while node != ROOT and frames[node] != call_frames[call] and frames[node] != await_frames[call]:
                node = widened(parents[node])
            if node == ROOT:
                break
            found_ns[call] = time
