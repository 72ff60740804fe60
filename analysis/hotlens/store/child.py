"""How the child process talks to its parent."""

import json
import os
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import numpy as np

from hotlens.model.trace import Trace
from hotlens.store import cache
from hotlens.store.cache_file import EntryWriter, write_trace

_sending = threading.Lock()


def send(**message: object) -> None:
    """Any thread may report, as when it compiles a kernel, and their lines must not run together."""
    with _sending:
        print(json.dumps(message), flush=True)


class Delivery:
    """Writes a cache entry. Its finished arrays may be written early, while the rest is worked out."""

    def __init__(self, output: Path, key: str) -> None:
        self._output, self._key = output, key
        self._pool = ThreadPoolExecutor(1)
        self._writes: list[Future[object]] = []

    def write_early(self, *tables: object) -> None:
        arrays = [each for table in tables for each in vars(table).values() if isinstance(each, np.ndarray)]
        self._writes += [self._pool.submit(lambda each: self._writer.add(each), array) for array in arrays]

    def finish(self, trace: Trace) -> None:
        """If the disk is full or read-only, the parent gets the entry itself, to keep in memory."""
        self._pool.shutdown()
        try:
            with self._writer.file:
                for write in self._writes:
                    write.result()
                self._writer.finish(trace, self._key)
        except OSError:
            cache.remove(self._output)
            send(entry_follows=True)
            write_trace(trace, sys.stdout.buffer, self._key)
            sys.stdout.buffer.flush()
            os._exit(0)  # the end of the output is the end of the entry

    @cached_property
    def _writer(self) -> EntryWriter:
        return EntryWriter(cache.create(self._output))
