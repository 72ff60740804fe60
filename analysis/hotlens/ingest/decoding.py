"""Turns bytes into text, wherever no format fixes the encoding."""

import codecs
from collections.abc import Iterator

from hotlens.ingest.recording import HEAD_BYTES, ByteSource

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_CHUNK_BYTES = 4 * 2**20


def decode(content: bytes) -> str:
    """A source file or a name: Unicode, or else Windows-1252."""
    return content.decode(_encoding_of(content, otherwise="cp1252"), "replace")


def head_text(head: bytes) -> str:
    """The start of a profile: always Unicode, so that one bad byte costs one character."""
    return head.decode(_encoding_of(head, otherwise="utf-8"), "replace")


class Utf8Reader:
    """A whole profile, without its byte order mark. Plain UTF-8 passes unchecked."""

    def __init__(self, source: ByteSource) -> None:
        self._source, self._encoding = source, _encoding_of(source.peek(HEAD_BYTES), otherwise="utf-8")
        self._decoder = codecs.getincrementaldecoder(self._encoding)("replace")

    def next_after(self, lead: bytes) -> bytearray | None:
        """The next chunk, with `lead` in front of it. None at the end."""
        chunk = bytearray(len(lead) + _CHUNK_BYTES)
        chunk[: len(lead)] = lead
        size = self._source.read_into(memoryview(chunk)[len(lead) :])
        if self._encoding != "utf-8":
            chunk = bytearray(lead + self._decoder.decode(chunk[len(lead) : len(lead) + size]).encode())
        elif size < _CHUNK_BYTES:
            chunk = chunk[: len(lead) + size]
        return chunk if size else None


def utf8_chunks(source: ByteSource) -> Iterator[bytes]:
    reader = Utf8Reader(source)
    while (chunk := reader.next_after(b"")) is not None:
        yield bytes(chunk)


def _encoding_of(content: bytes, otherwise: str) -> str:
    """chardet is offered one code page at most. Among many, one accented letter is too little to go by."""
    if content.isascii() and 0 not in content:  # spares most commands the time that the import takes
        return "utf-8"
    import chardet

    found = chardet.detect(
        content, max_bytes=len(content), include_encodings=(*_UNICODE, otherwise), no_match_encoding=otherwise
    )
    return found["encoding"] or otherwise  # it names none for what looks binary
