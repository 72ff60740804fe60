"""What decoders ask for, and what they are given."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.binary.layout import Payloads

KERNEL = uuid.UUID("9e814aad-3204-11d2-9a82-006008a86939")

NO_ID = -1
"""The pid or tid of a record whose header has none. Many kernel records name a thread in their payload."""


class Kind(NamedTuple):
    """`id` is the kernel's hook (group * 256 + opcode), a classic provider's opcode, or an event id."""

    provider: uuid.UUID
    id: int


def hooks(*ids: int) -> Callable[[Kind], bool]:
    return lambda kind: kind.provider == KERNEL and kind.id in ids


@dataclass(frozen=True)
class Records:
    """Records of one kind, in file order. Their bytes are valid only during the call that gets them."""

    kind: Kind
    payloads: Payloads
    header_start: Longs  # in payloads.data; extended items lie between the header and the payload
    version: Longs
    time_ns: Longs  # may be negative
    cpu: Longs
    pid: Longs
    tid: Longs
    to_ns: Callable[[Longs], Longs]
    """Converts a time stamp in a payload."""

    def __len__(self) -> int:
        return len(self.time_ns)

    def where(self, chosen: Flags | Indexes) -> "Records":
        if chosen.dtype == np.bool_ and chosen.all():
            return self
        old = self.payloads
        payloads = Payloads(old.data, old.start[chosen], old.size[chosen], old.pointer_size[chosen])
        columns = (self.header_start, self.version, self.time_ns, self.cpu, self.pid, self.tid)
        header_start, version, time_ns, cpu, pid, tid = (column[chosen] for column in columns)
        return Records(self.kind, payloads, header_start, version, time_ns, cpu, pid, tid, self.to_ns)

    def after(self, skipped: Longs | int) -> Payloads:
        """The payloads without their first bytes."""
        old = self.payloads
        skipped = np.minimum(skipped, old.size)
        return Payloads(old.data, old.start + skipped, old.size - skipped, old.pointer_size)
