"""The kinds of line that `perf script` prints.

Which fields a heading has is the user's choice, but their order and their widths are fixed:

    command  pid/tid  [cpu]  mode  date  time:  period  event:  anything else  address symbol (module)

simpleperf parts some of them with tabs.
"""

import functools
import re
import zlib
from datetime import UTC, datetime
from typing import NamedTuple

_KEPT_AT_EACH_END = 2100
_LONGEST_WHO = 140  # all that can stand before the end of the time
_LARGEST_TID = 2**22
_PERIOD_WIDTH, _ADDRESS_WIDTH = 10, 16

_TIME = re.compile(r"(?<!\S)(\d{1,11})\.(\d{1,9}):(?!\S)")
_DATE = re.compile(r"(?<!\S)(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\.(\d{1,9})(?!\S)")
_EVENT = r"(?P<event>\d*[A-Za-z_]\S*):(?!\S)"
_AFTER_TIME = re.compile(
    rf"(?:\s+(?P<period>\d{{1,19}})(?=\s+\S+:(?!\S))|(?=.{{2,{_ADDRESS_WIDTH}}}(?<=\d)(?!\S))"
    rf"\s(?P<lone>\s{{0,{_PERIOD_WIDTH - 1}}}\d{{1,15}})(?!\S))?(?:\s+{_EVENT})?",
    re.ASCII,
)
_EVENT_AFTER_FIGURE = re.compile(rf"(?:(?<=[\d\]])|(?<=[\d\]] [KUHGg]))\s+{_EVENT}")
_ANY_EVENT = re.compile(rf"(?<!\S){_EVENT}(?! \w+ +\S+:(?!\S))")
_TRACED_FIELD = re.compile(r"(?<!\S)\w+(?:=|: 0x)")
_MODE = re.compile(r"(?:^|(?<=[\d\]]) +)[KUHGg]$|(?<=\S) [KU]$")
_CPU = re.compile(r"(?<!\S)\[-?\d+\]$")
_IDS = re.compile(r"(?<!\S)(?:(-?\d{1,10})/)?(-?\d{1,10})$")
_LAST_NUMBER = re.compile(r"(?:^|(?<=\S)\s)(\s*\d{1,19})$", re.ASCII)  # `int` takes no other spaces

_PADDED = (f" {{{pad}}}[0-9a-f]{{{_ADDRESS_WIDTH - pad}}}" for pad in range(_ADDRESS_WIDTH))
_WIDE_ADDRESS = re.compile(rf" (?:{'|'.join(_PADDED)})(?!\S)")
_LOOSE_FRAME = re.compile(r"^\s+[0-9a-f]+\s.*\)\s*$|\s[0-9a-f]{4,16} [^\s=]+ \([/\[].*\)\s*$")
_PHYSICAL_ADDRESS = re.compile(rf"(?<=\S)(?=.{{{_ADDRESS_WIDTH}}}$)  +[0-9a-f]+$")
_TRACEPOINT = re.compile(r"\w+:\w*_")
_AFTER_FRAME = re.compile(
    r"""(?<!\ )\ ++(?:ABI:\d|ilen:\ |insn:\ |IPC:\ |=>\ +[0-9a-f]+(?!\S)|0x[0-9a-f]+(?:\(\S*\))?/0x)
      | (?:\ N/A|\ \d+[KMG]){1,2}\ *$  # page sizes""",
    re.VERBOSE,
)

FRAME = re.compile(
    r"""\s+(?P<address>[0-9a-f]{1,16})(?!\S)[\ \t]?
        (?P<symbol>(?:[!-*,-~]++|[^!-*,-~])*?)  # it may end before a space or a plus; a word is one step
        (?:\+0x(?P<offset>[0-9a-f]{1,16}))?
        (?:(?:(?<=\s)|\ )\((?P<module>[/\[].*|[\w.+/-]+)\))?\s*""",
    re.VERBOSE,
)
SOURCE_LINE = re.compile(r"  (?:(?P<file>\S.*):(?P<line>\d{1,9})(?: \(.*\))?|\S.*\[[0-9a-f]+\]|\S*:[0?]).*")
DETAIL = re.compile(
    rb"\|\d+ | ABI:\d| ilen: | insn: |\t\t|\ttracing data:| +0x[0-9a-f]+\S*/0x| *\S*( N/A| \d+[KMG])+ *$"
)
"""More about a sample than its cost and its stack: source text, registers, branches."""


class Who(NamedTuple):
    command: str
    pid: int | None
    tid: int | None


NOBODY = Who("", None, None)


