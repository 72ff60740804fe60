"""Flame graphs, built one depth at a time, so that nothing below a frame too thin to draw is visited.

A frame is all the call-tree nodes that one path of functions reaches. With the stacks main;a;c (3 samples)
and main;b;c (2), the graph has main (5), then a (3) and b (2), then a c under each. Inverted, the walk starts
at the leaves and goes to their callers: both nodes of c are one frame (5), then come a (3) and b (2).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hotlens.binary.columns import Flags, Longs
from hotlens.model.stacks import ROOT
from hotlens.query.profile import Amounts, Cost, Profile, sum_by

_MOST_LEVELS = 1000


@dataclass(frozen=True)
class Flame:
    """One row for each frame. Row 0 holds all the others, and depths never decrease."""

    parent: Longs  # -1 for row 0
    function: Longs  # -1 for row 0
    depth: Longs
    total: Amounts
    own: Amounts  # self cost; inverted, that is all of a first frame and nothing of its callers
    onward: Longs  # the weight that goes on to the next depth, whether or not that has frames for it


class _Walk:
    """The call-tree nodes that make up the frames of one depth: a walk from the root, or from the leaves."""

    def __init__(self, profile: Profile, inverted: bool, hidden: int | None) -> None:
        self._profile, self._tree, self._inverted = profile, profile.tree, inverted
        self._at_start = True
        if inverted:
            nodes = np.flatnonzero(profile.node_self.samples > 0)
        else:
            nodes, _ = profile.children_of(np.array([ROOT]))
        self._nodes = nodes if hidden is None else nodes[self._tree.function[nodes] != hidden]
        self.total = (profile.node_self if inverted else profile.node_total).take(self._nodes)
        self.above = np.zeros(len(self._nodes), np.int64)  # for each node, its frame one depth up

    @property
    def function(self) -> Longs:
        return self._tree.function[self._nodes].astype(np.int64)

    @property
    def own(self) -> Amounts:
        if not self._inverted:
            return self._profile.node_self.take(self._nodes)
        nothing = np.zeros(len(self._nodes), np.int64)
        return self.total if self._at_start else Amounts(nothing, nothing)

    @property
    def onward(self) -> Longs:
        if self._inverted:
            return np.where(self._tree.parent[self._nodes] == ROOT, 0, self.total.weight)
        return self.total.weight - self._profile.node_self.weight[self._nodes]

    def descend(self, chosen: Flags, frame: Longs) -> None:
        """Go on from the chosen nodes, each of which has become part of a frame."""
        self._at_start = False
        if self._inverted:
            callers = self._tree.parent[self._nodes]
            chosen = chosen & (callers != ROOT)
            self._nodes, self.above = callers[chosen].astype(np.int64), frame[chosen]
            self.total = self.total.take(chosen)
            return
        self._nodes, parents = self._profile.children_of(self._nodes[chosen])
        self.above = frame[chosen][parents]
        self.total = self._profile.node_total.take(self._nodes)


def flame(
    profile: Profile, inverted: bool, path: Sequence[int], least_share: float, limit: int, hidden: int | None
) -> Flame:
    """The frames of `path`, and the heaviest below it that have at least `least_share` of its weight.

    A path that has no samples here is followed as far as it has some, and nothing lies below it.
    """
    walk = _Walk(profile, inverted, hidden)
    whole, none, zero = walk.total.sum(), np.array([-1]), np.array([0])
    everything = Amounts(np.array([whole.weight]), np.array([whole.samples]))
    levels = [Flame(none, none, zero, everything, Amounts(zero, zero), everything.weight)]
    levels += _levels(walk, len(profile.scope.trace.functions), path, least_share, limit)

    def joined(columns: list[Amounts]) -> Amounts:
        return Amounts(np.hstack([c.weight for c in columns]), np.hstack([c.samples for c in columns]))

    total, own = joined([each.total for each in levels]), joined([each.own for each in levels])
    # Ties keep their order, so a frame is never kept without its parent.
    rows = np.sort(np.argsort(-total.weight, kind="stable")[:limit])
    parent = np.searchsorted(rows, np.hstack([each.parent for each in levels])[rows])
    parent[0] = -1
    function = np.hstack([each.function for each in levels])
    depth = np.hstack([each.depth for each in levels])
    onward = np.hstack([each.onward for each in levels])
    return Flame(parent, function[rows], depth[rows], total.take(rows), own.take(rows), onward[rows])


def _levels(
    walk: _Walk, function_count: int, path: Sequence[int], least_share: float, limit: int
) -> Iterator[Flame]:
    row_count, least = 1, walk.total.sum().weight * least_share
    heaviest = np.zeros(0, np.int64)
    for level in range(len(path) + _MOST_LEVELS):
        keys, group = _distinct(walk.above * function_count + walk.function)
        total = walk.total.grouped(group, len(keys))
        parent, function = np.divmod(keys, function_count)
        kept = function == path[level] if level < len(path) else total.weight >= least
        if not kept.any():
            return
        weights = total.weight[kept]
        yield Flame(
            parent[kept],
            function[kept],
            np.full(len(weights), level + 1),
            total.take(kept),
            walk.own.grouped(group, len(keys)).take(kept),
            sum_by(group, walk.onward, len(keys))[kept],
        )
        heaviest = np.append(heaviest, weights)
        if level < len(path):
            least = int(weights[0]) * least_share
        elif len(heaviest) > limit:  # a frame must beat the lightest of these to be kept
            heaviest = np.partition(heaviest, -limit)[-limit:]
            least = max(least, int(heaviest[0]) + 1)
        walk.descend(kept[group], (row_count - 1 + np.cumsum(kept))[group])
        row_count += len(weights)


def _distinct(keys: Longs) -> tuple[Longs, Longs]:
    """As np.unique with its inverse, but without a sort where the keys lie close together."""
    if len(keys) == 0 or np.ptp(keys) > 8 * len(keys):
        return np.unique(keys, return_inverse=True)
    least = keys.min()
    present = np.bincount(keys - least) > 0
    return least + np.flatnonzero(present), (np.cumsum(present) - 1)[keys - least]


def frame_cost(profile: Profile, inverted: bool, path: Sequence[int]) -> Cost:
    walk = _Walk(profile, inverted, None)
    for function in path[:-1]:
        walk.descend(walk.function == function, walk.above)
    last = walk.function == path[-1]
    return Cost(walk.own.take(last).sum(), walk.total.take(last).sum())


def same_frames(graph: Flame, other: Profile, inverted: bool, hidden: int | None, match: Longs) -> Amounts:
    """Each frame's total in another profile. `match` gives its functions' ids in the graph, or -1."""
    walk = _Walk(other, inverted, hidden)
    count = len(graph.parent)
    stride = max(int(match.max(initial=0)), int(graph.function.max())) + 2
    keys = graph.parent * stride + graph.function + 1
    order = np.argsort(keys)
    whole = walk.total.sum()
    found = Amounts(np.zeros(count, np.int64), np.zeros(count, np.int64))
    found.weight[0], found.samples[0] = whole
    while len(walk.above):
        wanted = walk.above * stride + match[walk.function] + 1
        row = order[np.minimum(np.searchsorted(keys[order], wanted), count - 1)]
        chosen = keys[row] == wanted
        level = walk.total.take(chosen).grouped(row[chosen], count)
        found = Amounts(found.weight + level.weight, found.samples + level.samples)
        walk.descend(chosen, row)
    return found


def left_out(graph: Flame) -> Longs:
    """For each frame, the weight of the frames just below it that the graph lacks."""
    return graph.onward - sum_by(graph.parent[1:], graph.total.weight[1:], len(graph.parent))


def starts(graph: Flame) -> Longs:
    """Where each frame begins, in weight from the left, with the heaviest of siblings first."""
    start = np.zeros(len(graph.parent), np.int64)
    free = start.copy()
    for row in np.lexsort((-graph.total.weight, graph.parent))[1:].tolist():
        parent = graph.parent[row]
        start[row] = free[row] = free[parent]
        free[parent] += graph.total.weight[row]
    return start
