"""Gathers the lines of `perf script` text into samples. A sample is a heading, and the frames below it."""

import re
from array import array
from collections.abc import Iterable
from enum import IntEnum

from hotlens.formats.perf.events import Header
from hotlens.formats.perf.frames import Frames
from hotlens.formats.perf.syntax import (
    DETAIL,
    NOBODY,
    Heading,
    Who,
    frame_in,
    heading_of,
    text_of,
    timed_heading,
)
from hotlens.named_frames.call import Stack
from hotlens.named_frames.lines import Skipped

NO_TIME = -1

_LATEST_NS = 2**62  # perf gives its sums of time off the CPU the last time there is
_LOST = re.compile(rb"PERF_RECORD_LOST\w* .*?(\d{1,15})\s*$")
_LIKE_A_HEADING = re.compile(rb"\d\.\d{6}|\d +\S+: *$")
_PART_OF_A_TIME = re.compile(r"\s\d+\.\d{3}")
# Most headings differ from an earlier one only in their time and period, which is quicker to see than to
# parse.
_USUAL_HEADING = re.compile(rb"(\S.{0,99}? )(\d{1,10})\.(\d{6}): +(\d{1,19}) +([a-z]\S{0,99}:) ?$")
_MOST_USUAL = 2**16
_NO_HEADING = Heading(NOBODY, None, None, "", "")
_LEAST_INDENT = b"    "


class _Headings(IntEnum):
    """The best that a file has shown. Samples with a worse heading are damaged, or no samples at all."""

    NONE = 0
    DOUBTFUL = 1
    CERTAIN = 2


