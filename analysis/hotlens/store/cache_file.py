"""One Trace in one file: a msgpack header, then its arrays, aligned so that they can be mapped.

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
_PREFIX = struct.Struct("<8sQQQI")  # magic, header length, length and sum of the arrays, header checksum
_ALIGNMENT = 64
_COPIED_BYTES = 32 * 2**20  # a mapped file that another program shortens takes this process with it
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


def write_trace(stored: Trace, file: BinaryIO) -> None:
    arrays: list[NDArray[Any]] = []
    length = 0

    def encode(value: Any) -> Any:
        nonlocal length
        if isinstance(value, np.ndarray):
            arrays.append(np.ascontiguousarray(value))
            start, length = length, length + _aligned(value.nbytes)
            return {_TYPE_KEY: (_ARRAY, value.dtype.str, len(value), start)}
        return {_TYPE_KEY: (type(value).__name__, *(getattr(value, name) for name in value.__match_args__))}

    header = msgpack.packb(stored, default=encode, unicode_errors="replace")
    start = _PREFIX.pack(_MAGIC, len(header), length, _sum_of(arrays), zlib.crc32(header)) + header
    file.write(start.ljust(_aligned(len(start)), b"\0"))
    for array in arrays:
        file.write(array.data)
        file.write(bytes(-array.nbytes % _ALIGNMENT))


def map_trace(path: Path) -> Trace:
    """The arrays are read-only views of the file. Raises OSError or DamagedCacheError."""
    return unpack_trace(_content(path))


def is_sound(path: Path) -> bool:
    with suppress(OSError, DamagedCacheError):
        return bool(_checked_header(_content(path)))
    return False


def unpack_trace(mapped: bytes | mmap.mmap) -> Trace:
    header, first_array = _checked_header(mapped)

    def decode(record: dict[str, Any]) -> Any:
        kind, *values = record[_TYPE_KEY]
        if kind != _ARRAY:
            return _RECORDS[kind](*values)
        dtype, count, start = values
        return np.frombuffer(mapped, dtype, count, first_array + start)

    loaded: Trace = msgpack.unpackb(header, object_hook=decode, use_list=False)
    return loaded


def _content(path: Path) -> bytes | mmap.mmap:
    with path.open("rb") as file:
        if path.stat().st_size <= _COPIED_BYTES:
            return file.read()
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _checked_header(mapped: bytes | mmap.mmap) -> tuple[bytes, int]:
    """The header, and where the arrays start."""
    if len(mapped) < _PREFIX.size:
        raise DamagedCacheError
    magic, header_length, length, total, checksum = _PREFIX.unpack(mapped[: _PREFIX.size])
    first_array = _aligned(_PREFIX.size + header_length)
    if magic != _MAGIC or first_array + length != len(mapped):
        raise DamagedCacheError
    header = mapped[_PREFIX.size : _PREFIX.size + header_length]
    if (
        zlib.crc32(header) != checksum
        or _sum_of([np.frombuffer(mapped, np.uint8, length, first_array)]) != total
    ):
        raise DamagedCacheError
    return header, first_array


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
