"""Unwind rules of native code, from an ELF file's .eh_frame (the Linux Standard Base, and DWARF 5, 6.4).

Only the entries of sampled functions are read. pyelftools reads them all, which takes four seconds for the
.NET runtime, while samples are lost.
"""

import re
import struct
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from hotlens.symbols.errors import SymbolError
from hotlens.symbols.native.msf import Content
from hotlens.symbols.unwinding.dwarf import Cursor, evaluate
from hotlens.symbols.unwinding.rules import FP, IP, OUTERMOST, UNDESCRIBED, Rule

_SEGMENT_TABLE = struct.Struct("<32xQ14xHH")  # offset, size of each, count
_SEGMENT = struct.Struct("<I4xQQ8xQ")  # kind, offset, address, size in the file
_LOADED, _INDEX = 1, 0x6474E550
_USUAL_INDEX = b"\x01\x1b\x03\x3b"  # version 1, and pairs of 32-bit offsets from its own start
_POINTER_BYTES = {0x0: 8, 0x2: 2, 0x3: 4, 0x4: 8, 0xA: 2, 0xB: 4, 0xC: 8}

_ADVANCE, _SAVED, _RESTORE = 1, 2, 3  # in an instruction's top two bits
_ADVANCE_BYTES = {0x02: 1, 0x03: 2, 0x04: 4}

_PROLOG_BYTES = 64
_RESERVES_STACK = re.compile(rb"\x48\x83\xec(.)|\x48\x81\xec(....)", re.DOTALL)  # sub rsp, N


@dataclass
class _Row:
    """What holds at one address."""

    register: int = 0
    offset: int = 0
    expression: bytes = b""
    saved_fp: int = 0
    lowest_saved: int = 0
    is_outermost: bool = False


class _Common(NamedTuple):
    """What the entries of many functions share."""

    code_factor: int
    data_factor: int
    pointer_bytes: int
    has_extra: bool
    is_signal: bool
    first_row: _Row


class EhFrame:
    def __init__(self, content: Content) -> None:
        self._content = content
        table, size, count = _SEGMENT_TABLE.unpack_from(content)
        segments = [_SEGMENT.unpack_from(content, table + n * size) for n in range(count)]
        self._loaded = [each[1:] for each in segments if each[0] == _LOADED]
        index = next((each for each in segments if each[0] == _INDEX), None)
        if index is None or content[index[1] : index[1] + 4] != _USUAL_INDEX:
            raise SymbolError("it has no index of unwind data")
        _, at, self._index_address, size = index
        pairs = memoryview(content[at + 12 : at + size]).cast("i")
        self._starts, self._entries = pairs[::2], pairs[1::2]
        self._commons: dict[int, _Common] = {}

    def rule_at(self, file_offset: int) -> Rule:
        addresses = [
            at + file_offset - start for start, at, size in self._loaded if 0 <= file_offset - start < size
        ]
        row = bisect_right(self._starts, addresses[0] - self._index_address) - 1 if addresses else -1
        if row < 0:
            return UNDESCRIBED
        into = addresses[0] - self._index_address - self._starts[row]
        cursor = Cursor(self._content, self._offset_of(self._index_address + self._entries[row]))
        end = cursor.fixed(4) + cursor.at
        common = self._common(cursor.at - cursor.fixed(4))
        cursor.take(common.pointer_bytes)
        if into >= cursor.fixed(common.pointer_bytes):
            return UNDESCRIBED
        cursor.take(cursor.unsigned() if common.has_extra else 0)
        found = _run(cursor, end, common, into)
        if found.is_outermost:
            return OUTERMOST
        if found.expression:
            return Rule(IP, 0, found.saved_fp, 0, partial(evaluate, found.expression), common.is_signal)
        reserved = self._reserved(file_offset - into, into) if found.register == FP else 0
        return Rule(found.register, found.offset, found.saved_fp, reserved - found.lowest_saved)

    def _offset_of(self, address: int) -> int:
        offsets: list[int] = [
            start + address - at for start, at, size in self._loaded if 0 <= address - at < size
        ]
        return offsets[0]

    def _reserved(self, function: int, into: int) -> int:
        """The bytes that a function's prolog takes for its variables."""
        found = _RESERVES_STACK.search(self._content[function : function + min(into, _PROLOG_BYTES)])
        return max(int.from_bytes(found[1] or found[2], "little", signed=True), 0) if found else 0

    def _common(self, at: int) -> _Common:
        if at not in self._commons:
            cursor = Cursor(self._content, at)
            end = cursor.fixed(4) + cursor.at
            cursor.take(5)  # its id and version
            letters = bytes(iter(cursor.byte, 0)).decode("latin-1")
            code_factor, data_factor, pointer_bytes = cursor.unsigned(), cursor.signed(), 8
            cursor.unsigned()  # the column of the return address
            extra = Cursor(cursor.take(cursor.unsigned() if "z" in letters else 0))
            for letter in letters:
                size = _POINTER_BYTES.get(extra.byte() & 0xF, 0) if letter in "PLR" else 0
                extra.take(size * (letter == "P"))
                pointer_bytes = size if letter == "R" else pointer_bytes
            common = _Common(code_factor, data_factor, pointer_bytes, "z" in letters, "S" in letters, _Row())
            self._commons[at] = common._replace(first_row=_run(cursor, end, common, 0))
        return self._commons[at]


