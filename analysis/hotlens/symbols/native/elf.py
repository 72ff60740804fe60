"""Function names from the symbol tables of an ELF executable or shared library. DWARF is not read."""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.native import Chain, Level, NativeFunction
from hotlens.runtimes.native.demangling import demangle
from hotlens.symbols.errors import MismatchError, NoNamesError
from hotlens.symbols.native.aliases import shared_name
from hotlens.symbols.native.msf import Content, text_at


class _Layout(NamedTuple):
    header: struct.Struct  # the offsets of segments and sections, then the size and count of each
    segment: struct.Struct  # kind, offset, address and size in the file
    flags_at: int  # in a segment
    section: struct.Struct  # kind, offset, size, linked section
    symbol: list[tuple[str, str]]


_LAYOUTS = {
    b"\x7fELF\x01\x01": _Layout(
        struct.Struct("<28xII6x4H"),
        struct.Struct("<III4xI"),
        24,
        struct.Struct("<4xI8xIII"),
        [("name", "<u4"), ("value", "<u4"), ("size", "<u4"), ("info", "u1"), ("other", "u1"), ("in", "<u2")],
    ),
    b"\x7fELF\x02\x01": _Layout(
        struct.Struct("<32xQQ6x4H"),
        struct.Struct("<I4xQQ8xQ"),
        4,
        struct.Struct("<4xI16xQQI"),
        [("name", "<u4"), ("info", "u1"), ("other", "u1"), ("in", "<u2"), ("value", "<i8"), ("size", "<i8")],
    ),
}
_LOADED, _EXECUTABLE = 1, 1
_SYMBOL_TABLES = (2, 11)  # the full one, and the one that stripping leaves
_FUNCTIONS = (2, 10)  # plain, and chosen at load time
_PAGE_SIZES = (2**12, 2**14, 2**16)
_ARM, _MACHINE_AT = b"\x28\0", 18


class ElfFunction(NamedTuple):
    file_offset: int
    size: int
    name: str


class ElfFile:
    def __init__(self, content: Content) -> None:
        layout = _LAYOUTS.get(content[:6])
        if layout is None:
            raise NoNamesError("it is not a little-endian ELF file")
        self._content, self._layout, self._named = content, layout, dict[int, str]()
        segments_at, self._sections_at, size, count, *self._section_shape = layout.header.unpack_from(content)
        self.code: list[tuple[int, int, int]] = []
        """The offset, address and size of each executable segment."""
        for at in range(segments_at, segments_at + count * size, size or 1):
            kind, start, address, length = layout.segment.unpack_from(content, at)
            if kind == _LOADED and content[at + layout.flags_at] & _EXECUTABLE:
                self.code.append((start, address, length))

    def function_at(self, offset: int) -> ElfFunction | None:
        starts, sizes, names = self._symbols
        for start, first, length in self.code:
            address = offset - start + first
            row = bisect_right(starts, address) - 1
            if start <= offset < start + length and row >= 0 and address < starts[row] + sizes[row]:
                if row not in self._named:
                    self._named[row] = self._name(names[bisect_left(starts, starts[row]) : row + 1])
                return ElfFunction(starts[row] - first + start, sizes[row], self._named[row])
        return None

    def _name(self, aliases: Sequence[int]) -> str:
        names = {demangle(text_at(self._content, at).partition("@")[0]) for at in aliases}
        # A C library has private aliases, such as __libc_malloc, for most of its functions.
        return shared_name({name for name in names if not name.startswith("_")} or names)

    @cached_property
    def _symbols(self) -> tuple[Sequence[int], Sequence[int], Sequence[int]]:
        """By address: each function's address, its size and where its name is."""
        content, layout, (size, count) = self._content, self._layout, self._section_shape
        sections = [layout.section.unpack_from(content, self._sections_at + n * size) for n in range(count)]
        tables = sorted(section for section in sections if section[0] in _SYMBOL_TABLES)
        if not tables:
            raise NoNamesError("it has been stripped of all symbols")
        _, start, size, link = tables[0]
        symbols, names_at = np.frombuffer(content[start : start + size], layout.symbol), sections[link][1]
        rows = np.flatnonzero(
            np.isin(symbols["info"] & 15, _FUNCTIONS) & (symbols["in"] != 0) & (symbols["size"] > 0)
        )
        rows = rows[np.argsort(symbols["value"][rows], kind="stable")]
        starts, sizes, names = (symbols[field][rows].astype(np.int64) for field in ("value", "size", "name"))
        if content[_MACHINE_AT : _MACHINE_AT + 2] == _ARM:
            starts &= ~1  # marks Thumb code
        return starts.data, sizes.data, (names + names_at).data  # their items are Python's own numbers


def elf_chains(content: Content, code_ends: Sequence[int], offsets: Longs) -> dict[int, Chain]:
    """`offsets` are in the file. Its code must end where the recorded mappings of it did."""
    file = ElfFile(content)
    ends = [start + size for start, _, size in file.code]
    if not ends or not any({end + -end % page for end in ends} <= set(code_ends) for page in _PAGE_SIZES):
        raise MismatchError("its code is not of the size that the trace recorded")
    found = {offset: file.function_at(offset) for offset in offsets.tolist()}
    return {offset: (Level(NativeFunction(each.name)),) for offset, each in found.items() if each}
