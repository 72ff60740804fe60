"""Puts numbered stacks of addresses into a tree, on a thread of its own, while the reader reads on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Indexes, Longs
from hotlens.binary.integers import widened
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.prefix_tree import LABEL, PARENT, Nodes, PrefixTree, child_of, is_full
from hotlens.binary.two_cores import Behind
from hotlens.model.stacks import ROOT

_MOST_WAITING = 16


class AddressTree(NamedTuple):
    nodes: PrefixTree  # whose labels are addresses
    node_of_stack: Indexes


class TreeGrower:
    """Stacks are numbered in the order in which they are given. It keeps the arrays that it is given."""

    def __init__(self) -> None:
        self._tree, self._node_of_stack, self._count = PrefixTree(), np.empty(0, np.int32), 0
        self._behind = Behind(_MOST_WAITING)

    def add(self, addresses: Longs, lengths: Longs) -> None:
        """The stacks lie end to end, each with its innermost frame first."""
        ends = np.cumsum(lengths)
        self._later(lengths, lambda nodes, new, done: _add(nodes, addresses, ends, lengths, new, done))

    def add_joined(self, inner: Indexes, outer: Indexes, inner_lengths: Longs) -> None:
        path = np.empty(inner_lengths.max(), np.int64)
        self._later(
            inner_lengths,
            lambda nodes, new, done: _put_on_top(nodes, self._node_of_stack, inner, outer, path, new, done),
        )

    def finish(self) -> AddressTree:
        self._behind.finish()
        return AddressTree(self._tree, self._node_of_stack[: self._count])

    def _later(self, lengths: Longs, grow: Callable[[Nodes, Indexes, int], int]) -> None:
        """`grow` goes on until room runs out, and returns how many stacks are done."""

        def work() -> None:
            first, done = self._count, 0
            self._count += len(lengths)
            if self._count > len(self._node_of_stack):
                self._node_of_stack = np.pad(self._node_of_stack, (0, self._count))
            while done < len(lengths):
                done = grow(self._tree.make_room(int(lengths[done])), self._node_of_stack[first:], done)

        self._behind.do(work)


@lean_kernel
def _add(nodes: Nodes, addresses: Longs, ends: Longs, lengths: Longs, new: Indexes, first: int) -> int:
    for stack in range(first, len(lengths)):
        if is_full(nodes, lengths[stack]):
            return stack
        node = widened(ROOT)
        for level in range(lengths[stack]):
            node = child_of(nodes, node, addresses[ends[stack] - 1 - level])
        new[stack] = node
    return len(lengths)


@lean_kernel
def _put_on_top(
    nodes: Nodes,
    node_of_stack: Indexes,
    inner: Indexes,
    outer: Indexes,
    path: Longs,
    new: Indexes,
    first: int,
) -> int:
    rows = nodes[1]
    for stack in range(first, len(inner)):
        node, depth = widened(node_of_stack[inner[stack]]), 0
        while node != ROOT:
            node, path[depth] = rows[node, PARENT], rows[node, LABEL]
            depth += 1
        if is_full(nodes, depth):
            return stack
        node = widened(node_of_stack[outer[stack]])
        for level in range(depth - 1, -1, -1):
            node = child_of(nodes, node, path[level])
        new[stack] = node
    return len(inner)
