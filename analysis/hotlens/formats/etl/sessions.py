"""Reads the files of one recording's sessions as one trace.

Names alone can mislead: a file may be left from an earlier recording, or be in the merged one already.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hotlens.errors import TraceError
from hotlens.formats.etl.header import FILETIME_HZ, HEADER_BYTES, LogHeader, clock_of, parse_header
from hotlens.formats.etl.scanner import Landmark, Scanner
from hotlens.ingest.recording import Part

_LONGEST_GAP_SECONDS = 5
_LONGEST_GAP_TO_RUNDOWN_SECONDS = 60


class _Session(NamedTuple):
    part: Part
    header: LogHeader


class Sessions:
    def __init__(self, parts: Sequence[Part]) -> None:
        asked = _open(parts[0])
        self.header = asked.header
        self.left_out: list[str] = []
        """The names of files that are not of this recording."""
        self.read: list[LogHeader] = []
        self._sessions = [asked]
        for part in parts[1:]:
            try:
                other = _open(part)
            except TraceError:
                other = None
            if other and _ran_together(asked, other):
                self._sessions.append(other)
            else:
                self.left_out.append(part.name)

    def scan(self, scanner: Scanner) -> None:
        # A merged file has the shortest name.
        sessions = sorted(self._sessions, key=lambda session: len(session.part.name))
        first = min((session.header for session in sessions), key=lambda header: header.start_filetime)
        landmarks: list[Landmark | None] = [None]
        for part, header in sessions[1:]:
            with part.open() as source:
                landmarks.append(scanner.landmark(source, header))
        scanner.unseen_landmarks.update(filter(None, landmarks))
        for (part, header), landmark in zip(sessions, landmarks, strict=True):
            if landmark is None or landmark in scanner.unseen_landmarks:
                with part.open() as source:
                    scanner.scan(source, header, clock_of(header, first))
                self.read.append(header)


def _open(part: Part) -> _Session:
    with part.open() as source:
        return _Session(part, parse_header(source.peek(HEADER_BYTES)))


def _ran_together(one: _Session, other: _Session) -> bool:
    earlier, later = sorted((one, other), key=lambda session: session.header.start_filetime)
    is_rundown = "rundown" in later.part.name.lower()
    gap = (_LONGEST_GAP_TO_RUNDOWN_SECONDS if is_rundown else _LONGEST_GAP_SECONDS) * FILETIME_HZ
    return not earlier.header.end_filetime or later.header.start_filetime <= earlier.header.end_filetime + gap
