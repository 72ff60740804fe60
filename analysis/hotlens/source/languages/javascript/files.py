"""Which local file a recorded URL or path stands for. It is only compared, and never opened as it stands."""

import re
from os.path import isfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from hotlens.source.paths import Namesakes, folded, recorded_name, recorded_parts, shared_tail
from hotlens.source.workspace import Workspace
from hotlens.symbols.archive import ZippedFile

_BUNDLER = re.compile(r"(?:webpack(?:-internal)?|turbopack|rollup|ng)://[^/]*/(?:\([\w-]+\)/|\[project\]/)?")
_ORIGIN = re.compile(r"(?!file:)[a-z][\w+.-]+://[^/]*")
_ABSOLUTE = re.compile(r"[\\/]|[A-Za-z]:[\\/]|[a-z][\w+.-]+:/")
_PACKAGES = "node_modules"
_SERVED_FROM = {"_next": ".next"}


def path_of(url: str) -> str:
    if url.startswith("file:") or _ORIGIN.match(url):
        url = re.split(r"[?#]", url)[0]
    prefix = _BUNDLER.match(url) or _ORIGIN.match(url)
    return f"/{unquote(url[prefix.end() :])}" if prefix else url


def is_of_bundler(url: str) -> bool:
    """In development, bundlers run each compiled module under such a URL."""
    return _BUNDLER.match(url) is not None


def resolve(url: str, base: str) -> str:
    """The path of a URL that was found in the file at `base`."""
    if _ABSOLUTE.match(url):
        return path_of(url)
    return "/".join(("", *recorded_parts(base)[:-1], unquote(url.partition("?")[0])))


class _Named(NamedTuple):
    revision: int
    listed: list[Path | ZippedFile]
    all: Namesakes
    outside_packages: Namesakes


class Files:
    def __init__(self, workspace: Workspace, trace_path: Path) -> None:
        self._workspace, self._trace_path = workspace, trace_path
        self._met: dict[str, set[Path]] = {}
        self._wanted: set[str] = set()
        self._by_name: dict[str, _Named] = {}

    def meet(self, path: Path) -> bool:
        """Take in a file that the user has opened. Returns whether that may change an earlier answer.

        Listings leave out dependencies, hidden folders and whatever lies beyond the roots.
        """
        name = folded(path.name)
        if path in self._met.get(name, ()) or path in self._named(name).all.closest(str(path)).paths:
            return False
        self._met.setdefault(name, set()).add(path)
        del self._by_name[name]
        self._workspace.file_met()
        return name in self._wanted

    def find(self, recorded: str) -> list[Path]:
        """The files that fit best. There are several only if they fit equally well."""
        mapped = self._workspace.path_map.apply(recorded)
        if mapped and isfile(mapped):  # noqa: PTH113 (Path.is_file can raise)
            return [self._workspace.canonical(mapped)]
        if unlisted := self._where_unlisted(recorded):
            return unlisted
        name, parts = recorded_name(recorded), recorded_parts(recorded)
        self._wanted.add(name)
        if _PACKAGES not in parts:
            return self._named(name).outside_packages.closest(recorded).paths
        # A dependency's index.js is not the user's, but a workspace may be that very package.
        found = self._named(name).all.closest(recorded)
        return found.paths if found.shared >= parts[::-1].index(_PACKAGES) else []

    def is_beside_script(self, source_map: Path) -> bool:
        """Whether the map lies next to a script that it is named after, and so belongs to that."""
        return isfile(source_map.with_suffix(""))  # noqa: PTH113

    def has_map(self, script: Path) -> bool:
        """Whether one that is named after it lies next to it."""
        return isfile(f"{script}.map")  # noqa: PTH113

    def predates_trace(self, recorded: str, path: Path) -> bool:
        """Whether this is the very file that ran, and it was last written before the trace."""
        return _is_very_file(recorded, path) and _is_older(path, self._trace_path)

    def postdates_trace(self, recorded: str, path: Path) -> bool:
        return _is_very_file(recorded, path) and not _is_older(path, self._trace_path)

    def went_into(self, source: Path, generated: Path, recorded: str) -> bool:
        """Whether the source is unchanged since the very file that ran was built."""
        return (
            source != generated and self.predates_trace(recorded, generated) and _is_older(source, generated)
        )

    def fit(self, recorded: str, path: Path) -> int:
        """Higher is better."""
        mapped = self._workspace.path_map.apply(recorded)
        return 1000 if mapped and self._workspace.canonical(mapped) == path else shared_tail(recorded, path)

    def _where_unlisted(self, recorded: str) -> list[Path]:
        """Frameworks build into folders such as .next, which listings leave out. Only the roots are tried."""
        parts = tuple(_SERVED_FROM.get(part, part) for part in recorded_parts(recorded))
        hidden = [at for at, part in enumerate(parts[:-1]) if part.startswith(".")]
        starts = len(parts) if not self._workspace.lists_roots else hidden[-1] + 1 if hidden else 0
        if _PACKAGES in parts:
            return []
        # On Windows a part with a drive letter would replace the root.
        tails = (parts[at:] for at in range(starts) if not any(":" in part for part in parts[at:]))
        return next(filter(None, map(self._workspace.under_roots, tails)), [])

    def _named(self, name: str) -> _Named:
        known, revision = self._by_name.get(name), self._workspace.disk_revision
        if known is None or known.revision != revision:
            listed = self._workspace.symbol_files(name, self._trace_path)
            if known is None or known.listed != listed:
                found = {*(path for path in listed if isinstance(path, Path)), *self._met.get(name, ())}
                paths = sorted(found, key=lambda path: path.parts)
                own = [path for path in paths if _PACKAGES not in path.parts]
                known = _Named(revision, listed, Namesakes(paths), Namesakes(own))
            known = self._by_name[name] = known._replace(revision=revision)
        return known


def _is_very_file(recorded: str, path: Path) -> bool:
    return shared_tail(recorded, path) >= len(path.parts) - 1


def _is_older(path: Path, other: Path) -> bool:
    try:
        return path.stat().st_mtime <= other.stat().st_mtime
    except OSError:
        return False
