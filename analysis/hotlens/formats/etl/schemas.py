"""The three ways in which an ETL describes events. Each parser raises ValueError for a damaged one.

Sources: TraceLoggingProvider.h, EventSource's manifests, and TRACE_EVENT_INFO in tdh.h.
"""

import io
import struct
import uuid
from typing import NamedTuple
from xml.etree import ElementTree

from hotlens.model.app_events import START, STOP, EventField

Fields = tuple[EventField, ...]

# By number, with the name that manifests use.
_TYPES = {
    1: ("UnicodeString", "utf16z"),
    2: ("AnsiString", "utf8z"),
    3: ("Int8", "i8"),
    4: ("UInt8", "u8"),
    5: ("Int16", "i16"),
    6: ("UInt16", "u16"),
    7: ("Int32", "i32"),
    8: ("UInt32", "u32"),
    9: ("Int64", "i64"),
    10: ("UInt64", "u64"),
    11: ("Float", "f32"),
    12: ("Double", "f64"),
    13: ("Boolean", "bool32"),
    14: ("Binary", "binary"),
    15: ("GUID", "guid"),
    16: ("Pointer", "pointer"),
    17: ("FILETIME", "filetime"),
    18: ("SYSTEMTIME", "systemtime"),
    19: ("SID", "sid"),
    20: ("HexInt32", "hex32"),
    21: ("HexInt64", "hex64"),
    22: ("CountedUnicodeString", "utf16"),
    23: ("CountedAnsiString", "utf8"),
    25: ("CountedBinary", "binary"),
}
_TYPE_OF_NUMBER = {number: ours for number, (_, ours) in _TYPES.items()}
_TYPE_OF_NAME = dict(_TYPES.values())
_CHARACTER_OF_TEXT = {"utf16z": "char16", "utf8z": "char8"}

_STRUCT, _CHAIN, _FIXED_COUNT, _VARIABLE_COUNT = 24, 0x80, 0x20, 0x40
_SHOWN_AS = {("u8", 2): "char8", ("u16", 2): "char16", ("u8", 3): "bool8", ("u32", 3): "bool32"}

_INFO = struct.Struct("<16s16xHBxxB14xI12xII24xII4x")
_PROPERTY = struct.Struct("<IIHH4xHH4x")
_IS_STRUCT, _LENGTH_IN_FIELD, _COUNT_IN_FIELD = 1, 2, 4
_MOST_PROPERTIES = 512


class Schema(NamedTuple):
    provider: str
    name: str
    fields: Fields


def tracelogging_schema(metadata: bytes, traits: bytes) -> Schema:
    stream = io.BytesIO(metadata[2 : int.from_bytes(metadata[:2], "little")])

    def number(size: int = 1) -> int:
        if len(raw := stream.read(size)) < size:
            raise ValueError
        return int.from_bytes(raw, "little")

    def text() -> str:
        return bytes(iter(number, 0)).decode("utf-8", "replace")

    def skip_tags() -> None:
        while number() & _CHAIN:
            pass

    def field() -> EventField:
        name, in_type = text(), number()
        out_type = number() if in_type & _CHAIN else 0
        if out_type & _CHAIN:
            skip_tags()
        code, shape, out_type = in_type & 0x1F, in_type & (_FIXED_COUNT | _VARIABLE_COUNT), out_type & ~_CHAIN
        count = number(2) if shape & _FIXED_COUNT else None
        if shape == _FIXED_COUNT | _VARIABLE_COUNT:  # serialized by the application, with a schema of its own
            stream.read(count)
            return EventField(name, "binary")
        ours = _TYPE_OF_NUMBER.get(code, "unknown")
        one = EventField(name, _SHOWN_AS.get((ours, out_type), ours))
        if code == _STRUCT:
            one = EventField(name, "struct", tuple(field() for _ in range(out_type)))
        return EventField(name, "array", (one,), count) if shape else one

    skip_tags()
    name, fields = text(), []
    while stream.tell() < len(stream.getbuffer()):
        fields.append(field())
    return Schema(traits[2:].partition(b"\0")[0].decode("utf-8", "replace"), name, tuple(fields))


