"""Gathers the lines of `perf script` text into samples. A sample is a heading, and the frames below it."""

import re
from collections.abc import Iterable
from enum import IntEnum

from hotlens.formats.perf.events import Header
from hotlens.formats.perf.frames import Frames
from hotlens.formats.perf.plain_samples import Numbered, PlainSamples
from hotlens.formats.perf.rows import Rows
from hotlens.formats.perf.syntax import (
    DETAIL,
    NOBODY,
    Heading,
    frame_in,
    heading_of,
    text_of,
    timed_heading,
)
from hotlens.named_frames.lines import Skipped

_LOST = re.compile(rb"PERF_RECORD_LOST\w* .*?(\d{1,15})\s*$")
_LIKE_A_HEADING = re.compile(rb"\d\.\d{6}|\d +\S+: *$")
_PART_OF_A_TIME = re.compile(r"\s\d+\.\d{3}")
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
        self.rows = Rows()
        self._plain = PlainSamples(self.frames, self.rows)
        self.lost: int | None = None
        self.is_simpleperf = False
        self.skipped, self.skipped_cost = Skipped(), Skipped()
        self._headings = _Headings.NONE
        self._heading: Heading | None = None
        self._open: list[int] = []
        self._is_indented = self._is_flat = self._is_certain = False
        self._line = self._heading_line = self._first_line = self._orphan_line = self._blank_line = 0

    def scan_block(self, lines: Numbered) -> None:
        """The plain samples are passed over. Nothing is lost by that, since a heading follows each."""
        for first, end in self._plain.take(lines):
            self.scan(lines.block.lines(first, end), lines.block.first_line + first)

    def scan(self, lines: Iterable[bytes], first_line: int) -> None:
        known, frames = self.frames.known, self._open
        for number, line in enumerate(lines, first_line):
            if line in known and self._heading:
                frames.append(known[line])
            elif line and not line.isspace():
                self._line = number
                self._take(line)
            elif not self._is_certain:
                self.close_sample()
            else:
                self._blank_line = number

    def drop_open_sample(self) -> None:
        self._heading = None

    def _take(self, line: bytes) -> None:
        if line.startswith(b"\t"):
            if not self._take_frame(line) and not DETAIL.match(line):
                self.skipped.add(self._line)
        elif line.startswith(b"#"):
            self.header.take(text_of(line))
        elif b"PERF_RECORD_" in line:
            self.close_sample()
            if lost := _LOST.search(line[-200:]):
                self.lost = (self.lost or 0) + int(lost[1])
        elif self._take_source(line):
            pass
        elif heading := timed_heading(text := text_of(line)):
            self._open_sample(heading, line)
        elif not (self._may_be_frame(line) and self._take_frame(line)) and not DETAIL.match(line):
            self._take_untimed(heading_of(text), line)

    def _may_be_frame(self, line: bytes) -> bool:
        """Frames may be indented with spaces, but so are the headings of samples without stacks."""
        has_tabs = self._plain.first_tab is not None and self._plain.first_tab < self._line
        if not line.startswith(b" ") or self._is_indented or has_tabs or line.rstrip().endswith(b":"):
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
        frame = self.frames.number(line, self._line)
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
            self._open[-1] = self.frames.with_source(self._open[-1], line, self._line)
        return True

    def _open_sample(self, heading: Heading, line: bytes) -> None:
        self.close_sample()
        self._heading, self._heading_line, self._is_certain = heading, self._line, heading.is_certain
        self._is_indented = line.startswith(_LEAST_INDENT)
        if self._is_certain and self._headings is not _Headings.CERTAIN:
            self._start_over(_Headings.CERTAIN)
            self.is_simpleperf = b"\t" in line

    def _start_over(self, headings: _Headings) -> None:
        if count := self.rows.drop_singles():
            self.skipped_cost.add(self._first_line, count)
        self._headings = headings

    def _add_only_frame(self, heading: Heading) -> None:
        self._is_flat = True
        if (text := frame_in(heading)) and (frame := self.frames.only(text, self._heading_line)) is not None:
            self._open.append(frame)

    def close_sample(self) -> None:
        if heading := self._heading:
            if not self._open:
                self._add_only_frame(heading)
            if self._is_certain or self._is_sample(heading):
                self._first_line = self._first_line or self._heading_line
                self.rows.add(self._heading_line, heading, self._open, not self._is_flat)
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
        return self.rows.has_fields_of(heading)
