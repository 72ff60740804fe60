"""Takes an embedded portable PDB out of a .NET assembly (the PE/COFF debug directory)."""

import struct
import zlib

from hotlens.symbols.errors import SymbolError

_DOS_HEADER = struct.Struct("<2s58xI")  # magic, offset of the PE header
_PE_HEADER = struct.Struct("<4s2xH12xH2x")  # magic, sections, size of the optional header
_OPTIONAL_MAGIC = struct.Struct("<H")
_DIRECTORIES_AT = {0x10B: 96, 0x20B: 112}  # within the optional header of 32- and 64-bit images
_DIRECTORY = struct.Struct("<II")  # address, size
_DEBUG_DIRECTORY = 6
_SECTION = struct.Struct("<12xIII16x")  # address, size in the file, offset in the file
_DEBUG_ENTRY = struct.Struct("<12xII4xI")  # type, size, offset in the file
_EMBEDDED_PDB = 17
_EMBEDDED_HEADER = struct.Struct("<4sI")  # magic, size once inflated
_MAX_PDB_BYTES = 1 << 29


def embedded_pdb(image: bytes) -> bytes | None:
    """None if the file is no assembly or embeds no PDB; SymbolError if the one it embeds is damaged."""
    try:
        entries = _debug_entries(image)
    except (struct.error, KeyError):
        return None
    for kind, size, offset in entries:
        if kind == _EMBEDDED_PDB:
            return _inflate(image[offset : offset + size])
    return None


def _debug_entries(image: bytes) -> list[tuple[int, ...]]:
    dos_magic, header = _DOS_HEADER.unpack_from(image)
    pe_magic, sections, optional_size = _PE_HEADER.unpack_from(image, header)
    if (dos_magic, pe_magic) != (b"MZ", b"PE\0\0"):
        return []
    optional = header + _PE_HEADER.size
    directories = optional + _DIRECTORIES_AT[_OPTIONAL_MAGIC.unpack_from(image, optional)[0]]
    address, size = _DIRECTORY.unpack_from(image, directories + _DEBUG_DIRECTORY * _DIRECTORY.size)
    for section in range(sections):
        start, length, offset = _SECTION.unpack_from(
            image, optional + optional_size + section * _SECTION.size
        )
        if start <= address < start + length:
            first = offset + address - start
            return list(_DEBUG_ENTRY.iter_unpack(image[first : first + size]))
    return []


def _inflate(entry: bytes) -> bytes:
    try:
        magic, size = _EMBEDDED_HEADER.unpack_from(entry)
        if magic == b"MPDB" and 0 < size <= _MAX_PDB_BYTES:
            return zlib.decompressobj(-zlib.MAX_WBITS).decompress(entry[_EMBEDDED_HEADER.size :], size)
    except (struct.error, zlib.error):
        pass
    raise SymbolError("its embedded PDB is damaged")
