"""Passes the CLR's events to the decoders that nettrace uses too, and finds their stacks."""

import uuid
from dataclasses import replace
from functools import cached_property

import numpy as np

from hotlens.binary.columns import Indexes, Longs
from hotlens.binary.history import MISSING, History, take
from hotlens.binary.layout import Field, Layout, Payloads
from hotlens.binary.pairs import Pairs
from hotlens.binary.table import Table
from hotlens.formats.etl.decoder import Machine
from hotlens.formats.etl.records import Kind, Records
from hotlens.formats.etl.spool import Spool
from hotlens.ingest.events import Events
from hotlens.ingest.raw_stacks import NO_STACK
from hotlens.recipes.remedies import Facts
from hotlens.recipes.tools import how_to_record
from hotlens.runtimes.clr.decoder import COUNTED_EVENTS, WANTED_EVENTS
from hotlens.runtimes.clr.gc_notes import notes_on_gcs
from hotlens.runtimes.clr.inlining import notes_on_inlining
from hotlens.runtimes.clr.layouts import Provider
from hotlens.runtimes.clr.methods import ManagedCode

RUNTIME = uuid.UUID("e13c0d23-ccbc-4e12-931b-d9cc2eee27e4")
RUNDOWN = uuid.UUID("a669021c-c450-4609-a035-5af59af4df18")

_PROVIDER_OF_GUID = {RUNTIME: Provider.RUNTIME, RUNDOWN: Provider.RUNDOWN}
_STACK_WALK = Kind(RUNTIME, 82)
_STACK_HEAD = Layout(clr_instance=Field.U16, reserved=Field.U16, depth=Field.U32)
_STACK_HEAD_BYTES = 8


class RuntimeEvents:
    """They wait in a spool, since a pid names a process only once all process events are in."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._spool, self._loggers = Spool(), Pairs()
        machine.scanner.subscribe(
            lambda kind: (_PROVIDER_OF_GUID.get(kind.provider), kind.id) in WANTED_EVENTS, self._add
        )

    def _add(self, records: Records) -> None:
        if (_PROVIDER_OF_GUID[records.kind.provider], records.kind.id) in COUNTED_EVENTS:
            records = replace(records, payloads=records.after(records.payloads.size))
        self._spool.add(records)
        self._loggers.intern(records.pid, records.tid)

    def declare_loggers(self) -> None:
        """Gives a row to each process and thread that has none, so that `decode` only reads the lives."""
        pid, tid = self._loggers.columns()
        self._machine.lives.process_at(pid, np.zeros_like(pid))
        self._machine.lives.thread_at(tid, np.zeros_like(tid))

    def decode(self) -> list[ManagedCode]:
        """Returns every method. It is mostly Python, so it runs while the other decoders resolve."""
        machine = self._machine
        for records in self._spool.replay():
            process = machine.lives.process_at(records.pid, records.time_ns).astype(np.int64)
            thread = machine.lives.thread_at(records.tid, records.time_ns).astype(np.int64)
            events = Events(records.payloads, records.version, records.time_ns, process, thread, records.cpu)
            machine.clr.add(_PROVIDER_OF_GUID[records.kind.provider], records.kind.id, events)
        machine.builder.gc = machine.clr.gc.assemble()
        return machine.clr.methods.map_code(machine.builder.address_map)

    def resolve(self) -> None:
        """It asks for no stacks."""

    def report(self) -> None:
        builder = self._machine.builder
        builder.notes += self._machine.clr.costly.notes(builder.gc)
        builder.notes += notes_on_inlining(Facts("etl", builder.modules, builder.functions))
        if builder.gc or self._machine.images.processes_with_clr or self._machine.clr.major_version:
            builder.notes += notes_on_gcs(builder.gc, how_to_record("gc", "perfview"), "/BufferSizeMB")


class RuntimeStacks:
    """The stacks of the runtime's events, for a decoder that wants them.

    Where ETW did not walk the stack, the runtime may have: it then logs a stack event as the
    thread's next event.
    """

    def __init__(self, machine: Machine, event_ids: frozenset[int]) -> None:
        self._stacks = machine.stacks
        self._events = Table(tid=np.int32, time_ns=np.int64)
        self._walks = Table(tid=np.int32, time_ns=np.int64, stack=np.int32)
        subscribe = machine.scanner.subscribe
        subscribe(lambda kind: kind.provider == RUNTIME and kind.id in event_ids, machine.stacks.keep_carried)
        subscribe(lambda kind: kind.provider == RUNTIME and kind != _STACK_WALK, self._add_events)
        subscribe(lambda kind: kind == _STACK_WALK, self._add_walks)

    def of(self, time_ns: Longs, tid: Longs, cpu: Longs) -> Indexes:
        """The raw stack of each event, or NO_STACK. Call when decoders resolve."""
        walks, stacks = self._by_target
        walked = self._stacks.of(time_ns, tid, cpu)
        return np.where(walked == NO_STACK, take(stacks, walks.exact(tid, time_ns), NO_STACK), walked)

    @cached_property
    def _by_target(self) -> tuple[History, Indexes]:
        event_ns, tid = self._events.take("time_ns"), self._walks.take("tid")
        target = History(self._events.take("tid"), event_ns).latest(tid, self._walks.take("time_ns"))
        found = target != MISSING
        return History(tid[found], event_ns[target[found]]), self._walks.take("stack")[found]

    def _add_events(self, records: Records) -> None:
        self._events.add(tid=records.tid, time_ns=records.time_ns)

    def _add_walks(self, records: Records) -> None:
        depth, rest = _STACK_HEAD.read(records.payloads).numbers("depth"), records.after(_STACK_HEAD_BYTES)
        size = np.clip(depth * rest.pointer_size, 0, rest.size)
        stack = self._stacks.intern(Payloads(rest.data, rest.start, size, rest.pointer_size))
        self._walks.add(tid=records.tid, time_ns=records.time_ns, stack=stack)
