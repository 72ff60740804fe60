"""Keeps the events of all providers but the kernel and the CLR, and finds their descriptions."""

import struct
import uuid
from collections import defaultdict
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Indexes, Longs, each_row
from hotlens.formats.etl import framing, schemas
from hotlens.formats.etl.decoder import Machine
from hotlens.formats.etl.records import KERNEL, Kind, Records
from hotlens.formats.etl.runtime import RUNDOWN, RUNTIME
from hotlens.formats.etl.schemas import Schema
from hotlens.formats.etl.tasks import is_about_tasks
from hotlens.ingest.event_collector import AppEventLog, equal_rows, guids_at
from hotlens.ingest.events import each_payload
from hotlens.ingest.spans import digests
from hotlens.model.app_events import EventKind

_PRIVATE_RUNTIME = uuid.UUID("763fd754-7086-4dfe-95eb-c01a46faf4ca")
_BUILT_IN = {KERNEL, RUNTIME, RUNDOWN, _PRIVATE_RUNTIME}
_EVENT_INFO = Kind(uuid.UUID("bbccf6c1-6cd1-48c4-80ff-839482e37671"), 32)
_MANIFEST_EVENT = 0xFFFE
_ENVELOPE = struct.Struct("<4xHH")  # how many chunks, and which
_SCHEMA_ITEM, _TRAITS_ITEM = 11, 12
_EVENT_HEADER_TYPES = (0x12, 0x13)
_TYPE_AT, _LEVEL_AT, _OPCODE_AT, _ACTIVITY_AT = 2, 44, 45, 64


class _Key(NamedTuple):
    kind: Kind
    version: int
    level: int
    opcode: int
    pointer_size: int
    pid: int  # processes may run different versions of one provider
    metadata: bytes
    traits: bytes


class ApplicationEvents:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._log = machine, AppEventLog()
        self._chunks: dict[tuple[uuid.UUID, int, int], dict[int, bytes]] = defaultdict(dict)
        self._infos: dict[tuple[uuid.UUID, int, int] | None, bytes] = {}
        self._parse_manifest = cache(schemas.manifest_schemas)
        subscribe = machine.scanner.subscribe
        subscribe(lambda kind: kind == _EVENT_INFO, self._add_infos)
        subscribe(lambda kind: kind.id == _MANIFEST_EVENT and kind.provider != KERNEL, self._add_chunks)
        subscribe(
            lambda kind: kind.id != _MANIFEST_EVENT and kind.provider not in _BUILT_IN,
            self._add,
        )

    def resolve(self) -> None:
        self._manifests: dict[uuid.UUID, dict[int, bytes]] = defaultdict(dict)
        for (provider, pid, count), chunks in self._chunks.items():
            if sorted(chunks) == list(range(count)):
                self._manifests[provider][pid] = b"".join(chunks[number] for number in range(count))
        self._machine.builder.app_events = self._log.finish(self._describe, self._place)

    def report(self) -> None:
        pass

    def _add(self, records: Records) -> None:
        data, about_tasks = records.payloads.data, is_about_tasks(records.kind)
        if about_tasks and not self._log.takes_task_events(len(records)):
            return
        records = records.where(np.isin(data[records.header_start + _TYPE_AT], _EVENT_HEADER_TYPES))
        header, payloads = records.header_start, records.payloads
        items = [
            framing.find_items(data, header, payloads.start, item) for item in (_SCHEMA_ITEM, _TRAITS_ITEM)
        ]
        level, opcode = (data[header + at].astype(np.int64) for at in (_LEVEL_AT, _OPCODE_AT))
        columns = records.version, level, opcode, payloads.pointer_size, records.pid
        for rows in equal_rows(*columns, digests(data, *items[0])):
            first = rows[0]
            chosen = records.where(rows.astype(np.int32) if len(rows) < len(records) else rows >= 0)
            blobs = (data[start[first] : start[first] + size[first]].tobytes() for start, size in items)
            key = _Key._make((records.kind, *(int(column[first]) for column in columns), *blobs))
            activity = guids_at(data, chosen.header_start + _ACTIVITY_AT)
            self._log.add(key, chosen.payloads, chosen.time_ns, chosen.pid, chosen.tid, activity, about_tasks)

    def _add_chunks(self, records: Records) -> None:
        for pid, payload in each_row(records.pid, each_payload(records.payloads)):
            if len(payload) >= _ENVELOPE.size:
                count, number = _ENVELOPE.unpack_from(payload)
                self._chunks[records.kind.provider, pid, count][number] = payload[_ENVELOPE.size :]

    def _add_infos(self, records: Records) -> None:
        self._infos.update((schemas.event_info_key(info), info) for info in each_payload(records.payloads))

    def _place(self, pid: Indexes, tid: Indexes, time_ns: Longs) -> tuple[Indexes, Indexes]:
        lives = self._machine.lives
        return lives.process_at(pid.astype(np.int64), time_ns), lives.thread_at(tid, time_ns)

    def _describe(self, key: _Key) -> EventKind | None:
        with suppress(ValueError, RecursionError):
            if schema := self._schema(key):
                provider = schema.provider or str(key.kind.provider)
                name = schema.name or f"Event {key.kind.id}"
                return EventKind(provider, name, key.kind.id, key.level, key.opcode, (schema.fields,))
        return None

    def _schema(self, key: _Key) -> Schema | None:
        if key.metadata:
            return schemas.tracelogging_schema(key.metadata, key.traits)
        manifests = self._manifests[key.kind.provider]
        for text in [manifests[key.pid]] if key.pid in manifests else manifests.values():
            with suppress(ValueError):
                if found := self._parse_manifest(text, key.pointer_size).get((key.kind.id, key.version)):
                    return found
        info = self._infos.get((*key.kind, key.version))
        return schemas.event_info_schema(info, key.pointer_size) if info else None
