"""The headers of a PE/COFF image: an .exe, a .dll or a driver."""

import mmap
import struct

from hotlens.symbols.errors import SymbolError

_DOS_HEADER = struct.Struct("<2s58xI")  # magic, offset of the PE header
_PE_HEADER = struct.Struct("<4sHH12xH2x")  # magic, machine, sections, size of the optional header
_OPTIONAL_MAGIC = struct.Struct("<H")
_DIRECTORIES_AT = {0x10B: 96, 0x20B: 112}  # within the optional header of 32- and 64-bit images
_DIRECTORY = struct.Struct("<II")  # address, size
_DEBUG_DIRECTORY = 6
_SECTION = struct.Struct("<12xIII16x")  # address, size in the file, offset in the file
_DEBUG_ENTRY = struct.Struct("<12xII4xI")  # type, size, offset in the file


class PeImage:
    """Raises SymbolError for another kind of file, and struct.error or KeyError for a damaged one."""

    def __init__(self, content: bytes | mmap.mmap) -> None:
        self._content = content
        if content[:2] != b"MZ":
            raise SymbolError("it is not a Windows image")
        _, header = _DOS_HEADER.unpack_from(content)
        magic, self.machine, sections, optional_size = _PE_HEADER.unpack_from(content, header)
        if magic != b"PE\0\0":
            raise SymbolError("it is not a Windows image")
        optional = header + _PE_HEADER.size
        self._directories = optional + _DIRECTORIES_AT[_OPTIONAL_MAGIC.unpack_from(content, optional)[0]]
        table = optional + optional_size
        self._sections = list(_SECTION.iter_unpack(content[table : table + sections * _SECTION.size]))

    def directory(self, number: int) -> tuple[int, int]:
        """Its address and size."""
        return _DIRECTORY.unpack_from(self._content, self._directories + number * _DIRECTORY.size)

    def section_of(self, address: int) -> tuple[int, int, int] | None:
        return next((each for each in self._sections if each[0] <= address < each[0] + each[1]), None)

    def address_of(self, file_offset: int) -> int:
        """0 outside any section."""
        found = (
            at + file_offset - start for at, size, start in self._sections if 0 <= file_offset - start < size
        )
        return next(found, 0)

    def read(self, address: int, size: int) -> bytes:
        """Nothing at an address that the file does not hold."""
        section = self.section_of(address)
        first = section[2] + address - section[0] if section else len(self._content)
        return self._content[first : first + size]

    def debug_entries(self, wanted_kind: int) -> list[bytes]:
        entries = _DEBUG_ENTRY.iter_unpack(self.read(*self.directory(_DEBUG_DIRECTORY)))
        return [
            self._content[offset : offset + size] for kind, size, offset in entries if kind == wanted_kind
        ]
