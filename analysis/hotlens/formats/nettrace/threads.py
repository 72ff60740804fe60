"""Turns the thread numbers in event rows into the trace's threads and processes."""

from collections.abc import Mapping

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs
from hotlens.binary.pairs import Pairs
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
        """Each row's thread and process."""
        distinct = Pairs()
        position = distinct.intern(numbers, np.zeros_like(numbers))
        threads = [self._thread(number) for number in distinct.columns()[0].tolist()]
        processes = [self._builder.threads[thread].process for thread in threads]
        return np.array(threads, np.int64)[position], np.array(processes, np.int64)[position]

    def _thread(self, number: int) -> int:
        entry = self._entries.get(number) or ThreadEntry(
            number, None, number if self._rows_hold_tids else None, None
        )
        return self._row(entry)

    def own(self, tid: int) -> int:
        """A thread of the one process that the file is about."""
        return self._row(ThreadEntry(0, None, tid, None))

    def find_own(self, tid: int) -> int:
        return self._threads.get((self._process(self._pid), tid), UNKNOWN)

    def name_own(self, names: Mapping[int, str | None]) -> None:
        for tid, name in names.items():
            if self.find_own(tid) != UNKNOWN:
                self._row(ThreadEntry(0, None, tid, name))

    def of_any(self, pid: int, tid: int, process_name: str | None, name: str | None) -> int:
        if pid not in self._processes:
            self._builder.processes[self._process(pid)] = Process(pid, process_name)
        return self._row(ThreadEntry(0, pid, tid, name))

    def _row(self, entry: ThreadEntry) -> int:
        process = self._process(self._pid if entry.pid is None else entry.pid)
        thread = self._threads.setdefault((process, entry.tid), len(self._builder.threads))
        if thread == len(self._builder.threads):
            self._builder.threads.append(Thread(process, entry.tid, entry.name))
        elif entry.name:
            self._builder.threads[thread] = Thread(process, entry.tid, entry.name)
        return thread

    def _process(self, pid: int | None) -> int:
        if pid not in self._processes:
            self._processes[pid] = len(self._builder.processes)
            self._builder.processes.append(Process(pid, None))
        return self._processes[pid]
