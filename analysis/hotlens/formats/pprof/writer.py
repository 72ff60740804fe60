"""pprof's profile.proto, gzipped. Each function has one location, with the same id."""

import functools
import gzip
from collections import abc
from typing import BinaryIO

from hotlens.formats.pprof.field_numbers import (
    Function,
    Label,
    Line,
    Location,
    Mapping,
    Profile,
    Sample,
    ValueType,
)
from hotlens.query.selection import Selection

_Text = abc.Callable[[str], int]

# In gzip's header, because pprof would copy a comment into the profiles that it merges ours with.
_PACKED_NAME = "hotlens-export.pb"


def is_ours(head: bytes) -> bool:
    return head.startswith(b"\x1f\x8b\x08\x08") and head[10:].startswith(f"{_PACKED_NAME}\0".encode())


def write(selection: Selection, file: BinaryIO) -> None:
    strings = {"": 0}

    def text(value: str) -> int:
        return strings.setdefault(selection.printable(value), len(strings))

    metric, rows = selection.metric, selection.rows.by_thread_and_stack()
    types = [("samples", "count")]
    if metric.unit != "samples":
        types.append((metric.id, "nanoseconds" if metric.unit == "ms" else metric.unit))
    labels = functools.cache(lambda thread: _labels(selection, thread, text))
    with gzip.GzipFile(_PACKED_NAME, "wb", 6, file, mtime=0) as packed:
        for name, unit in types:
            packed.write(
                _field(
                    Profile.SAMPLE_TYPE, _message({ValueType.TYPE: text(name), ValueType.UNIT: text(unit)})
                )
            )
        for thread, node, *values in zip(
            *(each.tolist() for each in (rows.thread, rows.node, rows.count, rows.weight)), strict=True
        ):
            locations = b"".join(_varint(function + 1) for function in reversed(selection.stack(node)))
            sample = _message(
                {Sample.LOCATIONS: locations, Sample.VALUES: b"".join(map(_varint, values[: len(types)]))}
            )
            packed.write(_field(Profile.SAMPLE, sample + labels(thread)))
        packed.write(_code(selection, text))
        start, end = selection.scope.span_ns
        comment = text(f"{metric.id} is estimated") if metric.estimated else 0
        packed.write(_message({Profile.DURATION_NS: end - start, Profile.COMMENT: comment}))
        packed.write(b"".join(_field(Profile.STRINGS, each.encode("utf-8", "replace")) for each in strings))


def _labels(selection: Selection, row: int, text: _Text) -> bytes:
    thread = selection.trace.threads[row]
    process = selection.trace.processes[thread.process]
    values = {"pid": process.pid, "tid": thread.tid, "process": process.name, "thread": thread.name}
    labels = (
        {
            Label.KEY: text(key),
            **({Label.TEXT: text(value)} if isinstance(value, str) else {Label.NUMBER: value % 2**64}),
        }
        for key, value in values.items()
        if value
    )
    return b"".join(_field(Sample.LABEL, _message(label)) for label in labels)


def _code(selection: Selection, text: _Text) -> bytes:
    modules = {
        name: number
        for number, name in enumerate(dict.fromkeys(each.module for each in selection.functions), 1)
    }
    parts = [
        _field(
            Profile.MAPPING,
            _message({Mapping.ID: number, Mapping.FILE: text(name), Mapping.HAS_FUNCTIONS: 1}),
        )
        for name, number in modules.items()
    ]
    for number, each in enumerate(selection.functions, 1):
        line = _message({Line.FUNCTION: number})
        location = _message(
            {Location.ID: number, Location.MAPPING: modules[each.module], Location.LINE: line}
        )
        # Without a system name pprof leaves the name as it is, parameters included.
        function = _message(
            {
                Function.ID: number,
                Function.NAME: text(each.name),
                Function.FILE: text(each.file),
                Function.START_LINE: each.line,
            }
        )
        parts += _field(Profile.LOCATION, location), _field(Profile.FUNCTION, function)
    return b"".join(parts)


def _message(fields: abc.Mapping[int, int | bytes]) -> bytes:
    return b"".join(_field(number, value) for number, value in fields.items() if value)


def _field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    return _varint(number << 3 | 2) + _varint(len(value)) + value


@functools.lru_cache(maxsize=2**16)
def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
