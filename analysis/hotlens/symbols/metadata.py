"""The metadata of an assembly or a portable PDB: streams, heaps and tables (ECMA-335 II.22 and II.24,
Portable PDB v1.0)."""

import struct
from enum import IntEnum

from hotlens.symbols.errors import SymbolError

MAGIC = b"BSJB"

_ROOT = struct.Struct("<4sHHII")  # magic, major, minor, reserved, length of the version text
_STREAM_COUNT = struct.Struct("<HH")  # flags, streams
_STREAM = struct.Struct("<II")  # offset, size; a padded name follows
_PDB_STREAM = struct.Struct("<16sIIQ")  # id, stamp, entry point, mask of the assembly's tables
_TABLE_STREAM = struct.Struct("<IBBBBQQ")  # reserved, major, minor, wide heaps, reserved, present, sorted


class Table(IntEnum):
    TYPE_REF = 0x01
    TYPE = 0x02
    METHOD = 0x06  # of the assembly's tables, a PDB knows only the row counts
    MEMBER_REF = 0x0A
    TYPE_SPEC = 0x1B
    NESTED_CLASS = 0x29
    METHOD_SPEC = 0x2B
    DOCUMENT = 0x30
    METHOD_DEBUG = 0x31
    LOCAL_SCOPE = 0x32
    LOCAL_VARIABLE = 0x33
    LOCAL_CONSTANT = 0x34
    IMPORT_SCOPE = 0x35
    STATE_MACHINE = 0x36
    CUSTOM_DEBUG = 0x37


# A column that may point into several tables holds a row number above a tag, which is the table's place.
PARENT_TAG_BITS = 5
PARENT_TABLES = (
    0x06, 0x04, 0x01, 0x02, 0x08, 0x09, 0x0A, 0x00, 0x0E, 0x17, 0x14, 0x11, 0x1A, 0x1B,
    0x20, 0x23, 0x26, 0x27, 0x28, 0x2A, 0x2C, 0x2B, 0x30, 0x32, 0x33, 0x34, 0x35,
)  # fmt: skip
TYPE_TABLES, METHOD_TABLES = (0x02, 0x01, 0x1B), (0x06, 0x0A)
_IMPLEMENTATION, _UNUSED = (0x26, 0x23, 0x27), 0x3F

_Column = str | int | tuple[int, ...]
_COLUMNS: dict[int, tuple[_Column, ...]] = {
    0x00: ("u16", "string", "guid", "guid", "guid"),  # Module
    Table.TYPE_REF: ((0x00, 0x1A, 0x23, 0x01), "string", "string"),
    Table.TYPE: ("u32", "string", "string", TYPE_TABLES, 0x04, Table.METHOD),
    0x04: ("u16", "string", "blob"),  # Field
    Table.METHOD: ("u32", "u16", "u16", "string", "blob", 0x08),
    0x08: ("u16", "u16", "string"),  # Param
    0x09: (Table.TYPE, TYPE_TABLES),  # InterfaceImpl
    Table.MEMBER_REF: ((0x02, 0x01, 0x1A, 0x06, 0x1B), "string", "blob"),
    0x0B: ("u16", (0x04, 0x08, 0x17), "blob"),  # Constant
    0x0C: (PARENT_TABLES[:22], (_UNUSED, _UNUSED, 0x06, 0x0A, _UNUSED), "blob"),  # CustomAttribute
    0x0D: ((0x04, 0x08), "blob"),  # FieldMarshal
    0x0E: ("u16", (0x02, 0x06, 0x20), "blob"),  # DeclSecurity
    0x0F: ("u16", "u32", Table.TYPE),  # ClassLayout
    0x10: ("u32", 0x04),  # FieldLayout
    0x11: ("blob",),  # StandAloneSig
    0x12: (Table.TYPE, 0x14),  # EventMap
    0x14: ("u16", "string", TYPE_TABLES),  # Event
    0x15: (Table.TYPE, 0x17),  # PropertyMap
    0x17: ("u16", "string", "blob"),  # Property
    0x18: ("u16", Table.METHOD, (0x14, 0x17)),  # MethodSemantics
    0x19: (Table.TYPE, METHOD_TABLES, METHOD_TABLES),  # MethodImpl
    0x1A: ("string",),  # ModuleRef
    Table.TYPE_SPEC: ("blob",),
    0x1C: ("u16", (0x04, 0x06), "string", 0x1A),  # ImplMap
    0x1D: ("u32", 0x04),  # FieldRVA
    0x20: ("u32", "u32", "u32", "u32", "blob", "string", "string"),  # Assembly
    0x23: ("u32", "u32", "u32", "blob", "string", "string", "blob"),  # AssemblyRef
    0x26: ("u32", "string", "blob"),  # File
    0x27: ("u32", "u32", "string", "string", _IMPLEMENTATION),  # ExportedType
    0x28: ("u32", "u32", "string", _IMPLEMENTATION),  # ManifestResource
    Table.NESTED_CLASS: (Table.TYPE, Table.TYPE),
    0x2A: ("u16", "u16", (0x02, 0x06), "string"),  # GenericParam
    Table.METHOD_SPEC: (METHOD_TABLES, "blob"),
    0x2C: (0x2A, TYPE_TABLES),  # GenericParamConstraint
    Table.DOCUMENT: ("blob", "guid", "blob", "guid"),
    Table.METHOD_DEBUG: (Table.DOCUMENT, "blob"),
    Table.LOCAL_SCOPE: (
        Table.METHOD, Table.IMPORT_SCOPE, Table.LOCAL_VARIABLE, Table.LOCAL_CONSTANT, "u32", "u32",
    ),
    Table.LOCAL_VARIABLE: ("u16", "u16", "string"),
    Table.LOCAL_CONSTANT: ("string", "blob"),
    Table.IMPORT_SCOPE: (Table.IMPORT_SCOPE, "blob"),
    Table.STATE_MACHINE: (Table.METHOD, Table.METHOD),
    Table.CUSTOM_DEBUG: (PARENT_TABLES, "guid", "blob"),
}  # fmt: skip


