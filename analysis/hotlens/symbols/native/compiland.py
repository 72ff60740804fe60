"""One object file's part of a PDB: its procedures, what is inlined into them, and their lines.

Layouts follow Microsoft's cvinfo.h. An address is a section's number times 2**32, plus an offset in it.
"""

import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hotlens.symbols.errors import SymbolError
from hotlens.symbols.native.msf import text_at

_RECORD = struct.Struct("<HH")  # length after this field, kind
_PROCEDURE = struct.Struct("<8xI4xI8xIIHx")  # its closing record, code size, type, offset, section
_THUNK = struct.Struct("<8xI4xIHHx")  # its closing record, offset, section, code size
_SEPARATED = struct.Struct("<8xI4xI4xIIHH")  # closing record, size, offset, its parent's, and their sections
_SITE = struct.Struct("<8xII")  # its closing record, the inlined function's id
_SUBSECTION = struct.Struct("<II")  # kind, length
_LINES = struct.Struct("<IH2xI")  # offset, section, code size
_BLOCK = struct.Struct("<III")  # file, lines, length
_FILE = struct.Struct("<IBB")  # name, checksum's length, its kind

_PROCEDURES, _PROCEDURES_WITH_ID = (0x110F, 0x1110), (0x1146, 0x1147)
_S_THUNK, _S_SEPARATED, _S_COMPILE = 0x1102, 0x1132, (0x1116, 0x113C)
_ANNOTATIONS_AT = {0x114D: 16, 0x115D: 20}  # in the two kinds of inline site
_LINE_TABLE, _FILE_TABLE, _INLINEE_TABLE = 0xF2, 0xF4, 0xF6
_CHECKSUMS = {1: "md5", 2: "sha1", 3: "sha256"}
_HIDDEN_LINES = (0xFEEFEE, 0xF00F00)
_CPP = 1


class Place(NamedTuple):
    file: str = ""
    checksum: str = ""
    line: int = 0


class Procedure(NamedTuple):
    address: int
    size: int
    name: str
    type: int  # an id record's index, if `has_id`
    has_id: bool
    records: range  # of those inside it
    entry: int  # differs from `address` in a part that the optimizer moved away


class Inlined(NamedTuple):
    function_id: int
    declared: Place
    running: Place


class _Span(NamedTuple):
    start: int  # from its procedure's
    end: int
    file: int
    line: int


class _Site(NamedTuple):
    function_id: int
    spans: list[_Span]
    records: range  # of those inside it


