"""A PDB's tables of contents: from an offset in the image to its object file and its public symbols.

Layouts follow LLVM's description of the format. An address is as in compiland.py.
"""

import functools
import struct
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.symbols.errors import SymbolError
from hotlens.symbols.native.compiland import Compiland
from hotlens.symbols.native.msf import NO_STREAM, Msf, text_at
from hotlens.symbols.native.pdb_identity import DBI_STREAM, INFO_STREAM

NOWHERE = -1

# The streams of public symbols and of their records, the sizes of seven parts, and the machine.
_DBI = struct.Struct("<16xH2xH2x5I4x2I2xH4x")
_MODULE = struct.Struct("<34xHIII16x")  # stream, then the bytes of symbols, old lines and lines
_SECTION_HEADER = struct.Struct("<8xIII16xI")  # size in memory, address, size in the file, flags
_EXECUTABLE = 0x20000000
_SECTION_MAP_ENTRY = struct.Struct("<6xH8xI")  # section, size
_CONTRIBUTION_BYTES = {0xEFFE0000 + 19970605: 28, 0xEFFE0000 + 20140516: 32}
_TO_ORIGINAL, _SECTIONS, _ORIGINAL_SECTIONS = 3, 5, 10  # rows of the list of optional streams
_PUBLICS = struct.Struct("<II20x")  # bytes of the hash table, and of the address map after it
_PUBLIC_KIND, _PUBLIC_NAME_AT = 0x110E, 14
_NAMES_HEADER_BYTES = 12
_PAGE = 0x1000
_X86 = 0x14C
_COMDAT = 0x1000  # the compiler gave one function a unit of its own
_LARGEST_THUNK = 16


class Contribution(NamedTuple):
    start: int
    compiland: int
    is_shared: bool = False
    """It may hold several functions, as in code that was built without /Gy."""


