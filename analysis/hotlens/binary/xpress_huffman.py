"""XPRESS Huffman, the "LZ77+Huffman" of Microsoft's [MS-XCA]: blocks of 64 KiB, each with its own code."""

import numpy as np

from hotlens.binary.columns import Bytes, Indexes
from hotlens.binary.integers import read_fixed
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.xpress import long_length

_LONGEST_CODE = 15
TABLE_SIZE = 1 << _LONGEST_CODE
_SYMBOLS = 512  # 256 bytes, then matches: 16 sizes of distance by 16 lengths
_BLOCK_BYTES = 2**16


@lean_kernel
def decompress(packed: Bytes, out: Bytes, table: Indexes) -> bool:
    """Fill `out`. False if the stream is damaged or ends first. `table` is room for TABLE_SIZE numbers."""
    at = filled = 0
    end, size = len(packed), len(out)
    while filled < size:
        if at + _SYMBOLS // 2 + 4 > end or not _fill_table(packed, at, table):
            return False
        at += _SYMBOLS // 2
        # The next bit is the highest of the `count` in `bits`. Long lengths lie between the 16-bit words, so
        # each word must be read just when the encoder left room for it.
        bits, count = read_fixed(packed, at, 2) << 16 | read_fixed(packed, at + 2, 2), 32
        at += 4
        block_end = min(filled + _BLOCK_BYTES, size)
        while filled < block_end:
            entry = table[(bits >> (count - _LONGEST_CODE)) & (TABLE_SIZE - 1)]
            symbol = entry >> 4
            bits, count, at = _refilled(packed, bits, count - (entry & 15), at)
            if symbol < 256:
                out[filled] = symbol
                filled += 1
                continue
            length, distance_bits = symbol & 15, (symbol >> 4) & 15
            if length == 15:
                length, at = long_length(packed, at, length)
            length += 3
            distance = 1 << distance_bits | (bits >> (count - distance_bits)) & ((1 << distance_bits) - 1)
            bits, count, at = _refilled(packed, bits, count - distance_bits, at)
            if at > end or distance > filled or length > size - filled:
                return False
            for index in range(filled, filled + length):
                out[np.uint64(index)] = out[np.uint64(index - distance)]
            filled += length
    return at <= end


@lean_kernel
def _fill_table(packed: Bytes, at: int, table: Indexes) -> bool:
    """For any next 15 bits, their symbol << 4 | its code's length. False unless the code is complete."""
    filled = 0
    for length in range(1, _LONGEST_CODE + 1):
        for symbol in range(_SYMBOLS):
            if (packed[at + symbol // 2] >> (symbol % 2 * 4)) & 15 == length:
                until = filled + (TABLE_SIZE >> length)
                if until > TABLE_SIZE:
                    return False
                for index in range(filled, until):
                    table[index] = symbol << 4 | length
                filled = until
    return filled == TABLE_SIZE


@lean_kernel
def _refilled(packed: Bytes, bits: int, count: int, at: int) -> tuple[int, int, int]:
    """Past the end it takes zeros, and the position tells."""
    if count >= 16:
        return bits, count, at
    word = read_fixed(packed, at, 2) if at + 2 <= len(packed) else 0
    return (bits & 0xFFFF) << 16 | word, count + 16, at + 2
