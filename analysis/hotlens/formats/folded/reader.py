"""Reads folded stacks into a Trace."""

import functools
import re
from collections.abc import Iterator

from hotlens.formats.folded import AUSTIN_HEADER, COMMENTS, austin, syntax
from hotlens.ingest.recording import ByteSource, Recording
from hotlens.model.trace import Trace
from hotlens.named_frames.call import Call, Owner
from hotlens.named_frames.collector import SAMPLES, Collector, Samples
from hotlens.named_frames.labels import call_of, has_suffix, thread_of
from hotlens.named_frames.lines import Lines, Skipped

_COMMAND = re.compile(r"[\w -]+:\d+|kworker/.*")  # whose number is no line
_MOST_COMMAND_LINES = 200


def read(recording: Recording) -> Trace:
    profile = _Profile()
    with recording.parts[0].open() as source:
        for number, line in _with_whole_commands(_lines(source)):
            profile.take(number, line)
        if source.cut_short:
            profile.collector.note_cut()
    return profile.build()


class _Profile:
    def __init__(self) -> None:
        self.collector, self._samples = Collector("folded"), Samples(SAMPLES, SAMPLES)
        self._call = functools.cache(lambda label: self.collector.call(call_of(label.strip())))
        self._owner_of = functools.cache(_owner_of)
        self._is_austin = False
        self._skipped, self._skipped_cost = Skipped(), Skipped()
        # A name may end in a number, so only a second count on every line shows a differential file.
        self._with_two_counts: list[tuple[str, str, float]] | None = []

    def take(self, number: int, line: str) -> None:
        if line.lstrip().startswith(COMMENTS):
            if not self._samples.stack:
                self._is_austin |= line.startswith(AUSTIN_HEADER)
                self._samples = (self._is_austin and austin.metric_of(line)) or self._samples
            if not self._is_austin:
                self._skipped.add(number)
        elif not (found := syntax.split_line(line)):
            (self._skipped_cost if syntax.seems_to_have_cost(line) else self._skipped).add(number)
        elif self._with_two_counts is None:
            self._add(*found)
        elif found[0] and (first := syntax.split_line(found[0])):
            self._with_two_counts.append((first[0], *found))
        else:
            for _, stack, count in self._with_two_counts:
                self._add(stack, count)
            self._with_two_counts = None
            self._add(*found)

    def _add(self, stack: str, number: float) -> None:
        self.collector.builder.events += 1
        if not number:
            return
        if self._samples.unit == SAMPLES:
            owner, stack = syntax.take_processes(stack)
            labels = syntax.split_stack(stack)
            if named := self._owner_of(labels[0]):
                owner, labels = named._replace(pid=named.pid or owner.pid, process=owner.process), labels[1:]
            weight, count = number, number
        else:
            owner, stack = austin.take_owner(stack)
            labels = syntax.split_stack(stack)
            weight, count = number * austin.NANOSECONDS_PER_UNIT, 1
        calls = []
        if (
            len(labels) > 1
            and ":" in labels[0]
            and _COMMAND.fullmatch(labels[0])
            and not has_suffix(labels[1])
        ):
            calls.append(self.collector.call(Call(labels.pop(0))))
        calls += [self._call(label) for label in labels if label]
        self._samples.add(self.collector.thread(owner), self.collector.stack(calls), weight, count)

    def build(self) -> Trace:
        if self._with_two_counts:
            for stack, _, count in self._with_two_counts:
                self._add(stack, count)
            message = "Each line has two counts, as in a differential file. The second column was read."
            remedy = "To see the change, give the two profiles that it was made of to `hotlens diff`."
            self.collector.note("interpreted", message, remedy)
        self.collector.note_skipped(self._skipped, self._skipped_cost)
        self.collector.metrics.append(self._samples)
        return self.collector.build(
            "Open the recording that the stacks were folded from, such as `perf script` text."
        )


def _owner_of(label: str) -> Owner | None:
    return (label.startswith("thread (") and thread_of(label)) or syntax.owner_of(label)


def _lines(source: ByteSource) -> Iterator[str]:
    lines = Lines(source)
    yield from (line.decode("utf-8", "replace").rstrip() for line in lines)
    if not source.cut_short:
        yield lines.rest.decode("utf-8", "replace").rstrip()


def _with_whole_commands(lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        whole = line
        for _ in range(_MOST_COMMAND_LINES) if line.startswith("process ") else ():
            if not syntax.has_open_command(whole) or (more := next(numbered, None)) is None:
                break
            whole = f"{whole} {more[1]}"
        if whole:
            yield number, whole
