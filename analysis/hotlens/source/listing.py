"""A walk over some folders, kept for look-ups by name and by suffix."""

import os
import time
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from hotlens.checkpoints import checkpoint
from hotlens.source.paths import folded

_BUILD_OUTPUT = frozenset({"bin", "obj"})
_FOREIGN = frozenset({"node_modules", "__pycache__"})
_MAX_FOLDERS = 100_000  # someone will open their home folder, or the root of a disk
_COARSEST_CLOCK_NS = 2 * 10**9

Stamp = tuple[int, int, int, int]


def stamp_of(path: str | Path) -> Stamp | None:
    """Its size, and what else changes when a file is written or a folder's names change."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each of many files takes longer than this)
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def holds_no_source(folders: Iterable[str]) -> bool:
    """Whether files below these folder names are copies, build output or other people's code."""
    return any(_is_foreign(name) or name.lower() in _BUILD_OUTPUT for name in folders)


class _Names(NamedTuple):
    files: list[str]
    folders: list[str]
    holds_source: bool


class Listing:
    """Symbolic links to folders are not followed, so a file is listed once and the walk ends.

    It walks when it is first asked, and after `outdate` reads only the folders that have changed.
    """

    def __init__(self, folders: Sequence[Path], recursive: bool = True) -> None:
        self._tops, self._recursive = list(dict.fromkeys(map(str, folders))), recursive
        self._is_outdated = True
        self._stamps: dict[str, Stamp | None] = {}
        self._folders: dict[str, _Names] = {}
        self._sources: dict[str, list[str]] = {}
        self._by_name: dict[str, list[tuple[str, str]]] | None = None
        self._named: dict[str, list[Path]] = {}

    def outdate(self, folders: Collection[str] | None) -> None:
        """These folders, or all, are read even if their times are the same, as they stay on FAT."""
        self._is_outdated = True
        for folder in list(self._stamps) if folders is None else folders:
            self._stamps.pop(folder, None)

    def named(self, name: str) -> Sequence[Path]:
        """Files of this name in any case, build output included."""
        self._refresh()
        if self._by_name is None:
            self._by_name = defaultdict(list)
            for folder, names in self._folders.items():
                for each in names.files:
                    self._by_name[folded(each)].append((folder, each))
        if (name := folded(name)) not in self._named:
            self._named[name] = [Path(*parts) for parts in self._by_name.get(name, ())]
        return self._named[name]

    def sources(self, suffix: str) -> Sequence[str]:
        self._refresh()
        return self._sources.get(suffix, ())

    def _refresh(self) -> None:
        if not self._is_outdated:
            return
        stamps, folders = self._walk()
        self._stamps, self._is_outdated = stamps, False
        if folders != self._folders:
            self._folders, self._by_name, self._named = folders, None, {}
            self._sources = defaultdict(list)
            for folder, names in folders.items():
                prefix = os.path.join(folder, "")  # noqa: PTH118
                for name in names.files if names.holds_source else ():
                    self._sources[name[name.rfind(".") :].lower()].append(prefix + name)

    def _walk(self) -> tuple[dict[str, Stamp | None], dict[str, _Names]]:
        stamps, folders = dict[str, Stamp | None](), dict[str, _Names]()
        pending, seen = deque((folder, True) for folder in self._tops), set(self._tops)
        settled_ns = time.time_ns() - _COARSEST_CLOCK_NS
        while pending:
            checkpoint()
            folder, holds_source = pending.popleft()
            stamp = stamp_of(folder)
            is_same = stamp is not None and self._stamps.get(folder) == stamp
            folders[folder] = self._folders[folder] if is_same else _names_in(folder, holds_source)
            # A second change within one tick of the clock would leave the stamp as it is.
            stamps[folder] = stamp if stamp and stamp[1] < settled_ns else None
            for name in folders[folder].folders if self._recursive else ():
                path = os.path.join(folder, name)  # noqa: PTH118
                if path not in seen and len(seen) < _MAX_FOLDERS:
                    seen.add(path)
                    pending.append((path, holds_source and name.lower() not in _BUILD_OUTPUT))
        return stamps, folders


def _is_foreign(name: str) -> bool:
    return name.startswith(".") or name in _FOREIGN


def _names_in(folder: str, holds_source: bool) -> _Names:
    try:
        with os.scandir(folder) as found:
            entries = list(found)
        files = sorted(entry.name for entry in entries if _is_file(entry))
        folders = sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
    except (OSError, ValueError):
        return _Names([], [], holds_source)
    return _Names(files, [name for name in folders if not _is_foreign(name)], holds_source)


def _is_file(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_file()
    except OSError:  # a link that loops
        return False
