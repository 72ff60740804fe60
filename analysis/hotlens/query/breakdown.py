"""What the samples under some code were about: the types allocated, the files read."""

from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.stacks import CallTree
from hotlens.model.trace import Tags


class Part(NamedTuple):
    name: str
    weight: int
    samples: int


class Parts(NamedTuple):
    heaviest: list[Part]
    in_all: int


class Breakdown:
    """The chosen samples summed by node and tag, so that a subtree is one run of rows."""

    def __init__(self, tree: CallTree, tags: Tags, node: Longs, tag: Longs, weight: Longs) -> None:
        self.title, self._names, self._tree = tags.title, tags.names, tree
        pairs, group = np.unique(node * len(tags.names) + tag, return_inverse=True)
        self._node, self._tag = np.divmod(pairs, len(tags.names))
        self._weight, self._samples = np.zeros_like(pairs), np.bincount(group)
        np.add.at(self._weight, group, weight)

    def whole(self, limit: int) -> Parts:
        return self._parts(np.arange(len(self._node)), limit)

    def under(self, nodes: Longs, limit: int) -> Parts:
        """Of the samples in or below these nodes, which are in tree order."""
        covered_until = np.append(0, np.maximum.accumulate(self._tree.end[nodes]))
        inside = self._node < covered_until[np.searchsorted(nodes, self._node, "right")]
        return self._parts(np.flatnonzero(inside), limit)

    def at(self, node: int, limit: int) -> Parts:
        """Of one whole stack."""
        return self._parts(np.arange(*np.searchsorted(self._node, (node, node + 1))), limit)

    def _parts(self, rows: Longs, limit: int) -> Parts:
        tags, group = np.unique(self._tag[rows], return_inverse=True)
        sums = np.zeros((len(tags), 2), np.int64)
        np.add.at(sums, group, np.stack((self._weight[rows], self._samples[rows]), axis=1))
        heaviest = np.argsort(-sums[:, 0], kind="stable")[:limit].tolist()
        return Parts([Part(self._names[tags[row]], *sums[row].tolist()) for row in heaviest], len(tags))
