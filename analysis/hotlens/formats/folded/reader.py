"""Reads folded stacks into a Trace."""

import functools
import re
from collections.abc import Iterator

from hotlens.exchange.collector import SAMPLES, Collector, Samples
from hotlens.exchange.labels import call_of, thread_of
from hotlens.exchange.lines import Lines
from hotlens.formats.folded import AUSTIN_HEADER, COMMENTS, SEPARATOR, austin, split_line
from hotlens.ingest.recording import ByteSource, Recording
from hotlens.model.trace import Trace

_PROCESS = re.compile(r'process (\d{1,10}):"(.*)"')  # py-spy, with the command line


def read(recording: Recording) -> Trace:
    profile = _Profile()
    skipped = first_skipped = 0
    with recording.parts[0].open() as source:
        for number, line in enumerate(_lines(source), 1):
            if line and not profile.take(line):
                skipped, first_skipped = skipped + 1, first_skipped or number
        if source.cut_short:
            profile.collector.note_cut()
    profile.collector.note_skipped_lines(skipped, first_skipped)
    return profile.build()


class _Profile:
    def __init__(self) -> None:
        self.collector, self._samples = Collector("folded"), Samples(SAMPLES, SAMPLES)
        self._call = functools.cache(lambda label: self.collector.call(call_of(label.strip())))
        self._is_austin = False

    def take(self, line: str) -> bool:
        """False if the line is of no use."""
        if line.startswith(COMMENTS):
            if not self._samples.stack:
                self._is_austin |= line.startswith(AUSTIN_HEADER)
                self._samples = (self._is_austin and austin.metric_of(line)) or self._samples
            return self._is_austin
        if not (found := split_line(line)):
            return False
        stack, number = found
        if self._samples.unit == SAMPLES:
            thread, labels = _take_thread(self.collector, SEPARATOR.split(stack))
            weight, count = number, number
        else:
            pid, tid, frames = austin.take_owner(stack)
            thread, labels = self.collector.thread(pid, None, tid), SEPARATOR.split(frames)
            weight, count = number * austin.NANOSECONDS_PER_UNIT, 1
        self.collector.builder.events += 1
        if weight:
            calls = [self._call(label) for label in labels if label]
            self._samples.add(thread, self.collector.stack(calls), weight, count)
        return True

    def build(self) -> Trace:
        self.collector.metrics.append(self._samples)
        return self.collector.build(
            "Open the recording that the stacks were folded from, such as `perf script` text."
        )


def _lines(source: ByteSource) -> Iterator[str]:
    lines = Lines(source)
    yield from (line.decode("utf-8", "replace").strip() for line in lines)
    if not source.cut_short:
        yield lines.rest.decode("utf-8", "replace").strip()


def _take_thread(collector: Collector, labels: list[str]) -> tuple[int, list[str]]:
    pid = name = None
    while len(labels) > 1 and (process := _PROCESS.fullmatch(labels[0])):
        pid, name, labels = int(process[1]), process[2].partition(" ")[0].rpartition("/")[2], labels[1:]
    if labels[0].startswith("thread (") and (thread := thread_of(labels[0])):
        return collector.thread(pid, name, thread.tid, thread.name), labels[1:]
    return collector.thread(pid, name), labels
