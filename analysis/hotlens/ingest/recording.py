"""What a format declares, and what its reader is given."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple, Protocol

HEAD_BYTES = 4096


@dataclass(frozen=True)
class Format:
    """The FORMAT of a package in hotlens.formats, which must import without numba.

    The package also has `reader.read(Recording) -> Trace`, and `specimen.specimen() -> bytes`: a
    tiny file that runs all of the reader's kernels.
    """

    description: str
    matches: Callable[[bytes], bool]
    """Tells from the first HEAD_BYTES of a file."""
    is_companion: Callable[[str, str], bool] = lambda name, other: False
    """Tells from their names whether another file in the same folder is of the same recording."""
    is_last_resort: bool = False
    """It has no signature, so every other format is tried first."""
    is_same_run: Callable[["Head", "Head"], bool] | None = None
    """Tells from their content whether two files are of one recording. Companions in a folder must
    pass this too. In a zip, whose files someone chose, it is enough whatever their names."""
    is_read_whole: bool = False
    """Its reader holds all of the file in memory, so its size is limited."""


class Head(NamedTuple):
    name: str
    content: bytes  # the first HEAD_BYTES


class ByteSource(Protocol):
    """A file's bytes from its first to its last, out of any container."""

    cut_short: bool
    """The container ended, or was damaged, before the file in it did."""

    def read(self, size: int) -> bytes:
        """Exactly `size` bytes, or fewer at the end."""

    def peek(self, size: int) -> bytes:
        """As `read`, without moving on."""

    def read_into(self, target: memoryview) -> int:
        """As `read`, with fewer copies. Returns how many bytes there were."""

    def put_back(self, data: bytes) -> None:
        """Undo the reading of these bytes."""


@dataclass(frozen=True)
class Part:
    name: str
    open: Callable[[], AbstractContextManager[ByteSource]]


@dataclass(frozen=True)
class Recording:
    parts: Sequence[Part]
    """The file that was asked for, then its companions."""
    stage: Callable[[str], None]
    """Names a step that follows the reading of bytes, whose progress is reported without it."""
    finished: Callable[..., None]
    """Takes tables of the Trace whose columns will not change any more, so that saving them can begin."""
