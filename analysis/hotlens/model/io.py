"""Operations on files, at the file system and at the disk."""

from dataclasses import dataclass
from enum import IntEnum

from hotlens.binary.columns import Bytes, Flags, Indexes, Longs

UNNAMED_FILE = 0
UNNAMED_FILE_TEXT = "[unnamed files]"


class Operation(IntEnum):
    READ = 0
    WRITE = 1
    OPEN = 2
    FLUSH = 3
    DISK_READ = 4
    DISK_WRITE = 5
    HARD_FAULT = 6


@dataclass(frozen=True)
class IoLog:
    """One row for each operation, by its start."""

    time_ns: Longs
    operation: Bytes
    thread: Indexes
    file: Indexes  # into paths
    size: Longs  # bytes transferred; those asked for, where the end was not recorded
    duration_ns: Longs  # UNKNOWN where the end was not recorded
    failed: Flags
    is_paging: Flags  # a file operation of the cache or memory manager, not of a program's own call
    paths: tuple[str, ...]  # the first, UNNAMED_FILE, is empty
    has_stacks: bool  # the `io` metric has some
