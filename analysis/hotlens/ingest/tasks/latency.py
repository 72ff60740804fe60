"""The rows of the metric `latency`: every moment of every task, once, on its logical stack.

Each task is walked from the outside in. While it awaits a task that has a window (windows.py), that task's
rows stand under the await, which has rows of its own only for the rest. Outside its windows a task is walked
as a root. While it runs, its rows are its thread's samples, which are yet to be grafted on their bases.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Indexes, Longs
from hotlens.binary.integers import widened
from hotlens.binary.kernel import inlined_kernel, lean_kernel
from hotlens.ingest.tasks.columns import empty_columns, first_rows
from hotlens.ingest.tasks.grafting import Grafter, Grafts, graft
from hotlens.ingest.tasks.graph import NONE, TaskGraph
from hotlens.ingest.tasks.owners import MOST_TASKS_DEEP, Groups, Owners
from hotlens.ingest.tasks.windows import Windows
from hotlens.model.requests import NO_REQUEST, Phase
from hotlens.model.stacks import ROOT

# A callee suspends a moment before its caller does. The thread's samples have that moment.
_UNWINDING_NS = 1_000_000
LONG_NS = 2_000_000  # a longer row of `wall` is a wait, and is cut to its segment
_UNSAMPLED_NS, _UNSAMPLED_SHARE = 5_000_000, 0.25  # more of a run than both is no accident of sampling
_WALKS_PER_TASK = 64
_TASK, _FROM, _UNTIL, _BASE, _DEPTH = range(5)


class ThreadSamples(NamedTuple):
    """By thread, then by time."""

    bounds: Longs
    time_ns: Longs
    weight: Longs
    stack: Indexes
    lasts: bool
    has_waits: bool  # if not, a gap between two may hide one


class Rows(NamedTuple):
    time_ns: Longs
    weight: Longs
    segment: Indexes
    stack: Indexes  # or the base of the sampled one
    sampled: Indexes  # a recorded stack, or NONE


class _Found(NamedTuple):
    filled: Longs  # one number, which goes on rising when there is no more room
    rows: Rows


class Walk(NamedTuple):
    graph: TaskGraph
    segments_of: Groups
    links_of: Groups
    windows: Windows
    owners: Owners
    samples: ThreadSamples
    unawaited: int  # the bases of roots
    in_parallel: int


def latency_rows(walk: Walk, grafter: Grafter) -> Rows:
    room = len(walk.graph.segments.task) + len(walk.graph.links.task) + len(walk.samples.time_ns)
    pending = np.empty((len(walk.graph.links.task) + 2, 5), np.int64)
    while True:
        found = _Found(np.zeros(1, np.int64), empty_columns(Rows, room))
        grafter.run(partial(_walk_roots, walk, pending, found))
        if (count := int(found.filled[0])) <= room:
            return first_rows(found.rows, count)
        room = count


@lean_kernel
def _walk_roots(walk: Walk, pending: Longs, found: _Found, grafts: Grafts) -> None:
    segments, windows, of_task = walk.graph.segments, walk.windows, walk.segments_of
    found.filled[0], allowance = 0, _WALKS_PER_TASK * (len(pending) + len(of_task.bounds))
    for task in range(len(of_task.bounds) - 1):
        if of_task.bounds[task] == of_task.bounds[task + 1]:
            continue
        first, last = of_task.rows[of_task.bounds[task]], of_task.rows[of_task.bounds[task + 1] - 1]
        since, end = segments.start_ns[first], walk.links_of.bounds[task + 1]
        for place in range(walk.links_of.bounds[task], end + 1):
            until = resumes = segments.end_ns[last]
            if place < end:
                link = walk.links_of.rows[place]
                until, resumes = windows.from_ns[link], windows.until_ns[link]
                if until == resumes:
                    continue
            if until - since > (_UNWINDING_NS if place < end else 0):
                base = walk.unawaited if walk.owners.link[first] == NONE else walk.in_parallel
                base = ROOT if walk.graph.tasks.is_thread[task] else base
                _push(pending, widened(0), task, since, until, base, widened(0))
                count = 1
                while count:
                    allowance -= 1
                    count = _walk(walk, grafts, pending, count - 1, allowance > 0, found)
            since = resumes


@inlined_kernel
def _push(pending: Longs, place: int, task: int, since: int, until: int, base: int, depth: int) -> None:
    pending[place, _TASK], pending[place, _FROM], pending[place, _UNTIL] = task, since, until
    pending[place, _BASE], pending[place, _DEPTH] = base, depth


@inlined_kernel
def _walk(walk: Walk, grafts: Grafts, pending: Longs, count: int, descends: bool, found: _Found) -> int:
    """Takes the last pending stretch of a task, and returns how many are pending then."""
    segments, links, windows, of_task = walk.graph.segments, walk.graph.links, walk.windows, walk.segments_of
    task, since, until = pending[count, _TASK], pending[count, _FROM], pending[count, _UNTIL]
    base, depth, none = pending[count, _BASE], pending[count, _DEPTH], widened(NONE)
    low, high = of_task.bounds[task], of_task.bounds[task + 1] - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if segments.end_ns[of_task.rows[middle]] <= since else (low, middle)
    for place in range(low, of_task.bounds[task + 1]):
        segment = widened(of_task.rows[place])
        start, end = min(max(segments.start_ns[segment], since), until), min(segments.end_ns[segment], until)
        if depth and start > since:  # what the task did here is lost, but its awaiter waited all the same
            _add(found, since, start - since, segment, base, none)
        if start >= until:
            break
        since = end
        if end <= start:
            continue
        if segments.phase[segment] == Phase.RUNS.value or segments.phase[segment] == Phase.DISPLACED.value:
            rest = end - start
            if segments.phase[segment] == Phase.RUNS.value:
                rest = _add_samples(
                    walk.samples, widened(segments.thread[segment]), start, end, segment, base, found
                )
            is_idle = walk.graph.tasks.is_thread[task] and walk.owners.request[segment] == NO_REQUEST
            if rest and not is_idle and not segments.is_open[segment]:
                lone = widened(walk.graph.tasks.lone_stack[task])
                _add(found, start, rest, segment, graft(grafts, base, lone, widened(ROOT)), none)
            continue
        stack = graft(grafts, base, widened(segments.top[segment]), widened(segments.floor[segment]))
        for at in range(windows.of_segment.bounds[segment], windows.of_segment.bounds[segment + 1]):
            link = windows.of_segment.rows[at]
            inner_start, inner_end = max(windows.from_ns[link], start), min(windows.until_ns[link], end)
            if inner_end > inner_start and descends and count < len(pending):
                if end > inner_end:
                    _add(found, inner_end, end - inner_end, segment, stack, none)
                inner = base
                if depth < MOST_TASKS_DEEP:
                    inner = graft(grafts, stack, widened(links.top[link]), widened(links.floor[link]))
                _push(pending, count, widened(links.task[link]), inner_start, inner_end, inner, depth + 1)
                count, end = count + 1, inner_start
        if end > start:
            _add(found, start, end - start, segment, stack, none)
    return count


@inlined_kernel
def _add_samples(
    samples: ThreadSamples, thread: int, start: int, end: int, segment: int, base: int, found: _Found
) -> int:
    """Returns the time that they leave unexplained, if that is notable."""
    first, last = samples.bounds[thread], samples.bounds[thread + 1]
    if len(samples.time_ns) == 0:
        return end - start
    rest = end - start
    for row in range(max(first_from(samples.time_ns, first, last, start) - 1, first), last):
        time, weight = samples.time_ns[row], samples.weight[row]
        if time >= end:
            break
        if samples.lasts and weight > LONG_NS:
            time, weight = max(time, start), min(time + weight, end) - max(time, start)
        if time >= start and weight > 0:
            _add(found, time, weight, segment, base, widened(samples.stack[row]))
            rest -= weight
    return rest if rest > max(_UNSAMPLED_NS, _UNSAMPLED_SHARE * (end - start)) else 0


@inlined_kernel
def first_from(time_ns: Longs, low: int, high: int, wanted: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if time_ns[middle] < wanted else (low, middle)
    return low


@inlined_kernel
def _add(found: _Found, time: int, weight: int, segment: int, stack: int, sampled: int) -> None:
    row, rows = found.filled[0], found.rows
    found.filled[0] += 1
    if row < len(rows.time_ns):
        rows.time_ns[row], rows.weight[row] = time, weight
        rows.segment[row], rows.stack[row], rows.sampled[row] = segment, stack, sampled
