"""Unwind rules of .NET code. On Linux too it carries Windows' x64 unwind data ("x64 exception handling" in
Microsoft's C++ documentation), which the runtime itself unwinds by.

Frame pointers would not do: small methods have none, and the chain skips the caller of a method that was
replaced on the stack.
"""

import re
import struct
from bisect import bisect_right, insort
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hotlens.symbols.native.msf import Content
from hotlens.symbols.pe import PeImage
from hotlens.symbols.unwinding.rules import FP, FRAME_POINTER, SP, UNDESCRIBED, Rule

Reader = Callable[[int, int], bytes]
"""Takes an address and a size. Gives fewer bytes where there are no more."""

_FUNCTION_TABLE = 3
_FUNCTION = struct.Struct("<III")  # start, end, unwind data
_PUSH, _ALLOCATE_LARGE, _ALLOCATE_SMALL, _SET_FP, _SET_FP_LARGE = 0, 1, 2, 3, 11
_EXTRA_SLOTS = {4: 1, 5: 2, 8: 1, 9: 2, _SET_FP_LARGE: 2}
_RBP = 5
_PUSH_RBP = b"\x55"
_MOST_UNWIND_BYTES = 4 + 2 * 255

_POP = re.compile(rb"\x41?[\x58-\x5f]")
_EPILOG = re.compile(rb"(?:\x41?[\x58-\x5f])+|(?=\xc3|\xff\x25|[\x48\x49]\xff[\x20-\x27\x60-\x67\xe0-\xe7])")
"""The JIT pops only in epilogs. After the pops comes a return, or the jump of a tail call."""

_CODE_HEADER = struct.Struct("<32xI")  # RealCodeHeader in the runtime's codeman.h, up to its functions
_MOST_FUNCLETS = 4096
_PAGE = 4096
_LARGEST_METHOD = 256 * 1024


class _Function(NamedTuple):
    start: int
    end: int
    unwind_data: int


class PrecompiledCode:
    """A ReadyToRun assembly."""

    def __init__(self, content: Content) -> None:
        self._image = PeImage(content)
        self._table = memoryview(self._image.read(*self._image.directory(_FUNCTION_TABLE))).cast("I")
        self._starts = self._table[::3]

    def rule_at(self, file_offset: int, is_running: bool) -> Rule:
        address = self._image.address_of(file_offset)
        row = bisect_right(self._starts, address) - 1
        if row < 0 or address >= (function := _Function(*self._table[3 * row : 3 * row + 3])).end:
            return UNDESCRIBED
        return _rule_in(function, address, is_running, self._image.read)


class JittedCode:
    """In the process's memory. A pointer to a method's header stands right before its code."""

    def __init__(self, read: Reader, is_code: Callable[[int], bool]) -> None:
        self._read, self._is_code = read, is_code
        self._functions: list[_Function] = []
        self._handlers: set[_Function] = set()

    def rule_at(self, address: int, is_running: bool) -> Rule:
        if not self._known(address):
            method = self._method_before(address)
            if method and self._read(method[0].start, 1) == _PUSH_RBP:  # so it was not replaced on the stack
                self._handlers.update(method[1:])
            for found in method:
                if not self._known(found.start):
                    insort(self._functions, found)
        if (function := self._known(address)) is None:
            return UNDESCRIBED
        # A handler runs on top of the frames that threw, which must not be charged with it. Past its prolog,
        # rbp is that of its method's own frame, and so leads around them.
        if function in self._handlers and not (is_running and _EPILOG.match(self._read(address, 24))):
            prolog_bytes = int.from_bytes(self._read(function.unwind_data + 1, 1))
            if address - function.start >= prolog_bytes:
                return FRAME_POINTER
        return _rule_in(function, address, is_running, self._read)

    def _known(self, address: int) -> _Function | None:
        row = bisect_right(self._functions, (address + 1,)) - 1
        return self._functions[row] if row >= 0 and address < self._functions[row].end else None

    def _method_before(self, address: int) -> list[_Function]:
        """Its body, and a function for each of its exception handlers."""
        end = address - address % 8
        while address - end < _LARGEST_METHOD and self._is_code(end - 1):
            page = (end - 1) // _PAGE * _PAGE
            words = np.frombuffer(self._read(page, end - page), "<u8")
            may_be_pointer = (words >> 47 == 0) & (words >> 32 != 0) & (words & 7 == 0)
            for slot in np.flatnonzero(may_be_pointer)[::-1].tolist():
                if functions := self._functions_of(int(words[slot]), page + 8 * slot + 8):
                    return functions
            end = page
        return []

    def _functions_of(self, header: int, code: int) -> list[_Function]:
        """Nothing unless `header` is one. Its offsets count from the start of the code's heap."""
        head = self._read(header, _CODE_HEADER.size)
        count = _CODE_HEADER.unpack(head)[0] if len(head) == _CODE_HEADER.size else 0
        table = (
            self._read(header + _CODE_HEADER.size, count * _FUNCTION.size) if count <= _MOST_FUNCLETS else b""
        )
        if not table or len(table) != count * _FUNCTION.size:
            return []
        rows = list(_FUNCTION.iter_unpack(table))
        first = rows[0][0]
        if not all(first <= start < end <= data < first + 2 * _LARGEST_METHOD for start, end, data in rows):
            return []
        functions = [_Function(*(code - first + offset for offset in row)) for row in rows]
        is_version_1 = int.from_bytes(self._read(functions[0].unwind_data, 1)) & 7 == 1
        return functions if is_version_1 else []


def _rule_in(function: _Function, address: int, is_running: bool, read: Reader) -> Rule:
    """A thread may be running anywhere, but a return address never lies in an epilog."""
    if is_running and (epilog := _EPILOG.match(read(address, 24))):
        pops = _POP.findall(epilog[0])
        saved_fp = 8 * (pops.index(b"\x5d") - len(pops) - 1) if b"\x5d" in pops else 0
        return Rule(SP, 8 * len(pops) + 8, saved_fp)

    # The codes undo the prolog, last step first. `height` counts up from the stack pointer.
    data = read(function.unwind_data, _MOST_UNWIND_BYTES)
    at, end, height = 4, 4 + 2 * data[2], 0
    fp_points_at = fp_saved_at = None
    while at < end:
        done_at, operation, operand = data[at], data[at + 1] & 15, data[at + 1] >> 4
        slots = operand + 1 if operation == _ALLOCATE_LARGE else _EXTRA_SLOTS.get(operation, 0)
        number = int.from_bytes(data[at + 2 : at + 2 + 2 * slots], "little")
        at += 2 + 2 * slots
        if done_at > address - function.start:
            continue
        if operation == _PUSH:
            fp_saved_at = height if operand == _RBP else fp_saved_at
            height += 8
        elif operation == _ALLOCATE_LARGE:
            height += number if operand else 8 * number
        elif operation == _ALLOCATE_SMALL:
            height += 8 * operand + 8
        elif operation in (_SET_FP, _SET_FP_LARGE):
            fp_points_at = height + 16 * (number if slots else data[3] >> 4)
    height += 8
    saved_fp = 0 if fp_saved_at is None else fp_saved_at - height
    if fp_points_at is None:
        return Rule(SP, height, saved_fp)
    return Rule(FP, height - fp_points_at, saved_fp, height)
