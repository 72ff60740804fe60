"""The folder of one recording, and its recording.json."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from hotlens.errors import HotlensError, UsageError
from hotlens.record import privacy
from hotlens.record.programs import LONGEST_COMMAND
from hotlens.record.results import RecordedTrace, Recording, RecordingStart
from hotlens.store.file_errors import why_unwritable
from hotlens.store.recordings import LISTING

_OWN_FILES = (LISTING, "dotnet-*.nettrace", "isolate-*-v8.log", "node-*.trace.json")
_IGNORED = [f"/{pattern}" for pattern in (privacy.IGNORE_FILE, *_OWN_FILES)]


class Folder:
    def __init__(self, path: Path, command: str, is_ours: bool, destination: Path | None) -> None:
        """Unless the folder `is_ours`, only the recording's own files are touched. They move to the
        `destination` in the end."""
        self.path, self._is_ours, self._destination = path, is_ours, destination
        started_at = datetime.now().astimezone().isoformat(timespec="milliseconds")
        self._start = RecordingStart(
            folder=str(path), command=command[:LONGEST_COMMAND], startedAt=started_at
        )
        privacy.hide_from_git(path, ["*"] if is_ours else _IGNORED)
        self._write(self._start)  # so that the folder opens even if we are killed

    def finish(
        self,
        traces: list[RecordedTrace],
        warnings: list[str],
        exit_status: int | None,
        interrupted: bool,
        build_tools: int,
    ) -> Recording:
        """Returns what it writes."""
        self._keep_for_user()
        if self._destination:
            self._move_to(self._destination)
        for trace in traces:
            trace["path"] = str(self.path / Path(trace["path"]).name)
        samplers = {trace["sampler"] for trace in traces if trace["runtime"] == "dotnet"} or {"runtime"}
        result: Recording = {
            **self._start,
            "folder": str(self.path),
            "exitStatus": exit_status,
            "interrupted": interrupted,
            "buildTools": build_tools,
            "sampler": samplers.pop() if len(samplers) == 1 else "mixed",
            "traces": sorted(traces, key=lambda trace: -trace["bytes"]),
            "warnings": warnings,
        }
        try:
            self._write(result)
        except OSError as error:  # its first version stays. Of a full disk, Node itself says nothing
            if not any(why_unwritable(error) in warning for warning in warnings):
                warnings.append(
                    f"The recording may be cut short. {LISTING} was not finished: {why_unwritable(error)}."
                )
        return result

    def _keep_for_user(self) -> None:
        for pattern in _OWN_FILES:
            for file in self.path.glob(pattern):
                privacy.keep_for_user(file)
        if self._is_ours:
            privacy.keep_for_user(self.path)

    def _move_to(self, destination: Path) -> None:
        """All stays where it is if the recorded command has taken one of the names."""
        files = list(self.path.iterdir())
        taken = [destination / file.name for file in files if os.path.lexists(destination / file.name)]
        if all(map(privacy.is_our_ignore_file, taken)):
            privacy.hide_from_git(destination, _IGNORED)
            for file in files:
                if file.name != privacy.IGNORE_FILE:
                    file.rename(destination / file.name)
            shutil.rmtree(self.path, ignore_errors=True)
            self.path = destination

    def _write(self, content: RecordingStart) -> None:
        partial = self.path / f"{LISTING}.partial"
        try:
            partial.write_text(json.dumps(content, indent=2), encoding="utf-8")
            privacy.keep_for_user(partial)
            partial.replace(self.path / LISTING)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def recording_into(given: Path | None, command: str) -> Iterator[Folder]:
    """If nothing is recorded, nothing is left."""
    try:
        path, is_ours = _empty_folder(given) if given else (_new_folder(Path()), True)
        destination = None
        if not is_ours and not privacy.is_private(path):
            # Its rights are the user's to choose, and Node lets everyone read the logs that it creates.
            path, is_ours, destination = _new_folder(path), True, path
    except OSError as error:
        raise HotlensError(
            f"Cannot create {error.filename}: {error.strerror}. Give --output a folder elsewhere"
        ) from None
    try:
        yield Folder(path, command, is_ours, destination)
    except OSError as error:
        raise HotlensError(f"Cannot record into {path}: {why_unwritable(error)}") from None
    finally:
        with suppress(OSError):
            _clear_away(path, is_ours)


def _empty_folder(given: Path) -> tuple[Path, bool]:
    """And whether it is new. No file of the user's can be overwritten or deleted."""
    if not given.exists():
        given.mkdir(privacy.PRIVATE_FOLDER, parents=True)
        return given.absolute(), True
    # `rm FOLDER/*` leaves our .gitignore.
    if not given.is_dir() or not all(map(privacy.is_our_ignore_file, given.iterdir())):
        raise UsageError(f"{given} already holds something. Give a new or empty folder")
    return given.absolute(), False


def _new_folder(parent: Path) -> Path:
    stem = time.strftime("hotlens-%Y%m%d-%H%M%S")
    attempt = 1
    while True:
        with suppress(FileExistsError):
            folder = parent / (stem if attempt == 1 else f"{stem}-{attempt}")
            folder.mkdir(privacy.PRIVATE_FOLDER)
            return folder.absolute()
        attempt += 1


def _clear_away(path: Path, is_ours: bool) -> None:
    for file in path.glob("dotnet-*.nettrace"):
        if not file.stat().st_size:  # the disk was full from the start
            file.unlink()
    files = list(path.iterdir())
    if all(file.name == LISTING or privacy.is_our_ignore_file(file) for file in files):
        for file in files:
            file.unlink()
        if is_ours:
            path.rmdir()
