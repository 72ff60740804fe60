"""Record layouts declared as data, and read for many records at once."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from hotlens.binary.columns import Bytes, Flags, Longs
from hotlens.binary.integers import read_fixed
from hotlens.binary.kernel import lean_kernel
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
        values = np.full((len(self._kinds), len(payloads.start)), ABSENT, np.int64)
        present = np.zeros(len(payloads.start), np.int64)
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
                    length, unit = 0, 2 if kind == Field.WIDE_TEXT.value else 1
                    while at + length + unit <= end and data[at + length] | data[at + length + unit - 1]:
                        length += unit
                if at + length + unit > end:
                    break
                values[column, row] = (at << 24) | length
                at += length + unit
            present[row] = column + 1
