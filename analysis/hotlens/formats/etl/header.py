"""The log header that opens each file, and its clock. Source: TRACE_LOGFILE_HEADER in evntrace.h."""

from dataclasses import dataclass

import construct as c

from hotlens.binary.columns import Longs
from hotlens.errors import TraceError
from hotlens.ingest.events import ticks_to_ns

FILETIME_HZ = 10_000_000
HEADER_BYTES = 384

_SYSTEM_TIME_CLOCK, _CYCLE_CLOCK = 2, 3
_CIRCULAR_MODE, _NEW_FILE_MODE = 0x2, 0x8

_HEADER = c.Struct(
    c.Padding(44),
    "compression" / c.Int32ul,  # the first buffer's State
    c.Padding(26),
    "record_type" / c.Int8ul,
    c.Padding(13),
    "start_ticks" / c.Int64sl,
    c.Padding(8),
    "buffer_size" / c.Int32ul,
    c.Padding(4),
    "windows_build" / c.Int32ul,
    "processors" / c.Int32ul,
    "end_filetime" / c.Int64sl,
    c.Padding(4),
    "most_megabytes" / c.Int32ul,
    "mode" / c.Int32ul,
    "buffers_written" / c.Int32ul,
    c.Padding(4),
    "pointer_size" / c.Int32ul,
    "events_lost" / c.Int32ul,
    "cpu_mhz" / c.Int32ul,
    c.Padding(lambda this: 8 if this.record_type == 1 else 16),  # two pointers
    c.Padding(184),  # the time zone and the boot time
    "frequency" / c.Int64sl,
    "start_filetime" / c.Int64sl,
    "clock_type" / c.Int32ul,
    "buffers_lost" / c.Int32ul,
)


@dataclass(frozen=True)
class LogHeader:
    buffer_size: int
    compression: int  # of the buffers that are compressed: a COMPRESSION_FORMAT of winnt.h
    windows_build: int
    processors: int
    pointer_size: int  # the kernel's
    is_circular: bool
    most_bytes: int  # 0 if the file's size had no limit
    written_bytes: int
    buffers_expected: int  # 0 if the header cannot tell
    events_lost: int
    buffers_lost: int
    clock_type: int
    ticks_per_second: int
    start_ticks: int
    start_filetime: int
    end_filetime: int  # 0 if the session was never stopped


@dataclass(frozen=True)
class Clock:
    origin_ticks: int
    ticks_per_second: int

    def to_ns(self, ticks: Longs) -> Longs:
        return ticks_to_ns(ticks - self.origin_ticks, self.ticks_per_second)


def parse_header(head: bytes) -> LogHeader:
    try:
        found = _HEADER.parse(head)
    except c.ConstructError:
        raise TraceError("it is an ETL that ends inside its header; copy it again") from None
    rates = {_SYSTEM_TIME_CLOCK: FILETIME_HZ, _CYCLE_CLOCK: found.cpu_mhz * 10**6}
    ticks_per_second = rates.get(found.clock_type, found.frequency)
    if not 1000 <= ticks_per_second <= 10**11 or not 0 <= found.start_ticks < 2**62:
        raise TraceError("it is an ETL whose header is damaged: it names no usable clock")
    return LogHeader(
        buffer_size=found.buffer_size,
        compression=found.compression,
        windows_build=found.windows_build,
        processors=found.processors,
        pointer_size=4 if found.pointer_size == 4 else 8,
        is_circular=bool(found.mode & _CIRCULAR_MODE),
        most_bytes=found.most_megabytes * 2**20,
        written_bytes=found.buffers_written * found.buffer_size,
        buffers_expected=0 if found.mode & (_CIRCULAR_MODE | _NEW_FILE_MODE) else found.buffers_written,
        events_lost=found.events_lost,
        buffers_lost=found.buffers_lost,
        clock_type=found.clock_type,
        ticks_per_second=ticks_per_second,
        start_ticks=found.start_ticks,
        start_filetime=found.start_filetime,
        end_filetime=found.end_filetime,
    )


def clock_of(header: LogHeader, first: LogHeader) -> Clock:
    """A file's clock, counting from the start of the recording's `first` session."""
    if (header.clock_type, header.ticks_per_second) == (first.clock_type, first.ticks_per_second):
        return Clock(first.start_ticks, header.ticks_per_second)
    later = (header.start_filetime - first.start_filetime) * header.ticks_per_second // FILETIME_HZ
    return Clock(header.start_ticks - min(later, 2**62), header.ticks_per_second)
