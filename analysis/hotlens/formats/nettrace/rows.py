"""Kernels for the bodies of event and stack blocks. Each stops at the first row that is not whole."""

from enum import IntEnum

from hotlens.binary.columns import Bytes, Longs
from hotlens.binary.integers import read_fixed, read_varint
from hotlens.binary.kernel import lean_kernel


class Column(IntEnum):
    METADATA_ID = 0
    SEQUENCE = 1
    CAPTURE_THREAD = 2
    THREAD = 3
    STACK_ID = 4
    TICKS = 5
    PAYLOAD_START = 6
    PAYLOAD_SIZE = 7
    LABELS = 8  # the id of a label list; before version 6, where the activity id lies, or -1
    CPU = 9  # all 32 bits are set where it is unknown


_MIN_HEADER_BYTES = 20
_MIN_ROW_BYTES = 2
_COMPRESSED = 0x1

_HAS_METADATA_ID = 0x01
_HAS_CAPTURE = 0x02
_HAS_THREAD = 0x04
_HAS_STACK = 0x08
_HAS_ACTIVITY = 0x10  # a label list in version 6
_HAS_RELATED_ACTIVITY = 0x20
_HAS_PAYLOAD_SIZE = 0x80


def most_rows(body_size: int) -> int:
    return body_size // _MIN_ROW_BYTES


@lean_kernel
def decode_rows(data: Bytes, start: int, end: int, version: int, rows: Longs, count: int) -> tuple[int, bool]:
    """Append a block's rows. Returns their new count, and whether all of the block was read."""
    if end - start < _MIN_HEADER_BYTES:
        return count, False
    header_size = read_fixed(data, start, 2)
    if header_size < _MIN_HEADER_BYTES:
        return count, False
    if read_fixed(data, start + 2, 2) & _COMPRESSED:
        return _decode_compressed(data, start + header_size, end, version, rows, count)
    return _decode_plain(data, start + header_size, end, version, rows, count)


@lean_kernel
def _decode_compressed(
    data: Bytes, at: int, end: int, version: int, rows: Longs, count: int
) -> tuple[int, bool]:
    metadata_id = sequence = capture = thread = stack = ticks = size = cpu = 0
    labels = 0 if version >= 6 else -1
    while at < end:
        flags = data[at]
        at += 1
        if flags & _HAS_METADATA_ID:
            metadata_id, at = read_varint(data, at, end)
        if flags & _HAS_CAPTURE:
            step, at = read_varint(data, at, end)
            sequence += step
            capture, at = read_varint(data, at, end)
            cpu, at = read_varint(data, at, end)
        sequence = (sequence + 1) & 0xFFFFFFFF
        if flags & _HAS_THREAD:
            thread, at = read_varint(data, at, end)
        if flags & _HAS_STACK:
            stack, at = read_varint(data, at, end)
        step, at = read_varint(data, at, end)
        ticks += step
        if version >= 6:
            if flags & _HAS_ACTIVITY:
                labels, at = read_varint(data, at, end)
        else:
            labels = at if flags & _HAS_ACTIVITY else labels
            at += (16 if flags & _HAS_ACTIVITY else 0) + (16 if flags & _HAS_RELATED_ACTIVITY else 0)
        if flags & _HAS_PAYLOAD_SIZE:
            size, at = read_varint(data, at, end)
        if size < 0 or size > end - at:
            return count, False
        for column, value in enumerate(
            (metadata_id, sequence, capture, thread, stack, ticks, at, size, labels, cpu)
        ):
            rows[count, column] = value
        count += 1
        at += size
    return count, at == end


@lean_kernel
def _decode_plain(data: Bytes, at: int, end: int, version: int, rows: Longs, count: int) -> tuple[int, bool]:
    """Row size, metadata id, sequence, thread, capture thread, processor, stack, time, labels, size."""
    first = at
    header_size = 52 if version >= 6 else 80
    while at + header_size <= end:
        payload, size = at + header_size, read_fixed(data, at + header_size - 4, 4)
        if payload + size > end:
            return count, False
        rows[count, Column.METADATA_ID.value] = read_fixed(data, at + 4, 4) & 0x7FFFFFFF
        rows[count, Column.SEQUENCE.value] = read_fixed(data, at + 8, 4)
        rows[count, Column.THREAD.value] = read_fixed(data, at + 12, 8)
        rows[count, Column.CAPTURE_THREAD.value] = read_fixed(data, at + 20, 8)
        rows[count, Column.CPU.value] = read_fixed(data, at + 28, 4)
        rows[count, Column.STACK_ID.value] = read_fixed(data, at + 32, 4)
        rows[count, Column.TICKS.value] = read_fixed(data, at + 36, 8)
        rows[count, Column.PAYLOAD_START.value] = payload
        rows[count, Column.PAYLOAD_SIZE.value] = size
        rows[count, Column.LABELS.value] = read_fixed(data, at + 44, 4) if version >= 6 else at + 44
        count += 1
        at = max(payload + size, at + 4 + read_fixed(data, at, 4))
        if version < 6:
            at += (first - at) & 3
    return count, end <= at < end + 4


@lean_kernel
def decode_stacks(data: Bytes, pointer_size: int, addresses: Longs, lengths: Longs) -> tuple[int, int, bool]:
    """For a block of 8 bytes or more. Returns how many stacks and addresses it has written, and whether that
    is all of the block."""
    declared = read_fixed(data, 4, 4)
    at, count, filled = 8, 0, 0
    while count < declared and at + 4 <= len(data):
        size = read_fixed(data, at, 4)
        if at + 4 + size > len(data):
            break
        lengths[count] = depth = size >> 3 if pointer_size == 8 else size // pointer_size
        for frame in range(depth):
            addresses[filled + frame] = read_fixed(data, at + 4 + frame * pointer_size, pointer_size)
        count, filled = count + 1, filled + depth
        at += 4 + size
    return count, filled, count == declared
