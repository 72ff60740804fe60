"""A cheap sign that a trace's file may have been written since it was read."""

from contextlib import suppress
from pathlib import Path

from hotlens.store.recordings import as_file

Stamp = tuple[int, ...]


def stamp_of(path: Path) -> Stamp | None:
    """None while there is no such file. A recording's listing is written last, so it stands for the rest."""
    with suppress(OSError, ValueError):
        status = as_file(path).stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None
