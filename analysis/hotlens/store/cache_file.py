"""One Trace in one file: its arrays, aligned so that they can be used as they lie, then a msgpack index and a
trailer.

The layout is private and has no versions: an entry is keyed by the code that wrote it. Its checksum starts
from that key, so another trace's entry does not pass for it.
"""

import dataclasses
import mmap
import os
import shutil
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO

import msgpack
import numpy as np
import xxhash
from numpy.typing import NDArray

from hotlens.binary.unnamed_files import unnamed_file
from hotlens.errors import TraceError
from hotlens.model import (
    app_events,
    code,
    function_table,
    gc,
    io,
    notes,
    pool,
    requests,
    stacks,
    startup,
    trace,
)
from hotlens.model.trace import Trace

_MAGIC = b"hotlens\0"
_TRAILER = struct.Struct("<Q8s8s")  # the length of the arrays, magic, the checksum of all before it
_CHECKSUM_BYTES = 8
_ALIGNMENT = 64
_CHUNK_BYTES = 2**20
_ALWAYS_COPIED_BYTES = 32 * 2**20
_MOST_BYTES_IN_MEMORY = 256 * 2**20
_TYPE_KEY = "@"
_ARRAY = "array"
_RECORDS: dict[str, Any] = {
    name: value
    for module in (app_events, code, function_table, gc, io, notes, pool, requests, stacks, startup, trace)
    for name, value in vars(module).items()
    if dataclasses.is_dataclass(value)
}

_borrowed: ContextVar[list[tuple[memoryview, str]] | None] = ContextVar("borrowed", default=None)


class DamagedCacheError(Exception):
    pass


class EntryWriter:
    """Only ever appends, so the file may be a pipe."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self._length = file, 0
        self._written: dict[int, tuple[NDArray[Any], int]] = {}

    def add(self, array: NDArray[Any]) -> int:
        """Returns where it starts. It must not change any more, or the entry will count as damaged."""
        if id(array) not in self._written:
            self._written[id(array)] = array, self._length
            self._length += array.nbytes + len(_padding(array))
            self.file.write(np.ascontiguousarray(array).data)
            self.file.write(_padding(array))
        return self._written[id(array)][1]

    def finish(self, stored: Trace, key: str) -> None:
        def encode(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                return {_TYPE_KEY: (_ARRAY, value.dtype.str, len(value), self.add(value))}
            fields = (getattr(value, name) for name in value.__match_args__)
            return {_TYPE_KEY: (type(value).__name__, *fields)}

        index = msgpack.packb(stored, default=encode, unicode_errors="replace")
        ending = index + _TRAILER.pack(self._length, _MAGIC, b"")[:-_CHECKSUM_BYTES]
        checksum = _new_checksum(key)
        for array, _ in self._written.values():
            checksum.update(np.ascontiguousarray(array).view(np.uint8).data)
            checksum.update(_padding(array))
        checksum.update(ending)
        self.file.write(ending + checksum.digest())


def write_trace(stored: Trace, file: BinaryIO, key: str = "") -> None:
    EntryWriter(file).finish(stored, key)


def read_trace(path: Path, key: str = "") -> Trace:
    """The arrays are read-only views of a copy of the file. Raises OSError or DamagedCacheError."""
    borrowed = _borrowed.get()
    if borrowed is None or path.stat().st_size <= _ALWAYS_COPIED_BYTES:
        return unpack_trace(_own_copy(path), key)
    with path.open("rb") as file:
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    loaded = unpack_trace(content, key)
    borrowed.append((content, key))
    return loaded


@contextmanager
def borrowing_entries() -> Iterator[None]:
    """For a process that asks one question and can simply be run again. Within this, large entries are mapped
    rather than copied, and the answer stands only if they are still sound at its end."""
    borrowed: list[tuple[memoryview, str]] = []
    token = _borrowed.set(borrowed)
    try:
        yield
    finally:
        _borrowed.reset(token)
        try:
            for content, key in borrowed:
                _checked_index(content, key)
        except DamagedCacheError:
            raise TraceError("Another program wrote to the cache while it was in use. Try again") from None


def is_sound(path: Path, key: str) -> bool:
    with suppress(OSError), path.open("rb") as file:
        checksum, left = _new_checksum(key), os.fstat(file.fileno()).st_size - _CHECKSUM_BYTES
        while left > 0 and (chunk := file.read(min(left, _CHUNK_BYTES))):
            checksum.update(chunk)
            left -= len(chunk)
        return file.read() == checksum.digest()
    return False


def unpack_trace(content: bytes | memoryview, key: str = "") -> Trace:
    index = _checked_index(memoryview(content), key)

    def decode(record: dict[str, Any]) -> Any:
        kind, *values = record[_TYPE_KEY]
        if kind != _ARRAY:
            return _RECORDS[kind](*values)
        dtype, count, start = values
        return np.frombuffer(content, dtype, count, start)

    loaded: Trace = msgpack.unpackb(index, object_hook=decode, use_list=False)
    return loaded


def _own_copy(path: Path) -> memoryview:
    """If the entry itself were mapped, a program that wrote to it would change our numbers, and one that
    shortened it would end this process."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size > _MOST_BYTES_IN_MEMORY:
            with suppress(OSError, ValueError), unnamed_file(path.parent) as unnamed:
                shutil.copyfileobj(file, unnamed, _CHUNK_BYTES)
                unnamed.flush()
                return memoryview(mmap.mmap(unnamed.fileno(), 0, access=mmap.ACCESS_READ))
            file.seek(0)  # the disk is full or read-only
        copy = np.empty(size, np.uint8).data  # numpy asks for huge pages, which fill faster
        return copy[: file.readinto(copy)].toreadonly()


def _checked_index(content: memoryview, key: str) -> memoryview:
    end = len(content) - _TRAILER.size
    if end < 0:
        raise DamagedCacheError
    length, magic, expected = _TRAILER.unpack(content[end:])
    checksum = _new_checksum(key)
    checksum.update(content[:-_CHECKSUM_BYTES])
    if magic != _MAGIC or checksum.digest() != expected:
        raise DamagedCacheError
    return content[length:end]


def _new_checksum(key: str) -> xxhash.xxh3_64:
    return xxhash.xxh3_64(key.encode())


def _padding(array: NDArray[Any]) -> bytes:
    return bytes(-array.nbytes % _ALIGNMENT)
