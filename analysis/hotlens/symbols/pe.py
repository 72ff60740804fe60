"""The headers of a PE/COFF image: an .exe, a .dll or a driver."""

import mmap
import struct

from hotlens.symbols.errors import SymbolError

_DEBUG_DIRECTORY = 6
_DEBUG_ENTRY = struct.Struct("<12xII4xI")  # type, size, offset in the file


class PeImage:
    """Raises SymbolError for another kind of file, and that or one of OUT_OF_BOUNDS for a damaged one."""

    def __init__(self, content: bytes | mmap.mmap) -> None:
        import pefile  # late, since most traces need no image

        if content[:2] != b"MZ":
            raise SymbolError("it is not a Windows image")
        try:
            self._image = pefile.PE(data=content, fast_load=True)
        except (pefile.PEFormatError, AttributeError):
            raise SymbolError("it is damaged") from None
        self._content = content
        self.machine: int = self._image.FILE_HEADER.Machine

    def directory(self, number: int) -> tuple[int, int]:
        """Its address and size."""
        entry = self._image.OPTIONAL_HEADER.DATA_DIRECTORY[number]
        return entry.VirtualAddress, entry.Size

    def section_of(self, address: int) -> object:
        return self._image.get_section_by_rva(address)

    def address_of(self, file_offset: int) -> int:
        """0 outside any section."""
        section = self._image.get_section_by_offset(file_offset)
        return section.get_rva_from_offset(file_offset) if section else 0

    def read(self, address: int, size: int) -> bytes:
        """Nothing at an address that the file does not hold."""
        section = self._image.get_section_by_rva(address)
        return section.get_data(address, size) if section else b""

    def debug_entries(self, kind: int) -> list[bytes]:
        entries = _DEBUG_ENTRY.iter_unpack(self.read(*self.directory(_DEBUG_DIRECTORY)))
        return [self._content[offset : offset + size] for found, size, offset in entries if found == kind]
