"""Turns the stack ids in event rows into raw stacks."""

import numpy as np

from hotlens.ingest.raw_stacks import NO_STACK, RawStacks
from hotlens.model.columns import Longs


class StackIds:
    """Ids count upward from one block to the next, until a sequence point ends them all."""

    def __init__(self, raw_stacks: RawStacks) -> None:
        self._raw_stacks = raw_stacks
        self.forget()

    def forget(self) -> None:
        self.next_id = 0
        self._ids = np.zeros(1, np.int64)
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
        """Id 0, and an id that no block defines, mean no stack."""
        self._intern_pending()
        has_gaps = self._ids[-1] != len(self._ids) - 1
        position = np.clip(np.searchsorted(self._ids, ids) if has_gaps else ids, 0, len(self._ids) - 1)
        return np.where(self._ids[position] == ids, self._stacks[position], NO_STACK)

    def _intern_pending(self) -> None:
        if self._pending:
            ids, addresses, lengths = (np.concatenate(parts) for parts in zip(*self._pending, strict=True))
            self._ids = np.append(self._ids, ids)
            self._stacks = np.append(self._stacks, self._raw_stacks.intern(addresses, lengths))
            self._pending.clear()
