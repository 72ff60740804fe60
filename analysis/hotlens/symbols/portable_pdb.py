"""What a portable PDB says about methods and their source files."""

import hashlib
import uuid
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from hotlens.symbols.errors import SymbolError
from hotlens.symbols.metadata import MAGIC, PARENT_TABLES, PARENT_TAG_BITS, BlobReader, Metadata, Table

_WINDOWS_PDB = b"Microsoft C/C++ MSF"
_EMBEDDED_SOURCE = uuid.UUID("0e8a571b-6926-466e-b4ad-8ab04611f5fe").bytes_le
_HASH_BY_SIZE = {16: "md5", 20: "sha1", 32: "sha256", 48: "sha384", 64: "sha512"}
_MAX_SOURCE_BYTES = 1 << 26
_MAX_NAME_BYTES = 1 << 16


@dataclass(frozen=True, slots=True)
class Document:
    row: int
    path: str  # on the build machine
    checksum: bytes  # of the file's bytes; empty for a file named only by `#line`

    @property
    def has_checksum(self) -> bool:
        return len(self.checksum) in _HASH_BY_SIZE


@dataclass(frozen=True, slots=True)
class SequencePoint:
    """One statement or expression. Lines and UTF-16 columns count from 1; the end is exclusive."""

    document: Document
    start_line: int
    start_column: int
    end_line: int
    end_column: int
    il_offset: int


class PortablePdb:
    """Opening raises SymbolError. After that, a damaged record reads as an absent one."""

    def __init__(self, data: bytes) -> None:
        if data.startswith(_WINDOWS_PDB):
            raise SymbolError("it is a Windows PDB; build with <DebugType>portable</DebugType>")
        if not data.startswith(MAGIC):
            raise SymbolError("it is not a portable PDB")
        self._metadata = Metadata(data)
        self.guid = uuid.UUID(bytes_le=self._metadata.identity).hex
        self.documents = tuple(
            Document(row, self._document_name(name), self._metadata.blob(checksum))
            for row, (name, _, checksum, _) in enumerate(self._metadata.rows(Table.DOCUMENT), start=1)
        )

    def sequence_points(self, token: int) -> list[SequencePoint]:
        """The method's visible points, in the order of its code."""
        table, row = divmod(token, 1 << 24)
        if table != Table.METHOD:
            return []
        try:
            document, points = self._metadata.row(Table.METHOD_DEBUG, row)
            return list(self._decode_points(document, self._metadata.blob(points)))
        except SymbolError:
            return []

    def document_with(self, content: bytes) -> Document | None:
        """The source file that had exactly these bytes."""
        for size, by_checksum in self._by_checksum.items():
            digest = hashlib.new(_HASH_BY_SIZE[size], content, usedforsecurity=False).digest()
            if document := by_checksum.get(digest):
                return document
        return None

    def state_machine_body(self, token: int) -> int | None:
        """The token of the MoveNext that holds an async or iterator method's code."""
        return self._bodies.get(token)

    def embedded_source(self, document: Document) -> bytes | None:
        try:
            blob = self._metadata.blob(self._sources.get(document.row, 0))
            is_deflated, content = any(blob[:4]), blob[4:]
            if is_deflated:
                content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(content, _MAX_SOURCE_BYTES)
        except (SymbolError, zlib.error):
            return None
        return content if blob and self.document_with(content) == document else None

    @cached_property
    def _by_checksum(self) -> dict[int, dict[bytes, Document]]:
        by_size: dict[int, dict[bytes, Document]] = {}
        for document in self.documents:
            if document.has_checksum:
                by_size.setdefault(len(document.checksum), {})[document.checksum] = document
        return by_size

    @cached_property
    def _bodies(self) -> dict[int, int]:
        base = Table.METHOD << 24
        return {base | starter: base | body for body, starter in self._metadata.rows(Table.STATE_MACHINE)}

    @cached_property
    def _sources(self) -> dict[int, int]:
        tag = PARENT_TABLES.index(Table.DOCUMENT)
        return {
            parent >> PARENT_TAG_BITS: value
            for parent, kind, value in self._metadata.rows(Table.CUSTOM_DEBUG)
            if parent % (1 << PARENT_TAG_BITS) == tag and self._metadata.guid(kind) == _EMBEDDED_SOURCE
        }

    def _document_name(self, offset: int) -> str:
        blob = self._metadata.blob(offset)
        reader, parts, size = BlobReader(blob, 1), [], 0
        while reader.has_more():
            parts.append(self._metadata.blob(reader.unsigned()))
            size += len(parts[-1]) + 1
            if size > _MAX_NAME_BYTES:
                raise SymbolError("a file name in it is damaged")
        return blob[:1].strip(b"\0").join(parts).decode("utf-8", "replace")

    def _decode_points(self, document: int, blob: bytes) -> Iterator[SequencePoint]:
        if not blob:
            return
        reader = BlobReader(blob)
        reader.unsigned()  # the signature of the locals
        document = document or reader.unsigned()
        start: tuple[int, int] | None = None
        is_first, il_offset = True, 0
        while reader.has_more():
            il_offset += (step := reader.unsigned())
            if step == 0 and not is_first:  # no step in the code: the document changes
                document = reader.unsigned()
                continue
            is_first = False
            lines = reader.unsigned()
            columns = reader.signed() if lines else reader.unsigned()
            if lines == 0 and columns == 0:  # hidden
                continue
            if start is None:
                start = reader.unsigned(), reader.unsigned()
            else:
                start = start[0] + reader.signed(), start[1] + reader.signed()
            if not 1 <= document <= len(self.documents):
                raise SymbolError("it refers to a file that it does not list")
            yield SequencePoint(
                self.documents[document - 1], *start, start[0] + lines, start[1] + columns, il_offset
            )
