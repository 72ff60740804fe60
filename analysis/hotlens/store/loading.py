"""Opens a trace: from the cache, or by having a child process parse it into the cache first."""

import stat
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hotlens.errors import CancelledError, TraceError
from hotlens.model.trace import Trace
from hotlens.progress import Progress, ignore_progress
from hotlens.store import cache
from hotlens.store.cache_file import DamagedCacheError, is_sound, read_trace, unpack_trace
from hotlens.store.children import run_child
from hotlens.store.containers import check_packing, files_of_recording
from hotlens.store.file_errors import why_unreadable
from hotlens.store.recordings import listing_files
from hotlens.store.turns import turn_to_make


def load_trace(
    path: Path,
    progress: Progress = ignore_progress,
    cancel: threading.Event | None = None,
    addresses: bool = False,
) -> Trace:
    """With `addresses`, each frame without a name is a function of its own."""
    file, stop = path.absolute(), cancel or threading.Event()

    def stop_if_cancelled(_: float) -> None:
        if stop.is_set():
            raise CancelledError("Opening the trace was cancelled")

    def parse(output: Path) -> bytes | None:
        with suppress(OSError):  # the child will meet it too, and report it
            check_packing(file, stop_if_cancelled)
        unsaved = parse_in_child(file, output, progress, stop, addresses, name)
        # If the file grew or was replaced meanwhile, this is not the entry of that name.
        return unsaved or (output.read_bytes() if fingerprint(file, addresses) != name else None)

    try:
        name = _entry_name(file, addresses)
        return cached_trace(name, parse, progress, stop)
    except TraceError as error:
        raise TraceError(f"Cannot open {path}: {error}") from None


def fingerprint(path: Path, addresses: bool = False) -> str | None:
    """Changes when the file does."""
    with suppress(TraceError):
        return _entry_name(path.absolute(), addresses)
    return None


def cached_trace(
    name: str,
    write: Callable[[Path], bytes | None],
    progress: Progress = ignore_progress,
    cancel: threading.Event | None = None,
) -> Trace:
    """The cache entry of this name. If there is none, and nobody else is making it, `write` is given a path
    to make it at. It may return the content instead, which is then not kept."""
    entry = cache.cache_root() / "traces" / name
    if trace := _kept(entry):
        return trace
    with turn_to_make(name, progress, cancel or threading.Event()):
        return _kept(entry) or _made(entry, write)


def _kept(entry: Path) -> Trace | None:
    with suppress(OSError, DamagedCacheError):
        trace = read_trace(entry, entry.name)
        cache.mark_used(entry)
        return trace
    return None


def _made(entry: Path, write: Callable[[Path], bytes | None]) -> Trace:
    name, partial = entry.name, cache.partial_in(entry.parent)
    try:
        if unsaved := write(partial):
            return unpack_trace(unsaved, name)
        try:
            partial.replace(entry)
        except OSError:
            # Windows cannot replace a file that another editor is reading, or move one that is being scanned.
            return read_trace(entry if is_sound(entry, name) else partial, name)
        trace = read_trace(entry, name)
    except (OSError, DamagedCacheError) as error:
        raise TraceError(
            f"the cache in {entry.parent} is unusable ({error!r}). Try again, or set HOTLENS_CACHE_DIR to "
            "another folder"
        ) from None
    finally:
        cache.remove(partial)
    cache.trim("traces", keep=entry)
    return trace


def _entry_name(path: Path, addresses: bool) -> str:
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):
            raise TraceError("it is not a regular file")
        files = [*files_of_recording(path), *listing_files(path)]
        return "addresses-" * addresses + cache.entry_name(files)
    except FileNotFoundError:
        raise TraceError("there is no such file") from None
    except OSError as error:
        raise TraceError(why_unreadable(error)) from None
    except ValueError:
        raise TraceError("that is not a valid path") from None


def parse_in_child(
    path: Path,
    output: Path,
    progress: Progress,
    cancel: threading.Event,
    addresses: bool = False,
    key: str = "",
) -> bytes | None:
    progress("Starting", 0)
    job = {"task": "parse_job", "output": str(output), "path": str(path), "addresses": addresses, "key": key}
    return run_child(job, progress, cancel)
