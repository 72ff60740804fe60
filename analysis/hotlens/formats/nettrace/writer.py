"""Copies a runtime's nettrace as it arrives, with a recorder's own events between its blocks.

The file is valid at every moment. The format forbids an event that is older than a sorted mark before it, or
newer than a sequence point after it. So our events wait until a block of the runtime reaches their time.
"""

import struct
import threading
from bisect import bisect_right
from collections import deque
from functools import lru_cache
from operator import itemgetter
from typing import Any, BinaryIO

from numpy.typing import NDArray

from hotlens.formats.nettrace.blocks import END_V4, START_V4, Block, BlockKind, BlockStream, framed_v4
from hotlens.formats.nettrace.recorder_events import FIRST_STACK_ID, EventName

_FIRST_ID = 2**20  # of our metadata, beyond any of the runtime's
_CAPTURE_THREAD = 2**31 - 2
_UNKNOWN_CPU = 2**32 - 1
_REMEMBERED_STACKS = 5000
_EVENTS_IN_BLOCK = 1000
_BLOCK_BYTES = 2**20
LARGEST_PAYLOAD = 60_000

_BLOCK_HEAD = struct.Struct("<HHqq")  # its own size, flags, first time, last time
_COMPRESSED = 1
_ALL_BUT_GUIDS = b"\x8f"
_ONLY_SIZE = b"\x80"
_INFORMATIONAL = 4
_SHORT_NUMBERS = [bytes([number]) for number in range(0x80)]


_Event = tuple[int, EventName, bytes, int, int, bytes]
"""Its time, its kind, its payload, its thread and CPU, and its stack."""


