"""The lines of a text profile."""

from collections.abc import Iterator
from dataclasses import dataclass

from hotlens.errors import TraceError
from hotlens.ingest.decoding import utf8_chunks
from hotlens.ingest.recording import ByteSource

_LONGEST_LINE = 64 * 2**20


@dataclass
class Skipped:
    """Lines that were of no use."""

    count: int = 0
    first: int = 0

    def add(self, line: int, count: int = 1) -> None:
        self.count, self.first = self.count + count, min(self.first or line, line)


class Lines:
    """Without their endings. A last line that has none is left in `rest`: it may have been cut."""

    def __init__(self, source: ByteSource) -> None:
        self._source = source
        self.rest = b""

    def __iter__(self) -> Iterator[bytes]:
        for chunk in utf8_chunks(self._source):
            lines = (self.rest + chunk).splitlines()
            self.rest = (
                b"" if not lines or chunk.endswith(b"\n") else lines.pop() + b"\r" * chunk.endswith(b"\r")
            )
            if len(self.rest) > _LONGEST_LINE:
                raise TraceError("it has a line far longer than that of any real profile")
            yield from lines
        if self.rest.endswith(b"\r"):
            yield self.rest[:-1]
            self.rest = b""
