"""Numbers pairs of integers in the order first seen: a hash table that kernels can use."""

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Indexes, Longs
from hotlens.binary.integers import widened
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.prefetch import AHEAD, prefetch

_CACHED_SLOTS = 2**16

PairTable = tuple[Indexes, Longs]
"""Hash slots, and the pairs by number. The last slot holds their count."""


@lean_kernel
def mix(first: int, second: int) -> int:
    mixed = (first * 0x2545F4914F6CDD1D + second) * 0x5851F42D4C957F2D
    return mixed ^ (mixed >> 32)


@lean_kernel
def intern_pair(table: PairTable, first: int, second: int) -> int:
    """The pair's number. The caller has made room."""
    slots, pairs = table
    mask = len(slots) - 2
    slot = mix(first, second) & mask
    while True:
        number = widened(slots[slot])
        if number < 0:
            number = widened(slots[-1])
            slots[slot] = number
            slots[-1] = number + 1
            pairs[number, 0] = first
            pairs[number, 1] = second
            return number
        if pairs[number, 0] == first and pairs[number, 1] == second:
            return number
        slot = (slot + 1) & mask


@lean_kernel
def find_pair(table: PairTable, first: int, second: int) -> int:
    """The pair's number, or -1."""
    slots, pairs = table
    mask = len(slots) - 2
    slot = mix(first, second) & mask
    while slots[slot] >= 0 and (pairs[slots[slot], 0] != first or pairs[slots[slot], 1] != second):
        slot = (slot + 1) & mask
    return widened(slots[slot])


@lean_kernel
def _expect_pairs(table: PairTable, firsts: Longs, seconds: Longs, row: int) -> None:
    """Fetch the slot of a later row, and the pair in the slot of a nearer one."""
    slots, pairs = table
    if len(slots) > _CACHED_SLOTS and row + 2 * AHEAD < len(firsts):
        mask = len(slots) - 2
        prefetch(slots, mix(firsts[row + 2 * AHEAD], seconds[row + 2 * AHEAD]) & mask)
        prefetch(pairs, 2 * slots[mix(firsts[row + AHEAD], seconds[row + AHEAD]) & mask])


@lean_kernel
def lacks_room(table: PairTable, more: int) -> bool:
    return bool(table[0][-1] + more > len(table[1]))


@lean_kernel
def _refill(table: PairTable, pairs: Longs, count: int) -> None:
    """The pairs are distinct, so none need be compared."""
    slots, copies = table
    mask = len(slots) - 2
    for number in range(count):
        slot = mix(pairs[number, 0], pairs[number, 1]) & mask
        while slots[slot] >= 0:
            slot = (slot + 1) & mask
        slots[slot] = number
        copies[number, 0], copies[number, 1] = pairs[number, 0], pairs[number, 1]
    slots[-1] = count


@lean_kernel
def _intern_all(table: PairTable, firsts: Longs, seconds: Longs, numbers: Indexes, first: int) -> int:
    for row in range(first, len(firsts)):
        if lacks_room(table, 1):
            return row
        if row > 0 and firsts[row] == firsts[row - 1] and seconds[row] == seconds[row - 1]:
            numbers[row] = numbers[row - 1]
        else:
            _expect_pairs(table, firsts, seconds, row)
            numbers[row] = intern_pair(table, firsts[row], seconds[row])
    return len(firsts)


def _new_table(capacity: int) -> PairTable:
    """`capacity` is a power of two."""
    slots = np.full(2 * capacity + 1, -1, np.int32)
    slots[-1] = 0
    return slots, np.empty((capacity, 2), np.int64)


class Pairs:
    """A kernel adds to the table until it `lacks_room`, and returns so that its caller can `make_room`."""

    def __init__(self) -> None:
        self._table = _new_table(0)
        self.make_room(2048)

    def __len__(self) -> int:
        return int(self._table[0][-1])

    def __getitem__(self, number: int) -> list[int]:
        pair: list[int] = self._table[1][number].tolist()
        return pair

    def make_room(self, more: int) -> PairTable:
        if len(self) + more > len(self._table[1]):
            table = _new_table(1 << (len(self) + more).bit_length())
            _refill(table, self._table[1], len(self))
            self._table = table
        return self._table

    def intern(self, firsts: NDArray[np.integer], seconds: NDArray[np.integer]) -> Indexes:
        columns = np.ascontiguousarray(firsts, np.int64), np.ascontiguousarray(seconds, np.int64)
        numbers, done = np.empty(len(firsts), np.int32), 0
        while done < len(numbers):
            done = _intern_all(self.make_room(1), *columns, numbers, done)
        return numbers

    def columns(self) -> tuple[Longs, Longs]:
        pairs = self._table[1][: len(self)]
        return pairs[:, 0].copy(), pairs[:, 1].copy()


def first_sightings(numbers: Indexes, known: int) -> Longs:
    """The rows at which `intern` gave out new numbers, when it had `known` pairs before."""
    # Numbers are given out in order, so one is new where their running maximum rises.
    rows = np.flatnonzero(numbers >= known)
    return rows[np.diff(np.maximum.accumulate(numbers[rows]), prepend=known - 1) > 0]
