"""One Trace in one file: its arrays, aligned so that they can be mapped, then a msgpack index and a trailer.

The layout is private and has no versions: an entry is keyed by the code that wrote it.
"""

import dataclasses
import mmap
import struct
import sys
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgpack
import numpy as np
from numpy.typing import NDArray

from hotlens.model import app_events, code, gc, io, notes, stacks, trace
from hotlens.model.trace import Trace

_MAGIC = b"hotlens\0"
_TRAILER = struct.Struct("<QQI8s")  # length and checksum of the arrays, that of the index, magic
_ALIGNMENT = 64
_COPIED_BYTES = 32 * 2**20  # a mapped file that another program shortens takes this process with it
_MOST_CRC_BYTES = 32 * 2**20
_TYPE_KEY = "@"
_ARRAY = "array"
_RECORDS: dict[str, Any] = {
    name: value
    for module in (app_events, code, gc, io, notes, stacks, trace)
    for name, value in vars(module).items()
    if dataclasses.is_dataclass(value)
}


class DamagedCacheError(Exception):
    pass


class EntryWriter:
    """Only ever appends, so the file may be a pipe."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._length = file, 0
        self._written: dict[int, tuple[NDArray[Any], int]] = {}

    def add(self, array: NDArray[Any]) -> int:
        """Returns where it starts. It must not change any more, or the entry will count as damaged."""
        if id(array) not in self._written:
            self._written[id(array)] = array, self._length
            self._length += _aligned(array.nbytes)
            self._file.write(np.ascontiguousarray(array).data)
            self._file.write(bytes(-array.nbytes % _ALIGNMENT))
        return self._written[id(array)][1]

    def finish(self, stored: Trace) -> None:
        def encode(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                return {_TYPE_KEY: (_ARRAY, value.dtype.str, len(value), self.add(value))}
            fields = (getattr(value, name) for name in value.__match_args__)
            return {_TYPE_KEY: (type(value).__name__, *fields)}

        index = msgpack.packb(stored, default=encode, unicode_errors="replace")
        total = _checksum((np.ascontiguousarray(array) for array, _ in self._written.values()), self._length)
        self._file.write(index)
        self._file.write(_TRAILER.pack(self._length, total, zlib.crc32(index), _MAGIC))


def write_trace(stored: Trace, file: BinaryIO) -> None:
    EntryWriter(file).finish(stored)


def map_trace(path: Path) -> Trace:
    """The arrays are read-only views of the file. Raises OSError or DamagedCacheError."""
    return unpack_trace(_content(path))


def is_sound(path: Path) -> bool:
    with suppress(OSError, DamagedCacheError):
        return bool(_checked_index(_content(path)))
    return False


def unpack_trace(mapped: bytes | mmap.mmap) -> Trace:
    index = _checked_index(mapped)

    def decode(record: dict[str, Any]) -> Any:
        kind, *values = record[_TYPE_KEY]
        if kind != _ARRAY:
            return _RECORDS[kind](*values)
        dtype, count, start = values
        return np.frombuffer(mapped, dtype, count, start)

    loaded: Trace = msgpack.unpackb(index, object_hook=decode, use_list=False)
    return loaded


def _content(path: Path) -> bytes | mmap.mmap:
    with path.open("rb") as file:
        if path.stat().st_size <= _COPIED_BYTES:
            return file.read()
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _checked_index(mapped: bytes | mmap.mmap) -> bytes:
    end = len(mapped) - _TRAILER.size
    if end < 0:
        raise DamagedCacheError
    length, total, checksum, magic = _TRAILER.unpack(mapped[end:])
    if magic != _MAGIC or length >= end or zlib.crc32(index := mapped[length:end]) != checksum:
        raise DamagedCacheError
    if _checksum([np.frombuffer(mapped, np.uint8, length)], length) != total:
        raise DamagedCacheError
    return index


def _checksum(arrays: Iterable[NDArray[Any]], length: int) -> int:
    """A sum misses words that have changed places, but a CRC takes seven times as long."""
    if length > _MOST_CRC_BYTES:
        return _sum_of(arrays)
    checksum = 0
    for array in arrays:
        checksum = zlib.crc32(
            bytes(-array.nbytes % _ALIGNMENT), zlib.crc32(array.view(np.uint8).data, checksum)
        )
    return checksum


def _sum_of(arrays: Iterable[NDArray[Any]]) -> int:
    """Of their words, each padded with zeros. It runs at the speed of memory, and catches the zeros
    that a crash leaves."""
    total = 0
    for array in arrays:
        content = array.view(np.uint8)
        whole = len(content) & ~7
        total += int(content[:whole].view(np.uint64).sum()) + int.from_bytes(
            content[whole:].data, sys.byteorder
        )
    return total % 2**64


def _aligned(size: int) -> int:
    return size + -size % _ALIGNMENT
