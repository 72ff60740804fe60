"""Records each .NET process that a command starts.

DOTNET_EnableEventPipe would be simpler, but nothing can stop that session: Ctrl+C ends a console program
before the rundown, so its trace has no names. It also records MSBuild and the compiler server, which
outlives the command and goes on writing. With DOTNET_DiagnosticPorts each runtime asks us instead.
"""

import queue
import threading
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from hotlens.recipes.tools import INLINING_ENVIRONMENT
from hotlens.record import diagnostic_port
from hotlens.record.diagnostic_port import Connection, Port
from hotlens.record.dotnet_process import Plan, ProcessRecording
from hotlens.record.programs import command_line, is_dotnet_build_tool
from hotlens.record.results import RecordedTrace

_PORTS = "DOTNET_DiagnosticPorts"
_RECONNECT_SECONDS = 10


@dataclass
class _Runtime:
    pid: int
    connections: queue.SimpleQueue[Connection] = field(default_factory=queue.SimpleQueue)
    recording: ProcessRecording | None = None
    finished: threading.Event = field(default_factory=threading.Event)

    def next_connection(self) -> Connection:
        for _ in range(_RECONNECT_SECONDS * 10):
            with suppress(queue.Empty):
                return self.connections.get(timeout=0.1)
            if not command_line(self.pid):
                break
        raise ConnectionError("the process ended")


class DotnetRecorder:
    def __init__(self, plan: Plan, folder: Path, build_tools: bool, on_start: Callable[[], None]) -> None:
        """`on_start` is called for each process that is recorded."""
        self._plan, self._folder, self._build_tools, self._on_start = plan, folder, build_tools, on_start
        self._port = Port()
        self._runtimes: dict[bytes, _Runtime] = {}
        self._stopping = False
        self._lock = threading.Lock()
        self.skipped = 0
        self.problems: list[str] = []
        threading.Thread(target=self._accept, daemon=True).start()

    def prepare(self, environment: MutableMapping[str, str]) -> None:
        # A suspending port would hang every process that a leftover server starts after we are gone.
        ours = f"{self._port.address},connect,nosuspend"
        environment[_PORTS] = ";".join(filter(None, (environment.get(_PORTS), ours)))
        if self._plan.wish.goal != "gc":
            for name, value in INLINING_ENVIRONMENT.items():
                environment.setdefault(name, value)

    def stop(self) -> None:
        """Asks each runtime that still runs to finish its trace."""
        with self._lock:
            if self._stopping:
                return
            self._stopping = True
            for runtime in self._runtimes.values():
                if runtime.recording and not runtime.finished.is_set():
                    threading.Thread(target=runtime.recording.stop, daemon=True).start()

    def is_writing(self) -> bool:
        return any(each.recording and not each.finished.is_set() for each in [*self._runtimes.values()])

    def close(self) -> list[RecordedTrace]:
        self._port.close()
        runtimes = [*self._runtimes.values()]
        self.problems += [
            f"Process {runtime.pid} ended before its recording could start."
            for runtime in runtimes
            if not runtime.recording and not runtime.finished.is_set()
        ]
        recordings = [runtime.recording for runtime in runtimes if runtime.recording]
        self.problems += [recording.problem for recording in recordings if recording.problem]
        return [result for recording in recordings if (result := recording.result())]

    def _accept(self) -> None:
        with suppress(OSError):  # the port was closed
            while True:
                threading.Thread(target=self._greet, args=(self._port.accept(),), daemon=True).start()

    def _greet(self, connection: Connection) -> None:
        try:
            runtime_id, pid, shares_ids = diagnostic_port.read_greeting(connection)
        except OSError:
            connection.close()
            return
        with self._lock:
            is_new = runtime_id not in self._runtimes
            runtime = self._runtimes.setdefault(runtime_id, _Runtime(pid))
        runtime.connections.put(connection)
        if is_new:
            try:
                self._record(runtime, replace(self._plan, shares_ids=shares_ids))
            except OSError as error:
                self.problems.append(f"Process {pid} was not recorded: {error.strerror or error}.")
            finally:
                runtime.finished.set()

    def _record(self, runtime: _Runtime, plan: Plan) -> None:
        if not (command := command_line(runtime.pid)):
            with runtime.next_connection() as connection:
                command = diagnostic_port.ask_command_line(connection)
        if is_dotnet_build_tool(command) and not self._build_tools:
            self.skipped += 1
            return
        with self._lock:
            if self._stopping:
                return
            path = self._unused_path(runtime.pid)
            runtime.recording = ProcessRecording(plan, runtime.pid, command, path, runtime.next_connection)
        runtime.recording.run(self._on_start)

    def _unused_path(self, pid: int) -> Path:
        earlier = sum(runtime.pid == pid and bool(runtime.recording) for runtime in self._runtimes.values())
        return self._folder / f"dotnet-{pid}{f'-{earlier + 1}' if earlier else ''}.nettrace"
