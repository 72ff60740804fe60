"""Internal. Finds the symbols of a trace's native modules: on this machine first, then on servers."""

import functools
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from hotlens.errors import CancelledError, HotlensError, UsageError
from hotlens.model.native import image_of_frames, samples_of_frames
from hotlens.model.trace import Trace
from hotlens.progress import Progress, ignore_progress
from hotlens.reports.symbols.symbols_report import FoundSymbols
from hotlens.source.workspace import Workspace
from hotlens.store import cache
from hotlens.store.overlay import Overlays, Reading
from hotlens.store.recordings import as_file
from hotlens.symbols.native.pdb_identity import store_key
from hotlens.symbols.native.search import LocalSearch, SymbolFile, pdb_name, wanted_names

Listed = dict[str, list[SymbolFile]]

_SECONDS_BETWEEN_UPDATES = 5


def checked_servers(servers: Iterable[str]) -> tuple[str, ...]:
    checked = tuple(servers)
    for server in checked:
        with suppress(ValueError):
            url = urlsplit(server)
            is_plain = server.isascii() and server.isprintable() and not set(server) & set("@?# ")
            if url.scheme in ("http", "https") and url.hostname and url.port != 0 and is_plain:
                continue
        raise UsageError("A symbol server must be an http:// or https:// address, with no password or query")
    return checked


class NativeSymbols:
    """One for each open trace. Searches build on one another: names are only added or bettered."""

    def __init__(self, trace: Trace, path: Path, identity: str | None) -> None:
        self._base, self._path, self._identity = trace, as_file(path), identity
        self._images = (
            [row for row, module in enumerate(trace.modules) if module.is_image] if identity else []
        )
        self.has_images = bool(self._images)
        self._searching = threading.Lock()
        self._used: list[Reading] = []
        self.found = FoundSymbols(trace, trace, pending=self.has_images)

    def list_files(self, workspace: Workspace) -> Listed:
        """The part of a search that must run on the workspace's thread."""
        names = {name for row in self._images for name in wanted_names(self._base.modules[row])}
        return workspace.symbol_files_of(names, self._path) if names else {}

    def search(
        self,
        listed: Listed,
        servers: Sequence[str],
        progress: Progress = ignore_progress,
        cancel: threading.Event | None = None,
        on_update: Callable[[FoundSymbols], None] | None = None,
    ) -> FoundSymbols:
        """`on_update` gets what has been found so far, before and between downloads."""
        if not self._images or self._identity is None:
            return self.found
        cancel = cancel or threading.Event()
        with self._searching:
            search = _Search(self._used)
            try:
                recorded_ns = self._path.stat().st_mtime_ns if self._path.exists() else 0
                overlays = Overlays(self._base, self._identity, recorded_ns, progress, cancel)
                self._search_locally(search, overlays, listed)
                updated = -float("inf")
                for row in self._to_download(search) if servers else ():
                    if on_update and time.monotonic() - updated > _SECONDS_BETWEEN_UPDATES:
                        on_update(self._update(search, overlays, bool(servers), pending=True))
                        updated = time.monotonic()
                    progress(f"Fetching symbols of {self._base.modules[row].name}", 0.5)
                    self._download(search, row, servers, cancel)
                return self._update(search, overlays, bool(servers), pending=False)
            except CancelledError:
                raise
            except (HotlensError, OSError) as error:  # the trace is still of use without names
                self.found = self._found(self.found.trace, search, bool(servers), failure=str(error))
                return self.found

    def _search_locally(self, search: "_Search", overlays: Overlays, listed: Listed) -> None:
        local, files = LocalSearch(self._path, lambda name: listed.get(name, ())), {}
        has_downloads = any(self._downloads.iterdir())
        for row in self._images:
            if not search.is_settled(row):
                target = self._download_path(row) if has_downloads else None
                fetched = [target] if target and target.is_file() else []
                if found := [*fetched, *local.candidates(self._base.modules[row])]:
                    files[row] = found
        readings = overlays.read({row: files[row] for row in self._hottest_first(list(files))})
        search.add([*readings, *overlays.outlived()])

    def _to_download(self, search: "_Search") -> list[int]:
        rows = [row for row in self._images if self._download_path(row) and not search.is_settled(row)]
        return self._hottest_first(rows)

    def _download(self, search: "_Search", row: int, servers: Sequence[str], cancel: threading.Event) -> None:
        from hotlens.symbols.native.download import Downloader  # most runs need no HTTP and TLS

        module, target = self._base.modules[row], self._download_path(row)
        if module.pdb and target and not target.is_file() and (name := pdb_name(module)):
            search.refusals[row] = Downloader(servers, target.parent, cancel).fetch(name, module.pdb, target)
            if target.is_file():
                search.fetched[row] = [target]
                cache.trim("symbols", keep=target)

    def _update(
        self, search: "_Search", overlays: Overlays, asks_servers: bool, pending: bool
    ) -> FoundSymbols:
        search.add(overlays.read(search.fetched))
        search.fetched.clear()
        trace = self.found.trace if search.used == self._used else overlays.apply(search.used)
        self._used = list(search.used)
        self.found = self._found(trace, search, asks_servers, pending)
        return self.found

    def _found(
        self, trace: Trace, search: "_Search", asks_servers: bool, pending: bool = False, failure: str = ""
    ) -> FoundSymbols:
        used = {reading.module: reading for reading in self._used}
        rejected = {row: list(readings) for row, readings in search.rejected.items()}
        return FoundSymbols(
            self._base, trace, pending, used, rejected, dict(search.refusals), asks_servers, failure
        )

    def _download_path(self, row: int) -> Path | None:
        module = self._base.modules[row]
        name = pdb_name(module)
        return self._downloads / f"{store_key(module.pdb)}-{name.lower()}" if module.pdb and name else None

    def _hottest_first(self, rows: list[int]) -> list[int]:
        return sorted(rows, key=lambda row: -self._samples[row + 1]) if len(rows) > 1 else rows

    @functools.cached_property
    def _samples(self) -> list[float]:
        image, samples = image_of_frames(self._base), samples_of_frames(self._base)
        counts: list[float] = np.bincount(image + 1, samples, len(self._base.modules) + 1).tolist()
        return counts

    @functools.cached_property
    def _downloads(self) -> Path:
        return cache.cache_folder("symbols")


class _Search:
    def __init__(self, used: Sequence[Reading]) -> None:
        self.used = list(used)  # only appended to, which is what keeps the ids of functions
        self.rejected: dict[int, list[Reading]] = defaultdict(list)
        self.refusals: dict[int, list[str]] = {}
        self.fetched: dict[int, list[SymbolFile]] = {}
        self._best = {reading.module: reading for reading in used}

    def is_settled(self, module: int) -> bool:
        return module in self._best and self._best[module].verdict.outcome != "exports"

    def add(self, readings: Iterable[Reading]) -> None:
        for reading in readings:
            best = self._best.get(reading.module)
            if not reading.rank:
                self.rejected[reading.module].append(reading)
            elif best is None or reading.rank > best.rank:
                self._best[reading.module] = reading
                self.used.append(reading)