def manifest_schemas(text: bytes, pointer_size: int) -> dict[tuple[int, int], Schema]:
    """By event id and version."""
    source = text.decode("utf-8-sig", "replace").rstrip("\0")
    if "<!DOCTYPE" in source:  # none has one, and entities can be made to fill the memory
        raise ValueError
    try:
        providers = ElementTree.fromstring(source).findall(".//{*}provider")
    except ElementTree.ParseError:
        raise ValueError from None

    def size(value: str | None) -> int | str | None:
        return int(value) if value and value.isdecimal() else value

    def fields(parent: ElementTree.Element) -> Fields:
        found = []
        for item in parent:
            name, tag = item.get("name", ""), item.tag.rpartition("}")[2]
            if tag in ("data", "struct"):
                ours = _TYPE_OF_NAME.get(item.get("inType", "").removeprefix("win:"), "unknown")
                one = _scalar(name, ours, size(item.get("length")), pointer_size)
                one = EventField(name, "struct", fields(item)) if tag == "struct" else one
                count = size(item.get("count"))
                found.append(one if count is None else EventField(name, "array", (one,), count))
        return tuple(found)

    schemas = {}
    for provider in providers:
        templates = {each.get("tid"): fields(each) for each in provider.findall(".//{*}template")}
        for event in provider.findall("{*}events/{*}event"):
            name = event.get("task", "") + event.get("opcode", "").removeprefix("win:").removeprefix("Info")
            if event.get("opcode") not in ("win:Start", "win:Stop") or not event.get("task"):
                name = event.get("symbol") or name
            key = int(event.get("value", "")), int(event.get("version", "0"))
            schemas[key] = Schema(provider.get("name", ""), name, templates.get(event.get("template"), ()))
    return schemas


def event_info_key(info: bytes) -> tuple[uuid.UUID, int, int] | None:
    """The provider, id and version of a description that was added when the trace was merged."""
    if len(info) < _INFO.size:
        return None
    guid, event_id, version, *_ = _INFO.unpack_from(info)
    return uuid.UUID(bytes_le=guid), event_id, version


def event_info_schema(info: bytes, pointer_size: int) -> Schema:
    _, _, _, opcode, provider, task, opcode_name, count, top_level = _INFO.unpack_from(info)
    if count > _MOST_PROPERTIES or top_level > count or len(info) < _INFO.size + count * _PROPERTY.size:
        raise ValueError
    properties = list(_PROPERTY.iter_unpack(info[_INFO.size :][: count * _PROPERTY.size]))
    used: set[int] = set()

    def text(offset: int) -> str:
        return info[offset:].decode("utf-16-le", "replace").partition("\0")[0].strip() if offset else ""

    def name_of(index: int) -> str:
        if index >= count:
            raise ValueError
        return text(properties[index][1])

    def field(index: int) -> EventField:
        name = name_of(index)
        if index in used:
            raise ValueError
        used.add(index)
        flags, _, in_type, out_type, repeats, length = properties[index]
        if flags & _IS_STRUCT:
            one = EventField(name, "struct", tuple(map(field, range(in_type, in_type + out_type))))
        else:
            length = name_of(length) if flags & _LENGTH_IN_FIELD else length or None
            one = _scalar(name, _TYPE_OF_NUMBER.get(in_type, "unknown"), length, pointer_size)
        if flags & _COUNT_IN_FIELD:
            return EventField(name, "array", (one,), name_of(repeats))
        return EventField(name, "array", (one,), repeats) if repeats > 1 else one

    action = {0: "", START: "Start", STOP: "Stop"}.get(opcode, text(opcode_name))
    name = "/".join(filter(None, (text(task), action))) if task else ""
    return Schema(text(provider), name, tuple(map(field, range(top_level))))


def _scalar(name: str, ours: str, length: int | str | None, pointer_size: int) -> EventField:
    if ours in _CHARACTER_OF_TEXT and length is not None:
        return EventField(name, "array", (EventField("", _CHARACTER_OF_TEXT[ours]),), length)
    if ours == "pointer":
        return EventField(name, "hex32" if pointer_size == 4 else "hex64")
    return EventField(name, ours, count=length if ours == "binary" else None)
