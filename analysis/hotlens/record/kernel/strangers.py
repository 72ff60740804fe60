"""The names of the machine's other threads, which are gone from /proc as soon as those end."""

import os
import time
from collections.abc import Iterable, Iterator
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


class Strangers:
    def __init__(self) -> None:
        self._known: dict[int, tuple[float, NamedThread]] = {}
        self._since = time.monotonic()

    def forget(self) -> None:
        self._known.clear()
        self._since = time.monotonic()

    def news(self, threads: Iterable[int]) -> Iterator[NamedThread]:
        """Each thread is given as its tid above its pid."""
        now = time.monotonic()
        if now > self._since + _REMEMBERED_SECONDS:
            self.forget()
        for thread in threads:
            first_seen, known = self._known.get(thread, (now, None))
            if now < first_seen + _YOUNG_SECONDS:
                tid, pid = divmod(thread, 2**32)
                with suppress(OSError):
                    named = NamedThread(pid, tid, name_of(pid, pid), name_of(pid, tid))
                    self._known[thread] = first_seen, named
                    if named != known:
                        yield named


def name_of(pid: int, tid: int) -> str:
    return os.fsdecode(read_small(f"/proc/{pid}/task/{tid}/comm")).removesuffix("\n")
