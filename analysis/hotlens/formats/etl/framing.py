"""Finds the records in buffers and reads their headers. Sources: ntwmi.h and evntcons.h."""

from enum import IntEnum

import numpy as np

from hotlens.binary.columns import Bytes, Indexes, Longs
from hotlens.binary.integers import read_fixed
from hotlens.binary.kernel import kernel, lean_kernel
from hotlens.binary.pairs import PairTable, intern_pair, lacks_room
from hotlens.binary.prefetch import prefetch

NO_PROVIDER = -1
"""A kind is a pair of a provider's number and an event id, or of this and one of the kernel's hooks."""
CLASSIC = 2**16
"""Added to the opcode of a provider that has no event ids."""
UNREAD = 0xFFFF
"""The hook of records that are only counted, such as WPP messages."""

_EVENT_HEADER_BYTES = 80
_WORDS_AHEAD = 256
_HAS_EXTENDED_ITEMS, _WAS_CLASSIC = 0x1, 0x100
_MESSAGE_MARKER, _TYPED_MARKER = 0x90, 0xC0


class _Family(IntEnum):
    NONE = 0
    PERF = 1  # a hook and a time
    SYSTEM = 2  # and a thread
    CLASSIC = 3  # a GUID and an opcode
    EVENT = 4  # a GUID and an event descriptor
    OTHER = 5


def _header_types() -> Longs:
    """For each type: its family, its size and its pointer size."""
    table = np.zeros((256, 3), np.int64)
    for narrow, wide, family, size in (
        (0x01, 0x02, _Family.SYSTEM, 32),
        (0x03, 0x04, _Family.SYSTEM, 24),  # compact
        (0x10, 0x11, _Family.PERF, 16),
        (0x0A, 0x14, _Family.CLASSIC, 48),
        (0x0B, 0x15, _Family.CLASSIC, 72),  # instance
        (0x12, 0x13, _Family.EVENT, _EVENT_HEADER_BYTES),
    ):
        table[narrow], table[wide] = (family, size, 4), (family, size, 8)
    table[0x0C:0x10] = _Family.OTHER, 8, 8
    return table


_TYPES = _header_types()
_MESSAGE_TYPE = 0x0F


class Column(IntEnum):
    """Of the table of records."""

    PLACE = 0
    BUFFER = 1
    PAYLOAD_START = 2
    PAYLOAD_SIZE = 3
    POINTER_SIZE = 4
    VERSION = 5


@lean_kernel
def index_records(
    words: Longs,
    at_of_buffer: Longs,
    ends: Longs,
    providers: PairTable,
    kinds: PairTable,
    found: Indexes,
    kind: Indexes,
    ticks: Longs,
    ids: Longs,
    count: int,
) -> tuple[int, bool]:
    """Adds each record's Columns, its number among `kinds`, its ticks and its pid << 32 | tid (or -1). Moves
    `at_of_buffer` to where each buffer's whole records end. `words` is the data: records are aligned to 8.

    Returns how many records there are now, and whether it has stopped because a table needs room.
    """
    for buffer in range(len(ends)):
        at, end = at_of_buffer[buffer], ends[buffer]
        while at < end:
            if lacks_room(kinds, 1) or lacks_room(providers, 1):
                at_of_buffer[buffer] = at
                return count, True
            word = at >> 3
            first = words[word]
            prefetch(words, word + _WORDS_AHEAD)
            if first & 0xFFFFFFFF == 0xFFFFFFFF:  # padding
                at = end
                break
            marker = (first >> 24) & 0xF0
            header_type = _MESSAGE_TYPE if marker == _MESSAGE_MARKER else (first >> 16) & 0xFF
            family = _TYPES[header_type, 0]
            size = (first >> 32 if family <= _Family.SYSTEM.value else first) & 0xFFFF
            is_known = family != _Family.NONE.value and marker >= 0x80
            if not is_known or size < _TYPES[header_type, 1] or at + size > end:
                break
            provider, event = NO_PROVIDER, (first >> 48) & 0xFFFF
            if family == _Family.OTHER.value:
                event, ticks[count], ids[count] = UNREAD, 0, -1
            elif family == _Family.PERF.value:
                ticks[count], ids[count] = words[word + 1], -1
            else:
                ticks[count], ids[count] = words[word + 2], words[word + 1]
                if family != _Family.SYSTEM.value:
                    if family == _Family.CLASSIC.value:
                        event = CLASSIC + ((first >> 32) & 0xFF)
                    elif (first >> 32) & _WAS_CLASSIC:
                        event = CLASSIC + ((words[word + 5] >> 40) & 0xFF)
                    else:
                        event = words[word + 5] & 0xFFFF
                    provider = intern_pair(providers, words[word + 3], words[word + 4])
            found[count, Column.PLACE.value], found[count, Column.BUFFER.value] = at, buffer
            kind[count] = intern_pair(kinds, provider, event)
            start, version = _payload_of(words, at, at + size, header_type)
            found[count, Column.PAYLOAD_START.value] = start
            found[count, Column.PAYLOAD_SIZE.value] = at + size - start
            found[count, Column.POINTER_SIZE.value] = _TYPES[header_type, 2]
            found[count, Column.VERSION.value] = version
            count += 1
            at += (size + 7) & ~7
        at_of_buffer[buffer] = min(at, end)
    return count, False


@lean_kernel
def _payload_of(words: Longs, at: int, end: int, header_type: int) -> tuple[int, int]:
    """Where a record's payload starts, and its version."""
    first = words[at >> 3]
    family, start = _TYPES[header_type, 0], at + _TYPES[header_type, 1]
    if family <= _Family.SYSTEM.value:
        version = first & 0xFF
        start += 8 * (((first >> 8) & 7) + ((first >> 15) & 1))  # processor counters, and a PEBS index
    elif family == _Family.EVENT.value:
        version = (words[(at >> 3) + 5] >> 16) & 0xFF
        more = (first >> 32) & _HAS_EXTENDED_ITEMS
        while more and start + 8 <= end:
            item = words[start >> 3]
            more, start = (item >> 32) & 1, start + _item_bytes(item)
    else:
        version = (first >> 48) & 0xFFFF
    return min(start, end), version


@kernel
def find_items(data: Bytes, header_start: Longs, payload_start: Longs, item_type: int) -> tuple[Longs, Longs]:
    """The start and size of each record's extended item of one type. The size is 0 without one."""
    starts, sizes = header_start.copy(), np.zeros(len(header_start), np.int64)
    for row in range(len(header_start)):
        at = header_start[row] + _EVENT_HEADER_BYTES
        if _TYPES[data[header_start[row] + 2], 0] != _Family.EVENT.value:
            continue
        while at + 8 <= payload_start[row]:
            if read_fixed(data, at + 2, 2) == item_type:
                starts[row], sizes[row] = (
                    at + 8,
                    min(read_fixed(data, at + 6, 2), payload_start[row] - at - 8),
                )
                break
            at += _item_bytes(read_fixed(data, at, 8))
    return starts, sizes


@lean_kernel
def _item_bytes(item_header: int) -> int:
    return (8 + ((item_header >> 48) & 0xFFFF) + 7) & ~7
