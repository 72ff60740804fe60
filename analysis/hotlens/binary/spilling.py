"""Moves large finished columns out of memory, so that a trace may hold more than fits in it."""

import mmap
import tempfile
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.unnamed_files import unnamed_file

SPILLED_FROM_ROWS = 8_000_000

_Value = TypeVar("_Value", bound=np.generic)
_Record = TypeVar("_Record", bound=Any)

_folder: Path | None = None


def spill_to(folder: Path) -> None:
    """Rather than in the system's temporary folder, which may itself be held in memory."""
    global _folder
    _folder = folder
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def spilled(column: NDArray[_Value]) -> NDArray[_Value]:
    """A long column as a view of an unnamed temporary file. If the disk is full, it stays as it is."""
    if len(column) >= SPILLED_FROM_ROWS and not _is_spilled(column):
        with suppress(OSError), unnamed_file(_folder or Path(tempfile.gettempdir())) as file:
            file.write(np.ascontiguousarray(column).data)
            file.flush()
            return np.frombuffer(mmap.mmap(file.fileno(), 0), column.dtype)
    return column


def with_spilled_columns(record: _Record) -> _Record:
    """For a dataclass."""
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    columns = {name: spilled(value) for name, value in values.items() if isinstance(value, np.ndarray)}
    changed: _Record = replace(record, **columns)
    return changed


def _is_spilled(column: NDArray[Any]) -> bool:
    return isinstance(getattr(column.base, "obj", None), mmap.mmap)
