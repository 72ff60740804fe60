"""Record layouts declared as data, and read for many records at once."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from hotlens.binary.columns import Bytes, Flags, Longs
from hotlens.binary.integers import read_fixed, widened
from hotlens.binary.kernel import inlined_kernel, lean_kernel
from hotlens.binary.prefetch import AHEAD, prefetch


class Field(IntEnum):
    """A positive value is the width of an unsigned integer."""

    U8 = 1
    U16 = 2
    U32 = 4
    U64 = 8
    POINTER = -1
    GUID = -2
    WIDE_TEXT = -3  # UTF-16 up to a zero unit
    NARROW_TEXT = -4  # bytes up to a zero


ABSENT = -1


@dataclass(frozen=True)
class Payloads:
    """Where records lie in a buffer."""

    data: Bytes
    start: Longs
    size: Longs
    pointer_size: Longs


class Layout:
    """Unpadded fields in order. Older versions of a record end early, and newer ones run on."""

    def __init__(self, **fields: Field) -> None:
        self._columns = {name: column for column, name in enumerate(fields)}
        self._kinds = np.array(list(fields.values()), np.int64)

    def read(self, payloads: Payloads) -> "Records":
        values = np.empty((len(self._kinds), len(payloads.start)), np.int64)
        present = np.empty(len(payloads.start), np.int64)
        _read_fields(
            payloads.data, payloads.start, payloads.size, payloads.pointer_size, self._kinds, values, present
        )
        return Records(payloads.data, self._columns, values, present)


@dataclass(frozen=True)
class Records:
    _data: Bytes
    _columns: dict[str, int]
    _values: Longs  # for a GUID or text: its start, shifted over its length in bytes
    _present: Longs  # how many leading fields each record holds

    def has(self, name: str) -> Flags:
        return self._present > self._columns[name]

    def numbers(self, name: str) -> Longs:
        """ABSENT where a record ends before the field."""
        column: Longs = self._values[self._columns[name]]
        return column

    def blobs(self, name: str) -> list[bytes]:
        view = self._data.data
        return [
            b"" if span == ABSENT else bytes(view[span >> 24 : (span >> 24) + (span & 0xFFFFFF)])
            for span in self.numbers(name).tolist()
        ]

    def texts(self, name: str, encoding: str = "utf-16-le") -> list[str]:
        return [blob.decode(encoding, "replace") for blob in self.blobs(name)]


@lean_kernel
def _read_fields(
    data: Bytes,
    starts: Longs,
    sizes: Longs,
    pointer_sizes: Longs,
    kinds: Longs,
    values: Longs,
    present: Longs,
) -> None:
    for row in range(len(starts)):
        if row + AHEAD < len(starts):
            prefetch(data, starts[row + AHEAD])
            prefetch(data, starts[row + AHEAD] + min(sizes[row + AHEAD], 64))
        at = starts[row]
        end = at + min(sizes[row], 0xFFFFFF)
        count = 0
        for column in range(len(kinds)):
            kind = kinds[column]
            if kind > 0 or kind == Field.POINTER.value:
                width = kind if kind > 0 else pointer_sizes[row]
                if at + width > end:
                    break
                values[column, row] = read_fixed(data, at, width)
                at += width
            else:
                length, unit = 16, 0
                if kind != Field.GUID.value:
                    unit = 2 if kind == Field.WIDE_TEXT.value else 1
                    length = _text_end(data, at, end, unit) - at
                if at + length + unit > end:
                    break
                values[column, row] = (at << 24) | length
                at += length + unit
            count += 1
        present[row] = count
        for column in range(count, len(kinds)):
            values[column, row] = ABSENT


@inlined_kernel
def _text_end(data: Bytes, at: int, end: int, unit: int) -> int:
    """The first unit that is zero, or that does not fit."""
    ones = 0x0001000100010001 if unit == 2 else 0x0101010101010101
    while at + 8 <= end:
        word = read_fixed(data, at, widened(8))
        if (word - ones) & ~word & (ones << (8 * unit - 1)):  # only a zero unit borrows into its top bit
            break
        at += 8
    while at + unit <= end and data[at] | data[at + unit - 1]:
        at += unit
    return at
