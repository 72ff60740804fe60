"""Makes new stacks of a base and a part of a recorded stack."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from hotlens.binary.columns import Flags, Indexes
from hotlens.binary.integers import widened
from hotlens.binary.kernel import inlined_kernel, lean_kernel
from hotlens.binary.pairs import Pairs, PairTable, intern_pair, lacks_room
from hotlens.model.stacks import ROOT, Stacks

_Result = TypeVar("_Result")
_DEEPEST = 4096


class Grafts(NamedTuple):
    parent: Indexes  # of the recorded stacks
    frame: Indexes
    added: PairTable  # the parent and the frame of each new stack
    path: Indexes


class Grafter:
    def __init__(self, recorded: Stacks) -> None:
        self._recorded, self._added = recorded, Pairs()

    def run(self, work: Callable[[Grafts], _Result]) -> _Result:
        """Repeats it until it has had room for all its stacks."""
        recorded, room = self._recorded, 4 * _DEEPEST
        while True:
            table = self._added.make_room(room)
            result = work(Grafts(recorded.parent, recorded.frame, table, np.empty(_DEEPEST, np.int32)))
            if not lacks_room(table, _DEEPEST):
                return result
            room = 4 * len(self._added)

    def grafted(self, base: Indexes, top: Indexes, floor: Indexes) -> Indexes:
        """`floor` is for each recorded stack."""
        distinct = Pairs()
        rows = distinct.intern(base, top)
        bases, tops = (column.astype(np.int32) for column in distinct.columns())
        stacks = np.empty_like(bases)
        self.run(lambda grafts: _graft_all(grafts, bases, tops, floor[tops], stacks))
        return stacks[rows]

    def stacks(self) -> Stacks:
        parent, frame = (column.astype(np.int32) for column in self._added.columns())
        return Stacks(np.append(self._recorded.parent, parent), np.append(self._recorded.frame, frame))


@inlined_kernel
def graft(grafts: Grafts, base: int, top: int, floor: int) -> int:
    if base == ROOT and floor == ROOT:
        return top
    depth = 0
    while top > floor and depth < len(grafts.path):  # a parent comes before its children
        grafts.path[depth], top = grafts.frame[top], widened(grafts.parent[top])
        depth += 1
    if not lacks_room(grafts.added, depth):
        for level in range(depth - 1, -1, -1):
            base = len(grafts.parent) + intern_pair(grafts.added, base, widened(grafts.path[level]))
    return base


@lean_kernel
def _graft_all(grafts: Grafts, bases: Indexes, tops: Indexes, floors: Indexes, stacks: Indexes) -> None:
    for row in range(len(stacks)):
        stacks[row] = graft(grafts, widened(bases[row]), widened(tops[row]), widened(floors[row]))


def innermost_with(stacks: Stacks, of_frame: Flags) -> Indexes:
    """For each stack its innermost node whose frame has the flag, or ROOT."""
    found = np.zeros(len(stacks.parent), np.int32)
    _innermost_with(stacks.parent, stacks.frame, of_frame, found)
    return found


@lean_kernel
def _innermost_with(parent: Indexes, frame: Indexes, of_frame: Flags, found: Indexes) -> None:
    for node in range(1, len(parent)):
        found[node] = node if of_frame[frame[node]] else found[parent[node]]
