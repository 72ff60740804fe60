"""Numbers pairs of integers in the order first seen: a hash table that kernels can use."""

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.kernel import kernel, lean_kernel

PairTable = tuple[NDArray[np.int32], NDArray[np.int64]]
"""Hash slots, and the pairs by number. The last slot holds their count."""


@kernel
def new_pair_table(capacity: int) -> PairTable:
    """`capacity` is a power of two."""
    slots = np.full(2 * capacity + 1, -1, np.int32)
    slots[-1] = 0
    return slots, np.empty((capacity, 2), np.int64)


@kernel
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
        number = int(np.int64(slots[slot]))
        if number < 0:
            number = int(np.int64(slots[-1]))
            slots[slot] = number
            slots[-1] = number + 1
            pairs[number, 0] = first
            pairs[number, 1] = second
            return number
        if pairs[number, 0] == first and pairs[number, 1] == second:
            return number
        slot = (slot + 1) & mask


@lean_kernel
def lacks_room(table: PairTable, more: int) -> bool:
    """Far cheaper than `with_room`, so ask it first in a hot loop."""
    return bool(table[0][-1] + more > len(table[1]))


@lean_kernel
def _refill(table: PairTable, pairs: NDArray[np.int64], count: int) -> None:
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


@kernel
def with_room(table: PairTable, more: int) -> PairTable:
    slots, pairs = table
    count = slots[-1]
    capacity = len(pairs)
    if count + more <= capacity:
        return table
    while capacity < count + more:
        capacity *= 2
    grown = new_pair_table(capacity)
    _refill(grown, pairs, count)
    return grown


@kernel
def _intern_all(
    table: PairTable, firsts: NDArray[np.int64], seconds: NDArray[np.int64], numbers: NDArray[np.int32]
) -> PairTable:
    for start in range(0, len(firsts), 4096):
        table = with_room(table, 4096)
        _intern_some(table, firsts[start : start + 4096], seconds[start:], numbers[start:])
    return table


@lean_kernel
def _intern_some(
    table: PairTable, firsts: NDArray[np.int64], seconds: NDArray[np.int64], numbers: NDArray[np.int32]
) -> None:
    for row in range(len(firsts)):
        numbers[row] = intern_pair(table, firsts[row], seconds[row])


class Pairs:
    """A pair table for use outside kernels."""

    def __init__(self) -> None:
        self._table = new_pair_table(4096)

    def __len__(self) -> int:
        return int(self._table[0][-1])

    def intern(self, firsts: NDArray[np.integer], seconds: NDArray[np.integer]) -> NDArray[np.int32]:
        numbers = np.empty(len(firsts), np.int32)
        self._table = _intern_all(
            self._table,
            np.ascontiguousarray(firsts, np.int64),
            np.ascontiguousarray(seconds, np.int64),
            numbers,
        )
        return numbers

    def columns(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        return pair_columns(self._table)


def pair_columns(table: PairTable) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    slots, pairs = table
    return pairs[: slots[-1], 0].copy(), pairs[: slots[-1], 1].copy()
