"""Collects the events that `hotlens record` added to a trace."""

import struct
from dataclasses import dataclass, fields
from typing import Any

import construct
import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Longs
from hotlens.formats.nettrace import recorder_events as recorded
from hotlens.formats.nettrace.headers import TraceHeader
from hotlens.ingest.address_map import FOREVER
from hotlens.ingest.events import Events, Rows, each_payload, ticks_to_ns
from hotlens.runtimes.clr.inlining import Described

_TABLES = {
    recorded.SWITCHES.id: recorded.SWITCH_ROW,
    recorded.TURNS.id: recorded.TURN_ROW,
    recorded.CLOCKS.id: recorded.CLOCK_ROW,
}
_LONGEST_SECONDS = 366 * 86_400
_LARGEST = 2**50


@dataclass(frozen=True)
class Setup:
    by_kernel: bool = False
    samples_kernel: bool = False
    is_attached: bool = False
    reads_code: bool = False
    looks_at_waits: bool = False
    cpu_before_ns: int = 0
    command: str = ""
    follows_tasks: bool | None = None


@dataclass(frozen=True)
class NamedThread:
    pid: int
    process: str | None
    name: str | None


class RecorderLog:
    def __init__(self, described: dict[int, Described]) -> None:
        """It fills `described` in."""
        self._described = described
        self._tables = {event_id: bytearray() for event_id in _TABLES}
        self.setup, self.was_written = Setup(), False
        self.threads: dict[int, NamedThread] = {}
        self.waits = Rows(4)
        self.watched_until_ns = 0
        self.end_ns = FOREVER
        """When the runtime began to list its methods for us. What follows is not the program's work."""
        self.lost_samples = self.lost_switches = self.unreadable_events = 0

    def add(self, event_id: int, events: Events, raw_stacks: Longs) -> None:
        if event_id == recorded.WAIT.id:
            self.waits.add(events.time_ns, events.process, events.thread, raw_stacks)
            return
        if event_id == recorded.SWITCHES.id:
            self.watched_until_ns = max(self.watched_until_ns, int(events.time_ns.max()))
        for payload in each_payload(events.payloads):
            try:
                self._take(event_id, payload)
            except (construct.ConstructError, struct.error, ValueError):
                self.unreadable_events += 1

    def table(self, event: recorded.EventName, header: TraceHeader) -> tuple[Longs, NDArray[Any]]:
        """The time of each row, and the rows, by time."""
        rows = np.frombuffer(self._tables.pop(event.id), _TABLES[event.id])
        seconds = (rows["ticks"].astype(np.float64) - header.start_ticks) / header.ticks_per_second
        rows = rows[np.abs(seconds) < _LONGEST_SECONDS]
        rows = rows[np.argsort(rows["ticks"], kind="stable")]
        time_ns = ticks_to_ns(rows["ticks"] - header.start_ticks, header.ticks_per_second)
        return time_ns[time_ns < self.end_ns], rows[time_ns < self.end_ns]

    def _take(self, event_id: int, payload: bytes) -> None:
        if event_id in _TABLES:
            self._tables[event_id] += np.frombuffer(payload, _TABLES[event_id]).tobytes()
        elif event_id == recorded.METHOD.id:
            method_id, *facts = recorded.read_method(payload)
            self._described[method_id] = Described._make(facts)
        elif event_id == recorded.THREAD.id:
            thread = recorded.THREAD_FIELDS.parse(payload)
            self.threads[thread.tid] = NamedThread(
                thread.pid % 2**32, thread.process or None, thread.name or None
            )
        elif event_id == recorded.LOST.id:
            lost = recorded.LOST_FIELDS.parse(payload)
            self.lost_samples += lost.samples % _LARGEST
            self.lost_switches += lost.switches % _LARGEST
        elif event_id == recorded.SETUP.id:
            self.was_written = True
            told = recorded.SETUP_FIELDS.parse(payload)
            told.cpu_before_ns %= _LARGEST
            self.setup = Setup(**{field.name: told[field.name] for field in fields(Setup)})
