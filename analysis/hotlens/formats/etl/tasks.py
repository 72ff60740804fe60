"""Gives the task library's events their threads and stacks."""

import numpy as np

from hotlens.formats.etl.decoder import Machine
from hotlens.formats.etl.records import Kind, Records
from hotlens.ingest.events import Events
from hotlens.ingest.raw_stacks import NO_STACK
from hotlens.runtimes.clr.tasks.decoder import ClrTasks
from hotlens.runtimes.clr.tasks.events import EVENTS_WITH_STACKS, TASK_EVENTS, TASK_GUID
from hotlens.runtimes.clr.work_items import FRAMEWORK_GUID, QUEUE_EVENTS


def is_about_tasks(kind: Kind) -> bool:
    wanted = {TASK_GUID: TASK_EVENTS, FRAMEWORK_GUID: QUEUE_EVENTS}.get(kind.provider)
    return wanted is not None and kind.id in wanted


class RuntimeTasks:
    def __init__(self, machine: Machine) -> None:
        self._machine, self.tasks = machine, ClrTasks()
        subscribe = machine.scanner.subscribe
        subscribe(
            lambda kind: kind.provider == TASK_GUID and kind.id in EVENTS_WITH_STACKS,
            machine.stacks.keep_carried,
        )
        subscribe(is_about_tasks, self._add)

    def resolve(self) -> None:
        machine = self._machine
        time_ns, tid, cpu = self.tasks.stacked()
        raw = machine.stacks.of(time_ns, tid, cpu)
        self._named = machine.namer.ask(time_ns, machine.lives.thread_at(tid, time_ns), raw, raw != NO_STACK)

    def follow(self) -> None:
        """When the builder has all its metrics and IL offsets."""
        builder, none = self._machine.builder, np.empty(0, np.int64)
        # ETW does not say when events were lost, or whose.
        self.tasks.add_to(
            builder, self._named.stack, self._machine.lives.thread_at, (none, none), builder.duration_ns
        )

    def _add(self, records: Records) -> None:
        events = Events(
            records.payloads, records.version, records.time_ns, records.pid, records.tid, records.cpu
        )
        if records.kind.provider == TASK_GUID:
            self.tasks.events.add(records.kind.id, events, records.cpu)
        else:
            self.tasks.work_items.add(records.kind.id, events)
