"""LZNT1, of Microsoft's [MS-XCA]: chunks of 4 KiB, each stored or compressed on its own."""

import numpy as np

from hotlens.binary.columns import Bytes
from hotlens.binary.integers import read_fixed
from hotlens.binary.kernel import lean_kernel

_CHUNK_BYTES = 4096
_IS_COMPRESSED = 0x8000


@lean_kernel
def decompress(packed: Bytes, out: Bytes) -> bool:
    """Fill `out`. False if the stream is damaged or ends first."""
    at = filled = 0
    while filled < len(out):
        if at + 2 > len(packed):
            return False
        header = read_fixed(packed, at, 2)
        at += 2
        end, limit = at + (header & 0xFFF) + 1, min(filled + _CHUNK_BYTES, len(out))
        if header == 0 or end > len(packed):
            return False
        if header & _IS_COMPRESSED:
            filled = _expand(packed, at, end, out, filled, limit)
            if filled < 0:
                return False
        else:
            for index in range(at, min(end, at + limit - filled)):
                out[filled] = packed[index]
                filled += 1
        at = end
    return True


@lean_kernel
def _expand(packed: Bytes, at: int, end: int, out: Bytes, first: int, limit: int) -> int:
    """One chunk. Returns how far `out` is filled, or -1."""
    filled, flags, length_bits = first, 1, 12
    while at < end and filled < limit:
        if flags == 1:  # the eight flags are used up, down to the bit that was put above them
            flags = read_fixed(packed, at, 1) | 0x100
            at += 1
            continue
        is_match, flags = flags & 1, flags >> 1
        if not is_match:
            out[filled] = packed[at]
            at += 1
            filled += 1
            continue
        if at + 2 > end:
            return -1
        match = read_fixed(packed, at, 2)
        at += 2
        # The distance gets as many of the 16 bits as it takes to reach the chunk's start.
        while filled - first > 1 << (16 - length_bits):
            length_bits -= 1
        distance, length = (match >> length_bits) + 1, (match & ((1 << length_bits) - 1)) + 3
        if distance > filled - first or length > limit - filled:
            return -1
        for index in range(filled, filled + length):
            out[np.uint64(index)] = out[np.uint64(index - distance)]
        filled += length
    return filled
