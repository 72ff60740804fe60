"""Lets one thread of one process at a time make a cache entry, so that the others need only read it."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hotlens.errors import CancelledError
from hotlens.progress import Progress
from hotlens.store import cache

_POLL_SECONDS = 0.03


@contextmanager
def turn_to_make(name: str, progress: Progress, cancel: threading.Event) -> Iterator[None]:
    """The system frees the lock of a process that dies. Where the cache cannot be locked, nobody waits."""
    import filelock  # a trace from the cache need not wait for the import

    path = cache.cache_root() / "locks" / f"{name}.lock"
    lock = filelock.FileLock(path, mode=0o600, blocking=False, fallback_to_soft=False)

    def is_taken() -> bool:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock.acquire()
        except OSError as error:
            return isinstance(error, filelock.Timeout)
        return False

    if is_taken():
        progress("Waiting for another hotlens that is reading it", 0)
        while is_taken():
            if cancel.wait(_POLL_SECONDS):
                raise CancelledError("Opening the trace was cancelled")
    try:
        yield
    finally:
        if lock.is_locked and sys.platform != "win32":  # there, releasing removes it
            cache.remove(path)
        with suppress(OSError):
            lock.release()
