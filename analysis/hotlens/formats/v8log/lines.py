"""Splits a log into lines and decodes the ticks, which are most of it.

A tick is `tick,pc,[sp,][time,]is_external,tos_or_callback,state,[overflow,]caller...`. The oldest logs
have sp, the newest the time in microseconds, and a few in between have both.
"""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import UNKNOWN, Bytes, Longs
from hotlens.binary.integers import read_fixed, widened
from hotlens.binary.kernel import lean_kernel

_LONGEST_LINE = 256 * 2**20
_NEWLINE, _RETURN, _COMMA, _ZERO, _X = b"\n\r,0x"
_OVERFLOW = ord("o")
_TICK = int.from_bytes(b"tick,")
_EACH_BYTE = 0x0101010101010101
_SHORTEST_TICK = len("tick,0,0,0,0,0\n")
_DIGITS = np.full(256, -1, np.int64)
_DIGITS[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


class Tick(IntEnum):
    """The columns of a table of ticks."""

    OFFSET = 0  # of its line: the order of the lines tells which code was where
    PC = 1
    TIME_US = 2  # or UNKNOWN
    IS_EXTERNAL = 3
    TOS = 4  # the word on top of the stack, or the external callback
    STATE = 5
    DEPTH = 6
    OVERFLOWED = 7  # V8 dropped ticks just before this one


class Lines(NamedTuple):
    ticks: NDArray[np.int64]
    callers: Longs  # of the ticks, end to end and innermost first
    kind: Longs  # of each other line, a hash of its first field
    start: Longs
    end: Longs


class WholeLines:
    """Regroups chunks so that each ends with a line."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = chunks
        self.rest = b""
        self.overlong = 0

    def __iter__(self) -> Iterator[bytearray]:
        pending, skipping = bytearray(), False
        for chunk in self._chunks:
            if skipping:
                _, newline, chunk = chunk.partition(b"\n")
                skipping = not newline
            end = chunk.rfind(b"\n") + 1
            if end:
                pending += memoryview(chunk)[:end]
                yield pending
                pending = bytearray()
            pending += memoryview(chunk)[end:]
            if len(pending) > _LONGEST_LINE:
                pending, skipping = bytearray(), True
                self.overlong += 1
        self.rest = bytes(pending[:100]).strip()


def split_lines(text: bytearray) -> Lines:
    """A tick that cannot be decoded is among the other lines. Empty lines are left out."""
    ticks = np.empty((len(text) // _SHORTEST_TICK + 1, len(Tick)), np.int64)
    callers = np.empty(len(text) // 2, np.int64)  # untouched pages cost nothing
    others = np.empty((len(text) // 2 + 1, 3), np.int64)
    tick_count, caller_count, other_count = _split(np.frombuffer(text, np.uint8), ticks, callers, others)
    return Lines(ticks[:tick_count].copy(), callers[:caller_count], *others[:other_count].T)


@lean_kernel
def _split(text: Bytes, ticks: Longs, callers: Longs, others: Longs) -> tuple[int, int, int]:
    tick_count = caller_count = other_count = at = 0
    while at < len(text):
        start, kind = at, 0
        while text[at] != _NEWLINE and kind & 0xFF != _COMMA:
            kind = (kind << 8 | np.int64(text[at])) ^ (kind >> 48) * 0x9E3779B100  # type: ignore[assignment]
            at += 1
        if kind == _TICK:
            end = _read_tick(text, at, ticks[tick_count], callers[caller_count:])
            if end >= 0:
                ticks[tick_count, Tick.OFFSET.value] = start
                caller_count += ticks[tick_count, Tick.DEPTH.value]
                tick_count += 1
                at = end + 1
                continue
        end = at = _line_end(text, at)
        while end > start and text[end - 1] == _RETURN:
            end -= 1
        if end > start:
            others[other_count, 0], others[other_count, 1], others[other_count, 2] = kind, start, end
            other_count += 1
        at += 1
    return tick_count, caller_count, other_count


@lean_kernel
def _line_end(text: Bytes, at: int) -> int:
    while at + 8 <= len(text):
        word = read_fixed(text, at, widened(8)) ^ _NEWLINE * _EACH_BYTE
        if (word - _EACH_BYTE) & ~word & _EACH_BYTE << 7:  # one of its bytes is zero
            break
        at += 8
    while text[at] != _NEWLINE:
        at += 1
    return at


@lean_kernel
def _read_plain_callers(text: Bytes, at: int, callers: Longs, depth: int) -> tuple[int, int]:
    """Reads on while fields are like `0x1f,`, as nearly all are. Returns the new place and depth."""
    while text[np.uint64(at)] == _ZERO and text[np.uint64(at + 1)] == _X:
        end, value = at + 2, 0
        while _DIGITS[text[np.uint64(end)]] >= 0:  # an unsigned index needs no test for its sign
            value = value << 4 | _DIGITS[text[np.uint64(end)]]
            end += 1
        if text[np.uint64(end)] != _COMMA or not value:
            break
        callers[np.uint64(depth)] = value
        at, depth = end + 1, depth + 1
    return at, depth


@lean_kernel
def _read_tick(text: Bytes, at: int, tick: Longs, callers: Longs) -> int:
    """Returns where its line ends, or -1."""
    column, depth, has_sp = Tick.PC.value, widened(0), False
    tick[Tick.OVERFLOWED.value] = 0
    while True:
        if column == Tick.DEPTH.value:
            at, depth = _read_plain_callers(text, at, callers, depth)
        start = at
        has_prefix = text[at] == _ZERO and text[at + 1] == _X
        if has_prefix:
            at += 2
        first, value = at, 0
        while _DIGITS[text[at]] >= 0:
            value = value << 4 | _DIGITS[text[at]]
            at += 1
        is_number = at > first
        while text[at] != _COMMA and text[at] != _NEWLINE:  # as in "(nil)", one spelling of null
            is_number &= text[at] == _RETURN
            at += 1
        if not is_number:
            value = 0
        if column == Tick.DEPTH.value:
            if value:
                callers[depth] = value
                depth += 1
            elif text[start] == _OVERFLOW:
                tick[Tick.OVERFLOWED.value] = 1
        elif column == Tick.TIME_US.value and has_prefix and not has_sp:
            has_sp = True
        elif column == Tick.IS_EXTERNAL.value and has_prefix and has_sp:
            # There is no time: the field before was the flag, and this one is the next.
            tick[Tick.IS_EXTERNAL.value], tick[Tick.TIME_US.value] = tick[Tick.TIME_US.value], UNKNOWN
            tick[Tick.TOS.value] = value
            column = Tick.STATE.value
        else:
            if column != Tick.PC.value and column != Tick.TOS.value:
                if not is_number or has_prefix or at - first > 15:
                    return -1
                value = 0
                for digit in text[first:at]:
                    if _DIGITS[digit] > 9:
                        return -1
                    value = value if digit == _RETURN else value * 10 + _DIGITS[digit]
            tick[column] = value
            column += 1
        if text[at] == _NEWLINE:
            tick[Tick.DEPTH.value] = depth
            return at if column == Tick.DEPTH.value else -1
        at += 1
