"""Cuts a file into its buffers, in batches. Source: WMI_BUFFER_HEADER in ntwmi.h.

Buffers lie end to end, and each says its own size. After a damaged one, reading resumes at the
next bytes that look like a buffer's header, so damage costs only the buffers that it touches.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hotlens import limits
from hotlens.binary import lznt1, xpress, xpress_huffman
from hotlens.binary.columns import Bytes, Longs
from hotlens.binary.kernel import kernel
from hotlens.formats.etl.header import LogHeader
from hotlens.ingest.recording import ByteSource

BATCH_BYTES = 4 * 2**20
MAX_BUFFER_BYTES = 16 * 2**20  # ETW's own limit

_HEADER = struct.Struct("<II32xH6xIHH16x")
_HAS_WIDE_CPU, _IS_COMPRESSED = 0x20, 0x40
_LZNT1, _XPRESS_HUFFMAN = 2, 4  # plain XPRESS is 3, and also what a file has that names none
_BUFFER_TYPES = 8
_SEARCH_BYTES = 2**18
_USUAL_BUFFER_BYTES = 2**17


class _Buffer(NamedTuple):
    size: int  # on disk
    used: int  # once decompressed; both count the header
    cpu: int
    is_compressed: bool


@dataclass(frozen=True)
class Batch:
    """The records of some buffers. Each buffer's start is a multiple of 8, as is the data's length."""

    data: Bytes
    start: Longs
    end: Longs
    cpu: Longs
    packed_size: Longs  # not 0 where the buffer's place still holds compressed bytes
    compression: int
    is_cut: bool  # the file ends within the last buffer

    def unpack(self) -> int:
        """Returns how many buffers were damaged. They are left empty."""
        return _unpack(self.data, self.start, self.end, self.packed_size, self.compression)


class BufferStream:
    def __init__(self, source: ByteSource, header: LogHeader) -> None:
        self._source = source
        self._header = header
        self._packed_bytes = self._unpacked_bytes = 0
        self.buffers = 0
        self.damaged = 0
        self.is_cut = False

    def batches(self, batch_bytes: int = BATCH_BYTES) -> Iterator[Batch]:
        while True:
            wanted = batch_bytes // max(self._header.buffer_size, _HEADER.size)
            if in_place := self._plain_batch(wanted):
                yield in_place
                if len(in_place.start) == wanted:
                    continue
            if not (gathered := self._gathered_batch(batch_bytes)):
                break
            yield gathered
        self.is_cut |= self._source.cut_short or (
            not self.damaged and self.buffers < self._header.buffers_expected
        )

    def _plain_batch(self, most: int) -> Batch | None:
        """Most buffers are whole, of one size and not compressed. Those are used where they were read."""
        size = self._header.buffer_size
        if most == 0 or size % 8 or not self._is_plain(_parse(self._source.peek(_HEADER.size), 0)):
            return None
        content = np.empty(most * size + _HEADER.size, np.uint8).data
        content, rows = content[: self._source.read_into(content)], []
        at, buffer = 0, _parse(content, 0)
        while buffer and self._is_plain(buffer) and (following := _parse(content, at + size)):
            rows.append((at + _HEADER.size, at + buffer.used, buffer.cpu, 0))
            at, buffer = at + size, following
        self._source.put_back(bytes(content[at:]))
        self.buffers += len(rows)
        return self._batch(content[:at], rows) if rows else None

    def _is_plain(self, buffer: _Buffer | None) -> bool:
        return buffer is not None and buffer.size == self._header.buffer_size and not buffer.is_compressed

    def _gathered_batch(self, batch_bytes: int) -> Batch | None:
        data, filled, rows = np.empty(batch_bytes + _USUAL_BUFFER_BYTES, np.uint8).data, 0, []
        for buffer, body in self._buffers():
            size = buffer.used - _HEADER.size if buffer.is_compressed else len(body)
            rows.append((filled, filled + size, buffer.cpu, len(body) * buffer.is_compressed))
            end = filled + (max(size, len(body)) + 7 & ~7)
            if end > len(data):
                data, earlier = np.empty(end, np.uint8).data, data
                data[:filled] = earlier[:filled]
            data[filled : filled + len(body)] = body
            filled = end
            if filled >= batch_bytes or len(rows) * _HEADER.size >= batch_bytes:
                break
        self._packed_bytes += sum(_HEADER.size + (packed or end - start) for start, end, _, packed in rows)
        self._unpacked_bytes += filled
        limits.check_unpacking(self._packed_bytes, self._unpacked_bytes, "copy or record it again")
        return self._batch(data[:filled], rows) if rows else None

    def _batch(self, data: memoryview, rows: list[tuple[int, int, int, int]]) -> Batch:
        start, end, cpu, packed_size = np.array(rows, np.int64).T.copy()
        content = np.frombuffer(data, np.uint8)
        return Batch(content, start, end, cpu, packed_size, self._header.compression, self.is_cut)

    def _buffers(self) -> Iterator[tuple[_Buffer, memoryview]]:
        source = self._source
        while head := source.peek(_HEADER.size):
            buffer = _parse(head, 0)
            if buffer is None:
                self.is_cut |= len(head) < _HEADER.size
                is_blank = self._skip_to_buffer()
                # A file that was allocated in advance ends in zeros.
                self.damaged += not self.is_cut and not (is_blank and not source.peek(1))
                continue
            content = source.peek(buffer.size + _HEADER.size)
            size = self._true_size(buffer, content)
            source.read(size)
            self.buffers += 1
            self.is_cut = len(content) < size
            if size != buffer.size:
                self.damaged += 1
            elif not buffer.is_compressed:
                yield buffer, memoryview(content)[_HEADER.size : buffer.used]
            elif not self.is_cut and size > _HEADER.size:
                yield buffer, memoryview(content)[_HEADER.size : size]

    def _true_size(self, buffer: _Buffer, content: bytes) -> int:
        """A damaged size must not swallow the buffers that follow."""
        ends_well = len(content) == buffer.size or _parse(content, buffer.size) is not None
        # Another buffer inside a compressed one would have the same flags and type.
        may_hold_more = buffer.is_compressed and content.find(content[52:56], _HEADER.size, buffer.size) >= 0
        if ends_well and not may_hold_more and buffer.size <= self._header.buffer_size:
            return buffer.size
        # Not within its own header: four bytes on, that of a full compressed buffer looks like another.
        inside = self._find_buffer(content[_HEADER.size :])
        return buffer.size if inside is None else min(inside + _HEADER.size, buffer.size)

    def _skip_to_buffer(self) -> bool:
        """Returns whether only zeros were skipped."""
        is_blank = True
        while window := self._source.peek(_SEARCH_BYTES + _HEADER.size):
            found = self._find_buffer(window)
            is_blank &= not self._source.read(_SEARCH_BYTES if found is None else found).strip(b"\0")
            if found is not None:
                break
        return is_blank

    def _find_buffer(self, window: bytes) -> int | None:
        """Stricter than `_parse`, since records may hold anything."""
        places = len(window) - _HEADER.size + 1
        if places <= 0:
            return None

        def field(offset: int) -> Longs:
            return np.ndarray(places, "<u4", window, offset, (1,))

        size, saved, used, flags = field(0), field(4), field(48), field(52)
        likely = np.where(flags & _IS_COMPRESSED, saved == used, size == self._header.buffer_size)
        likely &= (used > _HEADER.size) & (used <= self._header.buffer_size) & (flags & 0xFFF8FF00 == 0)
        likely &= (size > _HEADER.size) & (size <= 2 * self._header.buffer_size % 2**32)
        return next((at for at in np.flatnonzero(likely).tolist() if _parse(window, at)), None)


def _parse(content: bytes | memoryview, at: int) -> _Buffer | None:
    if at + _HEADER.size > len(content):
        return None
    size, _, cpu, used, flags, kind = _HEADER.unpack_from(content, at)
    is_compressed = bool(flags & _IS_COMPRESSED)
    if kind >= _BUFFER_TYPES or not _HEADER.size <= size <= MAX_BUFFER_BYTES:
        return None
    if not _HEADER.size <= used <= (MAX_BUFFER_BYTES if is_compressed else size):
        return None
    return _Buffer(size, used, cpu if flags & _HAS_WIDE_CPU else cpu & 0xFF, is_compressed)


@kernel
def _unpack(data: Bytes, start: Longs, end: Longs, packed_size: Longs, compression: int) -> int:
    damaged, table = 0, np.empty(xpress_huffman.TABLE_SIZE, np.int32)
    for buffer in range(len(start)):
        if packed_size[buffer]:
            packed = data[start[buffer] : start[buffer] + packed_size[buffer]].copy()
            out = data[start[buffer] : end[buffer]]
            if compression == _LZNT1:
                is_whole = lznt1.decompress(packed, out)
            elif compression == _XPRESS_HUFFMAN:
                is_whole = xpress_huffman.decompress(packed, out, table)
            else:
                is_whole = xpress.decompress(packed, out)
            if not is_whole:
                end[buffer] = start[buffer]
                damaged += 1
    return damaged
