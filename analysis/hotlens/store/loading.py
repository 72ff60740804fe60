"""Opens a trace: from the cache, or by having a child process parse it into the cache first.

A child can be stopped at once, gives its memory back, and may crash without taking us along.
"""

import json
import os
import stat
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hotlens.errors import CancelledError, TraceError
from hotlens.model.trace import Trace
from hotlens.progress import Progress, ignore_progress
from hotlens.store import cache
from hotlens.store.cache_file import DamagedCacheError, map_trace, unpack_trace
from hotlens.store.containers import files_of_recording

_CANCEL_POLL_SECONDS = 0.05


def load_trace(
    path: Path,
    progress: Progress = ignore_progress,
    cancel: threading.Event | None = None,
    addresses: bool = False,
) -> Trace:
    """With `addresses`, each frame without a name is a function of its own."""
    try:
        return _load(path.absolute(), progress, cancel or threading.Event(), addresses)
    except TraceError as error:
        raise TraceError(f"Cannot open {path}: {error}") from None


def fingerprint(path: Path, addresses: bool = False) -> str | None:
    """Changes when the file does."""
    with suppress(TraceError):
        return _entry_name(path.absolute(), addresses)
    return None


def _load(path: Path, progress: Progress, cancel: threading.Event, addresses: bool) -> Trace:
    name = _entry_name(path, addresses)

    def parse(output: Path) -> bytes | None:
        unsaved = parse_in_child(path, output, progress, cancel, addresses)
        # If the file grew or was replaced meanwhile, this is not the entry of that name.
        return unsaved or (output.read_bytes() if fingerprint(path, addresses) != name else None)

    return cached_trace(name, parse)


def cached_trace(name: str, write: Callable[[Path], bytes | None]) -> Trace:
    """The cache entry of this name. If there is none, `write` is given a path to make it at. It may
    return the content instead, which is then not kept."""
    entry = cache.cache_root() / "traces" / name
    with suppress(OSError, DamagedCacheError):
        trace = map_trace(entry)
        cache.mark_used(entry)
        return trace

    partial = cache.partial_in(entry.parent)
    try:
        if unsaved := write(partial):
            return unpack_trace(unsaved)
        try:
            partial.replace(entry)
        except OSError:
            # Windows cannot replace a file that another editor has mapped.
            entry = partial.replace(partial.with_suffix(cache.ENTRY_SUFFIX))
        trace = map_trace(entry)
    except (OSError, DamagedCacheError) as error:
        raise TraceError(
            f"the cache in {entry.parent} is unusable ({error!r}); set HOTLENS_CACHE_DIR"
        ) from None
    finally:
        cache.remove(partial)
    cache.trim("traces", keep=entry)
    return trace


def _entry_name(path: Path, addresses: bool) -> str:
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            raise TraceError("it is a folder" if stat.S_ISDIR(mode) else "it is not a regular file")
        return "addresses-" * addresses + cache.entry_name(files_of_recording(path))
    except FileNotFoundError:
        raise TraceError("there is no such file") from None
    except OSError as error:
        raise TraceError(f"it cannot be read: {error.strerror}") from None
    except ValueError:
        raise TraceError("that is not a valid path") from None


def parse_in_child(
    path: Path, output: Path, progress: Progress, cancel: threading.Event, addresses: bool = False
) -> bytes | None:
    progress("Starting", 0)
    return run_child("worker", [str(path), str(output), *["addresses"] * addresses], progress, cancel)


def run_child(module: str, arguments: list[str], progress: Progress, cancel: threading.Event) -> bytes | None:
    """Returns the entry that the child made, if it could not be saved."""
    # -P keeps the working folder, which may be an untrusted workspace, off the module path.
    command = [sys.executable, "-P", "-m", f"hotlens.store.{module}", *arguments]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    cause = unsaved = None
    last_output = ""
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as child:
        assert child.stdout is not None
        threading.Thread(target=_kill_on_cancel, args=(child, cancel), daemon=True).start()
        try:
            for line in child.stdout:
                if not line.startswith(b'{"'):
                    last_output = line.decode(errors="replace").strip() or last_output
                elif "error" in (message := json.loads(line)):
                    cause = message["error"]
                elif "entry_follows" in message:
                    unsaved = child.stdout.read()
                else:
                    progress(message["stage"], message["done"])
            child.wait()
        finally:
            child.kill()
    if cancel.is_set():
        raise CancelledError("Opening the trace was cancelled")
    if child.returncode != 0:
        detail = last_output or "it may have run out of memory"
        raise TraceError(cause or f"the process reading it ended with status {child.returncode}: {detail}")
    return unsaved


def _kill_on_cancel(child: subprocess.Popen[bytes], cancel: threading.Event) -> None:
    while child.returncode is None:
        if cancel.wait(_CANCEL_POLL_SECONDS):
            child.kill()
            return
