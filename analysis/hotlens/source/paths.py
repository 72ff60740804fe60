"""Paths recorded on another machine. They are compared with local ones and never opened."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote


def folded(name: str) -> str:
    """As names are compared: Windows ignores case, and macOS may store an accent apart from its letter."""
    return unicodedata.normalize("NFC", name.casefold())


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


class PathMap:
    """The user's own mapping from recorded prefixes to local folders. The longest prefix wins."""

    def __init__(self, folders: Mapping[str, Path]) -> None:
        self._rules = sorted(
            ((_folded(recorded_parts(prefix)), folder) for prefix, folder in folders.items()),
            key=lambda rule: -len(rule[0]),
        )

    def apply(self, recorded: str) -> Path | None:
        parts = recorded_parts(recorded)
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
