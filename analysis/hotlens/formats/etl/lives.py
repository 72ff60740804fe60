"""Processes and threads. Windows reuses their ids, so each life gets a row, and an id means a life
only together with a time.

A life owns its id until the next one begins, since events trail a thread's end. The first life of
an id also owns all earlier time: a circular file has lost its beginning.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Indexes, Longs, each_row, map_distinct
from hotlens.binary.history import MISSING, History
from hotlens.binary.layout import Field, Layout
from hotlens.formats.etl.records import Records, hooks
from hotlens.formats.etl.scanner import Scanner
from hotlens.ingest.address_map import ALWAYS
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.decoding import decode
from hotlens.model.trace import IDLE_PID, Extent, Process, Thread
from hotlens.runtimes.clr.methods import module_name

SYSTEM_PID = 4
IDLE_TID = 0

_FIXED_NAMES = {IDLE_PID: "Idle", SYSTEM_PID: "System"}
_EXTENTS = {(True, True): Extent.WHOLE_RUN, (False, False): Extent.WINDOW}  # by whether it began, and ended
_THREAD_NAME_HOOK = 0x0548

_PROCESS = Layout(key=Field.POINTER, pid=Field.U32)
_OWNER = Layout(token=Field.U32)
_SID = Layout(revision=Field.U8, parts=Field.U8)
_PROCESS_NAME = Layout(name=Field.NARROW_TEXT)
_THREAD = Layout(pid=Field.U32, tid=Field.U32)
_THREAD_NAME = Layout(name=Field.WIDE_TEXT)


class _Sign(IntEnum):
    """In the order in which signs of the same time are applied."""

    START = 0
    PRESENT = 1
    GLIMPSE = 2  # no event about the thread: it only logged something
    END = 3


_SIGN_OF_OPCODE = {1: _Sign.START, 2: _Sign.END}


class _Event(NamedTuple):
    time_ns: int
    sign: _Sign
    identity: Hashable  # differs between two lives of one id
    name: str


@dataclass
class _Life:
    id: int
    from_ns: int
    identity: Hashable
    first_ns: int
    last_ns: int
    name: str = ""
    start_ns: int | None = None
    has_ended: bool = False
    is_certain: bool = False


class Lives:
    def __init__(self, scanner: Scanner, builder: TraceBuilder) -> None:
        self._scanner, self._builder = scanner, builder
        self._process_events: dict[int, list[_Event]] = defaultdict(list)
        self._thread_events: dict[int, list[_Event]] = defaultdict(list)
        self._undeclared_processes: dict[int, int] = {}
        self._undeclared_threads: dict[int, int] = {}
        scanner.subscribe(hooks(0x0301, 0x0302, 0x0303, 0x0304, 0x0327), self._add_processes)
        scanner.subscribe(hooks(0x0501, 0x0502, 0x0503, 0x0504, _THREAD_NAME_HOOK), self._add_threads)

    @property
    def has_process_events(self) -> bool:
        return bool(self._process_events)

    def settle(self) -> None:
        """Call once, after the scan and before any lookup."""
        builder = self._builder
        processes = _lives_of(self._process_events)
        self._processes = _history_of(processes)
        builder.processes += [
            Process(
                p.id,
                _FIXED_NAMES.get(p.id, p.name or None),
                p.start_ns,
                p.last_ns if p.has_ended else None,
                _EXTENTS.get((p.start_ns is not None, p.has_ended), Extent.UNKNOWN),
            )
            for p in processes
        ]

        for time_ns, pid, tid in self._scanner.sightings.rows():
            self._thread_events[tid].append(_Event(time_ns, _Sign.GLIMPSE, pid, ""))
        self._thread_events[IDLE_TID] = [_Event(0, _Sign.PRESENT, IDLE_PID, "")]
        threads = _lives_of(self._thread_events)
        self._threads = _history_of(threads)
        pids = np.array([thread.identity for thread in threads], np.int64)
        owners = self.process_at(pids, np.array([thread.first_ns for thread in threads], np.int64))
        builder.threads += [
            Thread(owner, thread.id, thread.name or None)
            for owner, thread in zip(owners.tolist(), threads, strict=True)
        ]

    def process_at(self, pid: Longs, time_ns: Longs) -> Indexes:
        """Rows of the builder's processes."""
        rows = self._processes.latest(pid, time_ns)
        unknown = np.flatnonzero(rows == MISSING)
        rows[unknown] = map_distinct(self._undeclared_process, pid[unknown])
        return rows

    def thread_at(self, tid: NDArray[np.integer], time_ns: Longs) -> Indexes:
        """Rows of the builder's threads. One that the trace never places is in a process without a pid."""
        rows = self._threads.latest(tid, time_ns)
        unknown = np.flatnonzero(rows == MISSING)
        rows[unknown] = map_distinct(self._undeclared_thread, tid[unknown])
        return rows

    def process_of(self, thread: Indexes) -> Longs:
        owners = np.array([each.process for each in self._builder.threads], np.int64)
        return owners[thread]

    def name_if_unnamed(self, process: int, name: str) -> None:
        if self._builder.processes[process].name is None:
            self._builder.processes[process] = replace(self._builder.processes[process], name=name)

    def _undeclared_process(self, pid: int) -> int:
        if pid not in self._undeclared_processes:
            self._undeclared_processes[pid] = len(self._builder.processes)
            self._builder.processes.append(Process(pid if pid >= 0 else None, _FIXED_NAMES.get(pid)))
        return self._undeclared_processes[pid]

    def _undeclared_thread(self, tid: int) -> int:
        if tid not in self._undeclared_threads:
            self._undeclared_threads[tid] = len(self._builder.threads)
            self._builder.threads.append(Thread(self._undeclared_process(-1), tid if tid >= 0 else None))
        return self._undeclared_threads[tid]

    def _add_processes(self, records: Records) -> None:
        records, fields = self._scanner.whole(records, _PROCESS, "pid")
        pointer, version = records.payloads.pointer_size, records.version
        # After the key: four 32-bit numbers, a page directory from version 3, and flags from version 4.
        owner_at = pointer + 16 + pointer * (version >= 3) + 4 * (version >= 4)
        has_owner = _OWNER.read(records.after(owner_at)).numbers("token") != 0
        sid_parts = _SID.read(records.after(owner_at + 2 * pointer)).numbers("parts")
        name_at = owner_at + np.where(has_owner, 2 * pointer + 8 + 4 * sid_parts, 4)
        # The trace does not say which code page it used.
        names = [decode(name) for name in _PROCESS_NAME.read(records.after(name_at)).blobs("name")]
        sign = _SIGN_OF_OPCODE.get(records.kind.id & 0xFF, _Sign.PRESENT)
        columns = (records.time_ns, fields.numbers("pid"), fields.numbers("key"))
        for time_ns, pid, key, name in each_row(*columns, names):
            self._process_events[pid].append(_Event(time_ns, sign, key, module_name(name)))

    def _add_threads(self, records: Records) -> None:
        records, fields = self._scanner.whole(records, _THREAD, "tid")
        # A name follows the ids, or else seven pointers, a tag and four bytes of priorities and flags.
        name_at = 8 if records.kind.id == _THREAD_NAME_HOOK else 16 + 7 * records.payloads.pointer_size
        names = _THREAD_NAME.read(records.after(name_at)).texts("name")
        sign = _SIGN_OF_OPCODE.get(records.kind.id & 0xFF, _Sign.PRESENT)
        columns = (records.time_ns, fields.numbers("pid"), fields.numbers("tid"))
        for time_ns, pid, tid, name in each_row(*columns, names):
            self._thread_events[tid].append(_Event(time_ns, sign, pid, name))