class PdbIndex:
    def __init__(self, msf: Msf) -> None:
        self._msf = msf
        header = _DBI.unpack(msf.read(DBI_STREAM, 0, _DBI.size))
        self._publics_stream, self._records_stream, *sizes, optional_size, names_size, machine = header
        self.is_x86 = machine == _X86
        bounds = list(accumulate([_DBI.size, *sizes, names_size, optional_size]))
        if bounds[-1] > msf.size(DBI_STREAM):
            raise SymbolError("its table of contents is damaged")
        modules, contributions, self._section_map, *_, optional = pairwise(bounds)
        self._modules = _modules(self._part(modules))
        self._contributions = _contributions(self._part(contributions))
        self._optional = dict(enumerate(np.frombuffer(self._part(optional), "<u2").tolist()))

    def addresses(self, offsets: Longs) -> Longs:
        """NOWHERE for an offset outside every section of code."""
        # Tools that reorder a linked image, as Windows' own build does, leave a map back to the original.
        moves = np.frombuffer(self._optional_stream(_TO_ORIGINAL), "<u4").reshape(-1, 2).astype(np.int64)
        if len(moves):
            row = np.searchsorted(moves[:, 0], offsets, "right") - 1
            moved, original = moves[row].T
            offsets = np.where((row >= 0) & (original != 0), original + offsets - moved, NOWHERE)
        addresses = np.full(len(offsets), NOWHERE)
        for number, (start, size) in enumerate(self._sections(bool(len(moves))), 1):
            inside = (offsets >= start) & (offsets < start + size)
            addresses[inside] = (number << 32) + offsets[inside] - start
        return addresses

    def contribution_at(self, address: int) -> Contribution | None:
        """The linker's unit around an address: often one function. None in the padding between them."""
        starts, ends, compilands, flags = self._contributions
        if not len(starts):
            return Contribution(address >> 32 << 32, len(self._modules))
        row = int(starts.searchsorted(address, "right")) - 1
        if row < 0 or address >= ends[row]:
            return None
        is_shared = not flags[row] & _COMDAT and ends[row] - starts[row] > _LARGEST_THUNK
        return Contribution(int(starts[row]), int(compilands[row]), bool(is_shared))

    def compiland(self, number: int) -> Compiland:
        stream, symbols, old_lines, lines = (
            self._modules[number] if number < len(self._modules) else (NO_STREAM, 0, 0, 0)
        )
        data = self._msf.read(stream, 0, symbols + old_lines + lines)
        if stream != NO_STREAM and len(data) < symbols + old_lines + lines:
            raise SymbolError("the symbols of an object file are cut short")
        return Compiland(data[:symbols], data[symbols + old_lines :], self._file_name)

    def publics_before(self, address: int) -> tuple[int, list[str]]:
        """The last address with public symbols up to this one, and their linker names."""
        addresses, places, records = self._publics
        end = int(addresses.searchsorted(address, "right"))
        if not end:
            return NOWHERE, []
        start = int(addresses[end - 1])
        rows = places[addresses.searchsorted(start) : end].tolist()
        return start, [text_at(records, place + _PUBLIC_NAME_AT) for place in rows]

    @functools.cached_property
    def _publics(self) -> tuple[Longs, Longs, bytes]:
        header = self._msf.read(self._publics_stream, 0, _PUBLICS.size)
        skipped, size = _PUBLICS.unpack(header) if header else (0, 0)
        address_map = self._msf.read(self._publics_stream, _PUBLICS.size + skipped, size)
        places = np.frombuffer(address_map, "<u4").astype(np.int64)
        records = self._msf.read(self._records_stream)
        halves = np.frombuffer(records, "<u2", len(records) // 2)
        kind, low, high, section = (halves[places // 2 + at].astype(np.int64) for at in (1, 4, 5, 6))
        if (kind != _PUBLIC_KIND).any():
            raise SymbolError("its public symbols are damaged")
        addresses = section << 32 | high << 16 | low
        order = np.argsort(addresses, kind="stable")
        return addresses[order], places[order], records

    def _file_name(self, offset: int) -> str:
        return text_at(self._names, _NAMES_HEADER_BYTES + offset)

    @functools.cached_property
    def _names(self) -> bytes:
        """The stream called /names, by the hash table of named streams that follows the PDB's identity."""
        info = self._msf.read(INFO_STREAM, 28)
        at = 4 + struct.unpack_from("<I", info)[0]
        (count,) = struct.unpack_from("<I", info, at)
        at += 8
        for _ in ("buckets in use", "deleted buckets"):
            at += 4 + 4 * struct.unpack_from("<I", info, at)[0]
        streams = {
            text_at(info, 4 + name): n for name, n in struct.iter_unpack("<II", info[at : at + 8 * count])
        }
        return self._msf.read(streams["/names"])

    def _sections(self, is_reordered: bool) -> list[tuple[int, int]]:
        if headers := self._optional_stream(_ORIGINAL_SECTIONS if is_reordered else _SECTIONS):
            return [
                (start, size or stored) if flags & _EXECUTABLE else (start, 0)
                for size, start, stored, flags in _SECTION_HEADER.iter_unpack(headers)
            ]
        # NGEN's PDBs give only the sizes. Each section starts on the page after the last.
        sections, start = [], _PAGE
        for _, size in _SECTION_MAP_ENTRY.iter_unpack(self._part(self._section_map)[4:]):
            if size < 2**31:  # a last entry of any size stands for absolute symbols
                sections.append((start, size))
                start += size + -size % _PAGE
        return sections

    def _optional_stream(self, row: int) -> bytes:
        return self._msf.read(self._optional.get(row, NO_STREAM))

    def _part(self, bounds: tuple[int, int]) -> bytes:
        return self._msf.read(DBI_STREAM, bounds[0], bounds[1] - bounds[0])


def _modules(data: bytes) -> list[tuple[int, ...]]:
    modules, at = [], 0
    while at < len(data):
        modules.append(_MODULE.unpack_from(data, at))
        at = data.index(0, data.index(0, at + _MODULE.size) + 1) + 1  # past two names
        at += -at % 4
    return modules


def _contributions(data: bytes) -> tuple[Longs, Longs, Longs, Longs]:
    width = _CONTRIBUTION_BYTES[struct.unpack_from("<I", data)[0]] if data else 28
    rows = np.frombuffer(data[4:], "<u4").reshape(-1, width // 4)
    section, offset, size, flags, compiland = rows[rows[:, 2] > 0][:, :5].astype(np.int64).T
    starts = (section & 0xFFFF) << 32 | offset
    order = np.argsort(starts, kind="stable")
    return starts[order], (starts + size)[order], compiland[order] & 0xFFFF, flags[order]
