"""Paths recorded on another machine. They are compared with local ones and never opened."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from hotlens.source.grouping import grouped_by


def folded(name: str) -> str:
    """As names are compared: Windows ignores case, and macOS may store an accent apart from its letter."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name.casefold())


def recorded_parts(recorded: str) -> tuple[str, ...]:
    """The folders and name of a path from any system, or of a file URL."""
    if recorded.lower().startswith("file:"):
        recorded = unquote(recorded[len("file:") :])
    parts: list[str] = []
    for part in re.split(r"[\\/]+", recorded):
        if part == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    return tuple(parts)


def recorded_name(recorded: str) -> str:
    """The file's name, in the form that names are compared in."""
    return folded("".join(recorded_parts(recorded)[-1:]))


def shared_tail(recorded: str, local: Path) -> int:
    """How many trailing parts the two paths share. Case is ignored: either may be from Windows."""
    count = 0
    for theirs, ours in zip(reversed(recorded_parts(recorded)), reversed(local.parts), strict=False):
        if folded(theirs) != folded(ours):
            break
        count += 1
    return count


class Namesakes:
    """Local files of one name, sorted by their folders only as far as they are asked about."""

    def __init__(self, paths: list[Path], shared: int = 1) -> None:
        self.paths, self.shared = paths, shared  # how many trailing parts they have in common

    def closest(self, recorded: str) -> "Namesakes":
        """Those with the greatest `shared_tail`."""
        found = self
        for part in reversed(recorded_parts(recorded)[:-1]):
            if (closer := found._by_folder.get(folded(part))) is None:
                break
            found = closer
        return found

    @cached_property
    def _by_folder(self) -> dict[str, "Namesakes"]:
        deeper = (path for path in self.paths if len(path.parts) > self.shared)
        groups = grouped_by(deeper, lambda path: folded(path.parts[-self.shared - 1]))
        return {folder: Namesakes(paths, self.shared + 1) for folder, paths in groups.items()}


class PathMap:
    """The user's own mapping from recorded prefixes to local folders. The longest prefix wins."""

    def __init__(self, folders: Mapping[str, Path]) -> None:
        self._rules = sorted(
            ((_folded(recorded_parts(prefix)), folder) for prefix, folder in folders.items()),
            key=lambda rule: -len(rule[0]),
        )

    def __bool__(self) -> bool:
        return bool(self._rules)

    def apply(self, recorded: str) -> Path | None:
        parts = recorded_parts(recorded) if self._rules else ()
        for prefix, folder in self._rules:
            rest = parts[len(prefix) :]
            # On Windows a part with a drive letter would replace the folder.
            if _folded(parts[: len(prefix)]) == prefix and not any(":" in part for part in rest):
                return folder.joinpath(*rest)
        return None


def is_within(path: Path, folder: Path) -> bool:
    """Whether the path is the folder or lies below it, ignoring case."""
    return _folded(path.parts[: len(folder.parts)]) == _folded(folder.parts)


def _folded(parts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(folded, parts))
