"""Makes the `cpu` and `wall` metrics of the sample profiler's events."""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Longs
from hotlens.binary.layout import Field, Layout
from hotlens.formats.nettrace import notes
from hotlens.formats.nettrace.activity import judge_activity
from hotlens.formats.nettrace.cpu_clocks import (
    NOT_SAMPLED,
    Clocks,
    held_to_clocks,
    with_start,
    with_unsampled,
)
from hotlens.formats.nettrace.headers import TraceHeader
from hotlens.formats.nettrace.naming import STACK_CAP, NamedStacks, StackNamer, Taken
from hotlens.formats.nettrace.recorder_events import CUT_NAME
from hotlens.formats.nettrace.ticks import Ticks, find_ticks
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.events import Events, Rows
from hotlens.model.trace import Metric, Sampler
from hotlens.runtimes.clr.decoder import ClrDecoder

_SAMPLE = Layout(kind=Field.U32)
_MANAGED = 2


class Samples:
    def __init__(self) -> None:
        self._rows = Rows(5, narrow=(1, 3))

    def add(self, events: Events, raw_stacks: Longs) -> None:
        kind = _SAMPLE.read(events.payloads).numbers("kind")
        self._rows.add(events.time_ns, events.process, events.thread, raw_stacks, kind)

    def resolve(self, namer: StackNamer) -> None:
        self._time_ns, process, self._thread, raw_stack, self._kind = self._rows.by_time()
        self._named = namer.ask(self._time_ns, process, raw_stack, Taken.BY_RUNTIME)

    def add_metrics(
        self, builder: TraceBuilder, clr: ClrDecoder, header: TraceHeader, clocks: Clocks | None
    ) -> None:
        """Call once, after the builder has its GCs and stacks. Adds nothing if there are no samples."""
        time_ns, thread, kind = self._time_ns, self._thread, self._kind
        if len(time_ns) == 0:
            return
        resolved, stack = self._named.resolved, self._named.stack

        ticks = find_ticks(
            time_ns, thread, builder.gc.pauses if builder.gc else None, header.sample_interval_ns
        )
        activity = judge_activity(
            resolved, thread, ticks.of_sample, kind == _MANAGED, _time_to_suspend(ticks, clr)
        )
        running, threads = activity.running, thread.astype(np.int32)
        wall_ns = ticks.elapsed_ns[ticks.of_sample]
        wall = Metric("wall", "ms", False, time_ns, threads, stack, wall_ns, sampler=Sampler.RUNTIME)

        def cpu_of(rows: Flags, weight: Longs) -> Metric:
            columns = time_ns[rows], threads[rows], stack[rows], weight
            return Metric("cpu", "ms", True, *columns, part_of="wall", sampler=Sampler.RUNTIME)

        if clocks:
            unpaused_ns = ticks.unpaused_ns[ticks.of_sample]
            held, rest = held_to_clocks(
                time_ns, threads, unpaused_ns, running, activity.parked_unexplained, clocks
            )
            cpu = with_unsampled(builder, cpu_of(held > 0, held[held > 0]), rest, NOT_SAMPLED)
            cpu = with_start(builder, cpu, clocks.before_ns, clocks.main_thread)
            builder.notes.append(notes.clocked_cpu(NOT_SAMPLED))
        else:
            cpu = cpu_of(running, _cpu_weights(ticks, running, header.processors))
            builder.notes.append(
                notes.estimated_cpu(activity.flag_is_sound, int(activity.parked_unexplained.sum()))
            )
        builder.metrics += [cpu, wall]
        add_stack_notes(builder, clr, self._named)


def add_stack_notes(builder: TraceBuilder, clr: ClrDecoder, named: NamedStacks) -> None:
    """On the stacks of the default metric."""
    if capped := int(named.is_capped.sum()):
        builder.notes.append(notes.stack_cap(capped, STACK_CAP, CUT_NAME))
    if unnamed := named.count_ending_in(lambda code: code is None):
        note = notes.unresolved if clr.processes_with_rundown else notes.no_rundown
        builder.notes.append(note(unnamed, len(named.stack)))


def _time_to_suspend(ticks: Ticks, clr: ClrDecoder) -> Longs:
    """For each sample, how long its tick took to stop the runtime."""
    stopped_ns, took_ns = clr.gc.times_to_suspend()
    latest = np.searchsorted(stopped_ns, ticks.start_ns, "right") - 1
    is_own = np.diff(latest, prepend=-1) > 0
    of_tick: Longs = np.where(is_own, np.append(took_ns, UNKNOWN)[latest], UNKNOWN)
    return of_tick[ticks.of_sample]


def _cpu_weights(ticks: Ticks, running: Flags, processors: int | None) -> Longs:
    """More threads may look busy than there are processors; they then share them."""
    tick = ticks.of_sample[running]
    busy = np.bincount(tick)[tick]
    weights: Longs = ticks.unpaused_ns[tick] * (np.minimum(busy, processors) if processors else busy) // busy
    return weights
