"""Gives the runtime's allocations, lock waits and exceptions their threads and stacks."""

from hotlens.binary.columns import Indexes
from hotlens.formats.etl.decoder import Machine
from hotlens.formats.etl.naming import NamedStacks
from hotlens.formats.etl.records import Records
from hotlens.formats.etl.runtime import RUNTIME, RuntimeStacks
from hotlens.ingest.events import Events
from hotlens.ingest.raw_stacks import NO_STACK
from hotlens.runtimes.clr.costs import COST_EVENTS, CostEvents, Measured


class RuntimeCosts:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.events, self._stacks = CostEvents(), RuntimeStacks(machine, COST_EVENTS)
        self._asked: list[tuple[Measured, Indexes, NamedStacks]] = []
        machine.scanner.subscribe(lambda kind: kind.provider == RUNTIME and kind.id in COST_EVENTS, self._add)

    def resolve(self) -> None:
        for found in self.events.measure():
            thread = self._machine.lives.thread_at(found.thread, found.time_ns)
            raw = self._stacks.of(found.time_ns, found.thread, found.mark)
            self._asked.append(
                (found, thread, self._machine.namer.ask(found.time_ns, thread, raw, raw != NO_STACK))
            )

    def report(self) -> None:
        builder = self._machine.builder
        for found, thread, named in self._asked:
            self.events.add_metric(builder, found, thread, named.stack)
        builder.notes += self.events.notes()

    def _add(self, records: Records) -> None:
        events = Events(
            records.payloads, records.version, records.time_ns, records.pid, records.tid, records.cpu
        )
        self._machine.scanner.damaged_records += self.events.add(records.kind.id, events, records.cpu)
