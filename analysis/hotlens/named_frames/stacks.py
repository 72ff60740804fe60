"""Stacks of numbered frames, end to end in one column. A large profile has too many for a loop in Python."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs, each_row
from hotlens.binary.kernel import lean_kernel
from hotlens.ingest.named_stacks import Runs


class PackedStacks(NamedTuple):
    """A *place* is a row of `frames`."""

    frames: Indexes
    length: Longs

    @staticmethod
    def of(runs: Runs, backwards: bool = False) -> "PackedStacks":
        frames = np.empty(runs.length.sum(), np.int32)
        _pack(runs.frames, runs.start, runs.length, backwards, frames)
        return PackedStacks(frames, runs.length)

    @staticmethod
    def listed(stacks: Sequence[Sequence[int]]) -> "PackedStacks":
        frames = np.fromiter(chain.from_iterable(stacks), np.int32)
        return PackedStacks(frames, np.fromiter(map(len, stacks), np.int64))

    @staticmethod
    def joined(parts: Sequence["PackedStacks"]) -> "PackedStacks":
        if len(parts) < 2:
            return parts[0] if parts else PackedStacks.listed([])
        return PackedStacks(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def runs(self) -> Runs:
        return Runs.end_to_end(self.frames, self.length)

    def stack_at(self, places: Longs) -> Longs:
        return np.searchsorted(np.cumsum(self.length), places, side="right")

    def first_of(self, places: Flags) -> Longs:
        """Each stack's first flagged place, or its end."""
        runs, flagged = self.runs, np.append(np.flatnonzero(places), len(places))
        first: Longs = np.minimum(flagged[np.searchsorted(flagged, runs.start)], runs.start + runs.length)
        return first

    def holding(self, chosen: Flags) -> Iterator[list[int]]:
        """The stacks with a frame that is flagged in `chosen`."""
        runs = self.runs
        rows = np.unique(self.stack_at(np.flatnonzero(chosen[self.frames])))
        return (
            self.frames[at : at + count].tolist()
            for at, count in each_row(runs.start[rows], runs.length[rows])
        )

    def calls_of(self, callees: Flags) -> Longs:
        """The places of the flagged frames, unless they are outermost. Their callers are one place before."""
        places = np.append(callees[self.frames], False)
        places[self.runs.start] = False
        return np.flatnonzero(places)

    def without(self, places: Longs) -> "PackedStacks":
        lost = np.bincount(self.stack_at(places), minlength=len(self.length))
        return PackedStacks(np.delete(self.frames, places), self.length - lost)

    def lengths_with(self, parts: "PackedStacks") -> Longs:
        """The stacks' lengths, if each frame stands for the stack of that number in `parts`."""
        length = np.zeros_like(self.length)
        _sum_lengths(self.frames, self.length, parts.length, length)
        return length

    def with_each_as(self, parts: "PackedStacks", length: Longs) -> "PackedStacks":
        """Those stacks, given their `lengths_with` the parts."""
        frames = np.empty(length.sum(), np.int32)
        _spell_out(self.frames, *parts.runs, frames)
        return PackedStacks(frames, length)

    def filled(self, frame: Callable[[], int]) -> "PackedStacks":
        """With that frame in each empty stack."""
        if self.length.all():
            return self
        frames = np.insert(self.frames, self.runs.start[self.length == 0], frame())
        return PackedStacks(frames, np.maximum(self.length, 1))


def translated(frames: Indexes, translate: Callable[[int], int]) -> Indexes:
    """`translate` is asked once about each frame, in the order first seen."""
    table = np.zeros(frames.max(initial=-1) + 1, np.int32)
    seen = np.empty_like(table)
    seen = seen[: _list_once(frames, table, seen)]
    table[seen] = list(map(translate, seen.tolist()))
    return table.take(frames)


@lean_kernel
def _pack(frames: Indexes, start: Longs, length: Longs, backwards: bool, packed: Indexes) -> None:
    done = 0
    for row in range(len(start)):
        first, step = (start[row] + length[row] - 1, -1) if backwards else (start[row], 1)
        for at in range(length[row]):
            packed[done + at] = frames[first + step * at]
        done += length[row]


@lean_kernel
def _sum_lengths(frames: Indexes, length: Longs, of_frame: Longs, sums: Longs) -> None:
    start = 0
    for row in range(len(length)):
        for at in range(start, start + length[row]):
            sums[row] += of_frame[frames[at]]
        start += length[row]


@lean_kernel
def _spell_out(frames: Indexes, parts: Indexes, start: Longs, length: Longs, spelled: Indexes) -> None:
    done = 0
    for frame in frames:
        for at in range(start[frame], start[frame] + length[frame]):
            spelled[done] = parts[at]
            done += 1


@lean_kernel
def _list_once(frames: Indexes, is_listed: Indexes, listed: Indexes) -> int:
    count = 0
    for frame in frames:
        if not is_listed[frame]:
            is_listed[frame], listed[count] = 1, frame
            count += 1
    return count
