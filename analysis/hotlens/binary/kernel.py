"""Compiles byte loops with numba. Only the child process imports this.

Kernels take writable int64, int32, uint8 and bool arrays: a read-only one would compile them a
second time, and mixing uint64 with int64 yields floats. Addresses are therefore held as int64 bits.
A kernel may call those of its own folder and of this one.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from hotlens.binary.kernel_cache import Locator, folder_of

use_cache = True
"""Holds for the kernels that are imported after it is set. store/worker.py says when it is False."""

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
    numba.config.CACHE_LOCATOR_CLASSES = f"{Locator.__module__}.{Locator.__name__}"
    is_kept = use_cache and folder_of(function) is not None
    # Without bounds checks a damaged file crashes the process instead of raising IndexError.
    return cast(_Function, numba.njit(boundscheck=True, nogil=True, cache=is_kept, **options)(function))
