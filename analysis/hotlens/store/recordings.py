"""The folder that `hotlens record` writes: which files are its traces, and what its listing says of them."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PureWindowsPath

from hotlens.errors import TraceError
from hotlens.model.notes import Note

LISTING = "recording.json"

_LARGEST_LISTING = 16 * 2**20
_LONGEST_COMMAND = 60
_ENDED_ON_REQUEST = (128 + 2, 128 + 15)  # by SIGINT or SIGTERM


@dataclass
class Listing:
    """A recorder that was killed leaves only the command and the time. The first version has neither."""

    command: str = ""
    started: datetime | None = None
    failure: int = 0  # the command's exit status, unless the user ended it
    started_ms: dict[str, float | None] = field(default_factory=dict)  # by the name of each trace


def folder_of(path: Path) -> Path | None:
    """If the path stands for a whole recording."""
    return path if path.is_dir() else path.parent if path.name == LISTING and path.is_file() else None


def as_file(path: Path) -> Path:
    """A recording's listing stands for its folder, so that what lies in the folder is beside the trace."""
    return path / LISTING if path.is_dir() else path


def read_listing(folder: Path) -> Listing:
    """Whatever can be read of it. The traces need none of it."""
    listing = Listing()
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        with (folder / LISTING).open("rb") as file:
            told = json.loads(file.read(_LARGEST_LISTING))
        traces = told.get("traces", [])
        # The folder may have been moved, also from another system.
        listing.started_ms = {
            PureWindowsPath(each["path"]).name: float(each.get("startedMs") or 0) or None for each in traces
        }
        listing.command = str(told.get("command") or traces[0]["command"])
        status = int(told.get("exitStatus") or 0)
        listing.failure = 0 if told.get("interrupted", status in _ENDED_ON_REQUEST) else status
        listing.started = datetime.fromisoformat(told["startedAt"]).astimezone()
    return listing


def traces_in(folder: Path) -> list[Path]:
    """One file of each process."""
    if not (folder / LISTING).is_file():
        raise TraceError(f"it is a folder without a {LISTING}, so `hotlens record` did not write it")
    names = [*read_listing(folder).started_ms]
    if not names:
        logs = {
            log.name.split("-")[-2]: log.name for log in sorted(folder.glob("isolate-*-v8.log"), reverse=True)
        }
        names = sorted([*(file.name for file in folder.glob("dotnet-*.nettrace")), *logs.values()])
    found = [folder / name for name in names if (folder / name).is_file()]
    if not found:
        raise TraceError("this recording's folder holds none of its traces")
    return found


def listing_files(path: Path) -> list[Path]:
    """The listing, if this trace or folder is one of a recording."""
    folder = folder_of(path)
    return (
        [(folder or path.parent) / LISTING]
        if folder or path.name in read_listing(path.parent).started_ms
        else []
    )


def listing_notes(path: Path) -> list[Note]:
    notes = []
    for file in listing_files(path):
        listing = read_listing(file.parent)
        if listing.failure:
            message = f"The recorded command failed with status {listing.failure}."
            notes.append(
                Note("failed-command", message, "Look at the command's output, and record it again.")
            )
        missing = [name for name in listing.started_ms if not (file.parent / name).is_file()]
        if missing and folder_of(path):
            message = (
                f"The recording's folder lacks {', '.join(missing[:5])}, so those processes are left out."
            )
            notes.append(Note("missing-traces", message, "Copy the whole folder again.", len(missing)))
    return notes


def title_of(path: Path) -> str:
    """What a trace is called wherever it is shown: a recording by its command and local time."""
    if (folder := folder_of(path)) is None:
        return path.name
    listing = read_listing(folder)
    words = [PureWindowsPath(word).name or word for word in listing.command.split()]
    command = " ".join(words) or folder.name
    command = command if len(command) <= _LONGEST_COMMAND else f"{command[: _LONGEST_COMMAND - 1]}…"
    with suppress(OSError):
        started = listing.started or datetime.fromtimestamp((folder / LISTING).stat().st_mtime)
        return f"{command} · {started:%Y-%m-%d %H:%M:%S}"
    return command
