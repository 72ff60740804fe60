"""Takes an embedded portable PDB out of a .NET assembly (the PE/COFF debug directory)."""

import struct
import zlib
from contextlib import suppress

from hotlens.symbols.errors import OUT_OF_BOUNDS, SymbolError
from hotlens.symbols.pe import PeImage

_EMBEDDED_PDB = 17
_EMBEDDED_HEADER = struct.Struct("<4sI")  # magic, size once inflated
_MAX_PDB_BYTES = 1 << 29


def embedded_pdb(image: bytes) -> bytes | None:
    """None if the file is no assembly or embeds no PDB; SymbolError if the one it embeds is damaged."""
    try:
        entries = PeImage(image).debug_entries(_EMBEDDED_PDB)
    except (SymbolError, *OUT_OF_BOUNDS):
        return None
    return _inflate(entries[0]) if entries else None


def _inflate(entry: bytes) -> bytes:
    with suppress(struct.error, zlib.error):
        magic, size = _EMBEDDED_HEADER.unpack_from(entry)
        if magic == b"MPDB" and 0 < size <= _MAX_PDB_BYTES:
            return zlib.decompressobj(-zlib.MAX_WBITS).decompress(entry[_EMBEDDED_HEADER.size :], size)
    raise SymbolError("its embedded PDB is damaged")
