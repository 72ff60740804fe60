"""Distinct lists of addresses, kept until the code that they point into is known."""

import numpy as np

from hotlens.binary.kernel import kernel
from hotlens.binary.pairs import Pairs
from hotlens.model.columns import Indexes, Longs

NO_STACK = 0
"""The number of the empty stack."""


class RawStacks:
    def __init__(self) -> None:
        self._fingerprints = Pairs()
        self._addresses: list[Longs] = []
        self._lengths: list[Longs] = []
        self.intern(np.empty(0, np.int64), np.zeros(1, np.int64))

    def intern(self, addresses: Longs, lengths: Longs) -> Indexes:
        """Number stacks that lie end to end in `addresses`, each with its innermost frame first."""
        known = len(self._fingerprints)
        numbers = self._fingerprints.intern(*_fingerprint(addresses, lengths))
        # Numbers are given out in order, so a stack is new where their running maximum rises.
        is_new = np.diff(np.maximum.accumulate(np.concatenate(([known - 1], numbers)))) > 0
        self._addresses.append(addresses[np.repeat(is_new, lengths)])
        self._lengths.append(lengths[is_new])
        return numbers

    def columns(self) -> tuple[Longs, Longs]:
        """All addresses, and the bounds of each stack in them (one more than there are stacks)."""
        if len(self._addresses) > 1:
            self._addresses = [np.concatenate(self._addresses)]
        return self._addresses[0], np.cumsum(np.concatenate([np.zeros(1, np.int64), *self._lengths]))

    def innermost(self) -> Longs:
        """Each stack's first address, and 0 for the empty one."""
        addresses, bounds = self.columns()
        return np.append(0, addresses[bounds[1:-1]])


@kernel
def _fingerprint(addresses: Longs, lengths: Longs) -> tuple[Longs, Longs]:
    """Two independent 64-bit hashes: a chance collision of both is out of reach of any trace."""
    firsts = np.empty(len(lengths), np.int64)
    seconds = np.empty(len(lengths), np.int64)
    at = 0
    for stack in range(len(lengths)):
        first = second = lengths[stack]
        for index in range(at, at + lengths[stack]):
            first = (first ^ addresses[index]) * 0x2545F4914F6CDD1D
            first ^= (first >> 29) & 0x7FFFFFFFF
            second = (second + addresses[index]) * 0x5851F42D4C957F2D
            second ^= (second >> 32) & 0xFFFFFFFF
        at += lengths[stack]
        firsts[stack] = first
        seconds[stack] = second
    return firsts, seconds
