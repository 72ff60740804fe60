"""Reads single events out of a runtime's live nettrace, which is of version 4 with compressed rows.

The trace reader does this with a compiled kernel, which a recorder cannot wait for.
"""

from collections.abc import Iterator

from hotlens.formats.nettrace.blocks import Block, BlockKind
from hotlens.formats.nettrace.headers import parse_metadata_v4

EventKey = tuple[str, int]
"""A provider's name in lower case, and an event's id."""

_HAS_METADATA_ID, _HAS_PAYLOAD_SIZE = 0x01, 0x80
_NUMBERS_BY_FLAG = ((0x02, 3), (0x04, 1), (0x08, 1))
_GUID_FLAGS = 0x30
# For each flag byte: how many numbers stand between the metadata id and the time.
_SKIPPED = [sum(count for flag, count in _NUMBERS_BY_FLAG if flags & flag) for flags in range(256)]


class EventStream:
    def __init__(self) -> None:
        self.keys: dict[int, EventKey] = {}
        """Of every kind of event that has come so far."""

    def take_metadata(self, block: Block) -> None:
        if block.kind == BlockKind.METADATA and not block.is_cut:
            for _, _, payload in _rows(block.body):
                number, event_type = parse_metadata_v4(payload)
                self.keys[number] = event_type.provider.lower(), event_type.event_id

    def events(self, block: Block) -> Iterator[tuple[EventKey, int, bytes]]:
        """With their times."""
        if block.kind == BlockKind.EVENTS and not block.is_cut:
            for number, ticks, payload in _rows(block.body):
                yield self.keys.get(number, ("", 0)), ticks, payload


def _rows(body: bytes) -> Iterator[tuple[int, int, bytes]]:
    at, metadata_id, ticks, size = int.from_bytes(body[:2], "little"), 0, 0, 0
    while at < len(body):
        flags = body[at]
        at += 1
        if flags & _HAS_METADATA_ID:
            metadata_id, at = _number(body, at)
        numbers = _SKIPPED[flags]
        while numbers:
            numbers -= body[at] < 0x80
            at += 1
        step, at = _number(body, at)
        ticks = (ticks + step) % 2**64
        at += 16 * (flags & _GUID_FLAGS).bit_count()
        if flags & _HAS_PAYLOAD_SIZE:
            size, at = _number(body, at)
        yield metadata_id, ticks, body[at : at + size]
        at += size


def _number(body: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while body[at] >= 0x80:
        value |= (body[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | body[at] << shift, at + 1
