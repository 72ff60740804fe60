"""The kinds of line that `perf script` prints. Which fields they have is the user's choice."""

import re
import zlib
from typing import NamedTuple

_KEPT_AT_EACH_END = 2100
_WHO = r" *(?P<command>\S.{0,63}?) +(?:(?P<pid>-?\d{1,10})/)?(?P<tid>-?\d{1,10}) +(?:\[-?\d+\] +)?"
_EVENT = r"(?P<event>[A-Za-z]\S*):"
_TIMED = re.compile(
    rf"{_WHO}(?:[A-Za-z]+ +)?(?P<seconds>\d{{1,9}})\.(?P<fraction>\d{{1,9}}):"
    rf"(?: +(?P<period>\d{{1,19}})(?= +[A-Za-z]\S*:(?: |$)| *$))?(?: +{_EVENT})?(?: +(?P<rest>.*))?"
)
_UNTIMED = re.compile(rf"{_WHO}(?:(?P<period>\d{{1,19}}) +)?{_EVENT}(?: +(?P<rest>.*))?")

FRAME = re.compile(
    r"""\s+(?P<address>[0-9a-f]{1,16})\ (?P<symbol>.*?)(?:\+0x(?P<offset>[0-9a-f]{1,16}))?
        (?:(?:(?<=\ )|\ )\((?P<module>[/\[].*|[\w.+/-]+)\))?\s*""",
    re.VERBOSE,
)
SOURCE_LINE = re.compile(r"  (?:(?P<file>\S.*):(?P<line>\d{1,9})(?: \(.*\))?|\S.*\[[0-9a-f]+\]|\S*:[0?]).*")


class Heading(NamedTuple):
    command: str
    pid: int | None
    tid: int
    time_ns: int | None
    period: int | None
    event: str
    rest: str  # the one frame of a sample without a stack, or a tracepoint's fields


def text_of(line: bytes) -> str:
    """A very long line gets a checksum for its middle, which bounds the patterns' time."""
    if len(line) > 2 * _KEPT_AT_EACH_END:
        middle = zlib.crc32(line[_KEPT_AT_EACH_END:-_KEPT_AT_EACH_END])
        line = b"%s~%08x~%s" % (line[:_KEPT_AT_EACH_END], middle, line[-_KEPT_AT_EACH_END:])
    return line.decode("utf-8", "replace")


def heading_of(line: str) -> Heading | None:
    if line.startswith(("#", "\t")):
        return None
    timed = _TIMED.fullmatch(line)
    found = timed or _UNTIMED.fullmatch(line)
    if found is None:
        return None
    return Heading(
        found["command"],
        int(found["pid"]) if found["pid"] else None,
        int(found["tid"]),
        int(timed["seconds"] + timed["fraction"].ljust(9, "0")) if timed else None,
        int(found["period"]) if found["period"] else None,
        found["event"] or "",
        found["rest"] or "",
    )
