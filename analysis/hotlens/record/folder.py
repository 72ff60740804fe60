"""The folder of one recording, and its recording.json."""

import itertools
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from hotlens.errors import HotlensError, UsageError
from hotlens.record.programs import Recorded
from hotlens.store.recordings import LISTING

_LONGEST_COMMAND = 500


class Folder:
    def __init__(self, path: Path, command: str) -> None:
        self.path = path
        started_at = datetime.now().astimezone().isoformat(timespec="milliseconds")
        self._facts = {"folder": str(path), "command": command[:_LONGEST_COMMAND], "startedAt": started_at}
        self._write(self._facts)  # so that the folder opens even if we are killed

    def finish(self, traces: Sequence[Recorded], warnings: list[str], **facts: object) -> dict[str, Any]:
        """Returns what it writes."""
        samplers = {trace.sampler for trace in traces if trace.runtime == "dotnet"} or {"runtime"}
        result = {
            **self._facts,
            **facts,
            "sampler": samplers.pop() if len(samplers) == 1 else "mixed",
            "traces": [_row(trace) for trace in sorted(traces, key=lambda trace: -trace.size)],
            "warnings": warnings,
        }
        with suppress(OSError):  # on a full disk the first version stays, and a warning has said so
            self._write(result)
        return result

    def _write(self, content: dict[str, Any]) -> None:
        partial = self.path / f"{LISTING}.partial"
        try:
            partial.write_text(json.dumps(content, indent=2), encoding="utf-8")
            partial.replace(self.path / LISTING)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def recording_into(given: Path | None, command: str) -> Iterator[Folder]:
    """If nothing is recorded, nothing is left."""
    path, is_new = _empty_folder(given)
    try:
        yield Folder(path, command)
    except OSError as error:
        raise HotlensError(f"Cannot record into {path}: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            for file in path.glob("dotnet-*.nettrace"):
                if not file.stat().st_size:  # the disk was full from the start
                    file.unlink()
            if all(file.name == LISTING for file in path.iterdir()):
                (path / LISTING).unlink(missing_ok=True)
                if is_new:
                    path.rmdir()


def _empty_folder(given: Path | None) -> tuple[Path, bool]:
    """And whether it is new. No file that was there before can be overwritten or deleted."""
    stem = time.strftime("hotlens-%Y%m%d-%H%M%S")
    try:
        if given is None:
            for attempt in itertools.count(1):
                with suppress(FileExistsError):
                    (folder := Path(stem if attempt == 1 else f"{stem}-{attempt}").absolute()).mkdir()
                    return folder, True
        assert given is not None
        is_new = not given.exists()
        if not is_new and (not given.is_dir() or any(given.iterdir())):
            raise UsageError(f"{given} already holds something. Give a new or empty folder")
        given.mkdir(parents=True, exist_ok=True)
        return given.absolute(), is_new
    except OSError as error:
        raise HotlensError(f"Cannot create {given or stem}: {error.strerror}. Use --output") from None


def _row(trace: Recorded) -> dict[str, Any]:
    return {
        "path": str(trace.path),
        "runtime": trace.runtime,
        "pid": trace.pid,
        "command": trace.command[:_LONGEST_COMMAND],
        "bytes": trace.size,
        "sampler": trace.sampler,
        "exitStatus": trace.exit_status,
        "startedMs": trace.started_ms,
    }
