"""Turns a trace's times, pids and tids into the Trace's. Only threads that are asked for get a row."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from hotlens.binary.columns import Indexes, Longs
from hotlens.formats.devtools.events import ThreadKey
from hotlens.ingest.builder import TraceBuilder
from hotlens.model.trace import Process, Thread


class Places:
    def __init__(
        self,
        builder: TraceBuilder,
        origin_us: float,
        thread_names: Mapping[ThreadKey, str],
        process_name: Callable[[object], str | None],
    ) -> None:
        self.origin_us = origin_us
        self._builder, self._thread_names, self._process_name = builder, thread_names, process_name
        self._processes: dict[object, int] = {}
        self._threads: dict[ThreadKey, int] = {}

    def times(self, time_us: ArrayLike) -> Longs:
        time_ns: Longs = np.rint((np.asarray(time_us, np.float64) - self.origin_us) * 1000).astype(np.int64)
        return time_ns

    def thread(self, key: ThreadKey) -> int:
        builder, (pid, tid) = self._builder, key
        if pid not in self._processes:
            self._processes[pid] = len(builder.processes)
            builder.processes.append(Process(_number(pid), self._process_name(pid)))
        if key not in self._threads:
            self._threads[key] = len(builder.threads)
            builder.threads.append(Thread(self._processes[pid], _number(tid), self._thread_names.get(key)))
        return self._threads[key]

    def process_of(self, thread: int) -> int:
        return self._builder.threads[thread].process

    def processes(self, threads: Indexes) -> Indexes:
        return np.array([thread.process for thread in self._builder.threads], np.int32)[threads]


def _number(told: int | str | None) -> int | None:
    digits = str(told)
    return int(digits) if digits.isdecimal() and len(digits) < 16 else None
