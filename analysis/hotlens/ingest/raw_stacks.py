"""Distinct lists of addresses, kept as a tree until the code that they point into is known."""

import numpy as np

from hotlens.binary.kernel import lean_kernel
from hotlens.binary.prefix_tree import LABEL, PARENT, Nodes, PrefixTree, child_of, is_full
from hotlens.model.columns import Indexes, Longs

NO_STACK = 0
"""The number of the empty stack."""


class RawStacks:
    """A stack's number is that of its innermost node, whose label is an address."""

    def __init__(self) -> None:
        self.tree = PrefixTree()
        self.deepest = 0

    def intern(self, addresses: Longs, lengths: Longs) -> Indexes:
        """Number stacks that lie end to end in `addresses`, each with its innermost frame first."""
        return self.intern_at(addresses, np.cumsum(lengths) - lengths, lengths)

    def intern_at(self, addresses: Longs, starts: Longs, lengths: Longs) -> Indexes:
        longest = int(lengths.max(initial=0))
        self.deepest = max(self.deepest, longest)
        numbers, done = np.empty(len(lengths), np.int32), 0
        while done < len(lengths):
            done = _add(self.tree.make_room(longest), addresses, starts, lengths, numbers, done)
        return numbers

    def join(self, inner: Indexes, outer: Indexes) -> Indexes:
        """The stacks that have `inner` on top of `outer`."""
        joined, path, done = outer.copy(), np.empty(self.deepest, np.int64), 0
        while done < len(inner):
            done = _put_on_top(self.tree.make_room(len(path)), inner, joined, path, done)
        return joined

    def innermost(self, stacks: Indexes) -> Longs:
        """Each stack's first address, and 0 for the empty one."""
        return np.where(stacks == NO_STACK, 0, self.tree.label[stacks])

    def depths(self) -> Indexes:
        depths = np.zeros(len(self.tree), np.int32)
        _count_depths(self.tree.nodes, depths)
        return depths


@lean_kernel
def _add(nodes: Nodes, addresses: Longs, starts: Longs, lengths: Longs, numbers: Indexes, first: int) -> int:
    for stack in range(first, len(lengths)):
        if is_full(nodes, lengths[stack]):
            return stack
        node = NO_STACK + 0
        for at in range(starts[stack] + lengths[stack] - 1, starts[stack] - 1, -1):
            node = child_of(nodes, node, addresses[at])
        numbers[stack] = node
    return len(lengths)


@lean_kernel
def _put_on_top(nodes: Nodes, inner: Indexes, joined: Indexes, path: Longs, first: int) -> int:
    rows = nodes[1]
    for stack in range(first, len(inner)):
        if joined[stack] == NO_STACK:
            joined[stack] = inner[stack]
            continue
        node, depth = inner[stack] + 0, 0
        while node != NO_STACK:
            node, path[depth] = rows[node, PARENT], rows[node, LABEL]
            depth += 1
        if is_full(nodes, depth):
            return stack
        node = joined[stack] + 0
        for level in range(depth - 1, -1, -1):
            node = child_of(nodes, node, path[level])
        joined[stack] = node
    return len(inner)


@lean_kernel
def _count_depths(nodes: Nodes, depths: Indexes) -> None:
    for node in range(1, len(depths)):
        depths[node] = depths[nodes[1][node, PARENT]] + 1
