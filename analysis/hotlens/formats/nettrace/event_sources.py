"""Keeps the events of EventSources, with their activities."""

from dataclasses import replace

from hotlens.binary.columns import Longs
from hotlens.binary.layout import Payloads
from hotlens.formats.nettrace.event_fields import kind_of
from hotlens.formats.nettrace.headers import EventType
from hotlens.formats.nettrace.labels import LabelLists
from hotlens.formats.nettrace.recorder_events import PROVIDER
from hotlens.ingest.event_collector import AppEventLog, equal_rows, guids_at
from hotlens.ingest.events import Events
from hotlens.model.app_events import NONE, AppEvents, EventKind
from hotlens.runtimes.clr.tasks.events import TASK_EVENTS, TASK_PROVIDER
from hotlens.runtimes.clr.work_items import FRAMEWORK_PROVIDER, QUEUE_EVENTS

_RUNTIME_PROVIDERS = (
    "microsoft-windows-dotnetruntime",
    "microsoft-dotnetcore-",
    "microsoft-dotnetruntimemono",
)
_RECORDER_PROVIDERS = ("universal.system", "universal.events", PROVIDER.lower())
_MANIFEST_EVENT = 0xFFFE


def is_application_event(event_type: EventType) -> bool:
    provider = event_type.provider.lower()
    is_built_in = provider.startswith(_RUNTIME_PROVIDERS) or provider in _RECORDER_PROVIDERS
    return not is_built_in and event_type.event_id != _MANIFEST_EVENT


def is_task_event(event_type: EventType) -> bool:
    ids = {TASK_PROVIDER: TASK_EVENTS, FRAMEWORK_PROVIDER: QUEUE_EVENTS}.get(event_type.provider.lower())
    return ids is not None and event_type.event_id in ids


class EventSources:
    def __init__(self, version: int, label_lists: LabelLists) -> None:
        self._version = version
        self._log = AppEventLog()
        self._label_lists = label_lists

    def add(self, event_type: EventType, events: Events, labels: Longs) -> None:
        """`labels` are ids of label lists, or before version 6 where each activity id lies."""
        payloads, is_about_tasks = events.payloads, is_task_event(event_type)
        if is_about_tasks and not self._log.takes_task_events(len(labels)):
            return
        if self._version < 6:
            key, activity = (event_type, NONE, NONE), guids_at(payloads.data, labels)
            self._log.add(
                key, payloads, events.time_ns, events.process, events.thread, activity, is_about_tasks
            )
            return
        found = self._label_lists.of(labels)
        for rows in equal_rows(found.opcode, found.level):
            chosen = Payloads(payloads.data, payloads.start[rows], payloads.size[rows], payloads.pointer_size)
            key = event_type, int(found.opcode[rows[0]]), int(found.level[rows[0]])
            time_ns, process, thread = events.time_ns[rows], events.process[rows], events.thread[rows]
            self._log.add(key, chosen, time_ns, process, thread, found.activity[rows], is_about_tasks)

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
