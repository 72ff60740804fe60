"""A tree of labelled nodes, numbered in the order first seen, that kernels can grow.

A new stack mostly ends in a run of new nodes, each the child of the one before. Such a child is found
by looking at the next row, so only the nodes where stacks part ways are in the hash table.
"""

import numpy as np

from hotlens.binary.columns import Indexes, Longs
from hotlens.binary.integers import widened
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.pairs import mix

Nodes = tuple[Indexes, Longs, Longs]
"""Hash slots; each node's parent and label; and the counts of all nodes and of hashed ones."""

PARENT, LABEL = range(2)
_ALL, _HASHED = range(2)
_FREE = 0  # the root is nobody's child


class PrefixTree:
    """Kernels add to `nodes` until it `is_full`, and return so that their caller can `make_room`."""

    def __init__(self) -> None:
        self.nodes: Nodes = (
            np.zeros(1, np.int32),
            np.full((1, 2), -1, np.int64),
            np.array([1, 0], np.int64),
        )

    def __len__(self) -> int:
        return int(self.nodes[2][_ALL])

    def reserve(self, total: int) -> None:
        slots, rows, counts = self.nodes
        self.nodes = slots, np.empty((total, 2), np.int64), counts
        self.nodes[1][: len(self)] = rows[: len(self)]

    def make_room(self, more: int) -> Nodes:
        if len(self) + more > len(self.nodes[1]):
            self.reserve(2 * len(self) + more)
        slots, rows, counts = self.nodes
        if (needed := 2 * (int(counts[_HASHED]) + more)) > len(slots):
            slots = np.zeros(2 << max(needed.bit_length(), 10), np.int32)
            _hash_all((slots, rows, counts))
        self.nodes = slots, rows, counts
        return self.nodes

    @property
    def parent(self) -> Longs:
        return self.nodes[1][: len(self), PARENT]

    @property
    def label(self) -> Longs:
        return self.nodes[1][: len(self), LABEL]


@lean_kernel
def is_full(nodes: Nodes, more: int) -> bool:
    slots, rows, counts = nodes
    return bool(counts[_ALL] + more > len(rows) or 2 * (counts[_HASHED] + more) > len(slots))


@lean_kernel
def child_of(nodes: Nodes, parent: int, label: int) -> int:
    """Adds it if it is new. The caller has made room."""
    slots, rows, counts = nodes
    count: int = counts[_ALL]
    if parent + 1 < count:
        if rows[parent + 1, PARENT] == parent and rows[parent + 1, LABEL] == label:
            return parent + 1
        slot = mix(parent, label) & (len(slots) - 1)
        while slots[slot] != _FREE:
            node = widened(slots[slot])
            if rows[node, PARENT] == parent and rows[node, LABEL] == label:
                return node
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = count
        counts[_HASHED] += 1
    rows[count, PARENT], rows[count, LABEL] = parent, label
    counts[_ALL] = count + 1
    return count


@lean_kernel
def _hash_all(nodes: Nodes) -> None:
    slots, rows, counts = nodes
    for node in range(1, counts[_ALL]):
        if rows[node, PARENT] != node - 1:
            slot = mix(rows[node, PARENT], rows[node, LABEL]) & (len(slots) - 1)
            while slots[slot] != _FREE:
                slot = (slot + 1) & (len(slots) - 1)
            slots[slot] = node
