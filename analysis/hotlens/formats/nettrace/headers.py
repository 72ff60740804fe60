"""The records of a nettrace that occur once, or once for each kind of event or thread.

Source: NetTraceFormat.md and NetTraceFormat_v5.md in microsoft/perfview.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import construct as c
import numpy as np

from hotlens.binary.columns import Longs
from hotlens.errors import TraceError

_VARINT = c.ExprAdapter(c.VarInt, lambda value, _: value & (2**63 - 1), None)


def _lenient_text(raw: Any, encoding: str) -> Any:
    return c.ExprAdapter(
        raw,
        lambda value, _: value.decode(encoding, "replace"),
        lambda text, _: text.encode(encoding, "replace"),
    )


TEXT = _lenient_text(c.Prefixed(c.VarInt, c.GreedyBytes), "utf-8")
WIDE_TEXT = _lenient_text(c.NullTerminated(c.GreedyBytes, term=b"\0\0"), "utf-16-le")


def sized(*fields: Any) -> Any:
    """Whatever the fields leave over is skipped, which is how the format grows."""
    return c.Prefixed(c.Int16ul, c.Struct(*fields))


_CLOCK = c.Struct(
    "utc" / c.Int16ul[8],
    "start_ticks" / c.Int64sl,
    "ticks_per_second" / c.Int64sl,
    "pointer_size" / c.Int32sl,
)
TRACE_V4 = c.Struct(
    "clock" / _CLOCK, "pid" / c.Int32ul, "processors" / c.Int32sl, "sample_interval_ns" / c.Int32sl
)
_TRACE_V6 = c.Struct("clock" / _CLOCK, "settings" / c.PrefixedArray(c.Int32ul, c.Sequence(TEXT, TEXT)))

_METADATA_V4 = c.Struct(
    "id" / c.Int32ul,
    "provider" / WIDE_TEXT,
    "event_id" / c.Int32ul,
    "name" / WIDE_TEXT,
    "keywords" / c.Int64ul,
    "version" / c.Int32ul,
    "description" / c.GreedyBytes,
)
_OPCODE_OPTION, _LEVEL_OPTION, _VERSION_OPTION = 1, 8, 9
_NEWEST_EVENT_VERSION = 255
"""For an event that tells none: one-collect learns it from the first of its kind, which may be lost. Only
recent runtimes are recorded in version 6."""
_OPTION = c.Struct(
    "kind" / c.Byte,
    "value"
    / c.Switch(
        c.this.kind,
        {1: c.Byte, 3: c.Int64ul, 4: TEXT, 5: TEXT, 6: TEXT[2], 7: c.Bytes(16), 8: c.Byte, 9: c.Byte},
        default=c.GreedyBytes,
    ),
)
_METADATA_BLOCK_V6 = c.Struct(
    sized(),
    "rows"
    / c.GreedyRange(
        sized(
            "id" / _VARINT,
            "provider" / TEXT,
            "event_id" / _VARINT,
            "name" / TEXT,
            "fields" / c.RawCopy(c.PrefixedArray(c.Int16ul, sized())),
            "options" / c.Optional(c.Prefixed(c.Int16ul, c.GreedyRange(_OPTION))),
        )
    ),
    c.Terminated,
)

_THREAD_NAME, _THREAD_PID, _THREAD_TID = 1, 2, 3
_THREAD_ITEM = c.Struct(
    "kind" / c.Byte,
    "value"
    / c.Switch(
        c.this.kind,
        {_THREAD_NAME: TEXT, _THREAD_PID: _VARINT, _THREAD_TID: _VARINT, 4: TEXT[2]},
        default=c.GreedyBytes,
    ),
)
_THREAD_BLOCK = c.Struct(
    "rows" / c.GreedyRange(sized("index" / _VARINT, "facts" / c.GreedyRange(_THREAD_ITEM))), c.Terminated
)

# There are thousands of them, so they do not go through construct one by one.
_THREAD_AND_NUMBER = np.dtype([("thread", "<i8"), ("number", "<u4")])
_SEQUENCE_POINT_V4 = c.Struct(
    c.Padding(8),
    "count" / c.Int32ul,
    "table" / c.Bytes(lambda point: point["count"] * _THREAD_AND_NUMBER.itemsize),
)
_SEQUENCE_POINT_V6 = c.Struct(
    c.Padding(8), "flags" / c.Int32ul, "threads" / c.PrefixedArray(c.Int32ul, _VARINT[2])
)
_REMOVED_THREADS = c.GreedyRange(_VARINT[2])

Malformed = c.ConstructError


@dataclass(frozen=True)
class TraceHeader:
    start_ticks: int
    ticks_per_second: int
    pointer_size: int
    pid: int | None
    processors: int | None
    sample_interval_ns: int | None
    began_ns: int | None  # since 1970


@dataclass(frozen=True)
class EventType:
    provider: str
    event_id: int
    name: str
    version: int
    description: bytes = b""  # its fields, which event_fields.py reads; before version 6 also what follows
    level: int | None = None
    opcode: int | None = None


@dataclass(frozen=True)
class ThreadEntry:
    index: int
    pid: int | None
    tid: int | None
    name: str | None


@dataclass(frozen=True)
class SequencePoint:
    last_numbers: Longs  # rows of a capture thread and the number of its last event
    ends_threads: bool
    ends_metadata: bool


def parse_trace_header(body: bytes, version: int) -> TraceHeader:
    try:
        parsed = (_TRACE_V6 if version >= 6 else TRACE_V4).parse(body)
    except Malformed:
        raise TraceError("its nettrace header is cut short or damaged") from None
    clock = parsed.clock
    if clock.pointer_size not in (4, 8) or clock.ticks_per_second <= 0:
        raise TraceError("its nettrace header is damaged: it has no valid clock or pointer size")
    if version >= 6:
        settings = {key: int(text) for key, text in parsed.settings if text.isdecimal() and len(text) < 18}
        facts = [
            settings.get(key, 0) for key in ("ProcessId", "HardwareThreadCount", "ExpectedCPUSamplingRate")
        ]
    else:
        facts = [parsed.pid, parsed.processors, parsed.sample_interval_ns]
    pid, processors, interval = (fact if fact > 0 else None for fact in facts)
    began_ns = _since_1970(*clock.utc)
    return TraceHeader(
        clock.start_ticks, clock.ticks_per_second, clock.pointer_size, pid, processors, interval, began_ns
    )


def _since_1970(year: int, month: int, _weekday: int, day: int, *time_of_day: int) -> int | None:
    hour, minute, second, milliseconds = time_of_day
    with suppress(ValueError):
        began = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        return int(began.timestamp()) * 10**9 + milliseconds * 10**6 if 1970 < year < 2200 else None
    return None


def parse_metadata_v4(payload: bytes) -> tuple[int, EventType]:
    row = _METADATA_V4.parse(payload)
    return row.id, EventType(row.provider, row.event_id, row.name, row.version, row.description)


def parse_metadata_v6(body: bytes) -> list[tuple[int, EventType]]:
    def event_type(row: Any) -> EventType:
        option = {each.kind: each.value for each in row.options or ()}.get
        version = option(_VERSION_OPTION, _NEWEST_EVENT_VERSION)
        level, opcode = option(_LEVEL_OPTION), option(_OPCODE_OPTION)
        return EventType(row.provider, row.event_id, row.name, version, row.fields.data, level, opcode)

    return [(row.id, event_type(row)) for row in _METADATA_BLOCK_V6.parse(body).rows]


def parse_threads(body: bytes) -> list[ThreadEntry]:
    entries = []
    for row in _THREAD_BLOCK.parse(body).rows:
        facts = {fact.kind: fact.value for fact in row.facts}
        entries.append(ThreadEntry(row.index, *map(facts.get, (_THREAD_PID, _THREAD_TID, _THREAD_NAME))))
    return entries


def parse_sequence_point(body: bytes, version: int) -> SequencePoint:
    if version >= 6:
        point = _SEQUENCE_POINT_V6.parse(body)
        return SequencePoint(_pairs(point.threads), bool(point.flags & 1), bool(point.flags & 2))
    table = np.frombuffer(_SEQUENCE_POINT_V4.parse(body).table, _THREAD_AND_NUMBER)
    return SequencePoint(np.column_stack((table["thread"], table["number"])), False, False)


def parse_removed_threads(body: bytes) -> Longs:
    return _pairs(_REMOVED_THREADS.parse(body))


def _pairs(parsed: list[list[int]]) -> Longs:
    return np.array(parsed, np.int64).reshape(-1, 2)
