"""XPRESS, the "plain LZ77" of Microsoft's [MS-XCA]."""

import numpy as np

from hotlens.binary.columns import Bytes
from hotlens.binary.integers import read_fixed
from hotlens.binary.kernel import lean_kernel


@lean_kernel
def decompress(packed: Bytes, out: Bytes) -> bool:
    """Fill `out`. False if the stream is damaged or ends first."""
    at = filled = flags = flags_left = 0
    spare_nibble = -1
    end, size = len(packed), len(out)
    while filled < size:
        if flags_left == 0:
            if at + 4 > end:
                return False
            flags, flags_left = read_fixed(packed, at, 4), 32
            at += 4
        flags_left -= 1
        if not (flags >> flags_left) & 1:
            if at >= end:
                return False
            out[np.uint64(filled)] = packed[np.uint64(at)]
            at += 1
            filled += 1
            continue
        if at + 2 > end:
            return False
        match = read_fixed(packed, at, 2)
        at += 2
        distance, length = (match >> 3) + 1, match & 7
        if length == 7:
            if spare_nibble >= 0:
                length, spare_nibble = length + spare_nibble, -1
            elif at < end:
                both = read_fixed(packed, at, 1)
                length, spare_nibble = length + (both & 15), both >> 4
                at += 1
            else:
                return False
            if length == 22:
                length, at = long_length(packed, at, length)
        length += 3
        if at > end or distance > filled or length > size - filled:
            return False
        # Unsigned indexes spare the test for negative ones. The ranges may overlap.
        for index in range(filled, filled + length):
            out[np.uint64(index)] = out[np.uint64(index - distance)]
        filled += length
    return True


@lean_kernel
def long_length(packed: Bytes, at: int, least: int) -> tuple[int, int]:
    """A match's length less 3, and the position after it, which is past the end if it is cut."""
    if at < len(packed) and packed[at] < 255:
        return least + read_fixed(packed, at, 1), at + 1
    if at + 3 <= len(packed) and read_fixed(packed, at + 1, 2):
        return read_fixed(packed, at + 1, 2), at + 3
    if at + 7 <= len(packed):
        return read_fixed(packed, at + 3, 4), at + 7
    return 0, len(packed) + 1
