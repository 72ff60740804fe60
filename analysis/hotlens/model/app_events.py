"""The events that an application wrote. Their payloads stay as recorded until one is asked for."""

from dataclasses import dataclass

from hotlens.binary.columns import Bytes, Indexes, Longs

START, STOP = 1, 2
NONE = -1


@dataclass(frozen=True, slots=True)
class EventField:
    name: str
    type: str  # reports/events/payloads.py lists them
    members: tuple["EventField", ...] = ()  # of a struct; for a sequence, its one element
    count: int | str | None = None  # of a sequence: fixed, an earlier field's name, or None if it comes first


@dataclass(frozen=True, slots=True)
class EventKind:
    provider: str
    name: str
    event_id: int
    level: int | None
    opcode: int
    layouts: tuple[tuple[EventField, ...], ...]  # several where the writer may have used any

    @property
    def span_name(self) -> str:
        """What a start and its stop share."""
        suffix = "Start" if self.opcode == START else "Stop"
        return self.name.removesuffix(suffix).rstrip("/_. ") or self.name


@dataclass(frozen=True)
class AppEvents:
    """In time order."""

    kinds: tuple[EventKind, ...]
    time_ns: Longs
    kind: Indexes
    process: Indexes
    thread: Indexes
    activity: Indexes  # which 16 bytes of activity_ids, or NONE
    partner: Indexes  # a start's stop and a stop's start, or NONE
    start: Longs  # in payloads
    size: Indexes
    payloads: Bytes
    activity_ids: Bytes
    undescribed: int  # events that were left out, because the trace does not say what they are
