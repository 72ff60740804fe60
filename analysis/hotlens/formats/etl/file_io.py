"""File operations, disk transfers and hard faults, and the `io` metric.

A file operation is logged when it starts, with its thread and stack; a later event with the same
request packet (IRP) tells how it ended. A disk transfer is logged when it ends, and its stack is that
of an earlier event with its IRP. Source of the layouts: the kernel's FileIo, DiskIo and PageFault classes.
"""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Indexes, Longs
from hotlens.binary.history import MISSING, History, take
from hotlens.binary.layout import Field, Layout
from hotlens.binary.table import Table
from hotlens.binary.text_numbers import NO_TEXT
from hotlens.formats.etl import notes
from hotlens.formats.etl.decoder import Machine
from hotlens.formats.etl.file_names import FileNames
from hotlens.formats.etl.records import NO_ID, Records, hooks
from hotlens.ingest.events import Rows
from hotlens.ingest.logging_frames import fold_logging_frames, is_windows
from hotlens.ingest.raw_stacks import NO_STACK
from hotlens.model.io import UNNAMED_FILE, UNNAMED_FILE_TEXT, IoLog, Operation
from hotlens.model.trace import Metric, Tags

_P, _U32, _U64 = Field.POINTER, Field.U32, Field.U64
_CREATE, _CLOSE, _READ, _WRITE, _FLUSH, _END = 0x0440, 0x0442, 0x0443, 0x0444, 0x0449, 0x044C
_STARTS = set(range(_CREATE, 0x0452)) - {_END, 0x044E}  # of every kind of operation
_DISK_READ = 0x010A
_DISK_WRITE = 0x010B
_DISK_READ_START = 0x010C
_DISK_WRITE_START = 0x010D
_HARD_FAULT = 0x0220
_OPERATION_OF_HOOK = {
    _CREATE: Operation.OPEN,
    _READ: Operation.READ,
    _WRITE: Operation.WRITE,
    _FLUSH: Operation.FLUSH,
    _DISK_READ: Operation.DISK_READ,
    _DISK_WRITE: Operation.DISK_WRITE,
    _HARD_FAULT: Operation.HARD_FAULT,
}

# Each up to version 2, and from version 3.
_OPENS = (
    Layout(irp=_P, tid=_P, object=_P, options=_U32, attributes=_U32, share=_U32, path=Field.WIDE_TEXT),
    Layout(irp=_P, object=_P, tid=_U32, options=_U32, attributes=_U32, share=_U32, path=Field.WIDE_TEXT),
)
_TRANSFERS = (
    Layout(offset=_U64, irp=_P, tid=_P, object=_P, key=_P, size=_U32, flags=_U32),
    Layout(offset=_U64, irp=_P, object=_P, key=_P, tid=_U32, size=_U32, flags=_U32),
)
_SIMPLE = (Layout(irp=_P, tid=_P, object=_P, key=_P), Layout(irp=_P, object=_P, key=_P, tid=_U32))
_OUTCOME = Layout(irp=_P, transferred=_P, status=_U32)
_DISK = Layout(
    disk=_U32, flags=_U32, size=_U32, reserved=_U32, offset=_U64, key=_P, irp=_P, ticks=_U64, tid=_U32
)
_DISK_START = Layout(irp=_P, tid=_U32)
_FAULT = Layout(start=_U64, offset=_U64, address=_P, key=_P, tid=_U32, size=_U32)

_PAGING_FLAG = 0x2
_PENDING, _FIRST_ERROR = 0x103, 0xC0000000
_HARMLESS = (0xC0000011, 0xC01C0004)  # the end of the file; a fast path refused, and tried again in full
_QPC_CLOCK = 1
_LONGEST_SECONDS = 86_400
_NO_ADDRESS = 1  # no key, object or IRP lies here


