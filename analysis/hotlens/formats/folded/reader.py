"""Reads folded stacks into a Trace."""

import functools
import re
from collections.abc import Iterator

from hotlens.exchange.collector import SAMPLES, Collector, Samples
from hotlens.exchange.labels import call_of, thread_of
from hotlens.exchange.lines import Lines
from hotlens.formats.folded import COMMENTS, SEPARATOR, split_line
from hotlens.ingest.recording import ByteSource, Recording
from hotlens.model.trace import Trace

_PROCESS = re.compile(r'process (\d{1,10}):"(.*)"')  # py-spy, with the command line


def read(recording: Recording) -> Trace:
    collector, samples = Collector("folded"), Samples(SAMPLES, SAMPLES)
    collector.metrics.append(samples)
    call = functools.cache(lambda label: collector.call(call_of(label.strip())))
    skipped = first_skipped = 0
    with recording.parts[0].open() as source:
        for number, line in enumerate(_lines(source), 1):
            if found := None if line.startswith(COMMENTS) else split_line(line):
                thread, labels = _take_thread(collector, SEPARATOR.split(found[0]))
                collector.builder.events += 1
                if found[1]:
                    stack = collector.stack([call(label) for label in labels if label])
                    samples.add(thread, stack, found[1], found[1])
            elif line:
                skipped, first_skipped = skipped + 1, first_skipped or number
        if source.cut_short:
            collector.note_cut()
    collector.note_skipped_lines(skipped, first_skipped)
    return collector.build("Open the recording that the stacks were folded from, such as `perf script` text.")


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
