"""The Node processes of a recorded command: what they tell of themselves, and which were missed."""

import re
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import msgspec
import psutil

from hotlens.record.programs import LONGEST_COMMAND

_NAME = re.compile(r"node(js)?(-?\d+)?(\.exe)?", re.IGNORECASE)
_LONGEST_PAUSE_SECONDS = 1
_LEAST_CPU_SECONDS = 0.02  # `node --version` runs no program
_MOST_NAMED = 5
_REASONS = {
    "debugged": "it was started with --inspect. Record it with --pid",
    "embedded": "its Node is built into the program, which takes no flags for it",
    "failed": "it could not be started again with the profiler's flags",
    "recorded": "it could not write its log into the recording's folder",
}
_UNREACHED = (
    "it was started without the NODE_OPTIONS that hotlens sets. Add to that variable, and keep its value"
)


class Introduction(msgspec.Struct, rename="camel"):
    """As preload.cjs writes it."""

    role: str  # stand-in, or a key of _REASONS
    script: str
    options: list[str]
    arguments: list[str]
    started_ms: float

    @property
    def command(self) -> str:
        return " ".join(["node", *(() if self.script else self.options), *self.arguments])


def is_node(program: str) -> bool:
    return bool(_NAME.fullmatch(PureWindowsPath(program).name))


class NodeProcesses:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._seen: dict[int, list[str]] = {}
        self._began = self._next_look = time.monotonic()

    def look_under(self, pid: int) -> None:
        """A process that loads no preload is known only by being seen."""
        if (now := time.monotonic()) < self._next_look:
            return
        # Looking reads the whole table of processes, and most start early.
        self._next_look = now + min((now - self._began) / 20, _LONGEST_PAUSE_SECONDS)
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            for process in (root, *root.children(recursive=True)):
                with suppress(psutil.Error, OSError):
                    if process.pid not in self._seen and _is_running_node(process):
                        self._seen[process.pid] = process.cmdline()

    def introductions(self) -> dict[int, Introduction]:
        found = {}
        for file in self._scratch.glob("*.json"):
            with suppress(OSError, ValueError, msgspec.DecodeError):
                found[int(file.stem)] = msgspec.json.decode(file.read_bytes(), type=Introduction)
        return found

    def missed(self, recorded: Collection[int]) -> list[str]:
        """Warnings."""
        told = self.introductions()
        missed = {pid: (" ".join(words), _UNREACHED) for pid, words in self._seen.items() if pid not in told}
        missed |= {
            pid: (each.command, _REASONS[each.role]) for pid, each in told.items() if each.role in _REASONS
        }
        warnings = [
            f"Node process {pid} ({command[:LONGEST_COMMAND]}) was not recorded: {reason}."
            for pid, (command, reason) in sorted(missed.items())
            if pid not in recorded
        ]
        if (more := len(warnings) - _MOST_NAMED) > 1:
            return [*warnings[:_MOST_NAMED], f"{more} more Node processes were not recorded."]
        return warnings


def program_of(process: psutil.Process) -> str:
    """Its file, since a Node program can change its process's name."""
    try:
        return process.exe().removesuffix(" (deleted)")
    except OSError:
        return process.name()


def is_node_process(pid: int) -> bool:
    with suppress(psutil.Error, OSError, OverflowError):
        return is_node(program_of(psutil.Process(pid)))
    return False


def _is_running_node(process: psutil.Process) -> bool:
    return is_node(program_of(process)) and sum(process.cpu_times()[:2]) >= _LEAST_CPU_SECONDS