class NettraceWriter:
    """Any thread may call it. After a write fails it writes no more, and `failure` says why."""

    def __init__(self) -> None:
        """Events may be added before the runtime's stream begins."""
        self._file: BinaryIO | None = None
        self._lock = threading.Lock()
        self._added: deque[_Event] = deque()
        self._waiting: list[_Event] = []
        self._ids: dict[EventName, bytes] = {}
        self._stacks: dict[bytes, bytes] = {}
        self._next_stack, self._count, self._position = FIRST_STACK_ID, 0, 0
        self.reached_ticks = 0
        self.failure: OSError | None = None

    def begin(self, file: BinaryIO, stream: BlockStream) -> None:
        with self._lock:
            self._file, self.reached_ticks = file, stream.header.start_ticks
            self._write(START_V4)
            self._block(Block(BlockKind.TRACE, stream.header_body))

    def add(
        self,
        name: EventName,
        ticks: int,
        payload: bytes = b"",
        tid: int = 0,
        cpu: int = _UNKNOWN_CPU,
        stack: bytes = b"",
    ) -> None:
        self._added.append((ticks, name, payload, tid, cpu, stack))

    def add_rows(self, name: EventName, ticks: int, rows: NDArray[Any]) -> None:
        step = LARGEST_PAYLOAD // rows.itemsize
        for first in range(0, len(rows), step):
            self.add(name, ticks, rows[first : first + step].tobytes())

    def copy(self, block: Block) -> None:
        """Add all events up to `last_ticks(block)` first."""
        with self._lock:
            self._release(last_ticks(block))
            self._block(block)
            if block.kind == BlockKind.SEQUENCE_POINT:
                self._stacks.clear()
                self._next_stack = FIRST_STACK_ID

    def release(self, until_ticks: int) -> None:
        """For when the runtime has nothing to say."""
        with self._lock:
            self._release(until_ticks)

    def finish(self, cut_block: Block | None, is_whole: bool) -> None:
        with self._lock:
            self._release(max((event[0] for event in (*self._waiting, *self._added)), default=0))
            if cut_block:
                self._block(cut_block)
            self._write(END_V4 * is_whole)
            self._file = None
            self._stacks.clear()

    def _release(self, until_ticks: int) -> None:
        waiting, ticks_of = self._waiting, itemgetter(0)
        waiting += [self._added.popleft() for _ in range(len(self._added))]
        waiting.sort(key=ticks_of)
        due = bisect_right(waiting, max(until_ticks, self.reached_ticks), key=ticks_of)
        first = size = 0
        for end, event in enumerate(waiting[:due], 1):
            size += len(event[2])
            if end == due or end - first == _EVENTS_IN_BLOCK or size > _BLOCK_BYTES:
                self._events(waiting[first:end])
                first, size = end, 0
        del waiting[:due]
        self.reached_ticks = max(self.reached_ticks, until_ticks)

    def _events(self, events: list[_Event]) -> None:
        if len(self._stacks) > _REMEMBERED_STACKS:
            self._stacks.clear()
        stacks, new_stacks, rows = self._stacks, [], list[bytes]()
        first_stack, first_ticks, last = self._next_stack, max(events[0][0], self.reached_ticks), 0
        skipped, head, last_facts = self._count, b"", None
        for ticks, name, payload, tid, cpu, stack in events:
            if stack and stack not in stacks:
                stacks[stack], self._next_stack = varint(self._next_stack), self._next_stack + 1
                new_stacks.append(len(stack).to_bytes(4, "little") + stack)
            if (facts := (name, tid, cpu, skipped)) != last_facts:
                head, last_facts = _head(self._id_of(name), skipped, cpu, tid), facts
            step = max(ticks, first_ticks) - last
            rows += head, stacks.get(stack, b"\0"), varint(step), varint(len(payload)), payload
            skipped, last = 0, last + step
        self._count, self.reached_ticks = (self._count + len(events)) % 2**32, last
        if new_stacks:
            body = struct.pack("<II", first_stack, len(new_stacks)) + b"".join(new_stacks)
            self._block(Block(BlockKind.STACKS, body))
        self._rows(BlockKind.EVENTS, first_ticks, last, b"".join(rows))

    def _id_of(self, name: EventName) -> bytes:
        if name not in self._ids:
            number = _FIRST_ID + len(self._ids)
            self._ids[name] = varint(number)
            provider, title = (f"{text}\0".encode("utf-16-le") for text in (name.provider, name.name))
            payload = struct.pack("<I", number) + provider + struct.pack("<I", name.id) + title
            payload += struct.pack("<QIII", 0, 0, _INFORMATIONAL, 0)  # keywords, version, level, no fields
            self._rows(BlockKind.METADATA, 0, 0, _ONLY_SIZE + varint(0) + varint(len(payload)) + payload)
        return self._ids[name]

    def _rows(self, kind: BlockKind, first_ticks: int, last: int, rows: bytes) -> None:
        self._block(Block(kind, _BLOCK_HEAD.pack(_BLOCK_HEAD.size, _COMPRESSED, first_ticks, last) + rows))

    def _block(self, block: Block) -> None:
        self._write(framed_v4(block, self._position))

    def _write(self, data: bytes) -> None:
        if self._file and self.failure is None:
            try:
                self._position += self._file.write(data)
                self._file.flush()
            except OSError as error:
                self.failure = error


@lru_cache(1024)
def _head(metadata_id: bytes, skipped: int, cpu: int, tid: int) -> bytes:
    """`skipped` is added to the sequence number, which starts from 0 in each block."""
    return _ALL_BUT_GUIDS + metadata_id + b"".join(map(varint, (skipped, _CAPTURE_THREAD, cpu, tid)))


def last_ticks(block: Block) -> int:
    """The time that a block of the runtime has reached, or 0."""
    if block.kind == BlockKind.EVENTS:
        return int.from_bytes(block.body[12:20], "little", signed=True)
    return int.from_bytes(block.body[:8], "little") if block.kind == BlockKind.SEQUENCE_POINT else 0


def varint(number: int) -> bytes:
    """construct's takes several times as long, and there are several in every sample."""
    if number < 0x80:
        return _SHORT_NUMBERS[number]
    parts = []
    while number >= 0x80:
        parts.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*parts, number])
