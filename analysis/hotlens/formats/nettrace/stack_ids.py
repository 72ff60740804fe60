"""Turns the stack ids in event rows into raw stacks.

Ids are reused after each sequence point, and those can come often. So an id first becomes a *place* among the
stacks that were defined lately, which is quick, and the stacks of many blocks are interned at once.
"""

import numpy as np

from hotlens.binary.columns import Indexes, Longs
from hotlens.binary.kernel import lean_kernel
from hotlens.formats.nettrace.recorder_events import FIRST_STACK_ID
from hotlens.formats.nettrace.rows import Column, decode_stacks
from hotlens.ingest.raw_stacks import NO_STACK, RawStacks

_ADDRESSES_AT_ONCE = 2**18
_HEAD_BYTES = 8
_NOWHERE = 0  # the place of the empty stack
_FIRST_ID, _END_ID, _FIRST_PLACE = range(3)


class StackIds:
    """The runtime numbers its stacks from 1, and a recorder its own from FIRST_STACK_ID. In each series, ids
    count upward from one block to the next, until a sequence point ends them all."""

    def __init__(self, raw_stacks: RawStacks, pointer_size: int) -> None:
        self._raw_stacks, self._pointer_size = raw_stacks, pointer_size
        self._addresses, self._lengths = np.empty((2, _ADDRESSES_AT_ONCE), np.int64)
        self._filled = self._waiting = 0
        self._interned, self._places = [np.full(1, NO_STACK, np.int32)], 1
        self.forget()

    def forget(self) -> None:
        self._runs_of_series: tuple[list[list[int]], ...] = [], []

    def redefines(self, block: bytes) -> bool:
        first_id = _first_id(block)
        runs = self._runs_of_series[first_id >= FIRST_STACK_ID]
        return bool(runs) and first_id < runs[-1][_END_ID]

    def define(self, block: bytes) -> bool:
        """Returns whether all of the block was read."""
        if len(block) < _HEAD_BYTES:
            return False
        most = len(block) // 4
        if max(self._filled, self._waiting) + most > len(self._addresses):
            self._intern()
        if most > len(self._addresses):
            self._addresses, self._lengths = np.empty((2, most), np.int64)
        count, filled, is_whole = decode_stacks(
            np.frombuffer(block, np.uint8).copy(),
            self._pointer_size,
            self._addresses[self._filled :],
            self._lengths[self._waiting :],
        )
        first_id = _first_id(block)
        runs = self._runs_of_series[first_id >= FIRST_STACK_ID]
        while runs and runs[-1][_FIRST_ID] >= first_id:
            runs.pop()
        if runs:
            runs[-1][_END_ID] = min(runs[-1][_END_ID], first_id)
        last = runs[-1] if runs else None
        if last and last[_END_ID] == first_id == last[_FIRST_ID] + self._places - last[_FIRST_PLACE]:
            last[_END_ID] += count
        else:
            runs.append([first_id, first_id + count, self._places])
        self._filled, self._waiting = self._filled + filled, self._waiting + count
        self._places += count
        return is_whole

    def place(self, rows: Longs) -> None:
        """Replaces each row's STACK_ID with a place. Id 0, and an id that no block defines, mean no stack."""
        _place(rows, np.array(self._runs(), np.int64).reshape(-1, 3))

    def take_stacks(self) -> Indexes:
        """The raw stack at each place. The places that were given out mean nothing afterwards."""
        self._intern()
        stacks, runs = np.concatenate(self._interned), self._runs()
        dropped = min((run[_FIRST_PLACE] for run in runs), default=self._places) - 1
        self._interned, self._places = [stacks[:1], stacks[1 + dropped :]], self._places - dropped
        for run in runs:
            run[_FIRST_PLACE] -= dropped
        return stacks

    def _runs(self) -> list[list[int]]:
        return self._runs_of_series[0] + self._runs_of_series[1]

    def _intern(self) -> None:
        if self._waiting:
            self._interned.append(self._raw_stacks.intern(self._addresses, self._lengths[: self._waiting]))
            self._filled = self._waiting = 0


def _first_id(block: bytes) -> int:
    return int.from_bytes(block[:4], "little")


@lean_kernel
def _place(rows: Longs, runs: Longs) -> None:
    for row in range(len(rows)):
        stack_id, low, high = rows[row, Column.STACK_ID.value], 0, len(runs)
        while low < high:
            middle = (low + high) >> 1
            if runs[middle, _FIRST_ID] <= stack_id:
                low = middle + 1
            else:
                high = middle
        place = _NOWHERE
        if stack_id and low and stack_id < runs[low - 1, _END_ID]:
            place = runs[low - 1, _FIRST_PLACE] + stack_id - runs[low - 1, _FIRST_ID]
        rows[row, Column.STACK_ID.value] = place
