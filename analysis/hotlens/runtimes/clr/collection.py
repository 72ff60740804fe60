"""One GC, while its events are being put together."""

from dataclasses import dataclass, field
from typing import NamedTuple

from hotlens.binary.columns import UNKNOWN


class Pause(NamedTuple):
    start_ns: int
    end_ns: int
    stopping_ns: int
    thread: int


@dataclass
class Collection:
    process: int
    number: int
    generation: int
    type: str
    reason: str
    start_ns: int
    end_ns: int = UNKNOWN
    end_thread: int = UNKNOWN
    history_ns: int = UNKNOWN
    history_thread: int = UNKNOWN
    heap_count: int = UNKNOWN
    mechanisms: int = UNKNOWN
    first_pause_known: bool = False
    pauses: list[Pause] = field(default_factory=list)

    @property
    def is_background(self) -> bool:
        return self.type == "background"

    @property
    def sweep_ns(self) -> int:
        """When a background GC began to free objects: with its last pause."""
        return self.pauses[-1].start_ns if len(self.pauses) > 1 else self.end_ns
