"""An assembly's methods by token: their names as the runtime's events spell them, and what their IL calls
(ECMA-335 II.23.2, II.25.4 and III).

dnfile takes 13 s to find a method's type in System.Private.CoreLib, and a recording would wait for that.
"""

import re
import struct
from bisect import bisect_right
from functools import cached_property

from hotlens.model.code import ClrMethod
from hotlens.symbols.metadata import METHOD_TABLES, TYPE_TABLES, BlobReader, Metadata, Table
from hotlens.symbols.native.msf import Content
from hotlens.symbols.pe import PeImage

_CLR_DIRECTORY, _CODE_VIEW = 14, 2
_METADATA_PLACE = struct.Struct("<8xII")
_ROW_MASK = 0xFFFFFF

_PRIMITIVES = {
    **dict(enumerate(("void", "bool", "wchar", "int8", "unsigned int8", "int16", "unsigned int16"), 0x01)),
    **dict(enumerate(("int32", "unsigned int32", "int64", "unsigned int64", "float32", "float64"), 0x08)),
    0x0E: "class System.String",
    0x16: "refany",
    0x18: "int",
    0x19: "unsigned int",
    0x1C: "class System.Object",
}
_SUFFIXES = {0x0F: "*", 0x10: "&", 0x1D: "[]"}
_CLASSES = {0x11: "value class", 0x12: "class"}
_PARAMETERS = {0x13: "!", 0x1E: "!!"}
_MODIFIERS = {0x1F: "required_modifier", 0x20: "optional_modifier"}
_ARRAY, _INSTANCE, _FUNCTION_POINTER = 0x14, 0x15, 0x1B
_HAS_THIS, _IS_GENERIC = 0x20, 0x10
_SPECIAL_IN_TYPE_NAMES = re.compile(r"[,+&*\[\]\\]")

_CALLS = (0x28, 0x6F, 0x73)  # call, callvirt, newobj
_ALLOCATIONS = (0x73, 0x8C, 0x8D)  # newobj, box, newarr
_SWITCH, _TWO_BYTES = 0x45, 0xFE
_OPERAND_BYTES = {
    **dict.fromkeys((*range(0x0E, 0x14), 0x1F, *range(0x2B, 0x38), 0xDE, 0xFE12, 0xFE19), 1),
    **dict.fromkeys(range(0xFE09, 0xFE0F), 2),
    **dict.fromkeys((0x20, 0x22, 0x27, 0x28, 0x29, *range(0x38, 0x46), *range(0x6F, 0x76), 0x79), 4),
    **dict.fromkeys((*range(0x7B, 0x82), 0x8C, 0x8D, 0x8F, 0xA3, 0xA4, 0xA5, 0xC2, 0xC6, 0xD0, 0xDD), 4),
    **dict.fromkeys((0xFE06, 0xFE07, 0xFE15, 0xFE16, 0xFE1C), 4),
    **dict.fromkeys((0x21, 0x23), 8),
}


