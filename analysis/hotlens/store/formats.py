"""The formats that hotlens reads, told apart by content. Each package in hotlens.formats is one."""

import functools
import importlib
import pkgutil
from collections.abc import Callable
from typing import NamedTuple

from hotlens import formats
from hotlens.errors import TraceError
from hotlens.ingest.recording import Format, Recording
from hotlens.model.trace import Trace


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


_REFUSALS: tuple[tuple[Callable[[bytes], bool], str], ...] = (
    (lambda head: not head, "it is empty"),
    (
        lambda head: head[4:].startswith(b"!FastSerialization.1") and b"Trace" in head[:64],
        "it is in the .netperf format of .NET Core 2, which hotlens does not read; "
        "record a .nettrace on .NET Core 3.0 or later",
    ),
    (
        lambda head: head.startswith(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
        "it is a compound file, which hotlens does not read; if it is a .diagsession, "
        "unpack it with VSDiagnostics.exe expandDiagSession and open the .etl inside",
    ),
    (
        lambda head: head.startswith(b"version https://git-lfs"),
        "it is a Git LFS pointer, not the trace itself; run git lfs pull",
    ),
)


def find_format(head: bytes) -> KnownFormat | None:
    if known_refusal(head):
        return None
    return next((each for each in known_formats() if each.format.matches(head)), None)


def known_refusal(head: bytes) -> str | None:
    return next((reason for matches, reason in _REFUSALS if matches(head)), None)


def require_format(head: bytes) -> KnownFormat:
    found = find_format(head)
    if found is None:
        known = ", ".join(each.format.description for each in known_formats())
        raise TraceError(known_refusal(head) or f"it is no trace that hotlens reads ({known})")
    return found