class FileIo:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._names = machine, FileNames(machine.scanner)
        self._rows = Table(
            **dict.fromkeys(("time_ns", "irp", "key", "object", "duration_ns"), np.int64),
            **dict.fromkeys(("tid", "name"), np.int32),
            size=np.uint32,
            cpu=np.uint16,
            operation=np.uint8,
            is_paging=np.bool_,
        )
        self._other_starts, self._outcomes, self._disk_starts = Rows(2), Rows(4), Rows(4)
        self._log: IoLog | None = None
        subscribe = machine.scanner.subscribe
        subscribe(hooks(*_STARTS), self._add_starts)
        subscribe(hooks(_END), self._add_outcomes)
        subscribe(hooks(_DISK_READ, _DISK_WRITE), self._add_disk_transfers)
        subscribe(hooks(_DISK_READ_START, _DISK_WRITE_START), self._add_disk_starts)
        subscribe(hooks(_HARD_FAULT), self._add_faults)

    def resolve(self) -> None:
        machine, logged_ns = self._machine, self._rows.take("time_ns")
        if len(logged_ns) == 0:
            return
        operation, irp, tid, cpu, duration_ns = map(
            self._rows.take, ("operation", "irp", "tid", "cpu", "duration_ns")
        )
        size = self._rows.take("size").astype(np.int64)
        on_file = operation < Operation.DISK_READ
        time_ns = np.where(on_file, logged_ns, logged_ns - np.maximum(duration_ns, 0))
        failed = self._apply_outcomes(np.flatnonzero(on_file), logged_ns, irp, size, duration_ns)
        on_disk = np.flatnonzero(~on_file & (operation != Operation.HARD_FAULT))
        self._apply_disk_starts(on_disk, logged_ns, irp, tid, cpu)
        del irp

        name = self._names.at(time_ns, self._rows.take("key"), self._rows.take("object"))
        file, paths = self._names.files(np.where(operation == Operation.OPEN, self._rows.take("name"), name))
        thread = machine.lives.thread_at(tid, time_ns)

        # The same bytes pass the file system and the disk, so the metric has only one of the two.
        transfers = np.flatnonzero(operation <= Operation.WRITE)
        self._of_disk = len(transfers) == 0
        rows = on_disk if self._of_disk else transfers
        raw = machine.stacks.of(logged_ns[rows], tid[rows], cpu[rows])
        self._named = machine.namer.ask(logged_ns[rows], thread[rows], raw, raw != NO_STACK)
        self._samples = time_ns[rows], thread[rows], size[rows], file[rows]

        order = np.argsort(time_ns, kind="stable")
        self._log = IoLog(
            time_ns=np.maximum(time_ns[order], 0),
            operation=operation[order],
            thread=thread[order],
            file=file[order],
            size=size[order],
            duration_ns=duration_ns[order],
            failed=failed[order],
            is_paging=self._rows.take("is_paging")[order],
            paths=paths,
            has_stacks=bool((raw != NO_STACK).any()),
        )

    def report(self) -> None:
        builder, log = self._machine.builder, self._log
        if log is None:
            return
        builder.io = log
        time_ns, thread, size, file = self._samples
        if len(time_ns):
            stack = fold_logging_frames(builder, self._named.stack, lambda _, module: is_windows(module))
            title = "Files, by bytes at the disk" if self._of_disk else "Files"
            tags = Tags(title, (UNNAMED_FILE_TEXT, *log.paths[1:]), file)
            builder.add_metric(Metric("io", "bytes", False, time_ns, thread, stack, size, tags=tags))
            if not log.has_stacks:
                builder.notes.append(notes.no_io_stacks(len(time_ns), self._of_disk))
        unnamed = int((log.file == UNNAMED_FILE).sum())
        # A few unnamed operations, such as those on a whole volume, are usual and have no remedy.
        if unnamed and (not self._names.has_key_names or 2 * unnamed > len(log.file)):
            builder.notes.append(notes.unnamed_files(unnamed, len(log.file)))

    def _apply_outcomes(
        self, rows: Longs, time_ns: Longs, irp: Longs, size: Longs, duration_ns: Longs
    ) -> Flags:
        """Fills in sizes and durations. Other kinds of operation share the IRPs, so they take ends too."""
        end_ns, end_irp, transferred, status = self._outcomes.by_time()
        other_ns, other_irp = self._other_starts.by_time()
        starts = History(np.append(irp[rows], other_irp), np.append(time_ns[rows], other_ns))
        start, end = np.unique(starts.latest(end_irp, end_ns), return_index=True)
        is_ours = (start != MISSING) & (start < len(rows))
        ended, end = rows[start[is_ours]], end[is_ours]
        duration_ns[ended], status = end_ns[end] - time_ns[ended], status[end]
        moved = np.where(status >= _FIRST_ERROR, 0, np.clip(transferred[end], 0, size[ended]))
        size[ended] = np.where(status == _PENDING, size[ended], moved)
        failed = np.zeros(len(time_ns), np.bool_)
        failed[ended] = (status >= _FIRST_ERROR) & ~np.isin(status, _HARMLESS)
        return failed

    def _apply_disk_starts(self, rows: Longs, time_ns: Longs, irp: Longs, tid: Indexes, cpu: Indexes) -> None:
        """Points each transfer at the event that has its stack. An IRP's start serves one transfer only."""
        start_ns, start_irp, start_tid, start_cpu = self._disk_starts.by_time()
        rows = rows[np.argsort(time_ns[rows], kind="stable")]
        start, first = np.unique(
            History(start_irp, start_ns).latest(irp[rows], time_ns[rows]), return_index=True
        )
        start, rows = start[start != MISSING], rows[first[start != MISSING]]
        time_ns[rows], cpu[rows] = take(start_ns, start, 0), start_cpu[start]
        tid[rows] = np.where(start_tid[start] == NO_ID, tid[rows], start_tid[start])

    def _keep(self, records: Records, whole: Flags, **given: Longs | Flags | Indexes) -> None:
        self._machine.scanner.damaged_records += int((~whole).sum())
        defaults = {
            **dict.fromkeys(("irp", "key", "object"), _NO_ADDRESS),
            "size": 0,
            "name": NO_TEXT,
            "duration_ns": UNKNOWN,
            "is_paging": False,
            "operation": _OPERATION_OF_HOOK[records.kind.id].value,
        }
        columns = {**defaults, "time_ns": records.time_ns, "cpu": records.cpu, **given}
        self._rows.add(**{name: np.broadcast_to(each, len(whole))[whole] for name, each in columns.items()})

    def _add_starts(self, all_versions: Records) -> None:
        hook = all_versions.kind.id
        layouts = {_CREATE: _OPENS, _READ: _TRANSFERS, _WRITE: _TRANSFERS}.get(hook, _SIMPLE)
        is_old = all_versions.version < 3
        for layout, chosen in zip(layouts, (is_old, ~is_old), strict=True):
            records = all_versions.where(chosen)
            fields = layout.read(records.payloads)
            ids = {name: fields.numbers(name) for name in ("irp", "object", "tid")}
            if hook == _CREATE:
                name = self._names.numbers.intern(records.payloads.data, fields.numbers("path"))
                self._names.set_objects(records.time_ns, ids["object"], name.astype(np.int64))
                self._keep(records, fields.has("share"), name=name, **ids)
            elif hook in (_READ, _WRITE):
                is_paging = fields.has("flags") & (fields.numbers("flags") & _PAGING_FLAG != 0)
                key, size = fields.numbers("key"), fields.numbers("size")
                self._keep(records, fields.has("size"), key=key, size=size, is_paging=is_paging, **ids)
            elif hook == _FLUSH:
                self._keep(records, fields.has("key"), key=fields.numbers("key"), **ids)
            else:
                self._other_starts.add(records.time_ns, ids["irp"])
                if hook == _CLOSE:
                    self._names.set_objects(records.time_ns, ids["object"], np.full(len(records), NO_TEXT))

    def _add_outcomes(self, records: Records) -> None:
        records, fields = self._machine.scanner.whole(records, _OUTCOME, "status")
        self._outcomes.add(records.time_ns, *map(fields.numbers, ("irp", "transferred", "status")))

    def _add_disk_transfers(self, records: Records) -> None:
        fields, header = _DISK.read(records.payloads), self._machine.header
        ticks = fields.numbers("ticks")  # of the performance counter, whose rate is known if it is the clock
        is_known = (ticks >= 0) & (ticks < _LONGEST_SECONDS * header.ticks_per_second)
        elapsed_ns = np.rint(ticks * is_known * (1e9 / header.ticks_per_second)).astype(np.int64)
        self._keep(
            records,
            fields.has("key"),
            tid=np.where(fields.has("tid"), fields.numbers("tid"), records.tid),
            duration_ns=np.where(is_known & (header.clock_type == _QPC_CLOCK), elapsed_ns, UNKNOWN),
            **{name: fields.numbers(name) for name in ("irp", "key", "size")},
        )

    def _add_disk_starts(self, records: Records) -> None:
        fields = _DISK_START.read(records.payloads)
        tid = np.where(fields.has("tid"), fields.numbers("tid"), records.tid)
        self._disk_starts.add(records.time_ns, fields.numbers("irp"), tid, records.cpu)

    def _add_faults(self, records: Records) -> None:
        fields = _FAULT.read(records.payloads)
        elapsed_ns = records.time_ns - records.to_ns(fields.numbers("start"))
        self._keep(
            records,
            fields.has("size"),
            duration_ns=np.where(
                (elapsed_ns >= 0) & (elapsed_ns < _LONGEST_SECONDS * 10**9), elapsed_ns, UNKNOWN
            ),
            **{name: fields.numbers(name) for name in ("tid", "key", "size")},
        )
