"""Gives each segment its logical stack and its request, by following links outwards.

A task's *base* is the stack that stands under its own frames: that of the segment that it is linked to, and
the frames between. Each link is worked out once, after the links that it rests on.
"""

from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Bytes, Indexes, Longs
from hotlens.binary.grouping import grouped
from hotlens.binary.integers import widened
from hotlens.binary.kernel import lean_kernel
from hotlens.ingest.tasks.grafting import Grafter, Grafts, graft
from hotlens.ingest.tasks.graph import NONE, TaskGraph
from hotlens.model.requests import NO_REQUEST, Phase
from hotlens.model.stacks import ROOT

MOST_TASKS_DEEP = 200
"""Beyond that a task shares its awaiter's base, so endless recursion makes no endless stack."""

_UNSEEN, _WANTED, _HOLDS, _FAILS = range(4)


class Groups(NamedTuple):
    """Rows by a number, such as their task."""

    rows: Indexes
    bounds: Longs


class Owners(NamedTuple):
    """For each segment."""

    base: Indexes
    stack: Indexes  # the base and the segment's own frames
    request: Indexes
    link: Indexes  # or NONE


class _Linked(NamedTuple):
    """For each link."""

    state: Bytes
    base: Indexes
    request: Indexes
    depth: Indexes


def rows_by(number: Indexes, count: int) -> Groups:
    rows, bounds = grouped(number)
    return Groups(rows, np.pad(bounds, (0, count + 1 - len(bounds)), "edge"))


def find_owners(
    graph: TaskGraph, links: Groups, task_end_ns: Longs, spans: Longs, unawaited: int, grafter: Grafter
) -> Owners:
    """`spans` has a row with the start and the end of each request. `unawaited` is the base of a task
    without a link."""
    count, link_count = len(graph.segments.task), len(graph.links.task)
    owners = Owners(*(np.empty(count, np.int32) for _ in Owners._fields))

    def work(grafts: Grafts) -> None:
        linked = _Linked(np.zeros(link_count, np.uint8), *np.empty((3, link_count), np.int32))
        _choose_links(graph, links, owners.link)
        pending = np.empty(link_count + 1, np.int32)
        _follow(graph, task_end_ns, spans, unawaited, grafts, linked, pending, owners)

    grafter.run(work)
    return owners


@lean_kernel
def _choose_links(graph: TaskGraph, links: Groups, chosen: Indexes) -> None:
    """The first whose await has not ended. Work after the last is nobody's."""
    segments, targets = graph.segments, graph.links.segment
    for segment in range(len(chosen)):
        task = segments.task[segment]
        low, high = links.bounds[task], links.bounds[task + 1]
        while low < high:
            middle = (low + high) >> 1
            target = targets[links.rows[middle]]
            is_over = segments.end_ns[target] <= segments.start_ns[segment]
            if is_over and segments.phase[target] != Phase.RUNS.value:
                low = middle + 1
            else:
                high = middle
        link = links.rows[low] if low < links.bounds[task + 1] else NONE
        is_early = link != NONE and segments.end_ns[segment] <= segments.start_ns[targets[link]]
        chosen[segment] = NONE if is_early and not graph.links.is_part[link] else link


@lean_kernel
def _follow(
    graph: TaskGraph,
    task_end_ns: Longs,
    spans: Longs,
    unawaited: int,
    grafts: Grafts,
    linked: _Linked,
    pending: Indexes,
    owners: Owners,
) -> None:
    segments, links = graph.segments, graph.links
    for first in range(len(segments.task)):
        # Outwards to a link that is known. One that is wanted already closes a loop, and counts as none.
        count, segment = 0, first
        while owners.link[segment] != NONE and linked.state[owners.link[segment]] == _UNSEEN:
            link = widened(owners.link[segment])
            linked.state[link], pending[count] = _WANTED, segment
            count, segment = count + 1, widened(links.segment[link])
        while True:
            link = widened(owners.link[segment])
            base = ROOT if graph.tasks.is_thread[segments.task[segment]] else unawaited
            request, depth = widened(segments.request[segment]), 0
            if link != NONE and linked.state[link] == _HOLDS:
                base, depth, outer = (
                    widened(linked.base[link]),
                    widened(linked.depth[link]),
                    linked.request[link],
                )
                # A request that awaits an older task is not given what that did before.
                if (
                    request == NO_REQUEST
                    and outer != NO_REQUEST
                    and segments.start_ns[segment] >= spans[outer, 0]
                ):
                    request = widened(outer)
            else:
                owners.link[segment] = NONE
            stack = graft(grafts, base, widened(segments.top[segment]), widened(segments.floor[segment]))
            owners.base[segment], owners.stack[segment], owners.request[segment] = base, stack, request
            if count == 0:
                break
            count -= 1
            inner = widened(pending[count])
            link, holds = widened(owners.link[inner]), True
            if segments.phase[segment] == Phase.RUNS.value:
                task = segments.task[inner]
                holds = (
                    links.is_part[link] if request == NO_REQUEST else task_end_ns[task] <= spans[request, 1]
                )
            if depth < MOST_TASKS_DEEP:
                base = graft(grafts, stack, widened(links.top[link]), widened(links.floor[link]))
            linked.state[link] = _HOLDS if holds else _FAILS
            linked.base[link], linked.request[link], linked.depth[link] = base, request, depth + 1
            segment = inner
