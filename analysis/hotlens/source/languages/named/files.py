"""Which of the workspace's files a recorded path, or a recorded name without one, can mean."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from hotlens.ingest.decoding import decode
from hotlens.source.grouping import best_by, grouped_by
from hotlens.source.paths import folded, recorded_name, recorded_parts, shared_tail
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
_WORD = re.compile(r"\w+")
_MAPPED = 1000  # more than any tail
_LARGEST_SOURCE = 8 * 2**20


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


class Files:
    def __init__(self, workspace: Workspace, suffixes: Collection[str], words: Collection[str]) -> None:
        """`words` are all that `mentioning` will be asked for."""
        self._workspace, self._suffixes, self._words = workspace, suffixes, frozenset(words)
        self._met: set[Path] = set()
        self._listed_at: int | None = None
        self._by_name: dict[str, list[Path]] = {}
        self._by_word: dict[str, set[Path]] | None = None
        self._scanned: dict[Path, tuple[tuple[int, ...], frozenset[str]]] = {}

    def meet(self, path: Path) -> bool:
        """Take in a file that was asked for, though it may lie outside the roots. True if it is new."""
        if path in self._named(path.name):
            return False
        self._met.add(path)
        self._workspace.file_met()
        self._listed_at = None
        return True

    def likeliest(self, recorded: str) -> list[Path]:
        if mapped := self._workspace.path_map.apply(recorded):
            mapped = self._workspace.canonical(mapped)
            whole = len(recorded_parts(str(mapped)))
            return [path for path in self._named(mapped.name) if shared_tail(str(mapped), path) == whole]
        best = best_by(self._named(recorded_name(recorded)), lambda path: shared_tail(recorded, path))
        return [path for path in best if shared_tail(recorded, path) >= _least_tail(recorded)]

    def closeness(self, recorded: str, path: Path) -> int:
        if self._workspace.path_map.apply(recorded):
            return _MAPPED
        return shared_tail(recorded, path)

    def is_vouched(self, recorded: str, path: Path) -> bool:
        """Whether more than the file's name says that it is the recorded one, or no more can."""
        is_in_a_root = not self._workspace.contains(path.parent.parent / path.name)
        return is_in_a_root or self.closeness(recorded, path) >= min(2, len(recorded_parts(recorded)))

    def mentioning(self, words: Collection[str]) -> list[Path]:
        """Without parsing them."""
        self._list()
        if self._by_word is None:
            self._by_word = defaultdict(set)
            for path in (path for paths in self._by_name.values() for path in paths):
                with suppress(OSError):
                    for word in self._scan(path):
                        self._by_word[word].add(path)
        return sorted(set.intersection(*(self._by_word[word] for word in words))) if words else []

    def _scan(self, path: Path) -> frozenset[str]:
        status = path.stat()
        stamp = status.st_mtime_ns, status.st_ctime_ns, status.st_size
        if path not in self._scanned or self._scanned[path][0] != stamp:
            text = decode(path.read_bytes()) if status.st_size <= _LARGEST_SOURCE else ""
            # What a file once declared still counts: functions are bound to the text first seen.
            earlier = self._scanned[path][1] if path in self._scanned else frozenset()
            self._scanned[path] = stamp, earlier | self._words.intersection(_WORD.findall(text))
        return self._scanned[path][1]

    def _named(self, name: str) -> list[Path]:
        self._list()
        return self._by_name.get(folded(name), [])

    def _list(self) -> None:
        if self._listed_at != self._workspace.disk_revision:
            self._listed_at, self._by_word = self._workspace.disk_revision, None
            listed = (path for suffix in self._suffixes for path in self._workspace.sources(suffix))
            paths = dict.fromkeys((*listed, *sorted(self._met)))
            self._by_name = grouped_by(paths, lambda path: folded(path.name))
