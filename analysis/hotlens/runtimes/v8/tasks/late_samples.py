"""Moves samples back into the run in which they were taken.

V8 stamps a tick when another thread writes it to the log. That is a moment later, and on a busy machine many
milliseconds, so by its time alone a sample could go to whichever request came next.
"""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Indexes, Longs
from hotlens.binary.history import MISSING, History
from hotlens.ingest.named_stacks import nearest_flagged
from hotlens.ingest.tasks.graph import NONE
from hotlens.model.stacks import ROOT, Frames, Stacks
from hotlens.runtimes.v8.blocks import entry_nodes
from hotlens.runtimes.v8.samples import DEFAULT_INTERVAL_NS, Samples
from hotlens.runtimes.v8.tasks.events import Events, Kind
from hotlens.runtimes.v8.tasks.task_graph import Followed

_LATEST_NS = 100_000_000


def runs_at(events: Events, during: Indexes, thread: Indexes, time_ns: Longs) -> Indexes:
    last = History(events.thread, events.time_ns).latest(thread, time_ns)
    return np.where(last == MISSING, np.int32(NONE), during[last + 1])


def run_ends(events: Events, during: Indexes) -> Longs:
    """By each run's event; 0 if it has none."""
    ends, end_ns = np.flatnonzero(events.kind == Kind.END), np.zeros(len(during), np.int64)
    end_ns[during[ends]], end_ns[NONE] = events.time_ns[ends], 0
    return end_ns


def in_their_runs(
    samples: Samples, followed: Followed, stacks: Stacks, frames: Frames, is_outside: Flags
) -> Samples:
    """`is_outside` is for each frame."""
    events, state, thread, logged_ns = followed.events, followed.state, samples.thread, samples.times.time_ns
    function, is_outside = (
        np.append(frames.function, np.int32(UNKNOWN))[stacks.frame],
        is_outside[stacks.frame],
    )
    run, end_ns = runs_at(events, state.during, thread, logged_ns), run_ends(events, state.during)
    gap_ns = np.where(np.diff(thread, prepend=NONE) == 0, np.diff(logged_ns, prepend=0), _LATEST_NS)
    is_bunched = (gap_ns < DEFAULT_INTERVAL_NS / 2) | (np.roll(gap_ns, -1) < DEFAULT_INTERVAL_NS / 2)

    # One in the same call as the sample before is of that one's run, if it may well be late.
    innermost = nearest_flagged(stacks.parent, is_outside)[samples.stack]
    call = stacks.parent[innermost].astype(np.int64) << 32 | function[innermost]
    may_be_late = is_bunched | ((run != np.roll(run, 1)) & (gap_ns < 2 * DEFAULT_INTERVAL_NS))
    goes_on = may_be_late & (call == np.roll(call, 1)) & (innermost != ROOT) & (gap_ns < _LATEST_NS)
    own_run = run[np.maximum.accumulate(np.where(goes_on, 0, np.arange(len(run))))]

    # One in an async function that was resumed is of that function's last run.
    resumed = np.flatnonzero(followed.stacks.lone[state.wait[:-1]] != ROOT)
    key = events.thread[resumed].astype(np.int64) << 32 | function[followed.stacks.lone[state.wait[resumed]]]
    entry = function[entry_nodes(stacks.parent, is_outside)[samples.stack]].clip(0) * (innermost != ROOT)
    found = History(key, events.time_ns[resumed]).latest(thread.astype(np.int64) << 32 | entry, logged_ns)
    latest = np.append(resumed, NONE)[found]
    is_resumed = (latest != NONE) & (innermost != ROOT) & (logged_ns - end_ns[latest] < _LATEST_NS)
    own_run = np.where(is_resumed, latest, own_run)

    time_ns = np.where(end_ns[own_run] > 0, np.minimum(logged_ns, end_ns[own_run] - 1), logged_ns)
    # Any other that was held up since before its run began is nobody's.
    bunch = np.maximum.accumulate(np.where(gap_ns < DEFAULT_INTERVAL_NS / 2, 0, np.arange(len(run))))
    is_lost = is_bunched & ~is_resumed & (own_run == run) & (run != NONE) & (run != run[bunch - 1])
    time_ns[is_lost] = np.maximum(events.time_ns[run[is_lost]] - 1, 0)
    for each in np.unique(thread).tolist():  # they were taken in the order in which they were logged
        rows = np.flatnonzero(thread == each)[::-1]
        time_ns[rows] = np.minimum.accumulate(time_ns[rows])
    return samples._replace(times=samples.times._replace(time_ns=np.maximum(time_ns, 0)))