def _lives_of(events_by_id: dict[int, list[_Event]]) -> list[_Life]:
    lives: list[_Life] = []
    for number, events in sorted(events_by_id.items()):
        life = None
        for time_ns, sign, identity, name in sorted(events, key=lambda event: event[:2]):
            if life is None:
                lives.append(life := _Life(number, ALWAYS, identity, time_ns, time_ns))
            elif sign == _Sign.GLIMPSE and life.is_certain and not life.has_ended:
                # A thread may log on behalf of another process.
                life.last_ns = time_ns if identity == life.identity else life.last_ns
                continue
            elif identity != life.identity or (sign == _Sign.START and life.has_ended):
                from_ns = time_ns if sign == _Sign.START else min(life.last_ns + 1, time_ns)
                lives.append(life := _Life(number, from_ns, identity, time_ns, time_ns))
            life.last_ns, life.name = time_ns, name or life.name
            if sign == _Sign.START and life.start_ns is None:
                life.start_ns = time_ns
            life.has_ended |= sign == _Sign.END
            life.is_certain |= sign != _Sign.GLIMPSE
    return lives


def _history_of(lives: list[_Life]) -> History:
    ids, from_ns = np.array([(life.id, life.from_ns) for life in lives], np.int64).reshape(-1, 2).T
    return History(ids, from_ns.copy())