class Scanner:
    def __init__(self) -> None:
        self.frames, self.header = Frames(), Header()
        self.events: dict[tuple[str, bool], int] = {}  # by name, and whether it has periods
        self.threads: dict[Who, int] = {}
        self.stacks: dict[tuple[Stack, bool], int] = {}  # innermost first, and whether callers were recorded
        self.event, self.thread, self.stack = array("i"), array("i"), array("i")
        self.period, self.time_ns = array("d"), array("q")
        self.lost: int | None = None
        self.is_simpleperf = False
        self.skipped, self.skipped_cost = Skipped(), Skipped()
        self._headings = _Headings.NONE
        self._heading: Heading | None = None
        self._open: list[int] = []
        self._usual: dict[tuple[bytes, ...], Heading] = {}
        self._has_tabs = self._is_indented = self._is_flat = self._is_certain = False
        self._line = self._heading_line = self._first_line = self._orphan_line = self._blank_line = 0

    def scan(self, lines: Iterable[bytes]) -> None:
        known, frames, number = self.frames.known, self._open, self._line
        for number, line in enumerate(lines, self._line + 1):
            if line in known and self._heading:
                frames.append(known[line])
            elif not line and self._is_certain:
                self._blank_line = number
            elif (found := _USUAL_HEADING.match(line)) and (like := self._usual.get(found.group(1, 5))):
                self.close_sample()
                time_ns, period = int(found[2] + found[3]) * 1000, int(found[4])
                self._heading, self._is_certain = Heading(like.who, time_ns, period, like.event, ""), True
            elif line and not line.isspace():
                self._line = number
                self._take(line)
            elif not self._is_certain:
                self.close_sample()
            else:
                self._blank_line = number
        self._line = number

    def drop_open_sample(self) -> None:
        self._heading = None

    def _take(self, line: bytes) -> None:
        if line.startswith(b"\t"):
            self._has_tabs = True
            if not self._take_frame(line) and not DETAIL.match(line):
                self.skipped.add(self._line)
        elif line.startswith(b"#"):
            self.header.take(text_of(line))
        elif b"PERF_RECORD_" in line:
            self.close_sample()
            if lost := _LOST.search(line[-200:]):
                self.lost = (self.lost or 0) + int(lost[1])
        elif line.startswith(b"  ") and line[2:3] != b" " and self._take_source(line):
            pass
        elif heading := timed_heading(text := text_of(line)):
            self._open_sample(heading, line)
            if (
                (found := _USUAL_HEADING.match(line))
                and len(self._usual) < _MOST_USUAL
                and not heading.rest.strip()
            ):
                self._usual[found[1], found[5]] = heading
        elif not (self._may_be_frame(line) and self._take_frame(line)) and not DETAIL.match(line):
            self._take_untimed(heading_of(text), line)

    def _may_be_frame(self, line: bytes) -> bool:
        """Frames may be indented with spaces, but so are the headings of samples without stacks."""
        if not line.startswith(b" ") or self._is_indented or self._has_tabs or line.rstrip().endswith(b":"):
            return False
        if self._heading is None or self._is_flat:
            return self._heading is None and self._headings is _Headings.CERTAIN
        # perf ends a heading's last field with a space, and a frame's with none.
        return bool(self._open) or (
            not frame_in(self._heading) and (self._is_certain or not line.endswith(b" "))
        )

    def _take_untimed(self, heading: Heading, line: bytes) -> None:
        is_whole = heading.is_certain and not _PART_OF_A_TIME.search(heading.who.command)
        if is_whole or self._headings is not _Headings.CERTAIN:
            self._open_sample(heading, line)
        elif _LIKE_A_HEADING.search(line[:200]):
            self.close_sample()  # its frames are not the last sample's
            self.skipped_cost.add(self._line)
            self._orphan_line = self._line
        else:
            self.skipped.add(self._line)
            if self._open and self._blank_line == self._line - 1:
                self.close_sample()

    def _take_frame(self, line: bytes) -> bool:
        frame = self.frames.number(line)
        if frame is None:
            return False
        if self._heading is None and self._headings is _Headings.NONE:
            self._heading, self._heading_line, self._is_certain = _NO_HEADING, self._line, False
        if self._heading:
            self._open.append(frame)
        else:
            if self._orphan_line != self._line - 1:
                self.skipped_cost.add(self._line)
            self._orphan_line = self._line
        return True

    def _take_source(self, line: bytes) -> bool:
        if not self.frames.is_source(line):
            return False
        if self._heading is None:
            self._orphan_line = self._line
            return True
        if not self._open:
            self._add_only_frame(self._heading)
        if self._open:
            self._open[-1] = self.frames.with_source(self._open[-1], line)
        return True

    def _open_sample(self, heading: Heading, line: bytes) -> None:
        self.close_sample()
        self._heading, self._heading_line, self._is_certain = heading, self._line, heading.is_certain
        self._is_indented = line.startswith(_LEAST_INDENT)
        if self._is_certain and self._headings is not _Headings.CERTAIN:
            self._start_over(_Headings.CERTAIN)
            self.is_simpleperf = b"\t" in line

    def _start_over(self, headings: _Headings) -> None:
        if self.stack:
            self.skipped_cost.add(self._first_line, len(self.stack))
        for column in (self.event, self.thread, self.stack, self.period, self.time_ns):
            del column[:]
        for numbers in (self.events, self.threads, self.stacks):
            numbers.clear()
        self._headings = headings

    def _add_only_frame(self, heading: Heading) -> None:
        self._is_flat = True
        if (text := frame_in(heading)) and (frame := self.frames.only(text)) is not None:
            self._open.append(frame)

    def close_sample(self) -> None:
        if heading := self._heading:
            if not self._open:
                self._add_only_frame(heading)
            if self._is_certain or self._is_sample(heading):
                self._add_row(heading)
            else:
                self.skipped.add(self._heading_line)
        self._heading, self._is_flat = None, False
        self._open.clear()

    def _is_sample(self, heading: Heading) -> bool:
        """A doubtful heading needs a frame, or fields like those of the samples before it."""
        if heading is not _NO_HEADING and self._open and self._headings is _Headings.NONE:
            self._start_over(_Headings.DOUBTFUL)
        if self._open or (heading.period is not None and heading.who.tid is not None):
            return True
        return heading.who in self.threads and (heading.event, heading.period is not None) in self.events

    def _add_row(self, heading: Heading) -> None:
        who, time_ns, period, event, _ = heading
        self._first_line = self._first_line or self._heading_line
        self.event.append(self.events.setdefault((event, period is not None), len(self.events)))
        self.thread.append(self.threads.setdefault(who, len(self.threads)))
        self.stack.append(self.stacks.setdefault((tuple(self._open), not self._is_flat), len(self.stacks)))
        self.period.append(1 if period is None else period)
        self.time_ns.append(NO_TIME if time_ns is None or time_ns >= _LATEST_NS else time_ns)
