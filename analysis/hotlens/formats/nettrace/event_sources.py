"""Keeps the events of EventSources, with their activities."""

import struct
from dataclasses import replace

import numpy as np

from hotlens.binary.layout import Payloads
from hotlens.formats.nettrace.event_fields import kind_of
from hotlens.formats.nettrace.headers import EventType
from hotlens.formats.nettrace.recorder_events import PROVIDER
from hotlens.ingest.app_events import AppEventLog, equal_rows, guids_at
from hotlens.ingest.events import Events
from hotlens.model.app_events import NONE, AppEvents, EventKind
from hotlens.model.columns import Longs

_RUNTIME_PROVIDERS = (
    "microsoft-windows-dotnetruntime",
    "microsoft-dotnetcore-",
    "microsoft-dotnetruntimemono",
)
_RECORDER_PROVIDERS = ("universal.system", "universal.events", PROVIDER.lower())
_MANIFEST_EVENT = 0xFFFE

_ACTIVITY, _TEXT_PAIR, _NUMBER_PAIR, _OPCODE, _LEVEL = 1, 5, 6, 7, 9
_LABEL_BYTES = {_ACTIVITY: 16, 2: 16, 3: 16, 4: 8, _OPCODE: 1, 8: 8, _LEVEL: 1, 10: 1}
_LAST_LABEL = 0x80
_NO_LABELS = (0, 0, NONE, NONE)


def is_application_event(event_type: EventType) -> bool:
    provider = event_type.provider.lower()
    is_built_in = provider.startswith(_RUNTIME_PROVIDERS) or provider in _RECORDER_PROVIDERS
    return not is_built_in and event_type.event_id != _MANIFEST_EVENT


class EventSources:
    def __init__(self, version: int) -> None:
        self._version = version
        self._log = AppEventLog()
        self._unread_labels: list[bytes] = []
        self._labels: dict[int, tuple[int, int, int, int]] = {}  # an activity's halves, opcode and level

    def add(self, event_type: EventType, events: Events, labels: Longs) -> None:
        """`labels` are ids of label lists, or before version 6 where each activity id lies."""
        payloads = events.payloads
        if self._version < 6:
            key, activity = (event_type, NONE, NONE), guids_at(payloads.data, labels)
            self._log.add(key, payloads, events.time_ns, events.process, events.thread, activity)
            return
        while self._unread_labels:
            self._read_labels(self._unread_labels.pop(0))
        ids, position = np.unique(labels, return_inverse=True)
        found = np.array([self._labels.get(each, _NO_LABELS) for each in ids.tolist()], np.int64)[position]
        for rows in equal_rows(found[:, 2], found[:, 3]):
            chosen = Payloads(payloads.data, payloads.start[rows], payloads.size[rows], payloads.pointer_size)
            columns = (
                column[rows] for column in (events.time_ns, events.process, events.thread, found[:, :2])
            )
            self._log.add((event_type, *found[rows[0], 2:].tolist()), chosen, *columns)

    def define_labels(self, block: bytes) -> None:
        self._unread_labels.append(block)

    def forget_labels(self) -> None:
        self._unread_labels.clear()
        self._labels.clear()

    def finish(self) -> AppEvents | None:
        return self._log.finish(self._describe)

    def _describe(self, key: tuple[EventType, int, int]) -> EventKind:
        event_type, opcode, level = key
        kind = kind_of(event_type, self._version)
        return replace(
            kind,
            opcode=kind.opcode if opcode == NONE else opcode,
            level=kind.level if level == NONE else level,
        )

    def _read_labels(self, block: bytes) -> None:
        """By hand, as there may be a list for every request. Lists after a damaged one stay undefined."""
        try:
            (number,), at, labels = struct.unpack_from("<I", block), 8, list(_NO_LABELS)
            while at < len(block):
                kind, is_last, at = block[at] & ~_LAST_LABEL, block[at] & _LAST_LABEL, at + 1
                if kind == _ACTIVITY:
                    labels[:2] = struct.unpack_from("<qq", block, at)
                elif kind in (_OPCODE, _LEVEL):
                    labels[2 if kind == _OPCODE else 3] = block[at]
                if kind in (_TEXT_PAIR, _NUMBER_PAIR):
                    value, at = _varint(block, sum(_varint(block, at)))
                    at += value if kind == _TEXT_PAIR else 0
                else:
                    at += _LABEL_BYTES[kind]
                if is_last:
                    self._labels[number] = labels[0], labels[1], labels[2], labels[3]
                    number, labels = number + 1, list(_NO_LABELS)
        except (struct.error, LookupError):
            return


def _varint(block: bytes, at: int) -> tuple[int, int]:
    value = 0
    for length in range(10):
        value |= (block[at + length] & 0x7F) << 7 * length
        if block[at + length] < 0x80:
            return value, at + length + 1
    raise IndexError
