"""Text formats as people save them: with a byte order mark, or as UTF-16 from a Windows shell."""

import codecs
from collections.abc import Iterator

from hotlens.ingest.recording import ByteSource

_CHUNK_BYTES = 4 * 2**20


def head_text(head: bytes) -> str:
    encoding, mark = _encoding_of(head)
    return head[mark:].decode(encoding, "replace")


def utf8_chunks(source: ByteSource) -> Iterator[bytes]:
    """The whole text without its mark. Bytes that are not UTF-16 pass unchecked."""
    encoding, mark = _encoding_of(source.peek(4))
    source.read(mark)
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    while chunk := source.read(_CHUNK_BYTES):
        yield chunk if encoding == "utf-8" else decoder.decode(chunk).encode()


def _encoding_of(head: bytes) -> tuple[str, int]:
    """The encoding, and the length of its mark."""
    for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
        if head.startswith(mark := "\ufeff".encode(encoding)):
            return encoding, len(mark)
    zeros = [byte == 0 for byte in head[:4]]
    if zeros == [False, True, False, True]:
        return "utf-16-le", 0
    return "utf-16-be" if zeros == [True, False, True, False] else "utf-8", 0