class BlobReader:
    """Reads the compressed integers of ECMA-335 II.23.2."""

    def __init__(self, data: bytes, offset: int = 0) -> None:
        self._data = data
        self.offset = offset

    def has_more(self) -> bool:
        return self.offset < len(self._data)

    def unsigned(self) -> int:
        return self._next()[0]

    def signed(self) -> int:
        value, bits = self._next()
        return (value >> 1) - ((value & 1) << (bits - 1))

    def _next(self) -> tuple[int, int]:
        first = self._data[self.offset] if self.has_more() else 0xFF
        size, bits = (1, 7) if first < 0x80 else (2, 14) if first < 0xC0 else (4, 29)
        end = self.offset + size
        if first >= 0xE0 or end > len(self._data):
            raise SymbolError("a number in it is damaged")
        value = int.from_bytes(self._data[self.offset : end], "big") & ((1 << bits) - 1)
        self.offset = end
        return value, bits


class Metadata:
    def __init__(self, data: bytes, is_pdb: bool = True) -> None:
        try:
            streams = _read_streams(data)
            self._blobs, self._guids = streams.get(b"#Blob", b""), streams.get(b"#GUID", b"")
            self._tables, self._strings = streams[b"#~"], streams.get(b"#Strings", b"")
            self.identity, self._counts = b"", dict[int, int]()
            if is_pdb:
                self.identity, _, _, referenced = _PDB_STREAM.unpack_from(streams[b"#Pdb"])
                self._counts = _read_counts(streams[b"#Pdb"], _PDB_STREAM.size, referenced)
            self._layouts = self._lay_out_tables(is_pdb)
        except (struct.error, KeyError, ValueError) as error:
            raise SymbolError("it is damaged or cut short") from error

    def count(self, table: int) -> int:
        return self._counts.get(table, 0)

    def row(self, table: Table, number: int) -> tuple[int, ...]:
        """Rows count from 1."""
        if not 1 <= number <= self.count(table):
            raise SymbolError("it refers to a row that it does not have")
        start, layout = self._layouts[table]
        return layout.unpack_from(self._tables, start + (number - 1) * layout.size)

    def rows(self, table: Table) -> list[tuple[int, ...]]:
        start, layout = self._layouts[table]
        return list(layout.iter_unpack(self._tables[start : start + self.count(table) * layout.size]))

    def blob(self, offset: int) -> bytes:
        if offset == 0:
            return b""
        reader = BlobReader(self._blobs, offset)
        size = reader.unsigned()
        if reader.offset + size > len(self._blobs):
            raise SymbolError("it is damaged or cut short")
        return self._blobs[reader.offset : reader.offset + size]

    def guid(self, number: int) -> bytes:
        return self._guids[(number - 1) * 16 : number * 16] if number else b""

    def string(self, offset: int) -> str:
        return self._strings[offset : self._strings.index(b"\0", offset)].decode("utf-8", "replace")

    def _lay_out_tables(self, is_pdb: bool) -> dict[int, tuple[int, struct.Struct]]:
        _, _, _, wide_heaps, _, present, _ = _TABLE_STREAM.unpack_from(self._tables)
        own = _read_counts(self._tables, _TABLE_STREAM.size, present)
        tables = [table for table in _COLUMNS if (table >= Table.DOCUMENT) == is_pdb]
        if not own.keys() <= set(tables):
            raise SymbolError(f"it holds tables that no {'portable PDB' if is_pdb else 'built assembly'} has")
        self._counts |= own
        wide = {"string": wide_heaps & 1, "guid": wide_heaps & 2, "blob": wide_heaps & 4, "u16": 0, "u32": 1}

        def is_wide(column: _Column) -> bool:
            if isinstance(column, str):
                return bool(wide[column])
            targets = column if isinstance(column, tuple) else (column,)
            return max(map(self.count, targets)) >= 1 << 16 - (len(targets) - 1).bit_length()

        layouts, start = {}, _TABLE_STREAM.size + 4 * len(own)
        for table in tables:
            layout = struct.Struct("<" + "".join("I" if is_wide(each) else "H" for each in _COLUMNS[table]))
            layouts[table] = start, layout
            start += layout.size * self.count(table)
        if start > len(self._tables):
            raise SymbolError("it is damaged or cut short")
        return layouts


def _read_streams(data: bytes) -> dict[bytes, bytes]:
    position = _ROOT.size + _ROOT.unpack_from(data)[-1]
    _, count = _STREAM_COUNT.unpack_from(data, position)
    position += _STREAM_COUNT.size
    streams = {}
    for _ in range(min(count, 16)):
        offset, size = _STREAM.unpack_from(data, position)
        if offset + size > len(data):
            raise SymbolError("it is damaged or cut short")
        position += _STREAM.size
        name = data[position : data.index(b"\0", position)]
        position += (len(name) + 4) & ~3
        streams[name] = data[offset : offset + size]
    return streams


def _read_counts(data: bytes, offset: int, mask: int) -> dict[int, int]:
    tables = [table for table in range(64) if mask >> table & 1]
    return dict(zip(tables, struct.unpack_from(f"<{len(tables)}I", data, offset), strict=True))
