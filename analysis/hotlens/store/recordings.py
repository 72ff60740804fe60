"""The folder that `hotlens record` writes: which files are its traces, and what its listing says of them."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from hotlens.errors import TraceError
from hotlens.model.notes import Note
from hotlens.model.trace import Extent, Trace

LISTING = "recording.json"

_LARGEST_LISTING = 16 * 2**20
_LONGEST_COMMAND = 60
_ENDED_ON_REQUEST = (128 + 2, 128 + 15)  # by SIGINT or SIGTERM


class Listed(NamedTuple):
    started_ms: float  # since 1970; 0 if unknown
    failure: int


@dataclass
class Listing:
    """A recorder that was killed leaves only the command and the time. The first version has neither."""

    command: str = ""
    started: datetime | None = None
    failure: int = 0  # the command's exit status, unless the user ended it
    extent: Extent | None = None  # of its processes; None if it does not say how the recording ended
    traces: dict[str, Listed] = field(default_factory=dict)  # by name


def folder_of(path: Path) -> Path | None:
    """If the path stands for a whole recording."""
    return path if path.is_dir() else path.parent if path.name == LISTING and path.is_file() else None


def as_file(path: Path) -> Path:
    """A recording's listing stands for its folder, so that what lies in the folder is beside the trace."""
    return path / LISTING if path.is_dir() else path


def read_listing(folder: Path) -> Listing:
    """Whatever can be read of it. The traces need none of it."""
    listing = Listing()
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        with (folder / LISTING).open("rb") as file:
            told = json.loads(file.read(_LARGEST_LISTING))
        traces = told.get("traces", [])
        was_ended = told.get("interrupted", told.get("exitStatus") in _ENDED_ON_REQUEST)

        def failure_of(row: dict[str, Any]) -> int:
            return 0 if was_ended else int(row.get("exitStatus") or 0)

        # The folder may have been moved, also from another system.
        listing.traces = {
            PureWindowsPath(row["path"]).name: Listed(float(row.get("startedMs") or 0), failure_of(row))
            for row in traces
        }
        if "exitStatus" in told:
            listing.extent = _extent(told["exitStatus"], was_ended, traces)
        listing.command, listing.failure = str(told.get("command") or traces[0]["command"]), failure_of(told)
        listing.started = datetime.fromisoformat(told["startedAt"]).astimezone()
    return listing


def _extent(status: int | None, was_ended: bool, traces: list[dict[str, Any]]) -> Extent:
    if status is None:  # the recorder attached to a running process
        return Extent.WINDOW if all(row.get("exitStatus") is None for row in traces) else Extent.UNKNOWN
    # Ctrl+C may come when a fixed load is done, or at any moment.
    return Extent.UNKNOWN if was_ended else Extent.WHOLE_RUN


def with_listing(trace: Trace, path: Path) -> Trace:
    """Adds what only the recorder knows, if the trace or folder at this path is one of a recording."""
    if not (files := listing_files(path)):
        return trace
    listing = read_listing(files[0].parent)
    processes = tuple(replace(each, extent=listing.extent or each.extent) for each in trace.processes)
    return replace(trace, processes=processes, notes=(*_listing_notes(listing, path), *trace.notes))


def traces_in(folder: Path) -> list[Path]:
    """One file of each process."""
    if not (folder / LISTING).is_file():
        raise TraceError(f"it is a folder without a {LISTING}, so `hotlens record` did not write it")
    names = [*read_listing(folder).traces]
    if not names:
        logs = {
            log.name.split("-")[-2]: log.name for log in sorted(folder.glob("isolate-*-v8.log"), reverse=True)
        }
        others = (*folder.glob("dotnet-*.nettrace"), *folder.glob("node-*.trace.json"))
        names = sorted([*(file.name for file in others), *logs.values()])
    found = [folder / name for name in names if (folder / name).is_file()]
    if not found:
        raise TraceError("this recording's folder holds none of its traces")
    return found


def listing_files(path: Path) -> list[Path]:
    """The listing, if this trace or folder is one of a recording."""
    if folder := folder_of(path):
        return [folder / LISTING]
    return [path.parent / LISTING] if path.name in read_listing(path.parent).traces else []


def _listing_notes(listing: Listing, path: Path) -> list[Note]:
    folder, notes = folder_of(path), []
    failed = {name: each.failure for name, each in listing.traces.items() if folder or name == path.name}
    message = next(
        (f"The process of {name} ended with status {status}." for name, status in failed.items() if status),
        "",
    )
    if listing.failure and (folder or len(listing.traces) == 1):
        message = f"The recorded command failed with status {listing.failure}."
    if message:
        notes.append(Note("failed-command", message, "Look at the program's output, and record it again."))
    if folder and (missing := [name for name in listing.traces if not (folder / name).is_file()]):
        message = f"The recording's folder lacks {', '.join(missing[:5])}, so those processes are left out."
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
