"""The kernel's samples in the provider Universal.Events, and the metrics that `dotnet-trace collect-linux`
gives with its context switches."""

from dataclasses import replace

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.binary.layout import Payloads
from hotlens.formats.nettrace import notes
from hotlens.formats.nettrace.headers import TraceHeader
from hotlens.formats.nettrace.machine_code import Image
from hotlens.formats.nettrace.naming import NamedStacks, StackNamer, Taken
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.events import Events, Rows, ticks_to_ns
from hotlens.model.trace import Metric, Sampler

CPU_SAMPLE, SWITCH_OUT = "cpu", "cswitch"
_LONGEST_SECONDS = 366 * 86_400
_MOST_SAMPLES_IN_ONE = 10**6
_VALUE_BYTES = 9  # so that it fits an int64


class MachineSamples:
    def __init__(self) -> None:
        self._rows = {CPU_SAMPLE: Rows(6), SWITCH_OUT: Rows(6)}
        self.unreadable_events = 0

    def add(self, name: str, events: Events, raw_stacks: Longs) -> None:
        self._rows[name].add(
            events.time_ns, events.process, events.thread, events.cpu, raw_stacks, _values(events.payloads)
        )

    def resolve(self, namer: StackNamer, header: TraceHeader, end_ns: int) -> None:
        most = {CPU_SAMPLE: _MOST_SAMPLES_IN_ONE, SWITCH_OUT: _LONGEST_SECONDS * header.ticks_per_second}
        self._found = {}
        for name, rows in self._rows.items():
            columns = rows.by_time()
            is_sound = (columns[-1] != UNKNOWN) & (columns[-1] <= most[name])
            self.unreadable_events += int((~is_sound).sum())
            time_ns, process, thread, cpu, raw_stack, value = (
                column[is_sound & (columns[0] < end_ns)] for column in columns
            )
            if len(time_ns):
                taken = Taken.BY_INTERRUPT if name == CPU_SAMPLE else Taken.FROM_OUTSIDE
                named = namer.ask(time_ns, process, raw_stack, taken)
                self._found[name] = time_ns, thread, named, value, cpu.astype(np.int16)

    @property
    def named(self) -> NamedStacks | None:
        return self._found[CPU_SAMPLE][2] if CPU_SAMPLE in self._found else None

    def cpu(self, builder: TraceBuilder, header: TraceHeader, names_stubs: bool) -> Metric | None:
        """Call once, after the stacks are named."""
        if CPU_SAMPLE not in self._found:
            return None
        time_ns, thread, named, count, cpu = self._found[CPU_SAMPLE]
        nameless = Image if names_stubs else Image | None
        if unnamed := named.count_ending_in(lambda code: isinstance(code, nameless)):
            builder.notes.append(notes.without_symbols(unnamed, len(time_ns)))
        unit = "ms" if header.sample_interval_ns else "samples"
        weight = count * (header.sample_interval_ns or 1)
        return Metric(
            "cpu", unit, False, time_ns, thread, named.stack, weight, sampler=Sampler.KERNEL, cpu=cpu
        )

    def add_metrics(self, builder: TraceBuilder, header: TraceHeader, cpu: Metric | None) -> None:
        if cpu:
            builder.add_metric(cpu)
        if SWITCH_OUT not in self._found:
            if cpu:
                builder.notes.append(notes.no_switches())
            return
        time_ns, thread, named, ticks, _ = self._found[SWITCH_OUT]
        weight = ticks_to_ns(ticks, header.ticks_per_second)
        blocked = Metric("blocked", "ms", False, time_ns, thread, named.stack, weight, lasts=True)
        lasting = [blocked]
        if cpu and cpu.unit == "ms":
            time_ns, thread, stack, weight = (
                np.concatenate([getattr(cpu, column), getattr(blocked, column)])
                for column in ("time_ns", "thread", "stack", "weight")
            )
            lasting.insert(0, Metric("wall", "ms", False, time_ns, thread, stack, weight, lasts=True))
        for metric in lasting:
            builder.add_metric(replace(metric, sampler=Sampler.KERNEL))
            builder.duration_ns = max(builder.duration_ns, int((metric.time_ns + metric.weight).max()))


def _values(payloads: Payloads) -> Longs:
    """The LEB128 number that each payload starts with, or UNKNOWN."""
    values = np.full(len(payloads.start), UNKNOWN, np.int64)
    rows, so_far = np.arange(len(values)), np.zeros(len(values), np.int64)
    for index in range(_VALUE_BYTES):
        has_more = payloads.size[rows] > index
        rows, so_far = rows[has_more], so_far[has_more]
        byte = payloads.data[payloads.start[rows] + index].astype(np.int64)
        so_far |= (byte & 0x7F) << (7 * index)
        is_last = byte < 0x80
        values[rows[is_last]] = so_far[is_last]
        rows, so_far = rows[~is_last], so_far[~is_last]
    return values
