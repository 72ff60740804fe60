"""The stretches in which an event loop did not get to its other work."""

from dataclasses import dataclass
from enum import IntEnum

from hotlens.binary.columns import Bytes, Indexes, Longs

SHORTEST_BLOCK_MS = 10
USUAL_BLOCK_MS = 50  # from here on browsers speak of a long task


class Bounds(IntEnum):
    TIMED = 0  # one callback, with its ticks and microtasks
    SAMPLED = 1  # sample after sample was in the same callback
    REPEATED = 2  # likewise, but that callback ran again and again, so this may be many calls of it


@dataclass(frozen=True)
class LoopStretches:
    """Those of one thread do not overlap."""

    thread: Indexes
    start_ns: Longs
    end_ns: Longs
    bounds: Bytes
