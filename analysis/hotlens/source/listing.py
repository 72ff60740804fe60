"""One walk over some folders, kept for look-ups by name and by suffix."""

import os
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from pathlib import Path

from hotlens.source.paths import folded

_BUILD_OUTPUT = frozenset({"bin", "obj"})
_FOREIGN = frozenset({"node_modules", "__pycache__"})
_MAX_FOLDERS = 100_000  # someone will open their home folder, or the root of a disk


def holds_no_source(folders: Iterable[str]) -> bool:
    """Whether files below these folder names are copies, build output or other people's code."""
    return any(_is_foreign(name) or name.lower() in _BUILD_OUTPUT for name in folders)


class Listing:
    """Symbolic links to folders are not followed, so a file is listed once and the walk ends."""

    def __init__(self, folders: Sequence[Path], recursive: bool = True) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._sources: dict[str, list[str]] = defaultdict(list)
        pending = deque((str(folder), True) for folder in folders)
        seen = {folder for folder, _ in pending}
        while pending:
            folder, holds_source = pending.popleft()
            for name, path, is_folder in _entries(folder):
                if not is_folder:
                    self._by_name[folded(name)].append(path)
                    if holds_source:
                        self._sources[name[name.rfind(".") :].lower()].append(path)
                elif recursive and path not in seen and len(seen) < _MAX_FOLDERS and not _is_foreign(name):
                    seen.add(path)
                    pending.append((path, holds_source and name.lower() not in _BUILD_OUTPUT))

    def named(self, name: str) -> list[Path]:
        """Files of this name in any case, build output included."""
        return [Path(path) for path in self._by_name.get(folded(name), ())]

    def sources(self, suffix: str) -> list[Path]:
        return [Path(path) for path in self._sources.get(suffix, ())]


def _is_foreign(name: str) -> bool:
    return name.startswith(".") or name in _FOREIGN


def _entries(folder: str) -> list[tuple[str, str, bool]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(
                (entry.name, entry.path, entry.is_dir(follow_symlinks=False))
                for entry in entries
                if entry.is_dir(follow_symlinks=False) or _is_file(entry)
            )
    except (OSError, ValueError):
        return []


def _is_file(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_file()
    except OSError:  # a link that loops
        return False
