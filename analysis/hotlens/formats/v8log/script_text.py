"""Decodes the text of a script, which can be megabytes long. Its escapes are those of spelling.py."""

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.integers import widened
from hotlens.binary.kernel import lean_kernel

Units = NDArray[np.uint16]

_BACKSLASH, _COMMA, _QUOTE, _NEWLINE, _N, _U, _X, _F, _A, _ZERO, _NINE = b'\\,"\nnuxfa09'
_LOWER_CASE = 0x20
_SIGN_DIGITS = 6  # some versions write the byte 0x80 as \xffffff80


def script_units(field: bytes) -> Units:
    """A script's text in UTF-16, whose units V8's source positions count."""
    if field.isascii():
        units = np.frombuffer(field, np.uint8).astype(np.uint16)
    else:
        units = np.frombuffer(field.decode("utf-8", "replace").encode("utf-16-le"), np.uint16).copy()
    return units[: _unescape(units)]


def as_text(units: Units) -> str:
    return str(units.data, "utf-16-le", "replace")


@lean_kernel
def _unescape(units: Units) -> int:
    """In place. Returns the new length."""
    at = length = 0
    while True:
        while at < len(units) and units[np.uint64(at)] != _BACKSLASH:
            units[np.uint64(length)] = units[np.uint64(at)]
            at, length = at + 1, length + 1
        if at == len(units):
            return length
        unit, size = _BACKSLASH, 1
        if at + 1 < len(units):
            letter = widened(units[at + 1])
            if letter == _N:
                unit, size = _NEWLINE, 2
            elif letter in (_BACKSLASH, _COMMA, _QUOTE):
                unit, size = letter, 2
            elif letter in (_X, _U):
                signs = 0
                while signs < _SIGN_DIGITS and at + 2 + signs < len(units) and units[at + 2 + signs] == _F:
                    signs += 1
                first, count = at + 2, 4 if letter == _U else 2
                if letter == _X and signs == _SIGN_DIGITS and _hex(units, first + signs, count) >= 0:
                    first += signs
                value = _hex(units, first, count)
                if value >= 0:
                    unit, size = value, first + count - at
        units[np.uint64(length)] = unit
        at, length = at + size, length + 1


@lean_kernel
def _hex(units: Units, first: int, count: int) -> int:
    """-1 unless there are so many digits."""
    value = 0
    for at in range(first, first + count):
        unit = widened(units[at]) if at < len(units) else 0
        if _ZERO <= unit <= _NINE:
            value = value << 4 | unit - _ZERO
        elif _A <= unit | _LOWER_CASE <= _F:
            value = value << 4 | (unit | _LOWER_CASE) - _A + 10
        else:
            return -1
    return value
