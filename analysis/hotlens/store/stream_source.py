"""A ByteSource over a file or a compressed stream."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable

_CHUNK_BYTES = 2**20
_BROKEN_STREAM = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile)


class StreamSource:
    """A compressed stream that breaks off gives all that came before the break."""

    def __init__(self, stream: io.BufferedIOBase, on_chunk: Callable[[], None]) -> None:
        self._stream = stream
        self._on_chunk = on_chunk
        self._buffer = b""
        self._at = 0
        self.cut_short = False

    def peek(self, size: int) -> bytes:
        available = len(self._buffer) - self._at
        if available < size:
            chunks = [self._buffer[self._at :]]
            while available < size and (chunk := self._next_chunk()):
                chunks.append(chunk)
                available += len(chunk)
            self._buffer, self._at = b"".join(chunks), 0
        return self._buffer[self._at : self._at + size]

    def read(self, size: int) -> bytes:
        data = self.peek(size)
        self._at += len(data)
        return data

    def _next_chunk(self) -> bytes:
        if self.cut_short:
            return b""
        try:
            chunk = self._stream.read1(_CHUNK_BYTES)
        except _BROKEN_STREAM:
            self.cut_short = True
            return b""
        self._on_chunk()
        return chunk