class Compiland:
    def __init__(self, symbols: bytes, tables: bytes, file_name: Callable[[int], str]) -> None:
        self._symbols, self._file_name = symbols, file_name
        self.is_cpp = False
        self._procedures: dict[int, list[Procedure]] = defaultdict(list)
        self._line_tables: dict[int, list[bytes]] = defaultdict(list)
        self._lines: dict[int, list[tuple[int, int, int]]] = {}
        self._sites: dict[range, list[_Site]] = {}
        self._inlinees: dict[int, tuple[int, int]] = {}
        self._files = b""
        self._read_procedures()
        self._read_tables(tables)
        self._starts, self._line_starts = sorted(self._procedures), sorted(self._line_tables)

    def procedures_at(self, address: int) -> list[Procedure]:
        """Several, if the linker has folded identical functions into one."""
        row = bisect_right(self._starts, address) - 1
        found = self._procedures[self._starts[row]] if row >= 0 else []
        return [each for each in found if address < each.address + each.size]

    def entry_places(self, entry: int) -> list[Place]:
        """Where each function that starts at this address starts in its source."""
        tables = (_line_rows(table) for table in self._line_tables.get(entry, ()))
        firsts = (next((row for row in rows if row[2]), None) for rows in tables)
        return [self._place(*first[1:]) for first in firsts if first]

    def place_at(self, address: int) -> Place:
        """The line of the procedure itself: for inlined code, that of the outermost call."""
        row = bisect_right(self._line_starts, address) - 1
        if row < 0:
            return Place()
        start = self._line_starts[row]
        table = self._line_tables[start][0]
        if start not in self._lines:
            self._lines[start] = _line_rows(table)
        row = bisect_right(self._lines[start], address - start, key=lambda each: each[0]) - 1
        if address == start:  # the line that opens a function, even if the next one shares its address
            row = min(row, 0)
        is_covered = row >= 0 and address - start < _LINES.unpack_from(table)[2]
        return self._place(*self._lines[start][row][1:]) if is_covered else Place()

    def inlined_at(self, procedure: Procedure, address: int) -> list[Inlined]:
        """Outermost first."""
        found, offset, inside = [], address - procedure.address, procedure.records
        while covering := self._site_at(inside, offset):
            site, span = covering
            declared = self._place(*self._inlinees.get(site.function_id, (-1, 0)))
            found.append(Inlined(site.function_id, declared, self._place(span.file, span.line)))
            inside = site.records
        return found

    def _site_at(self, records: range, offset: int) -> tuple[_Site, _Span] | None:
        if records not in self._sites:
            self._sites[records] = list(self._inline_sites(records))
        sites = self._sites[records]
        return next(
            ((site, span) for site in sites for span in site.spans if span.start <= offset < span.end), None
        )

    def _read_procedures(self) -> None:
        data, at = self._symbols, 4
        separated = []
        while at < len(data):
            length, kind = _RECORD.unpack_from(data, at)
            following = end = at + 2 + length
            if kind in _PROCEDURES or kind in _PROCEDURES_WITH_ID:
                end, size, signature, offset, section = _PROCEDURE.unpack_from(data, at)
                address, name = section << 32 | offset, text_at(data, at + _PROCEDURE.size)
                has_id, records = kind in _PROCEDURES_WITH_ID, range(following, end)
                self._procedures[address].append(
                    Procedure(address, size, name, signature, has_id, records, address)
                )
            elif kind == _S_THUNK:
                end, offset, section, size = _THUNK.unpack_from(data, at)
                address, name = section << 32 | offset, text_at(data, at + _THUNK.size)
                self._procedures[address].append(Procedure(address, size, name, 0, False, range(0), address))
            elif kind == _S_SEPARATED:
                separated.append(_SEPARATED.unpack_from(data, at))
            elif kind in _S_COMPILE:
                self.is_cpp = data[at + _RECORD.size] == _CPP
            if length < 2 or not following <= end <= len(data):
                raise SymbolError("its symbol records are damaged")
            at = end
        for _, size, offset, parent_offset, section, parent_section in separated:
            address = section << 32 | offset
            self._procedures[address] = [
                parent._replace(address=address, size=size, records=range(0))
                for parent in self._procedures.get(parent_section << 32 | parent_offset, ())
            ]

    def _read_tables(self, data: bytes) -> None:
        at = 0
        while at < len(data):
            kind, length = _SUBSECTION.unpack_from(data, at)
            at += _SUBSECTION.size
            body = data[at : at + length]
            if len(body) < length or not kind:
                raise SymbolError("its line tables are damaged")
            at += length + -length % 4
            if kind == _LINE_TABLE:
                offset, section, _ = _LINES.unpack_from(body)
                self._line_tables[section << 32 | offset].append(body)
            elif kind == _FILE_TABLE:
                self._files = body
            elif kind == _INLINEE_TABLE:
                words, row = struct.unpack(f"<{length // 4}I", body), 1
                while row < len(words):
                    self._inlinees[words[row]] = words[row + 1], words[row + 2]
                    row += 4 + words[row + 3] if words[0] else 3  # the longer form lists further files

    def _inline_sites(self, records: range) -> Iterator[_Site]:
        """Only the outermost: most of a large function's sites hold no sample."""
        at = records.start
        while at < records.stop:
            length, kind = _RECORD.unpack_from(self._symbols, at)
            following = at + 2 + length
            if kind in _ANNOTATIONS_AT:
                end, function_id = _SITE.unpack_from(self._symbols, at)
                annotations = self._symbols[at + _ANNOTATIONS_AT[kind] : following]
                spans = inlined_spans(annotations, *self._inlinees.get(function_id, (-1, 0)))
                yield _Site(function_id, spans, range(following, min(end, records.stop)))
                following = max(following, end)
            at = following

    def _place(self, file: int, line: int) -> Place:
        if file < 0:
            return Place()
        name, length, kind = _FILE.unpack_from(self._files, file)
        digest = self._files[file + _FILE.size : file + _FILE.size + length].hex()
        checksum = f"{_CHECKSUMS[kind]}:{digest}" if kind in _CHECKSUMS else ""
        return Place(self._file_name(name), checksum, line if 0 < line < 2**24 else 0)


def _line_rows(table: bytes) -> list[tuple[int, int, int]]:
    """Offset, file and line, by offset."""
    rows, at = [], _LINES.size
    while at < len(table):
        file, count, length = _BLOCK.unpack_from(table, at)
        for offset, word in struct.iter_unpack("<II", table[at + _BLOCK.size : at + _BLOCK.size + 8 * count]):
            rows.append((offset, file, 0 if word & 0xFFFFFF in _HIDDEN_LINES else word & 0xFFFFFF))
        at += max(length, _BLOCK.size)
    return sorted(rows, key=lambda row: row[0])


def inlined_spans(annotations: bytes, file: int, line: int) -> list[_Span]:
    """Runs an inline site's little program, which lists the pieces of its code."""
    spans: list[_Span] = []
    numbers, offset, opened = _packed_numbers(annotations), 0, None
    while operation := next(numbers, 0):
        operand = next(numbers, 0)
        advance = length = None
        match operation:
            case 1:
                offset = operand
            case 2 if operand:  # what follows lies in a part that the optimizer moved away
                break
            case 3:
                advance = operand
            case 4:
                length = operand
            case 5:
                file = operand
            case 6:
                line += _signed(operand)
            case 11:
                line, advance = line + _signed(operand >> 4), operand & 15
            case 12:
                length, advance = operand, next(numbers, 0)
        if advance is not None:
            offset += advance
            if opened:
                spans.append(_Span(opened[0], offset, *opened[1:]))
            opened = offset, file, line
        if length is not None:
            if opened:
                spans.append(_Span(opened[0], offset + length, *opened[1:]))
            opened = None
            # After MSVC's operation that gives both, the next offset counts from the piece's start.
            offset += length if advance is None else 0
    return spans


def _packed_numbers(data: bytes) -> Iterator[int]:
    at = 0
    while at < len(data):
        size, mask = (1, 0x7F) if data[at] < 0x80 else (2, 0x3FFF) if data[at] < 0xC0 else (4, 0x1FFFFFFF)
        yield int.from_bytes(data[at : at + size], "big") & mask
        at += size


def _signed(number: int) -> int:
    return -(number >> 1) if number & 1 else number >> 1
