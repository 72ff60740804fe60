"""The metrics of `dotnet-trace collect-linux`, from the kernel's samples and context switches: the provider
Universal.Events."""

import numpy as np

from hotlens.binary.layout import Payloads
from hotlens.formats.nettrace import notes
from hotlens.formats.nettrace.headers import TraceHeader
from hotlens.formats.nettrace.machine_code import count_unnamed
from hotlens.formats.nettrace.naming import StackNamer
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.events import Events, Rows, ticks_to_ns
from hotlens.model.columns import UNKNOWN, Longs
from hotlens.model.trace import Metric

CPU_SAMPLE, SWITCH_OUT = "cpu", "cswitch"
_LONGEST_SECONDS = 366 * 86_400
_MOST_SAMPLES_IN_ONE = 10**6
_VALUE_BYTES = 9  # so that it fits an int64


class MachineSamples:
    def __init__(self) -> None:
        self._rows = {CPU_SAMPLE: Rows(5), SWITCH_OUT: Rows(5)}
        self.unreadable_events = 0

    def add(self, name: str, events: Events, raw_stacks: Longs) -> None:
        self._rows[name].add(
            events.time_ns, events.process, events.thread, raw_stacks, _values(events.payloads)
        )

    def resolve(self, namer: StackNamer, header: TraceHeader) -> None:
        most = {CPU_SAMPLE: _MOST_SAMPLES_IN_ONE, SWITCH_OUT: _LONGEST_SECONDS * header.ticks_per_second}
        self._found = {}
        for name, rows in self._rows.items():
            columns = rows.by_time()
            is_sound = (columns[-1] != UNKNOWN) & (columns[-1] <= most[name])
            self.unreadable_events += int((~is_sound).sum())
            time_ns, process, thread, raw_stack, value = (column[is_sound] for column in columns)
            if len(time_ns):
                self._found[name] = time_ns, thread, namer.ask(time_ns, process, raw_stack), value

    def add_metrics(self, builder: TraceBuilder, header: TraceHeader) -> None:
        """Call once, after the stacks are named."""
        cpu = None
        if CPU_SAMPLE in self._found:
            time_ns, thread, named, count = self._found[CPU_SAMPLE]
            interval_ns = header.sample_interval_ns
            unit = "ms" if interval_ns else "samples"
            cpu = Metric("cpu", unit, False, time_ns, thread, named.stack, count * (interval_ns or 1))
            builder.add_metric(cpu)
            if unnamed := count_unnamed(named.resolved):
                builder.notes.append(notes.without_symbols(unnamed, len(time_ns)))
        if SWITCH_OUT not in self._found:
            if cpu:
                builder.notes.append(notes.no_switches())
            return
        time_ns, thread, named, ticks = self._found[SWITCH_OUT]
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
            builder.add_metric(metric)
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
