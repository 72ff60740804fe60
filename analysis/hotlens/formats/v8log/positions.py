"""Looks up offsets in the tables of `code-source-info`, which tell source positions and inlining.

A table is a list of `C<code offset>O<script offset>[I<inlining>]` by code offset, and then one
`F<function>O<script offset>[I<inlining>]` for each inlining: what was inlined, and where it was called.
The function's number is left out where it was inlined into itself.
"""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Bytes, Longs
from hotlens.binary.kernel import kernel, lean_kernel

OWN_FUNCTION = -1

_CODE, _FUNCTION, _OFFSET, _INLINING, _ZERO, _NINE = b"CFOI09"
_DEEPEST = 64
_LARGEST = 2**40 - 1


def look_up(tables: list[bytes], table: Longs, offset: Longs) -> tuple[Longs, Longs, Longs]:
    """For each offset one or more rows, outermost first: its index, a function and a script offset."""
    bounds = np.cumsum([0, *map(len, tables)])
    text = np.frombuffer(bytearray().join(tables), np.uint8)
    order = np.argsort(table, kind="stable")
    rows = _look_up(text, bounds, order, table.astype(np.int64), offset.astype(np.int64))
    index, function, position = rows[np.argsort(rows[:, 0], kind="stable")].T
    return index, function, position


def innermost(table: bytes, offset: list[int]) -> tuple[list[int], list[int]]:
    """The last function and script offset that `look_up` gives for each offset in one table."""
    text, order = np.frombuffer(bytearray(table), np.uint8), np.arange(len(offset))
    rows = _look_up(text, np.array([0, len(table)]), order, np.zeros_like(order), np.array(offset, np.int64))
    _, function, position = rows[np.searchsorted(rows[:, 0], order, "right") - 1].T.tolist()
    return function, position


@lean_kernel
def _decode(text: Bytes, entries: Longs) -> tuple[int, int]:
    """Returns how many entries are positions, and how many there are in all."""
    count = positions = column = at = 0
    while at < len(text):
        byte = text[at]
        at += 1
        if byte == _CODE or byte == _FUNCTION:  # noqa: SIM109
            entries[count, 0], entries[count, 1], entries[count, 2] = UNKNOWN, UNKNOWN, UNKNOWN
            count += 1
            column = 0
            positions = count if byte == _CODE else positions
        elif byte == _OFFSET or byte == _INLINING:  # noqa: SIM109
            column = 1 if byte == _OFFSET else 2
        elif count and _ZERO <= byte <= _NINE:
            value = max(entries[count - 1, column], 0) * 10 + byte - _ZERO
            while at < len(text) and _ZERO <= text[np.uint64(at)] <= _NINE:
                value = value * 10 + text[np.uint64(at)] - _ZERO
                at += 1
            entries[count - 1, column] = value & _LARGEST
    return positions, count


@kernel
def _look_up(text: Bytes, bounds: Longs, order: Longs, table: Longs, offset: Longs) -> Longs:
    longest = 0
    for each in range(len(bounds) - 1):
        longest = max(longest, bounds[each + 1] - bounds[each])
    entries = np.empty((longest, 3), np.int64)
    rows = np.empty((2 * len(order) + _DEEPEST + 1, 3), np.int64)
    chain = np.empty((_DEEPEST + 1, 2), np.int64)
    decoded, positions, count, used = -1, 0, 0, 0
    for index in order:
        if table[index] != decoded:
            decoded = table[index]
            positions, count = _decode(text[bounds[decoded] : bounds[decoded + 1]], entries)
        low, high = 0, positions
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if entries[middle, 0] <= offset[index] else (low, middle)
        position, inlining = (entries[low - 1, 1], entries[low - 1, 2]) if low else (UNKNOWN, UNKNOWN)
        depth = 0
        while 0 <= inlining < count - positions and depth < _DEEPEST:
            entry = positions + inlining
            chain[depth, 0], chain[depth, 1] = entries[entry, 0], position
            position, inlining = entries[entry, 1], entries[entry, 2]
            depth += 1
        chain[depth, 0], chain[depth, 1] = OWN_FUNCTION, position if inlining < 0 else UNKNOWN
        if used + depth >= len(rows):
            rows = np.concatenate((rows, rows))
        for level in range(depth, -1, -1):
            rows[used, 0], rows[used, 1], rows[used, 2] = index, chain[level, 0], chain[level, 1]
            used += 1
    return rows[:used]
