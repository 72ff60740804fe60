"""Compiles byte loops with numba. Only the child process imports this.

Kernels take writable int64, int32, uint8 and bool arrays: a read-only one would compile them a
second time, and mixing uint64 with int64 yields floats. Addresses are therefore held as int64 bits.
A kernel may call those of its own folder and of this one.
"""

import functools
import hashlib
import inspect
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

use_cache = True
"""Holds for the kernels that are imported after it is set. store/worker.py says when it is False."""

_folders: list[Path] = []
_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    return _compiled(function)


def lean_kernel(function: _Function) -> _Function:
    """For one that neither makes nor returns an array. It counts no references, which in a loop over
    records that passes arrays on takes up to ten times as long as the work."""
    return _compiled(function, _nrt=False)  # the option that numba shows for `register_jitable`


def inlined_kernel(function: _Function) -> _Function:
    """A lean one that is copied into its callers. Passing a large tuple of arrays costs more than a small
    kernel's work."""
    return _compiled(function, _nrt=False, forceinline=True)


def _compiled(function: _Function, **options: bool) -> _Function:
    folder = _compiled_folder(Path(inspect.getfile(function)).parent) if use_cache else None
    numba.config.CACHE_DIR = str(folder or "")
    # Without bounds checks a damaged file crashes the process instead of raising IndexError.
    return cast(_Function, numba.njit(boundscheck=True, nogil=True, cache=bool(folder), **options)(function))


def discard_cache() -> None:
    """Of the kernels imported so far."""
    for folder in _folders:
        shutil.rmtree(folder, ignore_errors=True)


@functools.cache
def _compiled_folder(package: Path) -> Path | None:
    """Named after the sources, because numba misses edits to callees in other files."""
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted({*package.glob("*.py"), *Path(__file__).parent.glob("*.py")}):
        text = source.read_bytes()
        if re.search(rb"^@\w*kernel$", text.replace(b"\r", b""), re.MULTILINE):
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
        _folders.append(_past_path_limit(folder))
        return _folders[-1]
    return None


def _past_path_limit(folder: Path) -> Path:
    """numba's file names inside an editor's storage folder can pass Windows' 260 characters."""
    return Path(f"\\\\?\\{folder}") if os.name == "nt" and folder.drive.endswith(":") else folder
