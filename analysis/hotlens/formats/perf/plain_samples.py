"""Reads the samples that are printed in perf's usual way, a block of text at a time.

Such a sample is a heading with a time and an event, and frames after tabs, each perhaps with a source line;
or a heading that ends in its only frame. All but its time and period recur, so only what is new is parsed.
Whatever else a block holds is left to the Scanner.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Bytes, Flags, Indexes, Longs, each_row
from hotlens.binary.integers import read_fixed, widened
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.pairs import Pairs, first_sightings
from hotlens.formats.perf.frames import Frames
from hotlens.formats.perf.rows import Rows
from hotlens.formats.perf.syntax import frame_in, heading_of, text_of, timed_heading
from hotlens.ingest.named_stacks import Runs
from hotlens.named_frames.distinct import DistinctTexts
from hotlens.named_frames.lines import Block

_TAB, _SPACE, _POINT, _COLON, _ZERO = b"\t .:0"
_LONGEST_WHO, _LATEST_SECOND = 100, 2**32
_NO_PERIOD = -1
_RECORD = b"PERF_RECORD_"
_RECORD_START, _RECORD_END = (int.from_bytes(each, "little") for each in (_RECORD[:8], _RECORD[-8:]))
_OTHER, _SOURCE = -1, -2  # what a line may be, in place of a frame's number
_LINE, _TIME_AT, _EVENT_AT, _REST_AT, _TIME, _PERIOD = range(6)


class Numbered(NamedTuple):
    """A block, with a number for each line that may belong to a plain sample."""

    block: Block
    indented: Longs  # lines
    text: Indexes  # of each of those
    new_texts: Longs  # rows of those
    headings: Longs  # a row for each: its _LINE, _TIME and so on
    form: Indexes  # of each heading: its text before the time, and its event
    new_forms: Longs


def numbered(blocks: Iterator[Block]) -> Iterator[Numbered]:
    """The work on every byte, which needs no GIL."""
    texts, fields, forms = DistinctTexts(), DistinctTexts(), Pairs()
    for block in blocks:
        data, start, end = block.data, block.start, block.end
        headings = np.empty((len(start), 6), np.int64)
        headings = headings[: _find_headings(data, start, end, headings)]
        line, time_at, event_at, rest_at, _, period = headings.T.copy()
        is_indented = (data[start] == _TAB) | (data[start] == _SPACE)
        is_indented[line] = False
        indented = np.flatnonzero(is_indented)
        text, new_texts = texts.number(data, start[indented], end[indented])
        who, _ = fields.number(data, start[line], time_at)
        event, _ = fields.number(data, event_at, rest_at)
        known, form = len(forms), forms.intern(who, 2 * event + (period == _NO_PERIOD))
        yield Numbered(block, indented, text, new_texts, headings, form, first_sightings(form, known))


class PlainSamples:
    def __init__(self, frames: Frames, rows: Rows) -> None:
        self._frames, self._rows = frames, rows
        self._meaning = np.empty(0, np.int32)  # of each text
        self._sources: dict[int, bytes] = {}  # by text
        self._placed, self._placed_frame = Pairs(), np.empty(0, np.int32)  # a frame and its source's text
        self._forms = np.empty((0, 2), np.int32)  # the event and thread, or _OTHER
        self._rests, self._endings = DistinctTexts(), Pairs()  # the latter of a heading's rest and event
        self._only_frame = np.empty(0, np.int32)  # of each ending
        self._has_begun = False
        self.first_tab: int | None = None  # the number of the first line that starts with one

    def take(self, lines: Numbered) -> Iterator[tuple[int, int]]:
        """Returns the stretches of lines that it left. After each that it took comes a sound heading."""
        self._learn(lines)
        block, headings = lines.block, lines.headings
        meaning = np.full(len(block.start), _OTHER, np.int32)
        meaning[lines.indented] = self._meaning[lines.text]
        is_frame = meaning >= 0
        is_source = (meaning == _SOURCE) & np.append(False, is_frame[:-1])
        is_sound = self._forms[lines.form, 0] != _OTHER
        headings, form = headings[is_sound], lines.form[is_sound]
        line = headings[:, _LINE]
        # A sample is plain if the next line that is not of a stack is such a heading again.
        others = np.flatnonzero(~is_frame & ~is_source & (block.end > block.start))
        plain = np.flatnonzero(np.diff(np.searchsorted(others, line)) == 1)
        if len(plain) and not self._has_begun:  # the Scanner learns from a file's first heading
            plain, self._has_begun = plain[1:], True
        start, end = line[plain], line[plain + 1]
        if is_source.any():
            self._place_frames(lines, meaning, is_source, start, end)
        has_callers = np.logical_or.reduceat(is_frame, line)[plain] if len(plain) else is_frame[:0]
        if len(flat := plain[~has_callers]):
            meaning[line[flat]] = self._only_frames(block, headings[flat], self._forms[form[flat], 0])
        frame_lines = np.flatnonzero(meaning >= 0)
        first, last = np.searchsorted(frame_lines, start), np.searchsorted(frame_lines, end)
        event, thread = self._forms[form[plain]].T
        period = headings[plain, _PERIOD]
        self._rows.add_block(
            block.first_line + start,
            event,
            thread,
            Runs(meaning[frame_lines], first, last - first),
            has_callers,
            np.where(period == _NO_PERIOD, 1, period),
            headings[plain, _TIME],
        )
        left_from, left_to = np.append(0, end), np.append(start, len(block.start))
        return each_row(left_from[left_from < left_to], left_to[left_from < left_to])

    def _learn(self, lines: Numbered) -> None:
        block, meanings = lines.block, []
        new = lines.indented[lines.new_texts]
        for text, (row, line) in enumerate(
            zip(new.tolist(), block.lines_at(new), strict=True), len(self._meaning)
        ):
            meaning = None
            if line[0] == _TAB:
                meaning = self._frames.number(line, block.first_line + row)
                if self.first_tab is None and not line.isspace():
                    self.first_tab = block.first_line + row
            elif _RECORD not in line and self._frames.is_source(line):
                meaning, self._sources[text] = _SOURCE, line
            meanings.append(_OTHER if meaning is None else meaning)
        self._meaning = np.append(self._meaning, np.array(meanings, np.int32))
        line, _, event_at, rest_at, time_ns, period = lines.headings[lines.new_forms].T
        events = [block.text[at:end].strip() for at, end in each_row(event_at, rest_at)]
        forms = [self._form(*each) for each in each_row(block.lines_at(line), events, time_ns, period)]
        self._forms = np.append(self._forms, np.array(forms, np.int32).reshape(-1, 2), axis=0)

    def _form(self, line: bytes, event: bytes, time_ns: int, period: int) -> tuple[int, int]:
        """The kernel's reading counts only where the whole syntax gives the same."""
        heading = None if line.startswith(b"#") else timed_heading(text_of(line))
        figures = time_ns, None if period == _NO_PERIOD else period
        if heading and figures == heading[1:3] and heading.event and event == f"{heading.event}:".encode():
            return self._rows.event_and_thread(heading)
        return _OTHER, _OTHER

    def _only_frames(self, block: Block, headings: Longs, event: Indexes) -> Indexes:
        """The frame that each of these headings ends in, or _OTHER."""
        line = headings[:, _LINE]
        rest, _ = self._rests.number(block.data, headings[:, _REST_AT].copy(), block.end[line])
        ending, added = self._endings.intern(rest, event), []
        new = line[first_sightings(ending, len(self._only_frame))]
        for row, content in each_row(new, block.lines_at(new)):
            text = frame_in(heading_of(text_of(content)))
            frame = self._frames.only(text, block.first_line + row) if text else None
            added.append(_OTHER if frame is None else frame)
        self._only_frame = np.append(self._only_frame, np.array(added, np.int32))
        return self._only_frame[ending]

    def _place_frames(
        self, lines: Numbered, meaning: Indexes, is_source: Flags, start: Longs, end: Longs
    ) -> None:
        """Gives the frames of the plain samples their source lines."""
        source = np.flatnonzero(is_source)
        source = source[np.searchsorted(start, source) > np.searchsorted(end, source)]
        frame, text = meaning[source - 1], lines.text[np.searchsorted(lines.indented, source)]
        placed = self._placed.intern(frame, text)
        new = first_sightings(placed, len(self._placed_frame))
        added = [
            self._frames.with_source(each, self._sources[number], lines.block.first_line + row)
            for each, number, row in each_row(frame[new], text[new], source[new])
        ]
        self._placed_frame = np.append(self._placed_frame, np.array(added, np.int32))
        meaning[source - 1] = self._placed_frame[placed]


