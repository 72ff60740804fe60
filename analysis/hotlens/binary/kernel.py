"""Compiles byte loops with numba. Only the child process imports this.

Kernels take writable int64, int32, uint8 and bool arrays: a read-only one would compile them a
second time, and mixing uint64 with int64 yields floats. Addresses are therefore held as int64 bits.
A kernel may call those of its own folder and of this one.
"""

import functools
import hashlib
import inspect
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_NEWEST_CHECKED_NUMBA = (0, 68)

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    return _compiled(function)


def lean_kernel(function: _Function) -> _Function:
    """For one that neither makes nor returns an array. It counts no references, which in a loop over
    records that passes arrays on takes up to ten times as long as the work."""
    return _compiled(function, _nrt=False)


def _compiled(function: _Function, **options: bool) -> _Function:
    folder = _compiled_folder(Path(inspect.getfile(function)).parent)
    numba.config.CACHE_DIR = str(folder or "")
    # Without bounds checks a damaged file crashes the process instead of raising IndexError.
    dispatcher = numba.njit(boundscheck=True, nogil=True, **options)(function)
    if folder is not None:
        dispatcher._cache = _ForgivingCache(function)  # as `cache=True` does
    return cast(_Function, dispatcher)


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """With numba's own, a damaged file or a full disk would fail every load."""

    def load_overload(self, signature: object, context: object) -> object:
        try:
            if numba.version_info.short > _NEWEST_CHECKED_NUMBA:
                return super().load_overload(signature, context)
            # numba's own first imports all that compiling may need, which takes a fifth of a second.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *compiled: object) -> None:
        with suppress(Exception):
            super().save_overload(*compiled)


@functools.cache
def _compiled_folder(package: Path) -> Path | None:
    """Named after the sources, because numba misses edits to callees in other files."""
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted({*package.glob("*.py"), *Path(__file__).parent.glob("*.py")}):
        text = source.read_bytes()
        if b"@kernel" in text or b"@lean_kernel" in text:
            digest.update(text)
    name = f"kernels-{digest.hexdigest()[:12]}"
    for parent in (package / "__pycache__", platformdirs.user_cache_path("hotlens", False) / package.name):
        folder = parent / name
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        for outdated in parent.glob("kernels-*"):
            if outdated != folder:
                shutil.rmtree(outdated, ignore_errors=True)
        return _past_path_limit(folder)
    return None


def _past_path_limit(folder: Path) -> Path:
    """numba's file names inside an editor's storage folder can pass Windows' 260 characters."""
    return Path(f"\\\\?\\{folder}") if os.name == "nt" and folder.drive.endswith(":") else folder
