"""The `cpu` metric, from the kernel's timer samples."""

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs, rows_where
from hotlens.binary.layout import Field, Layout
from hotlens.binary.spilling import spilled, with_spilled_columns
from hotlens.binary.table import Table
from hotlens.formats.etl import notes
from hotlens.formats.etl.decoder import Machine
from hotlens.formats.etl.images import is_kernel_address
from hotlens.formats.etl.lives import IDLE_TID
from hotlens.formats.etl.records import Records, hooks
from hotlens.formats.etl.stacks import Found
from hotlens.ingest.events import Rows
from hotlens.ingest.raw_stacks import NO_STACK
from hotlens.model.trace import IDLE_PID, Metric, Sampler

_SAMPLE_HOOK, _INTERVAL_SET, _SAMPLING_START, _SAMPLING_END = 0x0F2E, 0x0F48, 0x0F49, 0x0F4A
_SAMPLE = Layout(address=Field.POINTER, tid=Field.U32, count=Field.U16, flags=Field.U8)
_IN_DPC_OR_ISR = 0x3
_INTERVAL = Layout(source=Field.U32, new=Field.U32, old=Field.U32)
_TIMER_SOURCE = 0
_INTERVAL_UNIT_NS = 100
_TOLERATED_WRONG_KEYS = 0.05  # beyond this share, keys that cannot be checked are not used either


class CpuSamples:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._rows = Table(time_ns=np.int64, address=np.int64, tid=np.int32, cpu=np.uint16)
        self._intervals = Rows(3)  # a time, and the interval before and after it
        machine.scanner.subscribe(hooks(_SAMPLE_HOOK), self._add_samples)
        machine.scanner.subscribe(hooks(_INTERVAL_SET, _SAMPLING_START, _SAMPLING_END), self._add_intervals)

    def resolve(self) -> None:
        machine, time_ns = self._machine, self._rows.take("time_ns")
        order = np.argsort(time_ns, kind="stable")
        self._time_ns = time_ns = spilled(time_ns[order])
        address, tid, cpu = self._rows.take_in(order, "address", "tid", "cpu")
        del order
        self._cpu = spilled(cpu.view(np.int16))
        self._thread = spilled(machine.lives.thread_at(tid, time_ns))
        raw_stack, self._is_walked = self._stacks(address, machine.stacks.halves_of(time_ns, tid, cpu))
        self._named = machine.namer.ask(time_ns, self._thread, spilled(raw_stack), self._is_walked)

    def report(self) -> None:
        builder = self._machine.builder
        if len(self._time_ns) == 0:
            builder.notes.append(notes.no_samples())
            return
        weight = self._weights()
        unit, weight = ("samples", np.ones_like(self._time_ns)) if weight is None else ("ms", weight)
        columns = np.maximum(self._time_ns, 0, out=self._time_ns), self._thread, self._named.stack, weight
        builder.metrics.append(
            with_spilled_columns(Metric("cpu", unit, False, *columns, sampler=Sampler.KERNEL, cpu=self._cpu))
        )
        self._add_notes()

    def _stacks(self, address: Longs, found: Found) -> tuple[Indexes, Flags]:
        """Each sample's raw stack, and whether it is more than the instruction pointer."""
        machine, raw = self._machine, self._machine.builder.raw_stacks
        inner, outer, has_inner = found.inner, found.outer, found.inner != NO_STACK
        leaf = raw.innermost(np.where(has_inner, inner, outer))
        in_kernel = is_kernel_address(address, machine.header.pointer_size)
        lacks_kernel_half = in_kernel & ~is_kernel_address(leaf, machine.header.pointer_size)

        # A sample's stack begins at its instruction pointer. If it does not, the key's definition is
        # lost, and the next one, which is of some other stack, has been taken for it.
        is_checked = np.where(has_inner, found.inner_is_keyed, found.outer_is_keyed & (outer != NO_STACK))
        is_checked &= ~lacks_kernel_half
        is_wrong = is_checked & (leaf != address)
        self._wrong_keys = int(is_wrong.sum())
        if self._wrong_keys > _TOLERATED_WRONG_KEYS * is_checked.sum():
            machine.stacks.trusts_keys = False
            outer[found.outer_is_keyed & in_kernel] = NO_STACK
        inner[is_wrong] = NO_STACK
        outer[is_wrong & found.outer_is_keyed] = NO_STACK

        is_walked = (inner != NO_STACK) | (outer != NO_STACK)
        bare = np.flatnonzero((~is_walked | lacks_kernel_half | is_wrong) & (address != 0))
        inner[bare] = raw.intern(address[bare], np.ones(len(bare), np.int64))
        return raw.join(inner, outer), is_walked

    def _weights(self) -> Longs | None:
        changed_ns, before, after = self._intervals.by_time()
        if len(changed_ns) == 0:
            return None
        intervals = np.append(before[0], after) * _INTERVAL_UNIT_NS
        changes = np.searchsorted(self._time_ns, changed_ns)
        weights: Longs = intervals.repeat(np.diff(changes, prepend=0, append=len(self._time_ns)))
        return weights

    def _add_notes(self) -> None:
        """Their counts leave out Idle, as every default view does."""
        builder, clr, named = self._machine.builder, self._machine.clr, self._named
        process = self._machine.lives.process_of(self._thread)
        shown = np.array([each.pid != IDLE_PID for each in builder.processes])[process]
        samples = int(shown.sum())
        broken, stackless = int((named.is_broken & shown).sum()), int((~self._is_walked & shown).sum())
        if broken:
            builder.notes.append(notes.broken_stacks(broken, samples))
        if self._wrong_keys:
            builder.notes.append(notes.lost_stack_keys(self._wrong_keys))
        if stackless:
            builder.notes.append(notes.no_stacks(stackless, samples))
        in_image, nowhere = int((named.ends_in_image & shown).sum()), named.ends_nowhere & shown
        if in_image or nowhere.any():
            builder.notes.append(notes.unresolved(in_image, int(nowhere.sum()), samples))
        unnamed = np.bincount(process[nowhere], minlength=len(builder.processes))
        managed = self._machine.images.processes_with_clr | clr.major_version.keys()
        unnamed *= np.isin(np.arange(len(unnamed)), list(managed - clr.processes_with_rundown))
        if unnamed.any():
            worst = builder.processes[int(unnamed.argmax())]
            builder.notes.append(notes.no_rundown(int(unnamed.sum()), int((unnamed > 0).sum()), worst))

    def _add_samples(self, records: Records) -> None:
        records, fields = self._machine.scanner.whole(records, _SAMPLE, "tid")
        tid = fields.numbers("tid")
        interrupts = fields.has("flags") & (fields.numbers("flags") & _IN_DPC_OR_ISR != 0)
        kept = rows_where((tid != IDLE_TID) | interrupts)
        address = fields.numbers("address")[kept]
        self._rows.add(time_ns=records.time_ns[kept], address=address, tid=tid[kept], cpu=records.cpu[kept])

    def _add_intervals(self, records: Records) -> None:
        fields = _INTERVAL.read(records.payloads)
        new, old = fields.numbers("new"), fields.numbers("old")
        new, old = np.where(new > 0, new, old), np.where(old > 0, old, new)
        before = new if records.kind.id == _SAMPLING_START else old
        after = old if records.kind.id == _SAMPLING_END else new
        known = (fields.numbers("source") == _TIMER_SOURCE) & (new > 0)
        self._intervals.add(records.time_ns[known], before[known], after[known])
