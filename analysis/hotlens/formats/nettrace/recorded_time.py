"""Puts together what `hotlens record` measured beside the samples: switches, waits, clocks and losses."""

import numpy as np

from hotlens.binary.columns import UNKNOWN
from hotlens.formats.nettrace import kernel_time, notes
from hotlens.formats.nettrace.cpu_clocks import Clocks, clocks_of
from hotlens.formats.nettrace.headers import TraceHeader
from hotlens.formats.nettrace.naming import StackNamer, Taken
from hotlens.formats.nettrace.recorder_events import CUT_NAME
from hotlens.formats.nettrace.recorder_log import RecorderLog
from hotlens.formats.nettrace.switches import schedule_of
from hotlens.formats.nettrace.threads import ThreadTable
from hotlens.ingest.builder import TraceBuilder
from hotlens.model.trace import Metric

_USUAL_CUT_SHARE = 0.01  # a few stacks are caught in stubs that no unwind data describes


class RecordedTime:
    def __init__(
        self, builder: TraceBuilder, log: RecorderLog, header: TraceHeader, threads: ThreadTable
    ) -> None:
        self._builder, self._log, self._header, self._threads = builder, log, header, threads

    def resolve(self, namer: StackNamer) -> None:
        self._seen_ns, process, self._waiter, raw_stack = self._log.waits.by_time()
        self._waits = namer.ask(self._seen_ns, process, raw_stack, Taken.FROM_OUTSIDE)

    def clocks(self) -> Clocks | None:
        return clocks_of(self._log, self._header, self._threads)

    def add_metrics(self, sampled: Metric | None) -> None:
        """Under the kernel's sampler. Call once, after the builder has its GCs and stacks."""
        builder, log, clocks = self._builder, self._log, self.clocks()
        none = np.empty(0, np.int64)
        rows = none.astype(np.int32)
        main_thread = self._threads.own(self._header.pid or 0)
        builder.schedule = schedule_of(log, self._header, self._threads, builder)
        for tid, named in log.threads.items():
            if self._threads.find_own(tid) != UNKNOWN:
                self._threads.own(tid, named.name)
        sampled = sampled or Metric("cpu", "ms", False, none, rows, rows, none)
        cpu = kernel_time.measured_cpu(builder, sampled, log, clocks.of_thread if clocks else {}, main_thread)
        builder.add_metric(cpu)
        if builder.schedule and log.setup.looks_at_waits:
            stack = self._waits.stack if len(self._seen_ns) else rows
            kernel_time.add_thread_time(builder, cpu, self._seen_ns, self._waiter, stack)
        if log.lost_samples or log.lost_switches:
            builder.lost_events = (builder.lost_events or 0) + log.lost_samples + log.lost_switches
            builder.notes.append(notes.lost_records(log.lost_samples, log.lost_switches))
        if (cut := self._count_cut(sampled)) > _USUAL_CUT_SHARE * len(sampled.stack):
            builder.notes.append(notes.cut_stacks(cut, len(sampled.stack), CUT_NAME))
        if not log.setup.reads_code:
            builder.notes.append(notes.frame_pointers_only())

    def _count_cut(self, sampled: Metric) -> int:
        builder, outermost = self._builder, sampled.stack
        while (goes_on := builder.stacks.parent[outermost] > 0).any():
            outermost = np.where(goes_on, builder.stacks.parent[outermost], outermost)
        is_cut = np.array([function.name == CUT_NAME for function in builder.functions], np.bool_)
        return int(is_cut[builder.frames.function[builder.stacks.frame[outermost]]].sum())
