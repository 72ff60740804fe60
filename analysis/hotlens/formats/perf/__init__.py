"""The text that Linux's `perf script` prints, and Android's simpleperf."""

import re

from hotlens.formats.perf.syntax import FRAME, frame_in, heading_of
from hotlens.ingest.decoding import head_text
from hotlens.ingest.recording import Format

_PADDED_FRAME = re.compile(r"\t[ 0-9a-f]{15}[0-9a-f](?: |$)")
_CODE_ADDRESS = re.compile(
    r"  +(?=\d*[a-f]|\d+ [(\[_A-Za-z].*\)$)[0-9a-f]{4}| ffff[0-9a-f]{12}( [(\[_A-Za-z]\S*){0,2}$"
    r"|(?=.{17} )  +\d{4,} [A-Za-z_]\S*$"  # an address may happen to have no letter
)
_USUAL_EVENT = re.compile(
    r"\w+:\w+$|(?:\w+/)?(?:cpu-clock|task-clock|(?:cpu-)?cycles|instructions|page-faults)\b"
)
_PERF_TIME = re.compile(r"(?<!\S)\d+\.(?:\d{6}|\d{9}): ")


def _matches(head: bytes) -> bool:
    text = head_text(head)
    if re.search(
        r"(?m)^# ========\s+# (captured on|cmdline :)|^.{0,80}\bPERF_RECORD_(MMAP2?|COMM)[: ].*\d/\d", text
    ):
        return True
    lines = [line for line in text.splitlines() if line.strip()]
    samples = sum(map(_is_whole_sample, lines))
    return 3 * samples >= max(len(lines), 1) or any(map(_starts_stack, lines, [*lines[1:], ""]))


def _starts_stack(line: str, following: str) -> bool:
    """A log line can pass for a heading, so there must be a frame with it."""
    heading = heading_of(line)
    frame = FRAME.fullmatch(following) or FRAME.fullmatch(frame_in(heading) or "")
    if frame is None or not heading.is_certain or line.startswith(("#", "\t")):
        return False
    return bool(frame["module"]) or (heading.time_ns is not None and following.startswith("\t"))


def _is_whole_sample(line: str) -> bool:
    """Or a line of a stack. With few fields there is little to go by but perf's widths."""
    if line.startswith("\t"):
        frame = FRAME.fullmatch(line)
        return bool(_PADDED_FRAME.match(line) or (frame and (frame["module"] or "").startswith(("/", "["))))
    heading = heading_of(line)
    if _CODE_ADDRESS.match(frame_in(heading) or ""):
        return True
    if _USUAL_EVENT.match(heading.event):
        return heading.is_certain and (
            ":" not in heading.event or heading.time_ns is None or bool(_PERF_TIME.search(line))
        )
    return heading.period is not None and not heading.rest[:2].strip() and bool(_PERF_TIME.search(line))


FORMAT = Format("perf script text", _matches)
