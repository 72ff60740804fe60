"""Records each Node process with --prof, whose log is written as it goes and so survives Ctrl+C.

NODE_OPTIONS refuses that flag. So a script named node, first on PATH, adds it for whatever `npm start` or
a shell runs, and Node itself hands it on to forks and workers.
"""

import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path

from hotlens.recipes.tools import Wish, node_flags
from hotlens.record.programs import LONGEST_COMMAND, is_node_build_tool
from hotlens.record.results import RecordedTrace

_NAMES = ("node", "nodejs", "node.exe")

_INTRODUCTION = Path(__file__).absolute().with_name("introduce.cjs")


class NodeRecorder:
    def __init__(self, folder: Path, build_tools: bool) -> None:
        self._folder, self._build_tools = folder, build_tools
        self._temporary = tempfile.TemporaryDirectory(prefix="hotlens-", ignore_cleanup_errors=True)
        self._scripts = Path(self._temporary.name)
        # V8 puts isolate-ADDRESS-PID- before the name, and reads % as the start of a pattern.
        log = str(folder / "v8.log").replace("%", "%%")
        # Never --log-deopt, which also prints each deoptimization among the program's own output.
        self._flags = [*node_flags(Wish("cpu")), f"--logfile={log}", f"--require={_INTRODUCTION}"]
        self.skipped = 0

    def prepare(self, environment: MutableMapping[str, str]) -> None:
        environment["HOTLENS_RECORDING"] = str(self._scripts)
        path = environment.get("PATH", os.defpath)
        if not (node := shutil.which("node", path=path)):
            return
        words = [str(Path(node).absolute()), *self._flags]
        if sys.platform == "win32":
            quoted = " ".join('"{}"'.format(word.replace("%", "%%")) for word in words)
            (self._scripts / "node.cmd").write_text(f"@{quoted} %*\n", encoding="oem", errors="replace")
        else:
            script = f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'
            (self._scripts / "node").write_bytes(os.fsencode(script))
            (self._scripts / "node").chmod(0o700)
        environment["PATH"] = f"{self._scripts}{os.pathsep}{path}"

    def with_flags(self, command: list[str]) -> list[str]:
        is_node = Path(command[0]).name.lower() in _NAMES
        return [command[0], *self._flags, *command[1:]] if is_node else command

    def close(self) -> list[RecordedTrace]:
        logs_of_pid: dict[int, list[Path]] = {}
        for log in self._folder.glob("isolate-*-v8.log"):
            if (digits := log.name.split("-")[-2]).isdigit():
                logs_of_pid.setdefault(int(digits), []).append(log)
        found = []
        for pid, logs in logs_of_pid.items():
            script, arguments, started_ms = self._program(pid)
            if is_node_build_tool(script) and not self._build_tools:
                self.skipped += 1
                for log in logs:
                    with suppress(OSError):
                        log.unlink()
                continue
            trace: RecordedTrace = {
                "path": str(min(logs)),
                "runtime": "node",
                "pid": pid,
                "command": " ".join(["node", *arguments])[:LONGEST_COMMAND],
                "bytes": sum(log.stat().st_size for log in logs),
                "sampler": "runtime",
                "exitStatus": None,
                "startedMs": started_ms,
            }
            found.append(trace)
        self._temporary.cleanup()
        return found

    def _program(self, pid: int) -> tuple[str, list[str], float | None]:
        try:
            facts = json.loads((self._scripts / f"{pid}.json").read_bytes())
        except (OSError, ValueError):
            return "", [], None
        return facts["script"], facts["arguments"], facts["startedMs"]
