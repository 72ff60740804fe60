"""One recording, from its folder to its list of traces."""

import itertools
import json
import os
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hotlens.errors import HotlensError, UsageError
from hotlens.model.recipes import TOOLS, Wish
from hotlens.record.child import Child, caught_interrupts
from hotlens.record.dotnet import DotnetRecorder
from hotlens.record.node import NodeRecorder
from hotlens.record.programs import Recorded

GOALS = tuple(dict.fromkeys((*TOOLS["dotnet-trace"].goals, *TOOLS["node"].goals)))
_POLL_SECONDS = 0.02


def record(
    command: Sequence[str],
    wish: Wish,
    *,
    output: Path | None,
    build_tools: bool,
    output_to_stderr: bool,
    tell: Callable[[str], None],
) -> dict[str, Any]:
    """The result is also left in the folder, as recording.json."""
    if wish.goal not in GOALS:
        raise UsageError(f"Only the system can record the goal {wish.goal}. Run: hotlens recipe {wish.goal}")
    if not (program := shutil.which(command[0])):
        raise HotlensError(f"Cannot run {command[0]}: there is no such program, or it is not executable")
    folder, is_ours = _empty_folder(output)
    try:
        with caught_interrupts() as interrupts:
            dotnet, node = DotnetRecorder(wish, folder, build_tools), NodeRecorder(folder, build_tools)
            try:
                environment, words = dict(os.environ), [program, *command[1:]]
                dotnet.prepare(environment)
                if wish.goal in TOOLS["node"].goals:
                    node.prepare(environment)
                    words = node.with_flags(words)
                status = _see_through(Child(words, environment, output_to_stderr), dotnet, interrupts, tell)
            finally:
                traces = sorted([*dotnet.close(), *node.close()], key=lambda trace: -trace.size)
        if not traces:
            raise HotlensError(_why_nothing(wish, status, dotnet.skipped + node.skipped, dotnet.problems))
        result = {
            "folder": str(folder),
            "exitStatus": status,
            "traces": [_row(trace) for trace in traces],
            "buildTools": dotnet.skipped + node.skipped,
            "warnings": dotnet.problems,
        }
        (folder / "recording.json").write_text(json.dumps(result, indent=2), encoding="utf-8")
        return result
    except OSError as error:
        raise HotlensError(f"Cannot record into {folder}: {error.strerror or error}") from None
    finally:
        if is_ours:
            with suppress(OSError):
                folder.rmdir()  # only if nothing was recorded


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


def _see_through(
    child: Child, dotnet: DotnetRecorder, interrupts: list[int], tell: Callable[[str], None]
) -> int:
    """Each further Ctrl+C gives up one wait."""

    def wait_while(busy: Callable[[], bool]) -> None:
        seen = len(interrupts)
        while busy() and len(interrupts) == seen:
            time.sleep(_POLL_SECONDS)

    def is_running() -> bool:
        return child.status is None

    wait_while(lambda: is_running() and not interrupts)
    dotnet.stop()
    if interrupts:
        with suppress(OSError):  # the terminal may be gone
            tell("Finishing the recording. Press Ctrl+C again to stop waiting.")
    wait_while(dotnet.is_writing)
    if interrupts:
        child.interrupt(interrupts[0])
        wait_while(is_running)
    if is_running():
        child.kill()
    return child.status or 0


def _why_nothing(wish: Wish, status: int, build_tools: int, problems: list[str]) -> str:
    ended = f"Nothing was recorded{f', and the command ended with status {status}' if status else ''}."
    if problems:
        return f"{ended} {problems[0]}"
    if build_tools:
        return f"{ended} Only build tools ran; --build-tools records those."
    if wish.goal not in TOOLS["node"].goals:
        return f"{ended} No program of .NET 5 or later ran, and Node cannot record the goal {wish.goal}."
    return f"{ended} No program of Node, or of .NET 5 or later with diagnostics enabled, ran."


def _row(trace: Recorded) -> dict[str, Any]:
    return {
        "path": str(trace.path),
        "runtime": trace.runtime,
        "pid": trace.pid,
        "command": trace.command[:500],
        "bytes": trace.size,
    }