class AssemblyMethods:
    """A damaged file raises SymbolError or one of OUT_OF_BOUNDS."""

    def __init__(self, content: Content) -> None:
        self._image = image = PeImage(content)
        place = _METADATA_PLACE.unpack_from(image.read(*image.directory(_CLR_DIRECTORY)))
        self._metadata = Metadata(image.read(*place), is_pdb=False)

    def pdb_ids(self) -> list[bytes]:
        return [entry[4:20] for entry in self._image.debug_entries(_CODE_VIEW)]

    def method(self, token: int) -> ClrMethod:
        metadata = self._metadata
        _, _, _, name, signature, _ = metadata.row(Table.METHOD, token & _ROW_MASK)
        owner = bisect_right(self._first_methods, token & _ROW_MASK)
        spelled = self._signature(BlobReader(metadata.blob(signature)))
        return ClrMethod(self._full_name(owner), metadata.string(name), spelled, token)

    def calls(self, token: int) -> list[tuple[int, str]]:
        """The IL offset of each call, and the name of the method that it calls. An allocation calls `new`."""
        address = self._metadata.row(Table.METHOD, token & _ROW_MASK)[0]
        if not address:
            return []
        head = self._image.read(address, 8)
        if head[0] & 3 == 2:  # a tiny header
            code = self._image.read(address + 1, head[0] >> 2)
        else:
            code = self._image.read(address + 4 * (head[1] >> 4), int.from_bytes(head[4:], "little"))
        found, at = [], 0
        while at < len(code):
            start, operation = at, code[at]
            if operation == _TWO_BYTES:
                at += 1
                operation = _TWO_BYTES << 8 | code[at]
            end = at + 1 + _OPERAND_BYTES.get(operation, 0)
            if operation in _ALLOCATIONS:
                found.append((start, "new"))
            if operation in _CALLS:
                found.append((start, self._callee(int.from_bytes(code[at + 1 : end], "little"))))
            elif operation == _SWITCH:
                end += 4 * int.from_bytes(code[at + 1 : end], "little")
            at = end
        return found

    @cached_property
    def _first_methods(self) -> list[int]:
        return [row[-1] for row in self._metadata.rows(Table.TYPE)]

    @cached_property
    def _enclosing(self) -> dict[int, int]:
        return {row[0]: row[1] for row in self._metadata.rows(Table.NESTED_CLASS)}

    def _callee(self, token: int) -> str:
        table, row = token >> 24, token & _ROW_MASK
        if table == Table.METHOD_SPEC:
            row, tag = divmod(self._metadata.row(Table.METHOD_SPEC, row)[0], 2)
            table = METHOD_TABLES[tag]
        return self._metadata.string(self._metadata.row(Table(table), row)[3 if table == Table.METHOD else 1])

    def _own_name(self, table: Table, row: int) -> str:
        _, name, namespace, *_ = self._metadata.row(table, row)
        return ".".join(filter(None, map(self._metadata.string, (namespace, name))))

    def _full_name(self, row: int) -> str:
        own = _SPECIAL_IN_TYPE_NAMES.sub(r"\\\g<0>", self._own_name(Table.TYPE, row))
        return f"{self._full_name(self._enclosing[row])}+{own}" if row in self._enclosing else own

    def _signature(self, blob: BlobReader) -> str:
        convention = blob.unsigned()
        if convention & _IS_GENERIC:
            blob.unsigned()
        returned, *parameters = (self._type(blob) for _ in range(blob.unsigned() + 1))
        words = "instance " * bool(convention & _HAS_THIS) + "generic " * bool(convention & _IS_GENERIC)
        return f"{words}{returned}  ({','.join(parameters)})"

    def _type(self, blob: BlobReader) -> str:
        kind = blob.unsigned()
        if kind in _SUFFIXES:
            return self._type(blob) + _SUFFIXES[kind]
        if kind in _CLASSES:
            return f"{_CLASSES[kind]} {self._named_type(blob)}"
        if kind in _PARAMETERS:
            return f"{_PARAMETERS[kind]}{blob.unsigned()}"
        if kind in _MODIFIERS:
            return f"{_MODIFIERS[kind]} {self._named_type(blob)} {self._type(blob)}"
        if kind == _INSTANCE:
            return f"{self._type(blob)}<{','.join(self._type(blob) for _ in range(blob.unsigned()))}>"
        if kind == _FUNCTION_POINTER:
            return "fnptr " + self._signature(blob).replace("  (", "(")
        if kind == _ARRAY:
            element, rank = self._type(blob), blob.unsigned()
            for _ in range(2):  # its sizes, then its lower bounds
                for _ in range(blob.unsigned()):
                    blob.unsigned()
            return f"{element}[{',' * (rank - 1)}]"
        return _PRIMITIVES[kind]

    def _named_type(self, blob: BlobReader) -> str:
        row, tag = divmod(blob.unsigned(), 4)
        table = Table(TYPE_TABLES[tag])
        if table == Table.TYPE_SPEC:
            return self._type(BlobReader(self._metadata.blob(self._metadata.row(table, row)[0])))
        return self._own_name(table, row)
