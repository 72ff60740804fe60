"""Sees requests arrive while an event loop is blocked, on Linux.

Node learns of a request only when it reads it. The kernel's table of TCP connections shows, from outside,
which have data that waits to be read. That table takes milliseconds to read, so it is read only while a loop
stands still: arrivals.cjs keeps touching a file for each port that it serves, and reads what was seen.
"""

import re
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

_TABLES = {"IPv4": Path("/proc/net/tcp"), "IPv6": Path("/proc/net/tcp6")}
# An established connection's two ports, if its receive queue is not empty.
_UNREAD = re.compile(rb":([0-9A-F]{4}) [0-9A-F]+:([0-9A-F]{4}) 01 [0-9A-F]{8}:(?!0{8})")
_PAUSE_SECONDS = 0.005
_REST_PER_WORK = 2
_STALLED_SECONDS, _GONE_SECONDS = 0.02, 60


class UnreadWatcher:
    def __init__(self, scratch: Path) -> None:
        self._ports, self._is_over = scratch / "ports", threading.Event()
        self._ports.mkdir()
        self._seen = (scratch / "unread").open("ab", buffering=0)
        self._thread = threading.Thread(target=self._watch, name="unread requests", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._is_over.set()
        self._thread.join()
        self._seen.close()

    def _watch(self) -> None:
        pause = _PAUSE_SECONDS
        while not self._is_over.wait(pause):
            began = time.thread_time()
            with suppress(OSError, ValueError, KeyError):
                for table, ports in self._stalled_ports().items():
                    self._look(_TABLES[table], ports)
            pause = max((time.thread_time() - began) * _REST_PER_WORK, _PAUSE_SECONDS)

    def _stalled_ports(self) -> dict[str, set[int]]:
        found = defaultdict(set)
        for file in self._ports.iterdir():
            if _STALLED_SECONDS < time.time() - file.stat().st_mtime < _GONE_SECONDS:
                family, port, _ = file.name.split("-", 2)
                found[family].add(int(port))
        return found

    def _look(self, table: Path, ports: set[int]) -> None:
        since_us = time.monotonic_ns() // 1000  # the clock of process.hrtime
        text = table.read_bytes()
        until_us = time.monotonic_ns() // 1000
        unread = [(int(local, 16), int(remote, 16)) for local, remote in _UNREAD.findall(text)]
        lines = [f"{local}-{remote} {since_us} {until_us}\n" for local, remote in unread if local in ports]
        self._seen.write("".join(lines).encode())
