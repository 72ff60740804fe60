"""How the child process talks to its parent."""

import json
import os
import sys
import threading
from pathlib import Path

from hotlens.model.trace import Trace
from hotlens.store import cache
from hotlens.store.cache_file import write_trace

_sending = threading.Lock()


def send(**message: object) -> None:
    """Any thread may report, as when it compiles a kernel, and their lines must not run together."""
    with _sending:
        print(json.dumps(message), flush=True)


def deliver(trace: Trace, output: Path) -> None:
    """If the disk is full or read-only, the parent gets the entry itself, to keep in memory."""
    try:
        with cache.create(output) as file:
            write_trace(trace, file)
    except OSError:
        cache.remove(output)
        send(entry_follows=True)
        write_trace(trace, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        os._exit(0)  # the end of the output is the end of the entry
