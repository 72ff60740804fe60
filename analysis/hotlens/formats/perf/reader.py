"""Reads `perf script` text into a Trace."""

import re
from contextlib import closing

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.binary.two_cores import read_ahead
from hotlens.formats.perf.events import measures
from hotlens.formats.perf.plain_samples import numbered
from hotlens.formats.perf.rows import NO_TIME, Sampled
from hotlens.formats.perf.scanner import Scanner
from hotlens.formats.perf.soundness import note_unsound
from hotlens.formats.perf.syntax import Who
from hotlens.ingest.recording import Recording
from hotlens.model.notes import counted
from hotlens.model.trace import IDLE_PID, Trace
from hotlens.named_frames.call import Owner
from hotlens.named_frames.collector import Collector, Samples
from hotlens.named_frames.lines import Lines

_LONGEST_PERIOD_NS = 10**10
_WHOLE_LINE = re.compile(rb"(^|\)|:\d+|\]|lost \d+)$")
_IDLE = "swapper"


def read(recording: Recording) -> Trace:
    scanner = Scanner()
    with recording.parts[0].open() as source:
        lines = Lines(source)
        with closing(read_ahead(numbered(lines.blocks()))) as blocks:
            for block in blocks:
                scanner.scan_block(block)
        # An editor may drop the last line's ending; a cut leaves part of a line.
        is_whole = _WHOLE_LINE.search(lines.rest[-80:].rstrip()) or lines.rest in scanner.frames.known
        is_cut = source.cut_short or not is_whole
        if is_cut and lines.rest[:1].isspace():
            scanner.drop_open_sample()
        scanner.scan([] if is_cut else [lines.rest], lines.count + 1)
        scanner.close_sample()
    recording.stage("Naming stacks")
    collector = Collector("perf")
    sampled = scanner.rows.take()
    if len(sampled.stack):
        _add_samples(collector, scanner, sampled)
    _add_notes(collector, scanner, sampled, is_cut)
    if any(event.startswith("offcpu-time") for event, _ in sampled.events):
        return collector.build("perf sums offcpu-time. `perf script --per-event-dump` prints the rest apart.")
    return collector.build("Print it with `perf script -F +time`.")


def _add_samples(collector: Collector, scanner: Scanner, sampled: Sampled) -> None:
    builder, calls, frames = collector.builder, scanner.frames.calls(), sampled.stacks.frames
    thread = np.array(_number_threads(collector, sampled.threads), np.int32)[sampled.thread]
    time_ns = _times(sampled.time_ns)
    counts = dict(zip(sampled.events, np.bincount(sampled.event).tolist(), strict=True))
    numbers = {event: number for number, event in enumerate(sampled.events)}
    for measure in measures(counts, scanner.header):
        rows = np.isin(sampled.event, [numbers[each] for each in measure.events])
        samples = Samples(measure.id, measure.unit)
        samples.extend(thread[rows], sampled.stack[rows], sampled.period[rows], 1)
        if time_ns is not None:
            samples.time_ns.frombytes(time_ns[rows].tobytes())
            if samples.unit == "ms":
                last_period = int(min(samples.weight[-1], _LONGEST_PERIOD_NS))
                builder.duration_ns = max(builder.duration_ns, int(time_ns[rows].max()) + last_period)
        collector.metrics.append(samples)
    note_unsound(collector, calls, scanner.frames.in_kernel(), sampled, collector.metrics[0])
    is_used, call_of_frame = np.zeros(len(calls), np.bool_), np.zeros(len(calls), np.int32)
    is_used[frames] = True
    in_order = scanner.frames.in_order()
    used = in_order[is_used[in_order]]
    call_of_frame[used] = [collector.call(calls[frame]) for frame in used.tolist()]
    collector.stacks = sampled.stacks._replace(frames=call_of_frame.take(frames))
    builder.events = len(sampled.stack)


def _times(printed: Longs) -> Longs | None:
    if (printed == NO_TIME).any():
        return None
    # perf prints in time order, so times that start at 0 and keep falling back are those of --deltatime.
    if (
        printed[0] == 0
        and 10 * (np.diff(printed) < 0).sum() > len(printed)
        and printed.sum(dtype=float) < 2**62
    ):
        return np.cumsum(printed)
    since_start: Longs = printed - printed.min()
    return since_start


def _number_threads(collector: Collector, threads: list[Who]) -> list[int]:
    """Without `-F +pid` there are only thread ids, and the threads of one command pass for a process."""
    # The last name wins, as a process has its parent's until it calls exec.
    of_thread = {(pid, tid): command for command, pid, tid in threads}
    of_process = {
        pid: name for (pid, tid), name in sorted(of_thread.items(), key=lambda each: each[0][0] == each[0][1])
    }
    numbers = []
    for command, pid, tid in threads:
        name = command if tid is None else of_thread[pid, tid]
        process = name if pid is None else of_process[pid]
        is_idle = tid == 0 or (tid is None and name == _IDLE)
        owner = Owner(IDLE_PID if is_idle else pid, process or None, tid, name or None)
        numbers.append(collector.thread(owner))
    return numbers


def _add_notes(collector: Collector, scanner: Scanner, sampled: Sampled, is_cut: bool) -> None:
    collector.builder.lost_events = lost = scanner.lost
    if is_cut:
        collector.note_cut()
    if lost:
        message = f"perf dropped {counted(lost, 'event')}, so costs are too low."
        collector.note("lost-events", message, "Record at a lower rate (-F) or with more buffer (-m).", lost)
    if stackless := int((~sampled.has_callers)[sampled.stack].sum()):
        remedy = f"Record with `{'simpleperf' if scanner.is_simpleperf else 'perf'} record -g`"
        has_code = len(sampled.stacks.frames) > 0
        remedy += "." if has_code else ", and print with `perf script -F +ip,+sym,+dso`."
        collector.note(
            "no-stacks", f"No callers were recorded for {counted(stackless, 'sample')}.", remedy, stackless
        )
    collector.note_skipped(scanner.skipped, scanner.skipped_cost)
