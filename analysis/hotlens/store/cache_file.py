"""One Trace in one file: a msgpack header, then its arrays, aligned so that they can be mapped.

The layout is private and has no versions: an entry is keyed by the code that wrote it.
"""

import dataclasses
import mmap
import struct
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import msgpack
import numpy as np
from numpy.typing import NDArray

from hotlens.model import app_events, code, gc, io, notes, stacks, trace
from hotlens.model.trace import Trace

_MAGIC = b"hotlens\0"
_PREFIX = struct.Struct("<8sQQI")  # magic, header length, length of the arrays, checksum of the header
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
            return {_TYPE_KEY: (_ARRAY, value.dtype.str, len(value), start, _checksum(arrays[-1]))}
        return {_TYPE_KEY: (type(value).__name__, *(getattr(value, name) for name in value.__match_args__))}

    header = msgpack.packb(stored, default=encode, unicode_errors="replace")
    start = _PREFIX.pack(_MAGIC, len(header), length, zlib.crc32(header)) + header
    file.write(start.ljust(_aligned(len(start)), b"\0"))
    for array in arrays:
        file.write(array.data)
        file.write(bytes(-array.nbytes % _ALIGNMENT))


def map_trace(path: Path) -> Trace:
    """The arrays are read-only views of the file. Raises OSError or DamagedCacheError."""
    with path.open("rb") as file:
        if path.stat().st_size <= _COPIED_BYTES:
            return unpack_trace(file.read())
        return unpack_trace(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def unpack_trace(mapped: bytes | mmap.mmap) -> Trace:
    if len(mapped) < _PREFIX.size:
        raise DamagedCacheError
    magic, header_length, length, checksum = _PREFIX.unpack(mapped[: _PREFIX.size])
    first_array = _aligned(_PREFIX.size + header_length)
    if magic != _MAGIC or first_array + length != len(mapped):
        raise DamagedCacheError
    header = mapped[_PREFIX.size : _PREFIX.size + header_length]
    if zlib.crc32(header) != checksum:
        raise DamagedCacheError

    def decode(record: dict[str, Any]) -> Any:
        kind, *values = record[_TYPE_KEY]
        if kind != _ARRAY:
            return _RECORDS[kind](*values)
        dtype, count, start, expected = values
        array = np.frombuffer(mapped, dtype, count, first_array + start)
        if _checksum(array) != expected:
            raise DamagedCacheError
        return array

    loaded: Trace = msgpack.unpackb(header, object_hook=decode, use_list=False)
    return loaded


def _checksum(array: NDArray[Any]) -> int:
    """A plain sum: it runs at the speed of memory, and catches the zeros that a crash leaves."""
    words = array.view(np.uint8)
    whole = len(words) & ~7
    return int(words[:whole].view(np.uint64).sum()) ^ int(words[whole:].sum())


def _aligned(size: int) -> int:
    return size + -size % _ALIGNMENT
