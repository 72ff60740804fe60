"""Integers, for use inside kernels. Those in files are little-endian."""

from collections.abc import Callable
from typing import cast

import numpy as np

from hotlens.binary.columns import Bytes
from hotlens.binary.kernel import lean_kernel

widened = cast(Callable[[int], int], np.int64)
"""Makes an int64 of a narrow array's item or of a constant. numba compiles a kernel once for each type of
argument that it is given, and to it each width and each constant is another type."""


@lean_kernel
def read_fixed(data: Bytes, at: int, width: int) -> int:
    """An unsigned integer of up to 8 bytes; one of 8 bytes wraps to int64."""
    value = 0
    if 0 <= at <= len(data) - 8 and width > 0:
        # With no test left between them, the compiler makes one load of these eight.
        for index in range(8):
            value |= widened(data[np.uint64(at) + np.uint64(index)]) << (8 * index)
        return value if width >= 8 else value & ((1 << (8 * width)) - 1)
    for index in range(width):
        value |= widened(data[at + index]) << (8 * index)
    return value


@lean_kernel
def read_varint(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """An unsigned LEB128 modulo 2^64 and the position after it, which is past `end` if it is cut."""
    value = 0
    shift = 0
    while at < end and shift < 70:
        byte = widened(data[at])
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
        shift += 7
    return 0, end + 1
