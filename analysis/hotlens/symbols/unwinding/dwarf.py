"""DWARF's numbers and expressions, as far as call frame information uses them (DWARF 5, 2.5 and 7.6)."""

import operator
from collections.abc import Callable

from hotlens.symbols.native.msf import Content
from hotlens.symbols.unwinding.rules import Registers

_DEREFERENCE, _ADD_CONSTANT, _LITERALS, _REGISTER_PLUS = 0x06, 0x23, range(0x30, 0x50), range(0x70, 0x90)
_OPERATORS: dict[int, Callable[[int, int], int]] = {
    0x1A: operator.and_,
    0x1C: operator.sub,
    0x1E: operator.mul,
    0x22: operator.add,
    0x24: operator.lshift,
    0x2A: operator.ge,
}


class Cursor:
    def __init__(self, content: Content, at: int = 0) -> None:
        self._content, self.at = content, at

    def take(self, size: int) -> bytes:
        self.at += size
        return self._content[self.at - size : self.at]

    def fixed(self, size: int, signed: bool = False) -> int:
        return int.from_bytes(self.take(size), "little", signed=signed)

    def byte(self) -> int:
        self.at += 1
        return self._content[self.at - 1]

    def unsigned(self) -> int:
        value = shift = 0
        while (byte := self.byte()) >= 0x80:
            value, shift = value | (byte & 0x7F) << shift, shift + 7
        return value | byte << shift

    def signed(self) -> int:
        start, value = self.at, self.unsigned()
        bits = 7 * (self.at - start)
        return value - (value >> bits - 1 << bits)


def evaluate(program: bytes, registers: Registers, word_at: Callable[[int], int]) -> int:
    cursor = Cursor(program)
    values: list[int] = []
    while cursor.at < len(program):
        operation = cursor.byte()
        if operation in _REGISTER_PLUS:
            values.append(registers[operation - _REGISTER_PLUS.start] + cursor.signed())
        elif operation in _LITERALS:
            values.append(operation - _LITERALS.start)
        elif operation == _DEREFERENCE:
            values.append(word_at(values.pop()))
        elif operation == _ADD_CONSTANT:
            values.append(values.pop() + cursor.unsigned())
        else:
            right = values.pop()
            values.append(_OPERATORS[operation](values.pop(), right))
    return values.pop()