@lean_kernel
def _find_headings(data: Bytes, start: Longs, end: Longs, headings: Longs) -> int:
    """The lines that start like `who 12.345678: 1000 event:`, perhaps without the period, and are no
    other record. Returns how many."""
    count = 0
    for line in range(len(start)):
        first, last = start[line], end[line] - 1
        if data[first] == _TAB:
            continue
        for at in range(first + 1, min(first + _LONGEST_WHO, last)):
            if data[at - 1] > _SPACE:
                continue
            seconds, point = _digits(data, at)
            if not at < point <= at + 10 or data[point] != _POINT or seconds >= _LATEST_SECOND:
                continue
            fraction, colon = _digits(data, point + 1)
            if data[colon] != _COLON or colon - point not in (7, 10):
                continue
            period_at = colon + 1
            while data[period_at] == _SPACE:
                period_at += 1
            period, event_at = _digits(data, period_at)
            if not colon + 1 < period_at < event_at or data[event_at] != _SPACE:
                period, event_at = _NO_PERIOD, colon + 1
            rest_at = event_at
            while data[rest_at] == _SPACE:
                rest_at += 1
            while data[rest_at] > _SPACE:
                rest_at += 1
            if _has_record(data, first, last):
                break
            headings[count, _LINE], headings[count, _TIME_AT], headings[count, _PERIOD] = line, at, period
            headings[count, _EVENT_AT], headings[count, _REST_AT] = event_at, rest_at
            headings[count, _TIME] = seconds * 10**9 + fraction * (1000 if colon - point == 7 else 1)
            count += 1
            break
    return count


@lean_kernel
def _has_record(data: Bytes, first: int, last: int) -> bool:
    width = widened(8)
    for at in range(first, last - 10):
        if read_fixed(data, at, width) == _RECORD_START and read_fixed(data, at + 4, width) == _RECORD_END:
            return True
    return False


@lean_kernel
def _digits(data: Bytes, first: int) -> tuple[int, int]:
    """The value of up to 18, and the position after them. Every line ends with a byte that is none."""
    value, at = 0, first
    while at < first + 18 and _ZERO <= data[at] <= _ZERO + 9:
        value = 10 * value + widened(data[at]) - _ZERO
        at += 1
    return value, at
