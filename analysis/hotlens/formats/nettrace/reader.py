"""Reads a nettrace into a Trace."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs, each_row
from hotlens.binary.layout import Field, Layout
from hotlens.binary.two_cores import both
from hotlens.formats.nettrace import notes
from hotlens.formats.nettrace.blocks import BlockStream
from hotlens.formats.nettrace.extent import LIFE_EVENTS, RuntimeLives
from hotlens.formats.nettrace.headers import EventType, TraceHeader
from hotlens.formats.nettrace.machine_code import SYSTEM_EVENTS, MachineCode
from hotlens.formats.nettrace.machine_samples import CPU_SAMPLE, SWITCH_OUT, MachineSamples
from hotlens.formats.nettrace.naming import NamedStacks, StackNamer, Taken
from hotlens.formats.nettrace.recorded_time import RecordedTime
from hotlens.formats.nettrace.recorder_events import PROVIDER as RECORDER
from hotlens.formats.nettrace.recorder_log import RecorderLog
from hotlens.formats.nettrace.samples import Samples, add_stack_notes
from hotlens.formats.nettrace.scanner import Handler, Scanner
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.events import Events
from hotlens.ingest.recording import Recording
from hotlens.model.trace import Trace
from hotlens.recipes.remedies import Facts, no_context_switches
from hotlens.runtimes.clr.costs import COST_EVENTS, CostEvents, Measured
from hotlens.runtimes.clr.decoder import WANTED_EVENTS, ClrDecoder
from hotlens.runtimes.clr.gc_notes import notes_on_gcs
from hotlens.runtimes.clr.inlining import TREE_EVENT, Inlining, notes_on_inlining
from hotlens.runtimes.clr.layouts import PROVIDER_OF_NAME, Provider
from hotlens.runtimes.clr.methods import module_name
from hotlens.runtimes.clr.pool.log import Queue, pool_log
from hotlens.runtimes.clr.tasks.decoder import ClrTasks
from hotlens.runtimes.clr.tasks.events import TASK_EVENTS, TASK_PROVIDER
from hotlens.runtimes.clr.work_items import FRAMEWORK_PROVIDER, QUEUE_EVENTS

_SAMPLE_EVENT = ("microsoft-dotnetcore-sampleprofiler", 0)
_PROCESS_INFO_EVENT = ("microsoft-dotnetcore-eventpipe", 1)
_MACHINE_SAMPLES, _MACHINE_CODE = "universal.events", "universal.system"
_PROCESS_INFO = Layout(command_line=Field.WIDE_TEXT)


def read(recording: Recording) -> Trace:
    return _Reader(recording).read()


class _Reader:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._builder = TraceBuilder("nettrace")
        self._clr = ClrDecoder()
        self._samples = Samples()
        self._costs = CostEvents()
        self._machine_code = MachineCode(self._builder)
        self._machine_samples = MachineSamples()
        self._tasks = ClrTasks()
        self._lives = RuntimeLives()
        self._inlining = Inlining()
        self._log = RecorderLog(self._inlining.described)

    def read(self) -> Trace:
        builder = self._builder
        with self._recording.parts[0].open() as source:
            blocks = BlockStream(source)
            scanner = Scanner(blocks, builder, self._handler_of)
            scanner.run()
        builder.began_ns = blocks.header.began_ns
        self._recording.stage("Naming stacks")
        if self._log.was_written:
            self._log.end_ns = self._clr.rundown_began_ns
            if builder.processes and builder.processes[0].name is None:  # the runtime tells only at the end
                builder.processes[0] = replace(
                    builder.processes[0], name=program_name(self._log.setup.command)
                )
        recorded = RecordedTime(builder, self._log, blocks.header, scanner.threads)
        costs, builder.gc = both(lambda: self._name_stacks(blocks.header, recorded), self._clr.gc.assemble)

        unreadable = scanner.damaged_events + self._clr.unreadable_events + self._log.unreadable_events
        unreadable += self._machine_code.unreadable_events + self._machine_samples.unreadable_events
        # A compressed stream fails its checksum only after its last byte.
        fails_checksum = source.cut_short and blocks.reached_end
        if scanner.damaged_blocks or unreadable or blocks.lost_framing or fails_checksum:
            builder.notes.append(notes.damaged(scanner.damaged_blocks, unreadable, blocks.lost_framing))
        if not blocks.reached_end and not blocks.lost_framing:
            builder.notes.append(notes.truncated())
        if builder.lost_events:
            builder.notes.append(notes.lost_events(builder.lost_events))
        self._add_time(blocks.header, recorded)
        facts = Facts("nettrace", builder.modules, builder.functions)
        tool = (
            "hotlens" if self._log.was_written else "collect-linux" if self._machine_code else "dotnet-trace"
        )
        if not any(metric.id == "cpu" for metric in builder.metrics):
            builder.notes.append(notes.no_samples(tool))
        if costs and not builder.metrics and not self._machine_code:
            add_stack_notes(builder, self._clr, costs[0][1])
        for found, named in costs:
            self._costs.add_metric(builder, found, found.thread, named.stack)
        self._recording.finished(*builder.metrics)
        builder.notes += self._costs.notes()
        builder.notes += self._clr.costly.notes(builder.gc)
        if builder.gc and builder.gc.joins and not self._machine_code:
            builder.notes.append(no_context_switches(facts))
        builder.notes += notes_on_gcs(builder.gc, notes.record_again("gc", tool), "buffer")
        if not self._inlining or self._log.setup.is_attached:
            builder.notes += notes_on_inlining(facts)
        builder.il_offsets = self._clr.il_maps.offsets_of(builder)
        self._follow_pool(blocks.header)
        self._follow_tasks(scanner)
        self._lives.mark(builder, self._clr.processes_with_rundown)
        return builder.build()

    @property
    def _lists_all_code(self) -> bool:
        return self._log.setup.by_kernel and bool(self._clr.processes_with_rundown)

    def _name_stacks(self, header: TraceHeader, recorded: RecordedTime) -> list[tuple[Measured, NamedStacks]]:
        namer = StackNamer(self._builder)
        self._samples.resolve(namer)
        self._machine_samples.resolve(namer, header, self._log.end_ns)
        recorded.resolve(namer)
        has_kernel_stacks = bool(self._machine_code) and not self._log.setup.by_kernel  # from collect-linux
        costs = []
        for each in self._costs.measure():
            by_runtime = Taken.IN_ALLOCATION if each.id == "alloc" else Taken.BY_RUNTIME
            taken = Taken.FROM_OUTSIDE if has_kernel_stacks else by_runtime
            costs.append((each, namer.ask(each.time_ns, each.process, each.mark, taken)))
        time_ns, thread, raw_stack = self._tasks.stacked()
        process = np.array([each.process for each in self._builder.threads], np.int64)[thread]
        taken = Taken.FROM_OUTSIDE if has_kernel_stacks else Taken.BY_RUNTIME
        self._task_stacks = namer.ask(time_ns, process, raw_stack, taken) if len(thread) else None
        namer.name_all(self._clr.methods, self._machine_code, self._inlining, self._lists_all_code)
        return costs

    def _follow_pool(self, header: TraceHeader) -> None:
        builder, clr, items = self._builder, self._clr, self._tasks.work_items
        builder.startup = clr.startup.assemble(clr.methods)
        queue = Queue(items.dequeued, items.never_taken(), clr.rundown_began_ns)
        builder.pool = pool_log(builder, clr.pool.rows(), queue, self._costs.handle_waits, header.processors)

    def _follow_tasks(self, scanner: Scanner) -> None:
        builder, named = self._builder, self._task_stacks
        time_ns, thread = scanner.losses.by_time()
        self._tasks.add_to(
            builder,
            named.stack if named else np.empty(0, np.int32),
            lambda threads, _: threads,
            (time_ns[thread != UNKNOWN], thread[thread != UNKNOWN]),
            builder.duration_ns
            if self._machine_code and not self._log.was_written
            else min(builder.duration_ns, self._clr.rundown_began_ns),
            were_asked_for=bool(self._log.setup.follows_tasks),
        )

    def _add_time(self, header: TraceHeader, recorded: RecordedTime) -> None:
        builder, machine = self._builder, self._machine_samples
        cpu = machine.cpu(builder, header, names_stubs=self._log.setup.by_kernel)
        if self._log.setup.by_kernel:
            recorded.add_metrics(cpu)
            if machine.named and not self._lists_all_code:
                add_stack_notes(builder, self._clr, machine.named)
            return
        machine.add_metrics(builder, header, cpu)
        if not builder.metrics:
            self._samples.add_metrics(builder, self._clr, header, recorded.clocks())

    def _handler_of(self, event_type: EventType) -> Handler | None:
        name, event_id = event_type.provider.lower(), event_type.event_id
        provider = PROVIDER_OF_NAME.get(name)
        if provider == Provider.RUNTIME and event_id in LIFE_EVENTS:
            return lambda events, _: self._add_life_event(event_id, events)
        if provider is not None and (provider, event_id) in WANTED_EVENTS:
            return lambda events, _: self._clr.add(provider, event_id, events)
        if provider == Provider.RUNTIME and event_id in COST_EVENTS:
            return lambda events, raw_stacks: self._add_cost(event_id, events, raw_stacks)
        if name == _MACHINE_CODE and event_id in SYSTEM_EVENTS:
            return lambda events, _: self._machine_code.add(event_id, events)
        if name == _MACHINE_SAMPLES and event_type.name in (CPU_SAMPLE, SWITCH_OUT):  # their ids vary
            return lambda events, raw_stacks: self._machine_samples.add(event_type.name, events, raw_stacks)
        if name == TASK_PROVIDER and event_id in TASK_EVENTS:
            return partial(self._tasks.events.add, event_id)
        if name == FRAMEWORK_PROVIDER and event_id in QUEUE_EVENTS:
            return lambda events, _: self._tasks.work_items.add(event_id, events)
        if event_type.provider == RECORDER:
            return partial(self._log.add, event_id)
        handlers: dict[tuple[str, int], Handler] = {
            _SAMPLE_EVENT: self._samples.add,
            _PROCESS_INFO_EVENT: self._name_process,
            TREE_EVENT: self._inlining.add,
        }
        return handlers.get((name, event_id))

    def _add_life_event(self, event_id: int, events: Events) -> None:
        self._lives.add(event_id, events)
        if (Provider.RUNTIME, event_id) in WANTED_EVENTS:
            self._clr.add(Provider.RUNTIME, event_id, events)

    def _add_cost(self, event_id: int, events: Events, raw_stacks: Longs) -> None:
        self._clr.unreadable_events += self._costs.add(event_id, events, raw_stacks)

    def _name_process(self, events: Events, _: Longs) -> None:
        processes = self._builder.processes
        command_lines = _PROCESS_INFO.read(events.payloads).texts("command_line")
        for process, command_line in each_row(events.process, command_lines):
            processes[process] = replace(processes[process], name=program_name(command_line))


def program_name(command_line: str) -> str | None:
    """The application's name, where a host such as `dotnet` runs it."""
    words = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', command_line)]
    if not words:
        return None
    program = module_name(words[0])
    if program.lower() in ("dotnet", "corerun"):
        return next((module_name(word) for word in words if word.lower().endswith(".dll")), program)
    return program or None
