"""Which of the workspace's files a recorded path, or a recorded name without one, can mean."""

import hashlib
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from hotlens.source.grouping import grouped_by
from hotlens.source.paths import Namesakes, folded, recorded_name, recorded_parts
from hotlens.source.text import stored_forms
from hotlens.source.workspace import Version, Workspace

_LIBRARY_SOURCE = re.compile(
    r"/(site-packages|dist-packages|lib/python[\d.]+|python\d+/lib|usr/include|rustc|\.cargo|pkg/mod|go/src"
    r"|program files[^/]*)/"
)
_SYSTEM_MODULE = re.compile(
    r"\[(?!jit\])|(/usr)?/(lib\w*|s?bin)/|/system/|.*/windows/(system32|syswow64|winsxs)/|/systemroot/"
    r"|(libc|libm|libpthread|libstdc\+\+|ld)[-.]|(vmlinux|kernel|ntdll|kernel32|kernelbase|ntoskrnl|ucrtbase)$"
)
_MAPPED = 1000  # more than any tail


def _plain(recorded: str) -> str:
    return recorded.replace("\\", "/").lower()


def _least_tail(recorded: str) -> int:
    """A library's file must share a folder that tells, and every Rust crate has a `src/lib.rs`."""
    if not (library := _LIBRARY_SOURCE.search(_plain(recorded))):
        return 1
    inside = _plain(recorded)[library.end() :].split("/")[::-1]
    return inside.index("src") + 2 if "src" in inside else 2


def is_system_module(path: str) -> bool:
    """The `read` of libc or of the kernel is not the workspace's."""
    return _SYSTEM_MODULE.match(_plain(path)) is not None


def has_checksum(version: Version, checksum: str) -> bool | None:
    """None if it cannot be told. Line endings and the encoding do not count."""
    algorithm, _, expected = checksum.partition(":")
    if algorithm not in ("md5", "sha1", "sha256"):
        return None
    forms = (version.stored or b"", *stored_forms(version.text.original))
    return any(hashlib.new(algorithm, form, usedforsecurity=False).hexdigest() == expected for form in forms)


class Likeliest(NamedTuple):
    """The files that a recorded path fits best, which are all that end as it does."""

    paths: Sequence[Path] = ()
    tail: tuple[str, ...] = ()
    closeness: int = 0


class Files:
    def __init__(self, workspace: Workspace, suffixes: Collection[str]) -> None:
        self._workspace, self._suffixes = workspace, suffixes
        self._met: set[Path] = set()
        self._listed_at: int | None = None
        self._paths: list[str] = []
        self._by_name: dict[str, list[str]] | None = None
        self._namesakes: dict[str, Namesakes] = {}

    @property
    def paths(self) -> Sequence[str]:
        """The same list until files of this language come or go."""
        if self._listed_at != self._workspace.disk_revision:
            listed = [path for suffix in self._suffixes for path in self._workspace.files.sources(suffix)]
            paths = list(dict.fromkeys((*listed, *map(str, sorted(self._met))))) if self._met else listed
            if paths != self._paths:
                self._paths, self._by_name, self._namesakes = paths, None, {}
            self._listed_at = self._workspace.disk_revision
        return self._paths

    def meet(self, path: Path) -> bool:
        """Take in a file that was asked for, though it may lie outside the roots. True if it is new."""
        if path in self._met or path in self._named(path.name).closest(str(path)).paths:
            return False
        self._met.add(path)
        self._workspace.file_met()
        self._listed_at = None
        return True

    def likeliest(self, recorded: str) -> Likeliest:
        mapped = self._workspace.path_map.apply(recorded)
        wanted = str(self._workspace.canonical(mapped)) if mapped else recorded
        parts, found = recorded_parts(wanted), self._named(recorded_name(wanted)).closest(wanted)
        least = len(Path(wanted).parts) - 1 if mapped else _least_tail(recorded)  # all but the root or drive
        if not found.paths or found.shared < least:
            return Likeliest()
        tail = tuple(map(folded, parts[-found.shared :]))
        return Likeliest(found.paths, tail, _MAPPED if mapped else found.shared)

    def is_vouched(self, recorded: str, path: Path) -> bool:
        """Whether more than the name says that one of the likeliest is the recorded file, or no more can."""
        is_in_a_root = not self._workspace.contains(path.parent.parent / path.name)
        return is_in_a_root or self.likeliest(recorded).closeness >= min(2, len(recorded_parts(recorded)))

    def _named(self, name: str) -> Namesakes:
        paths, name = self.paths, folded(name)
        if self._by_name is None:
            self._by_name = grouped_by(paths, lambda path: folded(path.rpartition(os.sep)[2]))
        if name not in self._namesakes:
            self._namesakes[name] = Namesakes([Path(path) for path in self._by_name.get(name, ())])
        return self._namesakes[name]
