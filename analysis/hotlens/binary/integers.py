"""Little-endian integers, for use inside kernels."""

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.kernel import lean_kernel


@lean_kernel
def read_fixed(data: NDArray[np.uint8], at: int, width: int) -> int:
    """An unsigned integer of up to 8 bytes; one of 8 bytes wraps to int64."""
    value = 0
    if 0 <= at <= len(data) - 8 and width > 0:
        # With no test left between them, the compiler makes one load of these eight.
        for index in range(8):
            value |= int(np.int64(data[np.uint64(at) + np.uint64(index)])) << (8 * index)
        return value if width >= 8 else value & ((1 << (8 * width)) - 1)
    for index in range(width):
        value |= int(np.int64(data[at + index])) << (8 * index)
    return value


@lean_kernel
def read_varint(data: NDArray[np.uint8], at: int, end: int) -> tuple[int, int]:
    """An unsigned LEB128 modulo 2^64 and the position after it, which is past `end` if it is cut."""
    value = 0
    shift = 0
    while at < end and shift < 70:
        byte = int(np.int64(data[at]))
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
        shift += 7
    return 0, end + 1
