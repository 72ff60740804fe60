"""The formats that hotlens reads, told apart by content. Each package in hotlens.formats is one."""

import functools
import importlib
import pkgutil
from pathlib import Path
from typing import NamedTuple

from hotlens import formats
from hotlens.errors import TraceError
from hotlens.ingest.recording import Format, Recording
from hotlens.model.trace import Trace
from hotlens.store.other_kinds import has_other_signature, kind_of

_BINARY = ("etl", "nettrace", "pprof")  # tried first, which spares them the search for a text encoding


class KnownFormat(NamedTuple):
    format: Format
    package: str

    def read(self, recording: Recording) -> Trace:
        """Loads numba, so only the child process calls it."""
        trace: Trace = importlib.import_module(f"{self.package}.reader").read(recording)
        return trace

    def specimen(self) -> bytes:
        content: bytes = importlib.import_module(f"{self.package}.specimen").specimen()
        return content


@functools.cache
def known_formats() -> list[KnownFormat]:
    packages = sorted(found.name for found in pkgutil.iter_modules(formats.__path__, f"{formats.__name__}."))
    known = [KnownFormat(importlib.import_module(package).FORMAT, package) for package in packages]
    return sorted(known, key=lambda each: each.format.is_last_resort)


def find_format(head: bytes) -> KnownFormat | None:
    if not head or has_other_signature(head):
        return None
    in_order = sorted(known_formats(), key=lambda each: not each.package.endswith(_BINARY))
    found = next((each for each in in_order if each.format.matches(head)), None)
    # Other tools' text can pass for a format that has no signature.
    return None if found and found.format.is_last_resort and kind_of(head) else found


def require_format(head: bytes, path: Path, is_gzip: bool) -> KnownFormat:
    if found := find_format(head):
        return found
    if kind := kind_of(head):
        raise TraceError(kind.refusal(path, is_gzip))
    known = ", ".join(each.format.description for each in known_formats())
    raise TraceError(f"it is no trace that hotlens reads ({known})" if head else "it is empty")
