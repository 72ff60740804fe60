"""Turns the thread numbers in event rows into the trace's threads and processes."""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.formats.nettrace.headers import ThreadEntry
from hotlens.ingest.builder import TraceBuilder
from hotlens.model.trace import Process, Thread


class ThreadTable:
    """Rows hold OS thread ids in versions 4 and 5, and indexes of declared entries in version 6."""

    def __init__(self, builder: TraceBuilder, pid: int | None, version: int) -> None:
        self._builder = builder
        self._pid = pid
        self._rows_hold_tids = version < 6
        self._entries: dict[int, ThreadEntry] = {}
        self._processes: dict[int | None, int] = {}
        self._threads: dict[tuple[int, int | None], int] = {}
        if pid is not None:
            self._process(pid)

    def declares_again(self, entries: list[ThreadEntry]) -> bool:
        return any(self._entries.get(entry.index, entry) != entry for entry in entries)

    def declare(self, entries: list[ThreadEntry]) -> None:
        self._entries.update((entry.index, entry) for entry in entries)

    def forget(self) -> None:
        self._entries.clear()

    def resolve(self, numbers: Longs) -> tuple[Longs, Longs]:
        """The thread and the process of each."""
        threads = [self._thread(number) for number in numbers.tolist()]
        processes = [self._builder.threads[thread].process for thread in threads]
        return np.array(threads, np.int64), np.array(processes, np.int64)

    def find(self, numbers: Longs) -> Longs:
        """Those that have had an event; UNKNOWN for the others."""
        entries = [self._entries.get(number) for number in numbers.tolist()]
        ids = [
            (self._pid if each.pid is None else each.pid, each.tid) if each else (self._pid, number)
            for each, number in zip(entries, numbers.tolist(), strict=True)
        ]
        return np.array(
            [self._threads.get((self._processes.get(pid, UNKNOWN), tid), UNKNOWN) for pid, tid in ids]
        )

    def _thread(self, number: int) -> int:
        if entry := self._entries.get(number):
            return self._row(self._pid if entry.pid is None else entry.pid, entry.tid, entry.name)
        return self.own(number if self._rows_hold_tids else None)

    def own(self, tid: int | None, name: str | None = None) -> int:
        """A thread of the one process that the file is about."""
        return self._row(self._pid, tid, name)

    def find_own(self, tid: int) -> int:
        return self._threads.get((self._process(self._pid), tid), UNKNOWN)

    def of_any(self, pid: int, tid: int, process_name: str | None, name: str | None) -> int:
        if pid not in self._processes:
            self._builder.processes[self._process(pid)] = Process(pid, process_name)
        return self._row(pid, tid, name)

    def _row(self, pid: int | None, tid: int | None, name: str | None) -> int:
        process = self._process(pid)
        thread = self._threads.setdefault((process, tid), len(self._builder.threads))
        if thread == len(self._builder.threads):
            self._builder.threads.append(Thread(process, tid, name))
        elif name:
            self._builder.threads[thread] = Thread(process, tid, name)
        return thread

    def _process(self, pid: int | None) -> int:
        if pid not in self._processes:
            self._processes[pid] = len(self._builder.processes)
            self._builder.processes.append(Process(pid, None))
        return self._processes[pid]
