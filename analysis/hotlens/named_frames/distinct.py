"""Numbers the texts and the stacks of a profile in the order first seen, so that each is worked on once."""

import numpy as np

from hotlens.binary.columns import Bytes, Indexes, Longs
from hotlens.binary.integers import read_fixed, widened
from hotlens.binary.kernel import inlined_kernel, lean_kernel
from hotlens.binary.pairs import Pairs, first_sightings, mix
from hotlens.ingest.named_stacks import Runs
from hotlens.named_frames.stacks import PackedStacks


class DistinctTexts:
    def __init__(self) -> None:
        self._fingerprints = Pairs()

    def number(self, data: Bytes, start: Longs, end: Longs) -> tuple[Indexes, Longs]:
        """The number of each `data[start:end]`, and the rows at which the new ones first stand."""
        known, firsts, seconds = len(self._fingerprints), np.empty_like(start), np.empty_like(start)
        _fingerprint(data, start, end, firsts, seconds)
        numbers = self._fingerprints.intern(firsts, seconds)
        return numbers, first_sightings(numbers, known)


class DistinctStacks:
    def __init__(self) -> None:
        self._texts = DistinctTexts()
        self._found: list[PackedStacks] = []

    def number(self, runs: Runs) -> Indexes:
        start, width = runs.start, runs.frames.itemsize
        numbers, new = self._texts.number(
            runs.frames.view(np.uint8), start * width, (start + runs.length) * width
        )
        self._found.append(PackedStacks.of(Runs(runs.frames, start[new], runs.length[new])))
        return numbers

    def take(self) -> PackedStacks:
        """All of them, once."""
        found, self._found = self._found, []
        return PackedStacks.joined(found)


def renumbered(*columns: Indexes | Longs) -> tuple[Indexes, Longs]:
    """A number for each row by its values, in the order first seen; and the first row of each number."""
    numbers = Pairs().intern(columns[0], columns[-1])
    for column in columns[1:-1]:
        numbers = Pairs().intern(numbers, column)
    return numbers, first_sightings(numbers, 0)


@lean_kernel
def _fingerprint(data: Bytes, start: Longs, end: Longs, firsts: Longs, seconds: Longs) -> None:
    """Two independent 64-bit hashes, as for raw stacks."""
    for row in range(len(start)):
        # Spread out, or a small difference in the first word could make up for one in the length.
        first = second = mix(end[row] - start[row], end[row] - start[row])
        at = start[row]
        while at + 8 < end[row]:
            first, second = _with_word(first, second, read_fixed(data, at, widened(8)))
            at += 8
        firsts[row], seconds[row] = _with_word(first, second, read_fixed(data, at, end[row] - at))


@inlined_kernel
def _with_word(first: int, second: int, word: int) -> tuple[int, int]:
    first, second = (first ^ word) * 0x2545F4914F6CDD1D, (second + word) * 0x5851F42D4C957F2D
    return first ^ (first >> 29) & 0x7FFFFFFFF, second ^ (second >> 32) & 0xFFFFFFFF
