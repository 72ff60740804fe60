"""Reads an ETL into a Trace, in one pass over its bytes.

    scan      buffers -> records -> the decoders that subscribed to them, in batches of one kind
    settle    the lives of processes, threads and images; stack keys
    resolve   each decoder looks up its events' threads and raw stacks, and asks for their names
    name      all stacks at once, at their events' times
    report    each decoder adds its metrics and notes

To read more events, write a Decoder (decoder.py; samples.py is an example) and list it in DECODERS.
It keeps narrow columns in a Table, or whole payloads in a Spool, and looks up reused ids in a History.
"""

from collections.abc import Callable
from dataclasses import replace

from hotlens.binary.two_cores import both
from hotlens.formats.etl import notes
from hotlens.formats.etl.app_events import ApplicationEvents
from hotlens.formats.etl.costs import RuntimeCosts
from hotlens.formats.etl.decoder import Decoder, Machine
from hotlens.formats.etl.file_io import FileIo
from hotlens.formats.etl.images import MERGE_PROVIDER, Images
from hotlens.formats.etl.lives import Lives
from hotlens.formats.etl.naming import StackNamer
from hotlens.formats.etl.pool import follow_pools
from hotlens.formats.etl.runtime import RuntimeEvents
from hotlens.formats.etl.samples import CpuSamples
from hotlens.formats.etl.scanner import Scanner
from hotlens.formats.etl.scheduling import Scheduling
from hotlens.formats.etl.sessions import Sessions
from hotlens.formats.etl.stacks import StackLog
from hotlens.formats.etl.tasks import RuntimeTasks
from hotlens.formats.etl.wrapping import Wrapping
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.recording import Recording
from hotlens.model.notes import Note
from hotlens.model.trace import Trace
from hotlens.runtimes.clr.decoder import ClrDecoder

DECODERS: tuple[Callable[[Machine], Decoder], ...] = (
    CpuSamples,
    Scheduling,
    RuntimeEvents,
    RuntimeCosts,
    FileIo,
    ApplicationEvents,
    Wrapping,
)
"""In the order of their metrics."""


def read(recording: Recording) -> Trace:
    builder = TraceBuilder("etl")
    _decode(recording, builder)
    return builder.build()


def _decode(recording: Recording, builder: TraceBuilder) -> None:
    sessions, scanner = Sessions(recording.parts), Scanner()
    pointer_size = sessions.header.pointer_size
    lives, images = Lives(scanner, builder), Images(scanner, pointer_size)
    stacks, namer = StackLog(scanner, builder.raw_stacks, lives, pointer_size), StackNamer(builder, lives)
    machine = Machine(sessions.header, scanner, builder, lives, images, stacks, namer, ClrDecoder())
    decoders = [make(machine) for make in DECODERS]
    tasks = RuntimeTasks(machine)

    sessions.scan(scanner)
    scanner.close()
    builder.events, builder.duration_ns = sum(scanner.counts.values()), scanner.last_ns
    builder.lost_events = sum(header.events_lost for header in sessions.read)

    recording.stage("Joining stacks")
    lives.settle()
    images.map_code(builder, lives)
    (runtime,) = (decoder for decoder in decoders if isinstance(decoder, RuntimeEvents))
    runtime.declare_loggers()

    def resolve() -> None:
        stacks.settle()
        for decoder in decoders:
            decoder.resolve()
        tasks.resolve()
        stacks.release()

    _, managed = both(resolve, runtime.decode)
    scanner.damaged_records += machine.clr.unreadable_events

    recording.stage("Naming stacks")
    if schedule := builder.schedule:
        recording.finished(replace(schedule, stack=schedule.stack[:0]))  # that column has yet to be named
    namer.name_all(managed)
    builder.notes += _notes_on_files(sessions, machine)
    for decoder in decoders:
        decoder.report()
        recording.finished(*builder.metrics)
    builder.il_offsets = machine.clr.il_maps.offsets_of(builder)
    (costs,) = (decoder for decoder in decoders if isinstance(decoder, RuntimeCosts))
    follow_pools(machine, tasks.tasks.work_items, costs.events.handle_waits)
    tasks.follow()


def _notes_on_files(sessions: Sessions, machine: Machine) -> list[Note]:
    scanner, found = machine.scanner, []
    if scanner.is_cut:
        found.append(notes.truncated())
    if scanner.damaged_buffers or scanner.damaged_records:
        found.append(notes.damaged(scanner.damaged_buffers, scanner.damaged_records))
    lost_buffers = sum(header.buffers_lost for header in sessions.read)
    if machine.builder.lost_events or lost_buffers:
        found.append(notes.lost_events(machine.builder.lost_events or 0, lost_buffers))
    if sessions.left_out:
        found.append(notes.files_left_out(sessions.left_out))
    elif not any(kind.provider == MERGE_PROVIDER for kind in scanner.counts):
        if len(machine.images):
            found.append(notes.unmerged(len(sessions.read)))
        elif not machine.lives.has_process_events:
            found.append(notes.no_kernel_session())
    return found
