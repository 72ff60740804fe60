"""The file that a report is written to. It is guarded as an export's is."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hotlens.errors import HotlensError
from hotlens.reports.export.destination import descriptor_of, refuse_to_lose, write_export
from hotlens.reports.export.export_report import files_of_trace, refuse_to_replace
from hotlens.store.recordings import as_file


class ReportFile:
    def __init__(self, path: Path, traces: Sequence[Path], force: bool) -> None:
        """Refuses what it can at once, so that nobody first waits for a large trace."""
        self._path, self._force = path, force
        with self._explained():
            refuse_to_replace(path, [file for trace in traces for file in files_of_trace(as_file(trace))])
            if path.is_dir():
                raise OSError(errno.EISDIR, "It is a folder. Name a file in it")
            if not path.parent.is_dir():
                raise OSError(errno.ENOENT, f"There is no folder {path.parent}")
            if not force and path.is_file() and descriptor_of(path) is None:
                refuse_to_lose(path)

    def write(self, text: str) -> None:
        content = text.encode(errors="backslashreplace")
        with self._explained():
            write_export(self._path.absolute(), lambda file: file.writelines([content]), self._force)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise HotlensError(f"Cannot write {self._path}: {reason}") from None
