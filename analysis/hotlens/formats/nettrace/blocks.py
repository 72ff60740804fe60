"""Splits a nettrace into blocks: the one place that knows how versions 4 and 5 frame them unlike 6."""

import struct
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple, Protocol

from hotlens.errors import TraceError
from hotlens.formats.nettrace.headers import TRACE_V4, parse_trace_header

_PREAMBLE = struct.Struct("<8sI")
_SERIALIZER = b"!FastSerialization.1"
_OBJECT_HEAD = struct.Struct("<3siii")  # tags, version, oldest reader, length of the name
_OBJECT_TAGS = b"\x05\x05\x01"
_END_OF_FILE_TAG = b"\x01"
_END_OF_OBJECT_TAG = b"\x06"
_MAX_NAME_BYTES = 64
_MAX_BLOCK_BYTES = 16 * 2**20  # as in version 6; the runtime writes 100 KB
_NEWEST_VERSION = 6


class BlockKind(IntEnum):
    """Numbered as in version 6."""

    END = 0
    TRACE = 1
    EVENTS = 2
    METADATA = 3
    SEQUENCE_POINT = 4
    STACKS = 5
    THREADS = 6
    REMOVED_THREADS = 7
    LABEL_LISTS = 8


_KIND_OF_NAME = {
    b"Trace": BlockKind.TRACE,
    b"EventBlock": BlockKind.EVENTS,
    b"MetadataBlock": BlockKind.METADATA,
    b"SPBlock": BlockKind.SEQUENCE_POINT,
    b"StackBlock": BlockKind.STACKS,
}
_UNKNOWN_KIND = -1


class Block(NamedTuple):
    kind: int
    body: bytes
    is_cut: bool = False  # the file ends inside it


START_V4 = _PREAMBLE.pack(b"Nettrace", len(_SERIALIZER)) + _SERIALIZER
END_V4 = _END_OF_FILE_TAG


def framed_v4(block: Block, position: int) -> bytes:
    """The block as it is written at this position of a file. One that is cut stays so."""
    name = next(name for name, kind in _KIND_OF_NAME.items() if kind == block.kind)
    version = 4 if block.kind == BlockKind.TRACE else 2
    head = _OBJECT_HEAD.pack(_OBJECT_TAGS, version, version, len(name)) + name + _END_OF_OBJECT_TAG
    if block.kind != BlockKind.TRACE:
        head += (len(block.body) + block.is_cut).to_bytes(4, "little")
        head += bytes(-(position + len(head)) % 4)
    return head + block.body + _END_OF_OBJECT_TAG * (not block.is_cut)


class _Source(Protocol):
    def read(self, size: int, /) -> bytes:
        """Exactly `size` bytes, or fewer at the end."""


class BlockStream:
    def __init__(self, source: _Source) -> None:
        self._source = source
        self.position = 0
        self.reached_end = False
        """The closing mark was read, so the recording was finished."""
        self.lost_framing = False
        """Reading stopped at bytes that are no block."""
        self.version = self._read_version()
        self._blocks = self._blocks_v6() if self.version >= 6 else self._blocks_v4()
        first = next(self._blocks, None)
        if first is None or first.kind != BlockKind.TRACE:
            raise TraceError("its nettrace header is cut short or damaged")
        self.header_body = first.body
        self.header = parse_trace_header(first.body, self.version)

    def __iter__(self) -> Iterator[Block]:
        return self._blocks

    def _read(self, size: int) -> bytes:
        data = self._source.read(size)
        self.position += len(data)
        return data

    def _read_version(self) -> int:
        try:
            _, serializer_length = _PREAMBLE.unpack(self._read(_PREAMBLE.size))
            if serializer_length == len(_SERIALIZER) and self._read(serializer_length) == _SERIALIZER:
                return 4
            major: int = struct.unpack("<II", self._read(8))[0]
        except struct.error:
            major = serializer_length = -1
        if serializer_length != 0 or major < 6:
            raise TraceError("its nettrace header is cut short or damaged")
        if major > _NEWEST_VERSION:
            raise TraceError(f"it is nettrace version {major}, and this hotlens reads 4 to {_NEWEST_VERSION}")
        return major

    def _blocks_v6(self) -> Iterator[Block]:
        while len(head := self._read(4)) == 4:
            kind, size = head[3], int.from_bytes(head[:3], "little")
            if kind == BlockKind.END:
                # A stretch of zeros, as a crash leaves in a file, also reads as the closing mark.
                self.lost_framing = size > 0 or bool(self._read(1))
                self.reached_end = not self.lost_framing
                return
            body = self._read(size)
            yield Block(kind, body, len(body) < size)

    def _blocks_v4(self) -> Iterator[Block]:
        while True:
            head = self._read(_OBJECT_HEAD.size)
            self.reached_end = head.startswith(_END_OF_FILE_TAG) and len(head) < _OBJECT_HEAD.size
            if len(head) < _OBJECT_HEAD.size:
                return
            tags, _, _, name_length = _OBJECT_HEAD.unpack(head)
            if tags != _OBJECT_TAGS or not 0 < name_length <= _MAX_NAME_BYTES:
                break
            kind = _KIND_OF_NAME.get(self._read(name_length + 1)[:-1], _UNKNOWN_KIND)
            if kind == BlockKind.TRACE:
                size = TRACE_V4.sizeof()
            else:
                size = int.from_bytes(self._read(4), "little")
                self._read(-self.position % 4)
            if size > _MAX_BLOCK_BYTES:
                break
            body = self._read(size)
            closing = self._read(1)
            if closing not in (_END_OF_OBJECT_TAG, b""):
                break
            if body:
                yield Block(kind, body, len(body) < size)
        self.lost_framing = True