class Heading(NamedTuple):
    who: Who
    time_ns: int | None
    period: int | None
    event: str
    rest: str  # the one frame of a sample without a stack, or a tracepoint's fields

    @property
    def is_certain(self) -> bool:
        """Any line at all can pass for a heading with few fields."""
        return self.time_ns is not None or bool(self.event and (self.period, self.who.tid) != (None, None))


def text_of(line: bytes) -> str:
    """A very long line gets a checksum for its middle, which bounds the patterns' time."""
    if len(line) > 2 * _KEPT_AT_EACH_END:
        middle = zlib.crc32(line[_KEPT_AT_EACH_END:-_KEPT_AT_EACH_END])
        line = b"%s~%08x~%s" % (line[:_KEPT_AT_EACH_END], middle, line[-_KEPT_AT_EACH_END:])
    return line.decode("utf-8", "replace")


def timed_heading(line: str) -> Heading | None:
    if (time := _TIME.search(line, 0, _LONGEST_WHO)) and "=" not in (before := line[: time.start()]):
        who, time_ns = _who_of(before), int(time[1] + time[2].ljust(9, "0"))
    elif (time := _DATE.search(line, 0, _LONGEST_WHO)) and (seconds := _seconds_of(time[1])) is not None:
        who, time_ns = _who_of(line[: time.start()]), seconds * 10**9 + int(time[2].ljust(9, "0"))
        if who.tid is None and len(who.command) > _ADDRESS_WIDTH:
            return None
    else:
        return None
    found = _AFTER_TIME.match(line, time.end())
    assert found
    period = found["period"] or found["lone"]
    return Heading(who, time_ns, int(period) if period else None, found["event"] or "", line[found.end() :])


def heading_of(line: str) -> Heading:
    """The line's fields, if it is a heading."""
    if timed := timed_heading(line):
        return timed
    # A tracepoint's fields follow the others even where its name is not printed.
    after = _WIDE_ADDRESS.search(line, 0, _LONGEST_WHO)
    fields = line[: after.start() if after else _LONGEST_WHO]
    if after := _TRACED_FIELD.search(fields):
        fields = fields[: after.start()]
    if event := _EVENT_AFTER_FIGURE.search(fields) or _ANY_EVENT.search(fields):
        fields = fields[: event.start()]
    who, period = _who_and_period(fields.rstrip())
    return Heading(
        who, None, period, event["event"] if event else "", line[event.end() if event else len(fields) :]
    )


def frame_in(heading: Heading) -> str | None:
    """The frame of a sample without a stack. Other addresses, and a tracepoint's fields, come before it."""
    rest = heading.rest[-_KEPT_AT_EACH_END:]
    if after := _AFTER_FRAME.search(rest):
        rest = rest[: after.start()]
    if after := _PHYSICAL_ADDRESS.search(rest):
        rest = rest[: after.start()]
    starts = [each.start() for each in _WIDE_ADDRESS.finditer(rest)]
    if starts:
        frame = rest[starts[-1] :]
        # A tracepoint may print a pointer among its fields.
        is_field = rest[: starts[-1]].strip() and len(frame.split()) > 2 and ")" not in frame
        return None if is_field and _TRACEPOINT.match(heading.event) else frame
    loose = _LOOSE_FRAME.search(rest) if rest.rstrip().endswith(")") else None
    return loose[0] if loose and (found := FRAME.fullmatch(loose[0])) and found["module"] else None


def _seconds_of(date: str) -> int | None:
    try:
        seconds = int(datetime.fromisoformat(date).replace(tzinfo=UTC).timestamp())
    except ValueError:
        return None
    return seconds if 0 <= seconds < 2**32 else None


@functools.lru_cache(4096)
def _who_of(fields: str) -> Who:
    fields = _CPU.sub("", _MODE.sub("", _DATE.sub("", fields).rstrip())).rstrip()
    ids = _IDS.search(fields)
    if ids is None:
        return Who(fields.strip(), None, None)
    return Who(fields[: ids.start()].strip(), int(ids[1]) if ids[1] else None, int(ids[2]))


def _who_and_period(fields: str) -> tuple[Who, int | None]:
    """With no time between them, a thread's id and a period differ in width, and a name may end in a
    number."""
    if last := _LAST_NUMBER.search(fields):
        before = fields[: last.start()]
        who = _who_of(before)
        if len(last[1]) == _ADDRESS_WIDTH:  # a weight or an address
            return who, None
        follows_ids = who.pid is not None or before.endswith("]") or (who.tid or 0) >= 100
        if len(last[1]) >= _PERIOD_WIDTH or int(last[1]) > _LARGEST_TID or follows_ids:
            return who, int(last[1])
    return _who_of(fields), None
