"""Builds the stack tree from frames whose functions are already known.

Make frames with `frames`, stacks of them with `add`, `add_tree` or `extend`, and call `finish`.
Equal frames and equal stacks get equal numbers. Everything works on whole columns.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hotlens.binary.columns import UNKNOWN, Flags, Indexes, Longs
from hotlens.binary.integers import widened
from hotlens.binary.kernel import kernel, lean_kernel
from hotlens.binary.pairs import Pairs
from hotlens.binary.prefix_tree import Nodes, PrefixTree, child_of, is_full
from hotlens.ingest.builder import TraceBuilder, mark_ancestors
from hotlens.model.stacks import ROOT, Frames, Role, Stacks


class Runs(NamedTuple):
    """For each row `frames[start : start + length]`, outermost first."""

    frames: Indexes
    start: Longs
    length: Longs

    @staticmethod
    def end_to_end(frames: Indexes, lengths: Longs) -> "Runs":
        return Runs(frames, np.cumsum(lengths) - lengths, lengths)

    @staticmethod
    def single(frames: Indexes) -> "Runs":
        """One frame for each row, or none where it is negative."""
        return Runs(frames, np.arange(len(frames)), (frames >= 0).astype(np.int64))

    def take(self, rows: Longs | Indexes) -> "Runs":
        """A negative row gives an empty run."""
        rows = np.maximum(rows, -1)
        return Runs(self.frames, np.append(self.start, 0)[rows], np.append(self.length, 0)[rows])


class NamedStacks:
    def __init__(self) -> None:
        self._symbols, self._addresses, self._frames = Pairs(), Pairs(), Pairs()
        self._tree = PrefixTree()

    def frames(
        self,
        function: ArrayLike,
        *,
        body: ArrayLike = 0,
        role: ArrayLike = Role.PLAIN,
        line: ArrayLike = UNKNOWN,
        address: ArrayLike = 0,
        offset: ArrayLike = UNKNOWN,
    ) -> Indexes:
        """Number frames, given as the columns of Frames. A single value stands for a whole column."""
        given = (function, body, role, line, address, offset)
        functions, bodies, roles, lines, addresses, offsets = (
            column.copy()
            for column in np.broadcast_arrays(*(np.array(each, np.int64, ndmin=1) for each in given))
        )
        symbols = self._symbols.intern(functions << 32 | bodies, lines << 8 | roles)
        return self._frames.intern(symbols, self._addresses.intern(addresses, offsets))

    def add(self, runs: Runs) -> Indexes:
        """The stack of each run; the root for an empty one."""
        return self.extend(np.full(len(runs.start), ROOT, np.int32), runs)

    def extend(self, stacks: Indexes, runs: Runs) -> Indexes:
        """Each stack with a run of callees on top."""
        return self._grow(stacks, np.full(len(stacks), -1, np.int32), runs)

    def add_tree(self, parent: Indexes, runs: Runs) -> Indexes:
        """The stack of each node of a tree. A parent is an earlier row, or negative."""
        return self._grow(np.full(len(parent), ROOT, np.int32), parent, runs)

    def borrow(self, stacks: Indexes, may_end: Flags) -> Indexes:
        """Copies that raw stacks leave out, for samples that were recorded without a stack.

        Each ends at its innermost frame of a function that is flagged in `may_end`.
        """
        tree, frames = self.tables()
        shown = frames.role != Role.FOLDED
        can_end = np.append(may_end[frames.function] & shown, False)[tree.frame]
        ends = nearest_flagged(tree.parent, can_end)[stacks]
        needed = np.zeros(len(tree.parent), np.bool_)
        needed[ends] = True
        mark_ancestors(tree.parent, needed)
        offset = np.where(
            frames.line == UNKNOWN, UNKNOWN, frames.offset
        )  # minified code needs it for its lines
        twins = self.frames(
            frames.function, body=frames.body, role=Role.ADDED, line=frames.line, offset=offset
        )
        twin_of_node = np.append(np.where(shown, twins, -1), -1)[tree.frame].astype(np.int32)
        row = (np.cumsum(needed) - 1).astype(np.int32)
        parent = np.where(tree.parent >= 0, row[tree.parent], -1)[needed]
        copies: Indexes = self.add_tree(parent, Runs.single(twin_of_node[needed]))[row[ends]]
        return copies

    def tables(self) -> tuple[Stacks, Frames]:
        symbol, place = self._frames.columns()
        code, position = (column[symbol] for column in self._symbols.columns())
        address, offset = (column[place] for column in self._addresses.columns())
        frames = Frames(
            (code >> 32).astype(np.int32),
            code.astype(np.int32),
            address,
            offset,
            position.astype(np.uint8),
            (position >> 8).astype(np.int32),
        )
        return Stacks(self._tree.parent.astype(np.int32), self._tree.label.astype(np.int32)), frames

    def finish(self, builder: TraceBuilder) -> None:
        builder.stacks, builder.frames = self.tables()

    def _grow(self, base: Indexes, parent: Indexes, runs: Runs) -> Indexes:
        stacks, parent, frames = (column.astype(np.int32) for column in (base, parent, runs.frames))
        start, length, done = runs.start.astype(np.int64), runs.length.astype(np.int64), 0
        while done < len(stacks):
            nodes = self._tree.make_room(int(length[done]))
            done = _grow(nodes, stacks, parent, frames, start, length, done)
        return stacks


@lean_kernel
def _grow(
    nodes: Nodes, stacks: Indexes, parent: Indexes, frames: Indexes, start: Longs, count: Longs, first: int
) -> int:
    """Goes on until room runs out, and returns how many rows are done."""
    for row in range(first, len(stacks)):
        if is_full(nodes, count[row]):
            return row
        node = widened(stacks[parent[row] if parent[row] >= 0 else row])
        for at in range(start[row], start[row] + count[row]):
            node = child_of(nodes, node, widened(frames[at]))
        stacks[row] = node
    return len(stacks)


@kernel
def nearest_flagged(parent: Indexes, flagged: Flags) -> Indexes:
    """For each node the nearest flagged one on its path, or the root."""
    nearest = np.zeros(len(parent), np.int32)
    for node in range(1, len(parent)):
        nearest[node] = node if flagged[node] else nearest[parent[node]]
    return nearest
