"""Distinct lists of addresses, kept until the code that they point into is known."""

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Indexes, Longs
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.pairs import Pairs, first_sightings
from hotlens.binary.prefetch import prefetch
from hotlens.binary.table import Table
from hotlens.ingest.address_tree import AddressTree, TreeGrower

NO_STACK = 0
"""The number of the empty stack."""

_JOINED = -1  # with the numbers of two halves, in place of a fingerprint


class RawStacks:
    def __init__(self) -> None:
        self._fingerprints, self._grower = Pairs(), TreeGrower()
        self._facts = Table(innermost=np.int64, depth=np.int64)
        self.intern(np.empty(0, np.int64), np.zeros(1, np.int64))

    def intern(self, addresses: Longs, lengths: Longs) -> Indexes:
        """Number stacks that lie end to end in `addresses`, each with its innermost frame first."""
        return self.intern_at(addresses, np.cumsum(lengths) - lengths, lengths)

    def intern_at(self, addresses: Longs, starts: Longs, lengths: Longs) -> Indexes:
        firsts, seconds = np.empty((2, len(lengths)), np.int64)
        _fingerprint(addresses, starts, lengths, firsts, seconds)
        known = len(self._fingerprints)
        numbers = self._fingerprints.intern(firsts, seconds)
        if len(self._fingerprints) > known:
            new = first_sightings(numbers, known)
            depths = lengths[new]
            copies, innermost = np.empty(depths.sum(), np.int64), np.zeros(len(new), np.int64)
            _copy(addresses, starts[new], depths, copies, innermost)
            self._facts.add(innermost=innermost, depth=depths)
            self._grower.add(copies, depths)
        return numbers

    def join(self, inner: Indexes, outer: Indexes) -> Indexes:
        """The stacks that have `inner` on top of `outer`."""
        whole = np.where(inner == NO_STACK, outer, inner)
        split = np.flatnonzero((inner != NO_STACK) & (outer != NO_STACK))
        inner, outer, known = inner[split], outer[split], len(self._fingerprints)
        halves = inner.astype(np.int64) << 32 | outer
        whole[split] = numbers = self._fingerprints.intern(halves, np.full(len(split), _JOINED))
        if len(self._fingerprints) > known:
            new = first_sightings(numbers, known)
            inner, outer = inner[new], outer[new]
            depths = self._facts.at("depth", inner)
            self._facts.add(innermost=self.innermost(inner), depth=depths + self._facts.at("depth", outer))
            self._grower.add_joined(inner, outer, depths)
        return whole

    def innermost(self, stacks: NDArray[np.integer]) -> Longs:
        """Each stack's first address, and 0 for the empty one."""
        return self._facts.at("innermost", stacks)

    def depths(self) -> Longs:
        return self._facts.at("depth", np.arange(len(self._fingerprints)))

    def take_tree(self) -> AddressTree:
        """Hand it over, once, so that its memory is freed when the caller is done with it."""
        tree = self._grower.finish()
        del self._grower, self._fingerprints, self._facts
        return tree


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
def _copy(addresses: Longs, starts: Longs, lengths: Longs, copies: Longs, innermost: Longs) -> None:
    filled = 0
    for stack in range(len(lengths)):
        for level in range(lengths[stack]):
            copies[filled + level] = addresses[starts[stack] + level]
        if lengths[stack]:
            innermost[stack] = copies[filled]
        filled += lengths[stack]
