"""Where compiled kernels are kept. Importing this loads no numba, whose settings it has to choose first.

Each package's kernels have a folder that is named after their sources, and nothing in it depends on a path
or on a file's time. So the kernels that an extension ships hold wherever it is unpacked. They are never
written to: they are copied to a working folder, in which numba may add others.
"""

import functools
import hashlib
import inspect
import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

SHIPPED = Path(__file__).parents[1] / "compiled"
"""Exists only in an extension that was packaged with its readers."""

_working_folders: list[Path] = []


def set_numba_variables() -> None:
    """Before numba is imported. A user's own are for other programs, and could turn off bounds checks."""
    for name in [name for name in os.environ if name.startswith("NUMBA_")]:
        del os.environ[name]
    if SHIPPED.is_dir():
        os.environ["NUMBA_CPU_NAME"] = "generic"


class Locator:
    """Tells numba where one kernel is kept, as its NUMBA_CACHE_LOCATOR_CLASSES provides for."""

    def __init__(self, folder: Path, line: int) -> None:
        self._folder, self._line = folder, line

    @classmethod
    def from_function(cls, function: Callable[..., Any], _file: str) -> "Locator | None":
        folder = folder_of(function)
        return cls(folder, function.__code__.co_firstlineno) if folder else None

    def get_cache_path(self) -> str:
        """numba's file names inside an editor's storage folder can pass Windows' 260 characters."""
        return f"\\\\?\\{self._folder}" if self._folder.drive.endswith(":") else str(self._folder)

    def ensure_cache_path(self) -> None:
        if self._folder.parent == SHIPPED:
            raise PermissionError("shipped kernels are not written to")
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        return self._folder.name

    def get_disambiguator(self) -> str:
        return str(self._line)


def folder_of(function: Callable[..., Any]) -> Path | None:
    return _folder(Path(inspect.getfile(function)).parent, function.__module__.rpartition(".")[0])


def discard() -> None:
    """The kernels that were imported so far."""
    for folder in _working_folders:
        shutil.rmtree(folder, ignore_errors=True)


@functools.cache
def _folder(package: Path, package_name: str) -> Path | None:
    name = f"kernels-{_digest(package)}"
    for parent in (package / "__pycache__", platformdirs.user_cache_path("hotlens", False) / package_name):
        folder = parent / name
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # Not with tempfile, which on Windows tries almost for ever in a folder that refuses new files.
            (probe := folder / os.urandom(8).hex()).touch()
            with suppress(OSError):  # a virus scanner may hold it
                probe.unlink()
            _copy_missing(SHIPPED / name, folder)
        except OSError:
            continue
        for outdated in parent.glob("kernels-*"):
            if outdated != folder:
                shutil.rmtree(outdated, ignore_errors=True)
        _working_folders.append(folder)
        return folder
    return SHIPPED / name if (SHIPPED / name).is_dir() else None


def _digest(package: Path) -> str:
    """Of all sources that its kernels may call, because numba misses edits to callees in other files."""
    import numba

    digest = hashlib.sha256(f"{numba.__version__} {numba.config.CPU_NAME}".encode())
    for source in sorted({*package.glob("*.py"), *Path(__file__).parent.glob("*.py")}):
        digest.update(_text_if_with_kernels(source))
    return digest.hexdigest()[:12]


@functools.cache
def _text_if_with_kernels(source: Path) -> bytes:
    text = source.read_bytes()
    return text if re.search(rb"^@\w*kernel$", text.replace(b"\r", b""), re.MULTILINE) else b""


def _copy_missing(shipped: Path, folder: Path) -> None:
    """A kernel's index comes after its code, and each file is whole, since another process may be reading."""
    for index in shipped.glob("*.nbi"):
        if not (folder / index.name).exists():
            for file in (*shipped.glob(f"{index.stem}.*.nbc"), index):
                partial = folder / os.urandom(8).hex()
                try:
                    shutil.copyfile(file, partial)
                    partial.replace(folder / file.name)
                finally:
                    partial.unlink(missing_ok=True)
