"""Reads symbol files for a cached trace, and derives the trace with their names. Both are cached.

The work is a child's: the call trees are rebuilt with numba, and the demanglers are compiled code.
The recording itself is never read again.
"""

import functools
import json
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from hotlens.model.trace import Trace
from hotlens.progress import Progress
from hotlens.store import cache
from hotlens.store.cache_file import is_sound, write_trace
from hotlens.store.children import run_child
from hotlens.store.file_version import file_version
from hotlens.store.loading import cached_trace
from hotlens.store.readings import RANK_OF_OUTCOME, Verdict, read_verdict, write_whole
from hotlens.symbols.archive import ZippedFile
from hotlens.symbols.native.search import SymbolFile


class Reading(NamedTuple):
    module: int
    path: str
    member: str  # of the zip at `path`, or empty
    entry: str  # its name in the cache, which changes with the file
    verdict: Verdict

    @property
    def file(self) -> SymbolFile:
        return ZippedFile(Path(self.path), self.member) if self.member else Path(self.path)

    @property
    def rank(self) -> int:
        return RANK_OF_OUTCOME.get(self.verdict.outcome, 0)


class Overlays:
    """`identity` is the trace's fingerprint. Methods raise OSError or HotlensError if the work fails."""

    def __init__(
        self, trace: Trace, identity: str, recorded_ns: int, progress: Progress, cancel: threading.Event
    ) -> None:
        self._trace, self._identity, self._recorded_ns = trace, identity, recorded_ns
        self._progress, self._cancel = progress, cancel
        self._folder = cache.cache_folder("names")
        self._kept_list = self._folder / f"{identity}.json"

    def read(self, files: Mapping[int, Sequence[SymbolFile]]) -> list[Reading]:
        """Of each module's files in order, up to the first that names it."""
        versions = functools.cache(_version)  # one zip may hold them all
        entries = {
            (module, file): self._entry(module, file, versions) for module in files for file in files[module]
        }

        def known(module: int) -> tuple[list[Reading], list[tuple[str, str, str]]]:
            readings, unread = [], []
            for file in files[module]:
                place = (str(file.archive), file.member) if isinstance(file, ZippedFile) else (str(file), "")
                entry = self._folder / entries[module, file]
                if (verdict := read_verdict(entry)) is None:
                    unread.append((*place, str(entry)))
                    continue
                cache.mark_used(entry)
                readings.append(Reading(module, *place, entry.name, verdict))
                if readings[-1].rank:
                    break
            return readings, unread

        found = {module: known(module) for module in files}
        if unread := [(module, listed) for module, (_, listed) in found.items() if listed]:
            self._run({"read": unread, "recorded_ns": self._recorded_ns}, cache.partial_in(self._folder))
            found = {module: known(module) for module in files}
            cache.trim("names", keep=self._kept_list)
        readings = [reading for listed, _ in found.values() for reading in listed]
        for reading in readings:
            if reading.verdict.outcome == "inaccessible":  # a linker may have had it locked
                (self._folder / reading.entry).unlink(missing_ok=True)
        return readings

    def apply(self, readings: Sequence[Reading]) -> Trace:
        job = {"apply": [(each.module, str(self._folder / each.entry)) for each in readings]}
        self._progress("Naming native code", 0.9)
        name = cache.name_for([each.entry for each in readings], cache.ENTRY_SUFFIX)
        named = cached_trace(
            name, lambda output: self._run({**job, "key": name}, output), self._progress, self._cancel
        )
        kept = {each.module: each for each in (*self._kept(), *readings) if each.verdict.outcome != "exports"}
        write_whole(self._kept_list, json.dumps(list(kept.values())).encode())
        return named

    def outlived(self) -> list[Reading]:
        """The names from files that have changed or gone since, as a rebuild makes them."""
        versions = functools.cache(_version)
        return [
            each._replace(verdict=each.verdict._replace(detail="it has changed or gone since"))
            for each in self._kept()
            if self._entry(each.module, each.file, versions) != each.entry
            and read_verdict(self._folder / each.entry)
        ]

    def _kept(self) -> list[Reading]:
        try:
            rows = json.loads(self._kept_list.read_bytes())
            return [Reading(row[0], row[1], row[2], row[3], Verdict(*row[4])) for row in rows]
        except (OSError, ValueError, TypeError, LookupError):
            return []

    def _entry(self, module: int, file: SymbolFile, versions: Callable[[Path], object]) -> str:
        version = versions(file.archive if isinstance(file, ZippedFile) else file)
        return cache.name_for((self._identity, module, str(file), version), ".names")

    def _run(self, job: dict[str, Any], output: Path) -> bytes | None:
        spare = cache.partial_in(self._folder)
        base = cache.cache_root() / "traces" / self._identity
        try:
            if not is_sound(base, self._identity):  # trimmed from the cache while we had it open
                with cache.create(base := spare) as file:
                    write_trace(self._trace, file, self._identity)
            job |= {
                "task": "symbol_job",
                "output": str(output),
                "trace": str(base),
                "trace_key": self._identity,
            }
            return run_child(job, self._progress, self._cancel)
        finally:
            cache.remove(spare)


def _version(path: Path) -> object:
    with suppress(OSError):
        return file_version(path) if path.is_file() else None
    return None
