"""A ByteSource over a file or a compressed stream."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable

_CHUNK_BYTES = 2**18
_BROKEN_STREAM = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile)


class StreamSource:
    """A compressed stream that breaks off gives all that came before the break."""

    def __init__(self, stream: io.BufferedIOBase, on_chunk: Callable[[int], None]) -> None:
        """`on_chunk` is told how many bytes have come so far."""
        self._stream = stream
        self._on_chunk = on_chunk
        self._buffer = b""
        self._at = self._total = 0
        self._chunk = memoryview(bytearray(_CHUNK_BYTES))
        self.cut_short = False

    def peek(self, size: int) -> bytes:
        available = len(self._buffer) - self._at
        if available < size:
            chunks: list[bytes | memoryview] = [memoryview(self._buffer)[self._at :]]
            # The size may come from a damaged header, so memory is taken only as bytes arrive.
            while available < size and (filled := self._fill(self._chunk)):
                available += filled
                chunks.append(self._chunk[:filled] if available >= size else bytes(self._chunk[:filled]))
            self._buffer, self._at = b"".join(chunks), 0
        return self._buffer[self._at : self._at + size]

    def read(self, size: int) -> bytes:
        data = self.peek(size)
        self._at += len(data)
        return data

    def read_into(self, target: memoryview) -> int:
        filled = min(len(self._buffer) - self._at, len(target))
        target[:filled] = self.read(filled)
        while filled < len(target) and (size := self._fill(target[filled:])):
            filled += size
        return filled

    def put_back(self, data: bytes) -> None:
        self._buffer, self._at = data + self._buffer[self._at :], 0

    def _fill(self, target: memoryview) -> int:
        if self.cut_short:
            return 0
        try:
            # A read that meets damage gives nothing, so each is a small share of what has come.
            size = self._stream.readinto1(target[: max(_CHUNK_BYTES, self._total // 16)])
        except _BROKEN_STREAM:
            self.cut_short = True
            return 0
        self._total += size
        self._on_chunk(self._total)
        return size
