"""Reads a trace for an editor, and notices when its file is written again."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakValueDictionary

from hotlens.errors import CancelledError
from hotlens.model.trace import Trace
from hotlens.progress import Progress
from hotlens.reports.lenses.sources import Sources
from hotlens.session.native_symbols import NativeSymbols
from hotlens.session.session import Session
from hotlens.store.loading import fingerprint, load_trace
from hotlens.store.recordings import as_file, title_of
from hotlens.wording.text import printable

Stamp = tuple[int, ...]

_POLL_SECONDS = 0.03


@dataclass
class _Load:
    """Shared by the readings of one version, so that they hold one trace even without a cache."""

    turn: threading.Lock = field(default_factory=threading.Lock)
    trace: Trace | None = None


_loads = WeakValueDictionary[str, _Load]()
_finding_load = threading.Lock()


def stamp_of(path: Path) -> Stamp | None:
    """A cheap sign that the file may have changed. A recording's listing is written last, so it stands for
    the rest."""
    with suppress(OSError, ValueError):
        status = as_file(path).stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


@dataclass
class Reading:
    """One version of a file. Its methods are slow, and may be called on any thread."""

    path: Path
    shows_addresses: bool
    stamp: Stamp | None = None
    fingerprint: str | None = None  # None if the file cannot be read, or changed while it was
    trace: Trace | None = None
    bound: tuple[NativeSymbols, Sources] | None = None  # this and the session are the EditorState's to fill
    session: Session | None = None
    _load: _Load = field(default_factory=_Load, init=False)

    @property
    def title(self) -> str:
        return printable(title_of(self.path))

    def identify(self) -> None:
        self.stamp, self.fingerprint = stamp_of(self.path), fingerprint(self.path, self.shows_addresses)

    def load(self, progress: Progress, cancel: threading.Event) -> None:
        if self.fingerprint:
            with _finding_load:
                self._load = _loads.setdefault(self.fingerprint, self._load)
        while not self._load.turn.acquire(timeout=_POLL_SECONDS):
            if cancel.is_set():
                raise CancelledError("Opening the trace was cancelled")
        try:
            self.trace = self._load.trace or load_trace(self.path, progress, cancel, self.shows_addresses)
            if self.fingerprint == fingerprint(self.path, self.shows_addresses):
                self._load.trace = self.trace
            else:
                self.fingerprint = None
        finally:
            self._load.turn.release()
