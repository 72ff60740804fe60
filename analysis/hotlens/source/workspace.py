"""The user's files: their folders on disk, and the editor's unsaved text on top."""

import errno
import os
import stat
import weakref
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypeVar

from hotlens.checkpoints import checkpoint
from hotlens.ingest.decoding import decode
from hotlens.source.listing import Listing, holds_no_source
from hotlens.source.memos import release
from hotlens.source.paths import PathMap
from hotlens.source.text import SourceText
from hotlens.symbols.archive import ZippedFile, zipped_files

T = TypeVar("T")


@dataclass(eq=False)
class Version:
    """One text of one file. What is derived from it is computed once, for all open traces."""

    text: SourceText
    stored: bytes | None = None  # the file's bytes; None for an editor's buffer
    derived: dict[Callable[[SourceText], Any], Any] = field(default_factory=dict)

    def derive(self, compute: Callable[[SourceText], T]) -> T:
        if compute not in self.derived:
            self.derived.setdefault(compute, compute(self.text))  # a checkpoint may let another be first
        result: T = self.derived[compute]
        return result


class Workspace:
    """Paths given to it may be spelled in any way. Those it lists are canonical: see `canonical`."""

    def __init__(
        self,
        roots: Sequence[Path],
        symbol_paths: Sequence[Path] = (),
        path_map: Mapping[str, str] = MappingProxyType({}),
        lists_roots: bool = True,
    ) -> None:
        """Without `lists_roots`, a file in the roots is found only where its path leads straight to it."""
        self.lists_roots = lists_roots
        base = roots[0] if roots else Path()
        mapped = {prefix: _real(base / os.path.expanduser(to)) for prefix, to in path_map.items()}  # noqa: PTH111
        self.path_map = PathMap(mapped)
        self._spellings = {_real(root): Path(os.path.abspath(root)) for root in roots}  # noqa: PTH100
        self._roots = list(dict.fromkeys([*self._spellings, *mapped.values()]))
        self._symbol_paths = [_real(base / path) for path in symbol_paths]
        self._buffers: dict[Path, Version] = {}
        self._saved: dict[Path, Version] = {}
        self._listings: dict[tuple[tuple[Path, ...], bool], Listing] = {}
        self._contained: dict[Path, bool] = {}
        self._zipped: dict[Path, dict[str, list[ZippedFile]]] = {}
        self._shared: dict[Callable[[Workspace], Any], Any] = {}
        self._kept: dict[Path, dict[Callable[[], Any], Any]] = {}
        self.disk_revision = 0  # rises when files change on disk
        self.revision = 0  # rises with any change

    @property
    def roots(self) -> list[Path]:
        """As they really are, and as the user spelled them."""
        return [*self._roots, *self._spellings.values()]

    def set_buffer(self, path: Path, text: str) -> None:
        path = self.canonical(path)
        known = self._buffers.get(path)
        if known is None or known.text.original != text:
            self._buffers[path] = version = Version(SourceText(text))
            weakref.finalize(version, release, version.derived.values())
            self.revision += 1

    def drop_buffer(self, path: Path) -> None:
        path = self.canonical(path)
        release(self._kept.pop(path, {}).values())
        if self._buffers.pop(path, None):
            self.revision += 1

    def files_changed(self, paths: Collection[Path] = ()) -> None:
        """Others than these may have changed too."""
        folders = {str(_real(path.parent)) for path in paths} or None
        for listing in self._listings.values():
            listing.outdate(folders)
        self._zipped.clear()
        self.disk_revision += 1
        self.revision += 1

    def file_met(self) -> None:
        """A language has taken in a file that the listings lack."""
        self.revision += 1

    def text(self, path: Path) -> str:
        return self.current(self.canonical(path)).text.original

    def canonical(self, path: Path) -> Path:
        """One name for a file, however its folder is reached."""
        return _real(path.parent) / path.name

    def as_given(self, path: Path) -> Path:
        """A canonical path under its root as the user spelled it, which is how the editor knows it."""
        for root, spelling in self._spellings.items():
            if root != spelling and path.is_relative_to(root):
                return spelling / path.relative_to(root)
        return path

    def relative(self, path: Path) -> str:
        """As people name a file: from its root, with forward slashes."""
        path = self.canonical(path)
        root = next((root for root in self._roots if path.is_relative_to(root)), None)
        return (path.relative_to(root) if root else path).as_posix()

    def current(self, path: Path) -> Version:
        buffer = self._buffers.get(path)
        if buffer is None:
            return self.saved(path)
        saved = self._saved.get(path)
        # An opened but unchanged file need not be parsed a second time.
        return saved if saved and saved.text.original == buffer.text.original else buffer

    def saved(self, path: Path) -> Version:
        checkpoint()
        if not stat.S_ISREG(path.stat().st_mode):  # reading a pipe would never end
            raise OSError(errno.EINVAL, "Not a regular file", str(path))
        content = path.read_bytes()
        if path not in self._saved or self._saved[path].stored != content:
            self._saved[path] = Version(SourceText(decode(content)), content)
        return self._saved[path]

    def known_of_saved(self, path: Path, compute: Callable[[SourceText], T]) -> T | None:
        """What has already been derived from the file as it was last read."""
        return self._saved[path].derived.get(compute) if path in self._saved else None

    def buffers(self, suffix: str) -> dict[Path, Version]:
        return {path: buffer for path, buffer in self._buffers.items() if path.suffix.lower() == suffix}

    def contains(self, path: Path) -> bool:
        """Whether the file lies where the roots are searched for source."""
        if path not in self._contained:
            self._contained[path] = any(
                path.is_relative_to(root) and not holds_no_source(path.relative_to(root).parts[:-1])
                for root in self._roots
            )
        return self._contained[path]

    def is_copy(self, path: Path) -> bool:
        """Whether the file is in the roots, but under build output or other people's code."""
        return any(path.is_relative_to(root) for root in self._roots) and not self.contains(path)

    def under_roots(self, parts: Sequence[str]) -> list[Path]:
        """The files at this relative path in each root, even in folders that listings leave out."""
        return [path for root in self._roots if os.path.isfile(path := root.joinpath(*parts))]  # noqa: PTH113

    @property
    def files(self) -> Listing:
        """Those in the roots."""
        return self.listing(self._roots if self.lists_roots else ())

    def listing(self, folders: Sequence[Path], recursive: bool = True) -> Listing:
        key = tuple(folders), recursive
        if key not in self._listings:
            self._listings[key] = Listing(folders, recursive)
        return self._listings[key]

    def symbol_files(self, name: str, trace_path: Path) -> list[Path | ZippedFile]:
        """Files of this name beside the trace, in the roots, under the symbol paths and in its zip."""
        return self.symbol_files_of([name], trace_path)[name]

    def symbol_files_of(self, names: Iterable[str], trace_path: Path) -> dict[str, list[Path | ZippedFile]]:
        """The same for many names, such as all the modules of a machine."""
        if trace_path not in self._zipped:
            self._zipped[trace_path] = zipped_files(trace_path)
        zipped, beside = self._zipped[trace_path], self.listing([_real(trace_path.parent)], recursive=False)
        roots, symbol_paths = self.files, self.listing(self._symbol_paths)
        given = [(path.name.casefold(), path) for path in self._symbol_paths if path.is_file()]
        return {
            name: [
                *beside.named(name),
                *roots.named(name),
                *(path for folded, path in given if folded == name.casefold()),
                *symbol_paths.named(name),
                *zipped.get(name.casefold(), ()),
            ]
            for name in names
        }

    def kept(self, path: Path, create: Callable[[], T]) -> T:
        """The one `create()` of a file, which lasts through its edits until the editor closes it."""
        kept = self._kept.setdefault(path, {})
        if create not in kept:
            kept[create] = create()
        result: T = kept[create]
        return result

    def shared(self, create: Callable[["Workspace"], T]) -> T:
        """The one `create(self)` of this workspace: a language's state that no trace owns."""
        if create not in self._shared:
            self._shared[create] = create(self)
        result: T = self._shared[create]
        return result


def _real(path: Path) -> Path:
    # Unlike Path.resolve before Python 3.13, this does not raise on a link that loops.
    return Path(os.path.realpath(path))
