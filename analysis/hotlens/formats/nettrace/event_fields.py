"""What an event type's metadata says about its fields.

Source: NetTraceFormat.md and NetTraceFormat_v5.md in microsoft/perfview.
"""

from dataclasses import replace
from typing import Any

import construct as c

from hotlens.formats.nettrace.headers import TEXT, WIDE_TEXT, EventType, Malformed, sized
from hotlens.model.app_events import START, STOP, EventField, EventKind

_STRUCT, _ARRAY, _FIXED_ARRAY, _RELATIVE, _ABSOLUTE = 1, 19, 22, 24, 25
_SEQUENCES = {_ARRAY: "array", _FIXED_ARRAY: "array", _RELATIVE: "relative", _ABSOLUTE: "absolute"}
_SCALARS = {
    **dict(enumerate(("bool32", "char16", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"), 3)),
    **dict(enumerate(("f32", "f64", "decimal", "filetime", "guid", "utf16z"), 13)),
    20: "varint",
    21: "varuint",
    23: "char8",
    26: "bool8",
}
# A self-describing EventSource declares the same types but writes them as TraceLogging does.
_AS_TRACELOGGING = {"bool32": "bool8", "decimal": "f64"}
_AS_DOCUMENTED = {"filetime": "systemtime"}  # by version 6, though the runtime writes a FILETIME
_OPCODE_TAG, _FIELDS_TAG = 1, 2

_FIELDS_V4: Any = c.PrefixedArray(
    c.Int32ul,
    c.Struct(
        "code" / c.Int32ul,
        "members" / c.If(c.this.code == _STRUCT, c.LazyBound(lambda: _FIELDS_V4)),
        "name" / WIDE_TEXT,
    ),
)
_TYPE_V5: Any = c.Struct(
    "code" / c.Int32ul,
    "element" / c.If(c.this.code == _ARRAY, c.LazyBound(lambda: _TYPE_V5)),
    "members" / c.If(c.this.code == _STRUCT, c.LazyBound(lambda: _FIELDS_V5)),
)
_FIELDS_V5: Any = c.PrefixedArray(
    c.Int32ul, c.Prefixed(c.Int32ul, c.Struct("name" / WIDE_TEXT, "type" / _TYPE_V5), includelength=True)
)
_TAIL_V4 = c.Struct(
    "level" / c.Int32ul,
    "fields" / c.Optional(_FIELDS_V4),
    "tags" / c.GreedyRange(c.Struct("size" / c.Int32ul, "kind" / c.Byte, "data" / c.Bytes(c.this.size))),
)
_TYPE_V6: Any = c.Struct(
    "code" / c.Byte,
    "element" / c.If(lambda this: this.code in _SEQUENCES, c.LazyBound(lambda: _TYPE_V6)),
    "length" / c.If(c.this.code == _FIXED_ARRAY, c.Int16ul),
    "members" / c.If(c.this.code == _STRUCT, c.LazyBound(lambda: _FIELDS_V6)),
)
_FIELDS_V6: Any = c.PrefixedArray(c.Int16ul, sized("name" / TEXT, "type" / _TYPE_V6))


def kind_of(event_type: EventType, version: int) -> EventKind:
    name, level, opcode = event_type.name, event_type.level, event_type.opcode
    layouts: list[tuple[EventField, ...]] = []
    try:
        if version >= 6:
            rows = _FIELDS_V6.parse(event_type.description)
        else:
            tail = _TAIL_V4.parse(event_type.description)
            tags = {tag.kind: tag.data for tag in tail.tags}
            level, opcode = tail.level, next(iter(tags.get(_OPCODE_TAG, b"")), None)
            rows = _FIELDS_V5.parse(tags[_FIELDS_TAG]) if _FIELDS_TAG in tags else tail.fields
        fields = _fields(rows or ())
        if len(fields) == 1 and not fields[0].name and fields[0].type == "struct":
            fields = _respelled(fields[0].members, _AS_TRACELOGGING)  # as EventSource.Write declares them
        layouts = [fields, _respelled(fields, _AS_TRACELOGGING)]
        layouts += [_respelled(fields, _AS_DOCUMENTED)] if version >= 6 else []
    except (Malformed, RecursionError):
        pass
    if opcode is None:  # before .NET 5; EventSource derives it from the name in the same way
        opcode = START if name.endswith("Start") else STOP if name.endswith("Stop") else 0
    name = name or f"Event {event_type.event_id}"
    return EventKind(
        event_type.provider, name, event_type.event_id, level, opcode, tuple(dict.fromkeys(layouts))
    )


def _fields(rows: Any) -> tuple[EventField, ...]:
    return tuple(_field(row.name, row.get("type", row)) for row in rows)


def _field(name: str, declared: Any) -> EventField:
    if declared.code == _STRUCT:
        return EventField(name, "struct", _fields(declared.members))
    if declared.get("element"):
        return EventField(
            name, _SEQUENCES[declared.code], (_field("", declared.element),), declared.get("length")
        )
    return EventField(name, _SCALARS.get(declared.code, "unknown"))


def _respelled(fields: tuple[EventField, ...], types: dict[str, str]) -> tuple[EventField, ...]:
    return tuple(
        replace(field, type=types.get(field.type, field.type), members=_respelled(field.members, types))
        for field in fields
    )
