"""The text that Linux's `perf script` prints."""

import re

from hotlens.formats.perf.syntax import FRAME, heading_of
from hotlens.ingest.recording import Format
from hotlens.ingest.text import head_text


def _matches(head: bytes) -> bool:
    text = head_text(head)
    if re.search(r"(?m)^# ========\s+# captured on", text):
        return True
    lines = [line for line in text.splitlines() if line.strip()]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if heading := heading_of(line):
            # A log line can pass for a heading, so there must be a frame with it.
            frame = FRAME.fullmatch(following) or FRAME.fullmatch(f" {heading.rest}")
            if frame and (frame["module"] or (heading.time_ns is not None and following.startswith("\t"))):
                return True
    return False


FORMAT = Format("perf script text", _matches)
