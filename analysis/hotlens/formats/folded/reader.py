"""Reads folded stacks into a Trace."""

from bisect import bisect_left
from contextlib import closing

import numpy as np

from hotlens.binary.columns import Longs, each_row
from hotlens.binary.table import Table
from hotlens.binary.two_cores import read_ahead
from hotlens.formats.folded import AUSTIN_HEADER, COMMENTS, austin, syntax
from hotlens.formats.folded.labels import Cut, Labels, cut
from hotlens.formats.folded.stacks import as_calls, take_threads
from hotlens.ingest.named_stacks import Runs
from hotlens.ingest.recording import Recording
from hotlens.model.trace import Trace
from hotlens.named_frames.call import Owner
from hotlens.named_frames.collector import SAMPLES, Collector, Samples
from hotlens.named_frames.distinct import DistinctStacks, renumbered
from hotlens.named_frames.lines import Lines, Skipped
from hotlens.named_frames.stacks import PackedStacks

_MOST_COMMAND_LINES = 200
_MOST_WAITING = 2**14


def read(recording: Recording) -> Trace:
    profile = _Profile()
    with recording.parts[0].open() as source:
        lines = Lines(source)
        with closing(read_ahead(cut(lines.blocks()))) as blocks:
            for block in blocks:
                profile.take_block(block)
        if source.cut_short:
            profile.collector.note_cut()
        else:
            profile.take_line(lines.count + 1, lines.rest)
    recording.stage("Naming stacks")
    return profile.build()


class _Profile:
    def __init__(self) -> None:
        self.collector, self._samples = Collector("folded"), Samples(SAMPLES, SAMPLES)
        self._labels, self._stacks, self._processes = Labels(), DistinctStacks(), {Owner(): 0}
        self._rows = Table(line=np.int64, stack=np.int32, process=np.int32, number=np.float64)
        self._waiting: list[tuple[int, list[int], int, float]] = []  # rows that were read one at a time
        self._is_austin = self._has_samples = False
        self._skipped, self._skipped_cost = Skipped(), Skipped()
        # A name may end in a number, so only a second count on every line shows a differential file.
        self._with_two_counts: list[tuple[int, str, str, float]] | None = []
        self._open_command: tuple[int, str] | None = None  # its first line, and its text so far

    def take_block(self, lines: Cut) -> None:
        """The plain lines go in together, once it is known what kind of file this is."""
        block, (stacks, is_plain) = lines.block, self._labels.of_lines(lines)
        others, row = [*np.flatnonzero(~is_plain).tolist(), len(is_plain)], 0
        while row < len(is_plain):
            if is_plain[row] and self._has_samples and not self._open_command:
                row = others[bisect_left(others, row)]
            else:
                self.take_line(block.first_line + row, block.lines(row, row + 1)[0])
                is_plain[row] = False
                row += 1
        self.collector.builder.events += int(is_plain.sum())
        rows = np.flatnonzero(is_plain & (lines.number > 0))
        self._add_rows(block.first_line + rows, stacks.take(rows), np.zeros_like(rows), lines.number[rows])

    def take_line(self, number: int, line: bytes) -> None:
        first, text = number, line.decode("utf-8", "replace").rstrip()
        if self._open_command:
            first, text = self._open_command[0], f"{self._open_command[1]} {text}"
        goes_on = (
            text.startswith("process ")
            and number - first < _MOST_COMMAND_LINES
            and syntax.has_open_command(text)
        )
        self._open_command = (first, text) if goes_on else None
        if text and not goes_on:
            self._take(first, text)

    def _take(self, number: int, line: str) -> None:
        if line.lstrip().startswith(COMMENTS):
            if not self._has_samples:
                self._is_austin |= line.startswith(AUSTIN_HEADER)
                self._samples = (self._is_austin and austin.metric_of(line)) or self._samples
            if not self._is_austin:
                self._skipped.add(number)
        elif not (found := syntax.split_line(line)):
            (self._skipped_cost if syntax.seems_to_have_cost(line) else self._skipped).add(number)
        elif self._with_two_counts is None:
            self._add(number, *found)
        elif found[0] and (first := syntax.split_line(found[0])):
            self._with_two_counts.append((number, first[0], *found))
        else:
            for earlier, _, stack, count in self._with_two_counts:
                self._add(earlier, stack, count)
            self._with_two_counts = None
            self._add(number, *found)

    def _add(self, line: int, stack: str, number: float) -> None:
        self.collector.builder.events += 1
        if not number:
            return
        if self._samples.unit == SAMPLES:
            owner, stack = syntax.take_processes(stack)
            texts = syntax.split_stack(stack)
        else:
            owner, texts = Owner(), austin.split_stack(stack)
        labels = list(map(self._labels.number, texts))
        self._waiting.append((line, labels, self._processes.setdefault(owner, len(self._processes)), number))
        self._has_samples = True
        if len(self._waiting) >= _MOST_WAITING:
            self._add_waiting()

    def _add_waiting(self) -> None:
        if self._waiting:
            line, labels, process, number = zip(*self._waiting, strict=True)
            self._add_rows(
                np.array(line), PackedStacks.listed(labels).runs, np.array(process), np.array(number)
            )
            self._waiting.clear()

    def _add_rows(self, line: Longs, labels: Runs, process: Longs, number: Longs) -> None:
        self._rows.add(line=line, stack=self._stacks.number(labels), process=process, number=number)

    def build(self) -> Trace:
        if self._open_command:
            self._take(*self._open_command)
        if self._with_two_counts:
            for line, stack, _, count in self._with_two_counts:
                self._add(line, stack, count)
            message = "Each line has two counts, as in a differential file. The second column was read."
            remedy = "To see the change, give the two profiles that it was made of to `hotlens diff`."
            self.collector.note("interpreted", message, remedy)
        self.collector.note_skipped(self._skipped, self._skipped_cost)
        if self._has_samples:
            self._add_waiting()
            self._add_samples()
        return self.collector.build(
            "Open the recording that the stacks were folded from, such as `perf script` text."
        )

    def _add_samples(self) -> None:
        collector, labels, is_timed = (
            self.collector,
            list(self._labels.numbers),
            self._samples.unit != SAMPLES,
        )
        order = np.argsort(self._rows.take("line"), kind="stable")
        found, process, number = self._rows.take_in(order, "stack", "process", "number")
        stack, first_rows = renumbered(found)
        stacks, threads, thread = take_threads(
            self._stacks.take().runs.take(found[first_rows]), labels, is_timed
        )
        collector.stacks = as_calls(PackedStacks.of(stacks), labels, collector)
        thread, processes = thread[stack], list(self._processes)
        owner, first_rows = renumbered(process, thread)
        owners = [
            _in(processes[one], threads[other])
            for one, other in each_row(process[first_rows], thread[first_rows])
        ]
        weight, count = (number * austin.NANOSECONDS_PER_UNIT, 1) if is_timed else (number, number)
        self._samples.extend(collector.threads(owners, owner), stack, weight, count)
        collector.metrics.append(self._samples)


def _in(process: Owner, thread: Owner | None) -> Owner:
    if thread is None or process == Owner():
        return thread or process
    return thread._replace(pid=thread.pid or process.pid, process=process.process)
