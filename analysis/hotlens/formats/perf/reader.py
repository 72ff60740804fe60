"""Reads `perf script` text into a Trace. A sample is a heading, and the frames below it."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from hotlens.exchange.collector import SAMPLES, Collector, Samples
from hotlens.exchange.lines import Lines
from hotlens.formats.perf.frames import Frames
from hotlens.formats.perf.syntax import Heading, heading_of, text_of
from hotlens.ingest.recording import Recording
from hotlens.model.notes import counted
from hotlens.model.trace import IDLE_PID, Trace

_CLOCKS = ("cpu-clock", "task-clock")  # their periods are nanoseconds
_LONGEST_PERIOD_NS = 10**10
_MODIFIERS = re.compile(r"(:|(?<=/))[ukhIGHpPSDWeb]+$")
_WHOLE_LINE = re.compile(rb"(^|\)|:\d+|\]|lost \d+)$")
_LOST = re.compile(r"PERF_RECORD_LOST\w* .*?(\d{1,15})\s*$")


def read(recording: Recording) -> Trace:
    profile = _Profile()
    with recording.parts[0].open() as source:
        lines = Lines(source)
        profile.scan(lines)
        # An editor may drop the last line's ending; a cut leaves part of a line.
        is_cut = source.cut_short or not _WHOLE_LINE.search(lines.rest[-80:].rstrip())
        if is_cut and lines.rest[:1].isspace():
            profile.drop_open_sample()
        profile.scan([] if is_cut else [lines.rest])
    recording.stage("Naming stacks")
    return profile.build(is_cut)


class _Profile:
    def __init__(self) -> None:
        self._frames = Frames()
        self._events: dict[tuple[str, bool], Samples] = {}  # by name, and whether it has periods
        self._stacks: dict[tuple[int, ...], int] = {}
        self._threads: dict[tuple[int | None, int, str], int] = {}
        self._heading: Heading | None = None
        self._open: list[int] = []
        self._line_count = self._skipped = self._first_skipped = self._stackless = 0
        self._lost: int | None = None

    def scan(self, lines: Iterable[bytes]) -> None:
        known, frames, number = self._frames.known, self._open, self._line_count
        for number, line in enumerate(lines, self._line_count + 1):
            if line in known and self._heading:
                frames.append(known[line])
            elif line and not self._take(line):
                self._skipped, self._first_skipped = self._skipped + 1, self._first_skipped or number
        self._line_count = number

    def drop_open_sample(self) -> None:
        self._heading = None

    def _take(self, line: bytes) -> bool:
        if line.isspace() or line.startswith(b"#"):
            return True
        if not line.startswith(b"\t") and (heading := heading_of(text_of(line))):
            self._close_sample()
            if not heading.rest.startswith("PERF_RECORD_"):
                self._heading = heading
            elif lost := _LOST.match(heading.rest):
                self._lost = (self._lost or 0) + int(lost[1])
            return True
        if self._heading is None:
            return False
        if line.startswith(b"  ") and line[2:3] != b" ":
            if not self._open:
                self._open += self._only_frame(self._heading)
            if self._open and (placed := self._frames.with_source(self._open[-1], line)) is not None:
                self._open[-1] = placed
                return True
        frame = self._frames.number(line)
        if frame is not None:
            self._open.append(frame)
        elif re.search(rb"\d\.\d{6}|: *$", line):
            self._close_sample()  # a damaged heading: its frames are not the last sample's
        return frame is not None

    def _only_frame(self, heading: Heading) -> list[int]:
        self._stackless += 1
        # A tracepoint prints its fields first.
        found = re.search(r"(?:^| )[0-9a-f]+ [^=]*(?:=[^=]*)?\)\s*$", heading.rest[-2000:])
        frame = self._frames.number(f" {found[0]}".encode()) if found else None
        return [] if frame is None else [frame]

    def _close_sample(self) -> None:
        if heading := self._heading:
            key = heading.event, heading.period is not None
            if key not in self._events:
                self._events[key] = Samples(heading.event, SAMPLES)
            who = heading.pid, heading.tid, heading.command
            self._events[key].add(
                self._threads.setdefault(who, len(self._threads)),
                self._stacks.setdefault(tuple(self._open or self._only_frame(heading)), len(self._stacks)),
                1 if heading.period is None else heading.period,
                time_ns=heading.time_ns,
            )
        self._heading = None
        self._open.clear()

    def build(self, is_cut: bool) -> Trace:
        self._close_sample()
        collector = Collector("perf")
        calls = [collector.call(call) for call in self._frames.calls()]
        stacks = np.array([collector.stack([calls[each] for each in stack[::-1]]) for stack in self._stacks])
        threads = np.array(self._number_threads(collector))
        start = min((min(each.time_ns) for each in self._events.values() if each.time_ns), default=0)
        for samples in self._events.values():
            np.asarray(samples.stack)[:] = stacks[samples.stack]
            np.asarray(samples.thread)[:] = threads[samples.thread]
            np.asarray(samples.time_ns)[:] -= start
        collector.metrics = self._name_metrics()
        collector.builder.events = sum(len(each.stack) for each in collector.metrics)
        for clock in (each for each in collector.metrics if each.unit == "ms" and each.time_ns):
            last_period = int(min(clock.weight[-1], _LONGEST_PERIOD_NS))
            collector.builder.duration_ns = max(
                collector.builder.duration_ns, max(clock.time_ns) + last_period
            )
        collector.builder.lost_events = self._lost
        if is_cut:
            collector.note_cut()
        if self._lost:
            message = f"perf dropped {counted(self._lost, 'event')}, so costs are too low."
            collector.note(
                "lost-events", message, "Record at a lower rate (-F) or with more buffer (-m).", self._lost
            )
        if self._stackless:
            message = f"No callers were recorded for {counted(self._stackless, 'sample')}."
            collector.note("no-stacks", message, "Record with `perf record -g`.", self._stackless)
        collector.note_skipped_lines(self._skipped, self._first_skipped)
        return collector.build("Print it with `perf script -F +time`.")

    def _number_threads(self, collector: Collector) -> list[int]:
        """Without `-F +pid` there are only thread ids, and the threads of one command pass for a process."""
        # The last name wins, as a process has its parent's until it calls exec.
        of_thread = {(pid, tid): command for pid, tid, command in self._threads}
        of_process = {
            pid: name
            for (pid, tid), name in sorted(of_thread.items(), key=lambda each: each[0][0] == each[0][1])
        }
        numbers = []
        for pid, tid, _ in self._threads:
            name = of_thread[pid, tid]
            process = name if pid is None else of_process[pid]
            numbers.append(collector.thread(IDLE_PID if tid == 0 else pid, process, tid, name))
        return numbers

    def _name_metrics(self) -> list[Samples]:
        """Clocks come first, then the events with most samples."""
        plain = {key: _MODIFIERS.sub("", key[0]) for key in self._events}
        order = sorted(
            self._events, key=lambda key: (plain[key] not in _CLOCKS, -len(self._events[key].stack))
        )
        taken: Counter[str] = Counter()
        for key in order:
            samples, name = self._events[key], "cpu" if plain[key] in _CLOCKS else plain[key] or SAMPLES
            name = key[0] or name if name in taken else name
            taken[name] += 1
            samples.id = name if taken[name] == 1 else f"{name}-{taken[name]}"
            if key[1]:
                samples.unit = "ms" if plain[key] in _CLOCKS else "cycles" if "cycles" in name else "events"
        return [self._events[key] for key in order]
