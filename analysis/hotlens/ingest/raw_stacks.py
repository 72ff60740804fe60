"""Distinct lists of addresses, kept as a tree until the code that they point into is known."""

import numpy as np

from hotlens.binary.kernel import lean_kernel
from hotlens.binary.pairs import Pairs
from hotlens.binary.prefetch import prefetch
from hotlens.binary.prefix_tree import LABEL, PARENT, Nodes, PrefixTree, child_of, is_full
from hotlens.model.columns import Indexes, Longs

NO_STACK = 0
"""The number of the empty stack."""


class RawStacks:
    """A stack's number is that of its innermost node, whose label is an address."""

    def __init__(self) -> None:
        self.tree = PrefixTree()
        self._deepest = 0
        # Most stacks recur, and one lookup of a fingerprint costs far less than a walk down the tree.
        self._fingerprints = Pairs()
        self._of_fingerprint = np.empty(0, np.int32)

    def intern(self, addresses: Longs, lengths: Longs) -> Indexes:
        """Number stacks that lie end to end in `addresses`, each with its innermost frame first."""
        return self.intern_at(addresses, np.cumsum(lengths) - lengths, lengths)

    def intern_at(self, addresses: Longs, starts: Longs, lengths: Longs) -> Indexes:
        firsts, seconds = np.empty((2, len(lengths)), np.int64)
        _fingerprint(addresses, starts, lengths, firsts, seconds)
        known = len(self._fingerprints)
        seen = self._fingerprints.intern(firsts, seconds)
        # Numbers are given out in order, so a stack is new where their running maximum rises.
        is_new = np.diff(np.maximum.accumulate(np.append(known - 1, seen))) > 0
        starts, lengths, done = starts[is_new], lengths[is_new], 0
        if known + len(lengths) > len(self._of_fingerprint):
            self._of_fingerprint = np.pad(self._of_fingerprint, (0, known + len(lengths)))
        self._deepest = max(self._deepest, int(lengths.max(initial=0)))
        while done < len(lengths):
            nodes = self.tree.make_room(int(lengths[done]))
            done = _add(nodes, addresses, starts, lengths, self._of_fingerprint[known:], done)
        return self._of_fingerprint[seen]

    def take_tree(self) -> PrefixTree:
        """Hand it over, once, so that its memory is freed when the caller is done with it."""
        tree = self.tree
        del self.tree, self._fingerprints, self._of_fingerprint
        return tree

    def join(self, inner: Indexes, outer: Indexes) -> Indexes:
        """The stacks that have `inner` on top of `outer`."""
        joined, path, done = outer.copy(), np.empty(self._deepest, np.int64), 0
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
def _fingerprint(addresses: Longs, starts: Longs, lengths: Longs, firsts: Longs, seconds: Longs) -> None:
    """Two independent 64-bit hashes: a chance collision of both is out of reach of any trace."""
    for stack in range(len(lengths)):
        if stack + 3 < len(lengths):
            for at in range(0, lengths[stack + 3] + 7, 8):
                prefetch(addresses, starts[stack + 3] + at)
        first = second = lengths[stack]
        for address in addresses[starts[stack] : starts[stack] + lengths[stack]]:
            first = (first ^ address) * 0x2545F4914F6CDD1D
            first ^= (first >> 29) & 0x7FFFFFFFF
            second = (second + address) * 0x5851F42D4C957F2D
            second ^= (second >> 32) & 0xFFFFFFFF
        firsts[stack], seconds[stack] = first, second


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
