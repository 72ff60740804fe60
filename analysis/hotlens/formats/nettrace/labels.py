"""The label lists of version 6. What they say of an event takes priority over its metadata."""

import struct
from typing import NamedTuple

from hotlens.binary.columns import Longs, map_distinct
from hotlens.model.app_events import NONE

_ACTIVITY, _TEXT_PAIR, _NUMBER_PAIR, _OPCODE, _LEVEL, _VERSION = 1, 5, 6, 7, 9, 10
_LABEL_BYTES = {_ACTIVITY: 16, 2: 16, 3: 16, 4: 8, _OPCODE: 1, 8: 8, _LEVEL: 1, _VERSION: 1}
_LAST_LABEL = 0x80
_PLACE_OF_BYTE = {_OPCODE: 2, _LEVEL: 3, _VERSION: 4}
_NO_LABELS = (0, 0, NONE, NONE, NONE)


class Labels(NamedTuple):
    """A row for each event. All but the activity are NONE where its list does not say."""

    activity: Longs  # two halves
    opcode: Longs
    level: Longs
    version: Longs


class LabelLists:
    def __init__(self) -> None:
        self._unread: list[bytes] = []
        self._lists: dict[int, tuple[int, ...]] = {}

    def __bool__(self) -> bool:
        return bool(self._unread or self._lists)

    def define(self, block: bytes) -> None:
        self._unread.append(block)

    def forget(self) -> None:
        self._unread.clear()
        self._lists.clear()

    def of(self, list_ids: Longs) -> Labels:
        while self._unread:
            self._read(self._unread.pop(0))
        found = map_distinct(lambda each: self._lists.get(each, _NO_LABELS), list_ids)
        return Labels(found[:, :2], found[:, 2], found[:, 3], found[:, 4])

    def _read(self, block: bytes) -> None:
        """By hand, as there may be a list for every request. Lists after a damaged one stay undefined."""
        try:
            (number,), at, labels = struct.unpack_from("<I", block), 8, list(_NO_LABELS)
            while at < len(block):
                kind, is_last, at = block[at] & ~_LAST_LABEL, block[at] & _LAST_LABEL, at + 1
                if kind == _ACTIVITY:
                    labels[:2] = struct.unpack_from("<qq", block, at)
                elif kind in _PLACE_OF_BYTE:
                    labels[_PLACE_OF_BYTE[kind]] = block[at]
                if kind in (_TEXT_PAIR, _NUMBER_PAIR):
                    value, at = _varint(block, sum(_varint(block, at)))
                    at += value if kind == _TEXT_PAIR else 0
                else:
                    at += _LABEL_BYTES[kind]
                if is_last:
                    self._lists[number] = tuple(labels)
                    number, labels = number + 1, list(_NO_LABELS)
        except (struct.error, LookupError):
            return


def _varint(block: bytes, at: int) -> tuple[int, int]:
    value = 0
    for length in range(10):
        value |= (block[at + length] & 0x7F) << 7 * length
        if block[at + length] < 0x80:
            return value, at + length + 1
    raise IndexError
