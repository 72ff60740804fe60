"""Turns the stack ids in event rows into raw stacks."""

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.formats.nettrace.recorder_events import FIRST_STACK_ID
from hotlens.ingest.raw_stacks import NO_STACK, RawStacks


class StackIds:
    """The runtime numbers its stacks from 1, and a recorder its own from FIRST_STACK_ID."""

    def __init__(self, raw_stacks: RawStacks) -> None:
        self._raw_stacks = raw_stacks
        self.forget()

    def forget(self) -> None:
        self._series = _Series(self._raw_stacks, 0), _Series(self._raw_stacks, FIRST_STACK_ID - 1)

    def redefines(self, first_id: int) -> bool:
        return first_id < self._series[first_id >= FIRST_STACK_ID].next_id

    def define(self, first_id: int, addresses: Longs, lengths: Longs) -> None:
        self._series[first_id >= FIRST_STACK_ID].define(first_id, addresses, lengths)

    def resolve(self, ids: Longs) -> Longs:
        """Id 0, and an id that no block defines, mean no stack."""
        of_runtime, of_recorder = self._series
        stacks = of_runtime.resolve(ids)
        return (
            np.where(ids >= FIRST_STACK_ID, of_recorder.resolve(ids), stacks)
            if of_recorder.next_id
            else stacks
        )


class _Series:
    """Ids count upward from one block to the next, until a sequence point ends them all."""

    def __init__(self, raw_stacks: RawStacks, base: int) -> None:
        self._raw_stacks, self._base = raw_stacks, base
        self.next_id = 0
        self._ids = np.full(1, base)
        self._stacks = np.full(1, NO_STACK)
        self._pending: list[tuple[Longs, Longs, Longs]] = []

    def define(self, first_id: int, addresses: Longs, lengths: Longs) -> None:
        if first_id < self.next_id:
            self._intern_pending()
            kept = self._ids < max(first_id, 1)
            self._ids, self._stacks = self._ids[kept], self._stacks[kept]
        self.next_id = first_id + len(lengths)
        self._pending.append((np.arange(first_id, self.next_id), addresses, lengths))

    def resolve(self, ids: Longs) -> Longs:
        self._intern_pending()
        has_gaps = self._ids[-1] - self._base != len(self._ids) - 1
        position = np.searchsorted(self._ids, ids) if has_gaps else ids - self._base
        position = np.clip(position, 0, len(self._ids) - 1)
        return np.where(self._ids[position] == ids, self._stacks[position], NO_STACK)

    def _intern_pending(self) -> None:
        if self._pending:
            ids, addresses, lengths = (np.concatenate(parts) for parts in zip(*self._pending, strict=True))
            self._ids = np.append(self._ids, ids)
            self._stacks = np.append(self._stacks, self._raw_stacks.intern(addresses, lengths))
            self._pending.clear()
