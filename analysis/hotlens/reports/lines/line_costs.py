"""The cost of the lines of some functions.

Call trees merge a function's frames, so lines are read from the stacks as recorded, under the rules
of the call tree: folded frames are their callers', and a continuation is not charged to the stack
that it ran on. A line therefore never costs more than its function.

With the stacks f:10;g:20 (3 samples), f:10;f:10;g:20 (1) and f:11 (2), line 10 of f has a total of 4, since
recursion counts once, and no self cost. Line 11 has 2 of each. This takes two steps: PlaceCosts cuts the
stacks down to the frames of the file's functions, once, and `by_line` adds those up after each edit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Indexes, Longs
from hotlens.model.stacks import ROOT, Role
from hotlens.model.trace import Trace
from hotlens.model.untold_awaits import UNTOLD
from hotlens.query.profile import Amounts, Profile, sum_by
from hotlens.query.views import nearest_kept


class LineCosts(NamedTuple):
    line: Longs
    self: Amounts
    total: Amounts | None  # None where the trace tells only which lines were innermost


class PlaceCosts:
    """The sampled places in some functions. This much does not change as their file is edited.

    A place is a row with the fields of a CodePlace.
    """

    def __init__(self, profile: Profile, functions: Sequence[int]) -> None:
        metric = profile.scope.metric
        assert metric is not None
        self._trace = trace = profile.scope.trace
        rows, count = profile.scope.rows(metric), len(trace.stacks.parent)
        stack = metric.stack[rows]
        own = Amounts(sum_by(stack, metric.weight[rows], count), metric.samples_by(stack, count, rows))
        left_out = Role.ADDED if profile.scope.filter.raw_stacks else Role.FOLDED
        is_chosen = np.isin(trace.frames.function, functions) & (trace.frames.role != left_out)
        ends_here = np.append(is_chosen, False)[trace.stacks.frame]  # by stack: its last frame is chosen
        self._total: Amounts | None = None
        places = (
            self._apportion(own, ends_here) if trace.line_ticks else self._gather(profile, own, ends_here)
        )
        self.places, place = np.unique(places, axis=0, return_inverse=True)
        self._place = place.reshape(-1)

    def by_line(self, line_of_place: Sequence[int | None]) -> LineCosts:
        """A sample counts once for a line, however often that is on its stack."""
        line = np.array([UNKNOWN if each is None else each for each in line_of_place], np.int64)[self._place]
        placed = np.flatnonzero(line != UNKNOWN)
        lines = np.unique(line[placed])
        group = np.searchsorted(lines, line)
        own = self._self.take(placed).grouped(group[placed], len(lines))
        if self._total is None:
            return LineCosts(lines, own, None)
        is_outermost, rows, above = line != UNKNOWN, placed, self._parent[placed]
        while len(rows):
            rows, above = rows[above >= 0], above[above >= 0]
            repeats = line[above] == line[rows]
            is_outermost[rows[repeats]] = False
            rows, above = rows[~repeats], self._parent[above[~repeats]]
        return LineCosts(lines, own, self._total.take(is_outermost).grouped(group[is_outermost], len(lines)))

    def self_weights(self) -> tuple[Longs, Longs]:
        """The places, and the self weight of each."""
        return self.places, sum_by(self._place, self._self.weight, len(self.places))

    def _gather(self, profile: Profile, own: Amounts, ends_here: Flags) -> Longs:
        """Makes a tree of the stacks that end here, with their costs, and returns the place of each."""
        trace, node = self._trace, profile.tree.node_of_stack
        above = np.maximum(trace.stacks.parent, ROOT)
        # Where the call tree has moved a continuation, it is cut from the stack that it ran on.
        above[(node != node[above]) & (profile.tree.parent[node] != node[above])] = ROOT
        nearest = nearest_kept(above, ends_here)
        chosen = np.flatnonzero(ends_here)
        number = np.where(ends_here, np.cumsum(ends_here) - 1, -1)
        parent = number[nearest[above[chosen]]]

        sampled = np.flatnonzero((own.samples > 0) & (nearest != ROOT))
        innermost = sampled[node[sampled] == node[nearest[sampled]]]
        below = own.take(sampled).grouped(number[nearest[sampled]], len(chosen))
        total = Amounts(_roll_up(parent, below.weight), _roll_up(parent, below.samples))
        kept = total.samples > 0
        self._self = own.take(innermost).grouped(number[nearest[innermost]], len(chosen)).take(kept)
        self._total = total.take(kept)
        self._parent = np.append(np.cumsum(kept) - 1, -1)[parent[kept]]
        return places_of(trace, trace.stacks.frame[chosen[kept]])

    def _apportion(self, own: Amounts, ends_here: Flags) -> Longs:
        """The ticks are sums over the whole recording, so they divide whatever part of it is chosen."""
        ticks = self._trace.line_ticks
        assert ticks is not None
        of_stack = sum_by(ticks.stack, ticks.ticks, len(ends_here))
        rows = np.flatnonzero(ends_here[ticks.stack] & (own.samples[ticks.stack] > 0) & (ticks.ticks > 0))
        rows = rows[np.argsort(ticks.stack[rows], kind="stable")]
        stack, running = ticks.stack[rows], np.cumsum(ticks.ticks[rows])
        upto = running - (running - ticks.ticks[rows])[np.searchsorted(stack, stack)]

        def divided(whole: Longs) -> Longs:
            """Rounding the running sums keeps each stack's sum exact."""
            ends = np.round(np.stack([upto - ticks.ticks[rows], upto]) / of_stack[stack] * whole[stack])
            parts: Longs = (ends[1] - ends[0]).astype(np.int64)
            return parts

        self._self = Amounts(divided(own.weight), divided(own.samples))
        return places_of(self._trace, self._trace.stacks.frame[stack], ticks.line[rows])


def places_of(trace: Trace, frame: Indexes, position: Indexes | None = None) -> Longs:
    """A row with the fields of a CodePlace for each frame, by default at its own position."""
    frames = trace.frames
    if position is None:
        position = (frames.line if trace.il_offsets is None else trace.il_offsets)[frame]
    function = frames.function[frame]
    scripts = [each for each in np.unique(function).tolist() if trace.functions[each].script]
    offset = np.where(np.isin(function, scripts) | (position == UNTOLD), frames.offset[frame], UNKNOWN)
    return np.stack([function, frames.body[frame], position, offset], axis=1).astype(np.int64)


def _roll_up(parent: Longs, own: Longs) -> Longs:
    """Sums of subtrees. Each round doubles the number of levels that are summed."""
    sums, above = own.copy(), parent
    while len(rows := np.flatnonzero(above >= 0)):
        sums += sum_by(above[rows], sums[rows], len(sums))
        above = np.append(above, -1)[above]
    return sums
