"""The names of the machine's other threads, which are gone from /proc as soon as those end."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from hotlens.record.cpu_clocks import read_small

_YOUNG_SECONDS = 0.5  # a new thread first has its parent's name
_REMEMBERED_SECONDS = 60  # ids are reused


class NamedThread(NamedTuple):
    pid: int
    tid: int
    process: str
    name: str


class ThreadNames:
    def __init__(self) -> None:
        self._known: dict[int, tuple[float, NamedThread]] = {}
        self._older: dict[int, tuple[float, NamedThread]] = {}
        self._since = time.monotonic()

    def see(self, threads: Iterable[int]) -> None:
        """Each is given as its tid above its pid."""
        now = time.monotonic()
        if now > self._since + _REMEMBERED_SECONDS:
            self._older, self._known, self._since = self._known, {}, now
        for thread in threads:
            tid, pid = divmod(thread, 2**32)
            first_seen = self._known[tid][0] if tid in self._known else now
            if now < first_seen + _YOUNG_SECONDS:
                with suppress(OSError):
                    self._known[tid] = first_seen, NamedThread(pid, tid, name_of(pid, pid), name_of(pid, tid))

    def named(self, tid: int) -> NamedThread | None:
        found = self._known.get(tid) or self._older.get(tid)
        return found and found[1]


def name_of(pid: int, tid: int) -> str:
    return os.fsdecode(read_small(f"/proc/{pid}/task/{tid}/comm")).removesuffix("\n")
