"""Records each Node process of a command with --prof, whose log is written as it goes and so survives a kill.

That flag must be on Node's command line: NODE_OPTIONS refuses it. So NODE_OPTIONS loads preload.cjs, which
starts a process that lacks the flag again (restart.cjs), and adds it for the children of one that has it
(children.cjs). Workers have their process's flags.

A shell script that sets NODE_OPTIONS itself would undo that. So outside Windows there is also a script named
node, first on PATH. On Windows it would be a batch file, which ends the batch file that calls it.
"""

import json
import os
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import MutableMapping
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import psutil

from hotlens.recipes.tools import Wish, node_flags
from hotlens.record.node.launchers import is_tool, ran_own_code
from hotlens.record.node.processes import Introduction, NodeProcesses, is_node
from hotlens.record.node.unread import UnreadWatcher
from hotlens.record.programs import LONGEST_COMMAND
from hotlens.record.results import RecordedTrace

_HERE = Path(__file__).absolute().parent
_PRELOAD = _HERE / "preload.cjs"
_SETTINGS = "settings.json"
_KEEP_SAMPLING = "keep-sampling"
_ANSWER_SECONDS = 0.75  # threads look for that file four times a second, unless they are busy
_WRITING_SECONDS = 30
# Their exit handlers run in this order, and the GC that allocations.cjs sets off is none of the program's.
_GENERAL = ["heartbeat.cjs", "collections.cjs", "allocations.cjs"]


def _scripts(wish: Wish) -> list[str]:
    """Each exports a function, which each recorded thread calls with the settings."""
    of_goal = {"general": _GENERAL, "latency": [*_GENERAL, "awaits.cjs", "requests.cjs"]}
    return ["clock.cjs", *of_goal.get(wish.goal, ()), *["interrupts.cjs"] * (sys.platform == "win32")]


class NodeRecorder:
    def __init__(self, wish: Wish, folder: Path, build_tools: bool) -> None:
        self._wish, self._folder, self._build_tools = wish, folder, build_tools
        self._temporary = tempfile.TemporaryDirectory(prefix="hotlens-", ignore_cleanup_errors=True)
        self._scratch = Path(self._temporary.name)
        # V8 puts isolate-ADDRESS-PID- before the name, and reads % as the start of a pattern.
        self._log_flag = f"--logfile={str(folder / 'v8.log').replace('%', '%%')}"
        # Never --log-deopt, which also prints each deoptimization among the program's own output.
        # The log has no source positions for the code of Sparkplug, V8's baseline compiler.
        self._flags = [*node_flags(Wish("cpu")), "--no-sparkplug", self._log_flag, f"--require={_PRELOAD}"]
        self._processes = NodeProcesses(self._scratch)
        self._is_prepared = False
        self._stopped = 0.0
        self._unread: UnreadWatcher | None = None
        self.skipped = 0
        self.problems: list[str] = []

    def prepare(self, environment: MutableMapping[str, str]) -> None:
        option = '--require="{}"'.format(str(_PRELOAD).replace("\\", "\\\\").replace('"', '\\"'))
        settings = {
            "folder": str(self._folder),
            "scratch": str(self._scratch),
            "keepSampling": str(self._scratch / _KEEP_SAMPLING),
            "flags": self._flags,
            "logFlag": self._log_flag,
            "nodeOption": option,
            "scripts": [str(_HERE / name) for name in _scripts(self._wish)],
        }
        (self._scratch / _SETTINGS).write_text(json.dumps(settings), encoding="utf-8")
        (self._scratch / _KEEP_SAMPLING).touch()
        self._is_prepared = True
        if self._wish.goal == "latency" and sys.platform == "linux":
            self._unread = UnreadWatcher(self._scratch)
        environment["HOTLENS_RECORDING"] = str(self._scratch)
        # First, or the user's own preloads would run both before and after a restart.
        environment["NODE_OPTIONS"] = f"{option} {environment.get('NODE_OPTIONS', '')}".rstrip()
        path = environment.get("PATH", os.defpath)
        if sys.platform != "win32" and (node := shutil.which("node", path=path)):
            script = (
                f"#!/bin/sh\nexport HOTLENS_RECORDING={shlex.quote(str(self._scratch))}\n"
                f'exec {shlex.join([str(Path(node).absolute()), *self._flags])} "$@"\n'
            )
            (self._scratch / "node").write_bytes(os.fsencode(script))
            (self._scratch / "node").chmod(0o700)
            environment["PATH"] = f"{self._scratch}{os.pathsep}{path}"

    def with_flags(self, command: list[str]) -> list[str]:
        if not is_node(command[0]):
            return command
        # Before Node 24, the permission model ends a program whose preload it may not read.
        options = [*takewhile(lambda word: word.startswith("-"), command[1:])]
        is_confined = "--permission" in options or "--experimental-permission" in options
        return [command[0], *self._flags, *[f"--allow-fs-read={_PRELOAD}"] * is_confined, *command[1:]]

    def watch(self, pid: int) -> None:
        """Call it often while the command runs."""
        if self._is_prepared:
            self._processes.look_under(pid)

    def stop(self) -> None:
        """Asks the threads that still run for their allocation samples, which Ctrl+C would lose."""
        (self._scratch / _KEEP_SAMPLING).unlink(missing_ok=True)
        self._stopped = time.monotonic()

    def is_writing(self) -> bool:
        waited = time.monotonic() - self._stopped
        return any(
            waited < patience and psutil.pid_exists(int(marker.name.partition("-")[0]))
            for suffix, patience in ((".sampling", _ANSWER_SECONDS), (".writing", _WRITING_SECONDS))
            for marker in self._scratch.glob(f"*{suffix}")
        )

    def close(self) -> list[RecordedTrace]:
        (self._scratch / _SETTINGS).unlink(missing_ok=True)  # what starts from here on is left alone
        if self._unread:
            self._unread.close()
        logs_of_pid: dict[int, list[Path]] = {}
        for log in self._folder.glob("isolate-*-v8.log"):
            if (digits := log.name.split("-")[-2]).isdigit():
                logs_of_pid.setdefault(int(digits), []).append(log)
        introductions, found = self._processes.introductions(), []
        for pid, logs in logs_of_pid.items():
            told = introductions.get(pid)
            if self._is_left_out(told, logs):
                self.skipped += 1
                for log in logs:
                    with suppress(OSError):
                        log.unlink()
                continue
            trace: RecordedTrace = {
                "path": str(min(logs)),
                "runtime": "node",
                "pid": pid,
                "command": told.command[:LONGEST_COMMAND] if told else "node",
                "bytes": sum(log.stat().st_size for log in logs),
                "sampler": "runtime",
                "exitStatus": None,
                "startedMs": told.started_ms if told else None,
            }
            found.append(trace)
        self.problems = self._processes.missed(logs_of_pid.keys())
        self._temporary.cleanup()
        return found

    def _is_left_out(self, told: Introduction | None, logs: list[Path]) -> bool:
        """The process that watches or runs tests for `node --watch` and `--test` may load no preload."""
        is_launcher = told is None or is_tool(told.script, told.options)
        return is_launcher and not self._build_tools and not ran_own_code(logs)