def _run(cursor: Cursor, end: int, common: _Common, into: int) -> _Row:
    """Follows a function's instructions as far as `into` bytes of its code."""
    row, remembered = replace(common.first_row), []

    def save(register: int, factored: int) -> None:
        row.lowest_saved = min(row.lowest_saved, factored * common.data_factor)
        if register == FP:
            row.saved_fp = factored * common.data_factor

    while cursor.at < end and into >= 0:
        code = cursor.byte()
        kind, operand = code >> 6, code & 0x3F
        if kind == _ADVANCE:
            into -= operand * common.code_factor
        elif kind == _SAVED:
            save(operand, cursor.unsigned())
        elif kind == _RESTORE:
            save(operand, 0)
        elif code in _ADVANCE_BYTES:
            into -= cursor.fixed(_ADVANCE_BYTES[code]) * common.code_factor
        else:
            match code:
                case 0x05:  # offset_extended
                    save(cursor.unsigned(), cursor.unsigned())
                case 0x11:  # offset_extended_sf
                    save(cursor.unsigned(), cursor.signed())
                case 0x06 | 0x08:  # restore_extended, same_value
                    save(cursor.unsigned(), 0)
                case 0x07:  # undefined
                    row.is_outermost |= cursor.unsigned() == IP
                case 0x09 | 0x14 | 0x15:  # register, val_offset, val_offset_sf
                    cursor.unsigned(), cursor.unsigned()
                case 0x0A:  # remember_state
                    remembered.append(replace(row))
                case 0x0B:  # restore_state
                    row = remembered.pop()
                case 0x0C:  # def_cfa
                    row.register, row.offset, row.expression = cursor.unsigned(), cursor.unsigned(), b""
                case 0x12:  # def_cfa_sf
                    row.register, row.expression = cursor.unsigned(), b""
                    row.offset = cursor.signed() * common.data_factor
                case 0x0D:  # def_cfa_register
                    row.register, row.expression = cursor.unsigned(), b""
                case 0x0E:  # def_cfa_offset
                    row.offset = cursor.unsigned()
                case 0x13:  # def_cfa_offset_sf
                    row.offset = cursor.signed() * common.data_factor
                case 0x0F:  # def_cfa_expression
                    row.expression = cursor.take(cursor.unsigned())
                case 0x10 | 0x16:  # expression, val_expression
                    cursor.unsigned(), cursor.take(cursor.unsigned())
                case 0x2E:  # GNU_args_size
                    cursor.unsigned()
    return row
