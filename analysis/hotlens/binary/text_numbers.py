"""Numbers the texts in records, such as type names and paths, and decodes each distinct one once."""

import numpy as np

from hotlens.binary.columns import Bytes, Indexes, Longs
from hotlens.binary.integers import read_fixed
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.layout import ABSENT
from hotlens.binary.pairs import Pairs, first_sightings

NO_TEXT = 0
"""The number of an empty or absent text."""


class TextNumbers:
    def __init__(self) -> None:
        self.texts: list[str] = []
        self._fingerprints = Pairs()
        self.intern(np.empty(0, np.uint8), np.full(1, ABSENT, np.int64))

    def intern(self, data: Bytes, spans: Longs) -> Indexes:
        """`spans` are the numbers that a Layout gives for a field of wide text."""
        spans = np.maximum(spans, 0)
        starts, lengths = spans >> 24, spans & 0xFFFFFF
        firsts, seconds = np.empty_like(starts), np.empty_like(starts)
        _fingerprint(data, starts, lengths, firsts, seconds)
        numbers = self._fingerprints.intern(firsts, seconds)
        new = first_sightings(numbers, len(self.texts))
        self.texts += [
            data[start : start + length].tobytes().decode("utf-16-le", "replace")
            for start, length in zip(starts[new].tolist(), lengths[new].tolist(), strict=True)
        ]
        return numbers


@lean_kernel
def _fingerprint(data: Bytes, starts: Longs, lengths: Longs, firsts: Longs, seconds: Longs) -> None:
    """Two independent 64-bit hashes, as for raw stacks."""
    for row in range(len(starts)):
        first = second = lengths[row]
        end = starts[row] + (lengths[row] & ~1)
        for at in range(starts[row], end, 8):
            unit = read_fixed(data, at, min(end - at, 8))
            first = (first ^ unit) * 0x2545F4914F6CDD1D
            first ^= (first >> 29) & 0x7FFFFFFFF
            second = (second + unit) * 0x5851F42D4C957F2D
            second ^= (second >> 32) & 0xFFFFFFFF
        firsts[row], seconds[row] = first, second
