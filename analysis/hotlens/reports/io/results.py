from typing import Literal, TypedDict

from hotlens.reports.results import NoteFields
from hotlens.reports.samples.results import HotStack

IoSort = Literal[
    "bytes",
    "time",
    "operations",
    "failures",
    "disk",
    "read",
    "written",
    "reads",
    "writes",
    "disk-read",
    "disk-written",
    "name",
]


class IoFigures(TypedDict):
    """A figure is null unless its kernel flag was on: `FILE_IO_INIT` for the counts and bytes of file
    operations, `FILE_IO` for their times and failures, `DISK_IO` for the disk, and `HARD_FAULTS`. An
    operation belongs to the time at which it started."""

    reads: int | None  # like `writes` and `opens`, calls into the file system, even if the cache served them
    writes: int | None
    readBytes: int | None  # transferred; or asked for, where the operation's end is missing
    writeBytes: int | None
    pagingBytes: int | None  # of those, what the cache or memory manager moved. It may repeat a program's own
    opens: int | None
    readMs: float | None  # start to end, summed over operations that may overlap
    writeMs: float | None
    timeMs: float | None  # also includes opens and flushes
    failures: int | None  # opens, reads, writes and flushes that ended in an error other than end of file
    diskReads: int | None
    diskWrites: int | None  # cached writes are usually the System process's
    diskReadBytes: int | None
    diskWriteBytes: int | None
    diskTimeMs: float | None
    hardFaults: int | None  # page faults served from a file
    hardFaultBytes: int | None  # they are disk reads too
    hardFaultMs: float | None


class IoTotals(IoFigures):
    label: str


class IoRow(IoTotals):
    title: str


class IoFile(IoRow):
    id: int
    path: str | None  # all I/O that was never named is one row, with null


class IoProcess(IoRow):
    pid: int | None
    name: str | None


class FileIo(TypedDict):
    recorded: bool
    label: str
    fileCount: int | None
    totals: IoTotals | IoFigures  # without a `label` if no I/O was recorded
    files: list[IoFile]  # up to 1,000, like `processes`
    processes: list[IoProcess]  # `file` narrows these and `stacks` to one file
    stacks: list[HotStack] | None  # the five that moved most bytes
    notes: list[NoteFields]  # those that bear on I/O


class IoTimeline(TypedDict):
    startMs: float
    bucketMs: float
    readBytes: list[int] | None
    writeBytes: list[int] | None
    diskReadBytes: list[int] | None
    diskWriteBytes: list[int] | None
