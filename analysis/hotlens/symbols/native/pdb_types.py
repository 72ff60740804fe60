"""Spells parameter lists and the names of inlined functions, from a PDB's type and id records.

Layouts follow Microsoft's cvinfo.h. Only the records that are asked for are read.
"""

import struct
from bisect import bisect_right

from hotlens.runtimes.native.demangling import outline_of
from hotlens.symbols.errors import SymbolError
from hotlens.symbols.native.msf import Msf, text_at

_TYPE_STREAM, _ID_STREAM = 2, 4
# Header size, first index, the stream with the table of offsets, and that table's place in it.
_HEADER = struct.Struct("<4xII8xH18xII")
_RECORD = struct.Struct("<HH")  # length after this field, kind
_FIRST_RECORD = 0x1000

_MODIFIER, _POINTER, _PROCEDURE, _METHOD, _ARRAY = 0x1001, 0x1002, 0x1008, 0x1009, 0x1503
_FUNCTION_ID, _METHOD_ID, _SUBSTRINGS = 0x1601, 0x1602, 0x1604
_ENUM, _ENUM_NAME_AT = 0x1507, 12
# Classes, structures, unions and interfaces: where the size is, which the name follows.
_SIZE_AT = {0x1504: 16, 0x1505: 16, 0x1506: 8, 0x1519: 16, 0x1608: 18, 0x1609: 18}
_NUMBER_BYTES = {0x8000: 1, 0x8001: 2, 0x8002: 2, 0x8003: 4, 0x8004: 4, 0x8009: 8, 0x800A: 8}
_POINTER_MARKS = {1: "&", 4: "&&"}
_PRIMITIVES = {
    0x00: "...", 0x03: "void", 0x08: "HRESULT", 0x10: "signed char", 0x11: "short", 0x12: "long",
    0x13: "__int64", 0x14: "__int128", 0x20: "unsigned char", 0x21: "unsigned short", 0x22: "unsigned long",
    0x23: "unsigned __int64", 0x24: "unsigned __int128", 0x30: "bool", 0x40: "float", 0x41: "double",
    0x42: "long double", 0x68: "signed char", 0x69: "unsigned char", 0x70: "char", 0x71: "wchar_t",
    0x72: "short", 0x73: "unsigned short", 0x74: "int", 0x75: "unsigned int", 0x76: "__int64",
    0x77: "unsigned __int64", 0x78: "__int128", 0x79: "unsigned __int128", 0x7A: "char16_t",
    0x7B: "char32_t", 0x7C: "char8_t",
}  # fmt: skip
_PREFIX_OF_SPECIAL = {"{ctor}": "", "{dtor}": "~"}
_NULLPTR = 0x103
_LONGEST_SPELLING = 2000


class _Records:
    def __init__(self, msf: Msf, stream: int) -> None:
        self._msf, self._stream = msf, stream
        self._runs: dict[int, list[tuple[int, bytes]]] = {}
        self._marks: list[tuple[int, int]] = []  # the index and offset of a record every few kilobytes
        if header := msf.read(stream, 0, _HEADER.size):
            self._start, first, table, table_at, table_size = _HEADER.unpack(header)
            self._marks = list(struct.iter_unpack("<II", msf.read(table, table_at, table_size))) or [
                (first, 0)
            ]

    def get(self, index: int) -> tuple[int, bytes]:
        """Its kind and body. Kind 0 if the PDB has no such record, as after /DEBUG:FASTLINK."""
        run = bisect_right(self._marks, (index, 2**32)) - 1
        if run < 0:
            return 0, b""
        first, start = self._marks[run]
        if run not in self._runs:
            size = self._marks[run + 1][1] - start if run + 1 < len(self._marks) else None
            data, at = self._msf.read(self._stream, self._start + start, size), 0
            self._runs[run] = []
            while at < len(data):
                length, kind = _RECORD.unpack_from(data, at)
                self._runs[run].append((kind, data[at + _RECORD.size : at + 2 + length]))
                at += 2 + length
        return self._runs[run][index - first] if index - first < len(self._runs[run]) else (0, b"")


class Types:
    def __init__(self, msf: Msf) -> None:
        self._types, self._ids = _Records(msf, _TYPE_STREAM), _Records(msf, _ID_STREAM)
        self._spelled: dict[int, str] = {}

    def function(self, function_id: int) -> tuple[str, int]:
        """The qualified name and the type of the function that an id record stands for."""
        kind, body = self._ids.get(function_id)
        if kind not in (_FUNCTION_ID, _METHOD_ID):
            raise SymbolError("it refers to a function that it does not describe")
        owner, signature = struct.unpack_from("<II", body)
        scope = self._type(owner) if kind == _METHOD_ID else self._string(owner)
        return qualified_name(scope, text_at(body, 8)), signature

    def parameters(self, signature: int) -> str:
        """`(int, char const*) const`, or nothing if unknown."""
        kind, body = self._types.get(signature)
        if kind not in (_PROCEDURE, _METHOD):
            return ""
        listed = self._types.get(_number(body, 8 if kind == _PROCEDURE else 16))[1]
        spelled = f"({', '.join(map(self._type, _indexes(listed)))})"
        is_const = kind == _METHOD and self._type(_number(body, 8)).endswith(" const*")  # of `this`
        return spelled + " const" * is_const

    def _string(self, index: int) -> str:
        kind, body = self._ids.get(index)
        if kind == _SUBSTRINGS:
            return "".join(text_at(self._ids.get(part)[1], 4) for part in _indexes(body))
        return self._string(_number(body, 0)) + text_at(body, 4) if kind else ""

    def _type(self, index: int) -> str:
        if index not in self._spelled:
            self._spelled[index] = self._spell(index)[:_LONGEST_SPELLING]
        return self._spelled[index]

    def _spell(self, index: int) -> str:
        if index == _NULLPTR:
            return "std::nullptr_t"
        if index < _FIRST_RECORD:
            return _PRIMITIVES.get(index & 0xFF, "?") + "*" * (index > 0xFF)
        kind, body = self._types.get(index)
        if kind == _MODIFIER:
            return self._type(_number(body, 0)) + " const" * (body[4] & 1) + " volatile" * (body[4] >> 1 & 1)
        if kind == _POINTER:
            return self._type(_number(body, 0)) + _POINTER_MARKS.get(body[4] >> 5, "*")
        if kind == _ARRAY:
            return self._type(_number(body, 0)) + "[]"
        if kind in (_PROCEDURE, _METHOD):
            return self._type(_number(body, 0)) + self.parameters(index)
        if kind in _SIZE_AT:
            (size,) = struct.unpack_from("<H", body, _SIZE_AT[kind])
            return text_at(body, _SIZE_AT[kind] + 2 + _NUMBER_BYTES.get(size, 0))
        return text_at(body, _ENUM_NAME_AT) if kind == _ENUM else "?"


def qualified_name(scope: str, name: str) -> str:
    """MSVC names an inlined constructor or destructor by its kind, and its own body after the class."""
    if name in _PREFIX_OF_SPECIAL:
        name = _PREFIX_OF_SPECIAL[name] + scope[len(scope) - len(outline_of(scope).rpartition("::")[2]) :]
    return f"{scope}::{name}" if scope else name


def _number(body: bytes, at: int) -> int:
    number: int = struct.unpack_from("<I", body, at)[0]
    return number


def _indexes(body: bytes) -> tuple[int, ...]:
    return struct.unpack_from(f"<{_number(body, 0)}I", body, 4) if body else ()
