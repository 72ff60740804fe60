"""Decodes one event's payload into values that JSON can hold."""

import json
import math
import struct
import uuid
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from hotlens.model.app_events import AppEvents, EventField, EventKind

_MOST_VALUES = 70_000  # no payload has more bytes
_EXACT_IN_JAVASCRIPT = 2**53
_FILETIME_EPOCH = datetime(1601, 1, 1)
_ENCODINGS = {"utf16": "utf-16-le", "utf8": "utf-8", "char16": "utf-16-le", "char8": "utf-8"}


def payload_of(events: AppEvents, row: int) -> bytes:
    start = int(events.start[row])
    return events.payloads[start : start + int(events.size[row])].tobytes()


def fields_of(events: AppEvents, row: int) -> dict[str, object] | None:
    return decode(events.kinds[events.kind[row]], payload_of(events, row))


def fields_text(fields: dict[str, object]) -> str:
    return " ".join(
        f"{name}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in fields.items()
    )


def decode(kind: EventKind, payload: bytes) -> dict[str, object] | None:
    """None unless one reading accounts for every byte, since a misread value is worse than none."""
    readings = []
    for fields in kind.layouts:
        reader = _Reader(payload)
        try:
            values = reader.members(fields)
        except (ValueError, LookupError, OverflowError, struct.error, RecursionError):
            continue
        if max(reader.at, reader.reached) == len(payload):
            readings.append(values)
    return readings[0] if readings and all(each == readings[0] for each in readings) else None


def _whole(number: int) -> int | str:
    return number if abs(number) < _EXACT_IN_JAVASCRIPT else str(number)


def _real(number: float) -> float | str:
    return number if math.isfinite(number) else str(number)


def _single(number: float) -> float | str:
    """With no more digits than tell it from its neighbours."""
    shortened = (float(f"{number:.{digits}g}") for digits in range(6, 10) if abs(number) < 3e38)
    return _real(
        next((each for each in shortened if struct.pack("f", each) == struct.pack("f", number)), number)
    )


def _boolean(number: int) -> bool:
    if number >> 8 not in (0, 0xFFFFFF):  # it is one byte wide, and the rest is the next field's
        raise ValueError
    return bool(number)


def _filetime(ticks: int) -> str:
    try:
        return f"{(_FILETIME_EPOCH + timedelta(microseconds=ticks // 10)).isoformat()}Z"
    except OverflowError:
        return str(ticks)


def _systemtime(year: int, month: int, _: int, day: int, hour: int, minute: int, second: int, ms: int) -> str:
    if month > 12 or day > 31 or hour > 23:
        raise ValueError
    return f"{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{ms:03}"


def _decimal(scale: int, sign: int, high: int, low: int) -> str:
    return str(Decimal(f"{'-' if sign else ''}{high << 64 | low}E-{scale}"))


_CONVERSIONS: dict[str, tuple[str, Callable[..., Any]]] = {
    "i8": ("b", int),
    "u8": ("B", int),
    "i16": ("h", int),
    "u16": ("H", int),
    "i32": ("i", int),
    "u32": ("I", int),
    "i64": ("q", _whole),
    "u64": ("Q", _whole),
    "hex32": ("I", hex),
    "hex64": ("Q", hex),
    "f32": ("f", _single),
    "f64": ("d", _real),
    "decimal": ("2xBBIQ", _decimal),
    "bool8": ("B", bool),
    "bool32": ("I", _boolean),
    "char8": ("1s", lambda raw: raw.decode("latin-1")),
    "char16": ("2s", lambda raw: raw.decode("utf-16-le", "replace")),
    "guid": ("16s", lambda raw: str(uuid.UUID(bytes_le=raw))),
    "filetime": ("q", _filetime),
    "systemtime": ("8H", _systemtime),
}
_FIXED = {name: (struct.Struct(f"<{code}"), convert) for name, (code, convert) in _CONVERSIONS.items()}


class _Reader:
    def __init__(self, payload: bytes) -> None:
        self._payload = payload
        self._earlier: dict[str, Any] = {}
        self._values = self.at = self.reached = 0

    def members(self, fields: tuple[EventField, ...]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for number, field in enumerate(fields, 1):
            name = field.name if field.name and field.name not in values else f"{field.name}#{number}"
            values[name] = self._earlier[field.name] = self._value(field)
        return values

    def _value(self, field: EventField) -> Any:
        self._values += 1
        if self._values > _MOST_VALUES:
            raise ValueError
        if field.type in _FIXED:
            layout, convert = _FIXED[field.type]
            return convert(*layout.unpack(self._take(layout.size)))
        match field.type:
            case "utf16z" | "utf8z":
                return self._terminated(field.type[:-1])
            case "utf16" | "utf8":
                return self._take(self._count(field)).decode(_ENCODINGS[field.type], "replace")
            case "binary":
                return self._take(self._count(field)).hex()
            case "struct":
                return self.members(field.members)
            case "array":
                return self._array(field.members[0], self._count(field))
            case "relative" | "absolute":
                return self._elsewhere(field)
            case "varuint" | "varint":
                number = self._varint()
                return _whole(number if field.type == "varuint" else number >> 1 ^ -(number & 1))
            case "sid":
                revision, count = self._take(2)
                parts = (
                    int.from_bytes(self._take(6), "big"),
                    *struct.unpack(f"<{count}I", self._take(4 * count)),
                )
                return "-".join(map(str, ("S", revision, *parts)))
        raise ValueError

    def _array(self, element: EventField, count: int) -> list[Any] | str:
        if element.type in ("char8", "char16"):
            raw = self._take(count * _FIXED[element.type][0].size)
            return raw.decode(_ENCODINGS[element.type], "replace").rstrip("\0")
        return [self._value(element) for _ in range(count)]

    def _elsewhere(self, field: EventField) -> list[Any] | str:
        offset, size = struct.unpack("<HH", self._take(4))
        back, element = self.at, field.members[0]
        self.at = offset + (back if field.type == "relative" else 0)
        values = self._array(element, size // _FIXED[element.type][0].size)
        self.reached, self.at = max(self.reached, self.at), back
        return values

    def _count(self, field: EventField) -> int:
        if field.count is None:
            return int.from_bytes(self._take(2), "little")
        return field.count if isinstance(field.count, int) else int(str(self._earlier[field.count]), 0)

    def _terminated(self, encoding: str) -> str:
        zero = b"\0\0" if encoding == "utf16" else b"\0"
        end = self._payload.index(zero, self.at)
        while (end - self.at) % len(zero):
            end = self._payload.index(zero, end + 1)
        return self._take(end + len(zero) - self.at)[: -len(zero)].decode(_ENCODINGS[encoding], "replace")

    def _varint(self) -> int:
        number = 0
        for shift in range(0, 70, 7):
            (byte,) = self._take(1)
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                return number
        raise ValueError

    def _take(self, size: int) -> bytes:
        if size < 0 or self.at + size > len(self._payload):
            raise ValueError
        self.at += size
        return self._payload[self.at - size : self.at]
