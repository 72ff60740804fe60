"""Records each .NET process through its own EventPipe.

DOTNET_EnableEventPipe would be simpler, but nothing can stop that session: Ctrl+C ends a console program
before the rundown, so its trace has no names. It also records MSBuild and the compiler server, which
outlives the command and goes on writing. With DOTNET_DiagnosticPorts each runtime asks us instead.
"""

import queue
import shutil
import threading
from collections.abc import MutableMapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from hotlens.model.recipes import Wish, event_pipe_providers
from hotlens.record import diagnostic_port
from hotlens.record.diagnostic_port import Connection, Port
from hotlens.record.programs import Recorded, command_line, is_dotnet_build_tool

_PORTS = "DOTNET_DiagnosticPorts"
_RECONNECT_SECONDS = 10


@dataclass
class _Runtime:
    pid: int
    connections: queue.SimpleQueue[Connection] = field(default_factory=queue.SimpleQueue)
    command: str = ""
    session: bytes | None = None
    path: Path | None = None
    finished: threading.Event = field(default_factory=threading.Event)

    def next_connection(self) -> Connection:
        try:
            return self.connections.get(timeout=_RECONNECT_SECONDS)
        except queue.Empty:
            raise ConnectionError("the process ended") from None


class DotnetRecorder:
    def __init__(self, wish: Wish, folder: Path, build_tools: bool) -> None:
        self._wish, self._folder, self._build_tools = wish, folder, build_tools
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

    def stop(self) -> None:
        """Asks each runtime that still runs to finish its trace."""
        with self._lock:
            if self._stopping:
                return
            self._stopping = True
            for runtime in self._runtimes.values():
                if runtime.session and not runtime.finished.is_set():
                    threading.Thread(target=self._stop, args=(runtime,), daemon=True).start()

    def is_writing(self) -> bool:
        return any(runtime.path and not runtime.finished.is_set() for runtime in [*self._runtimes.values()])

    def close(self) -> list[Recorded]:
        self._port.close()
        self.problems += [
            f"Process {runtime.pid} ended before its recording could start."
            for runtime in [*self._runtimes.values()]
            if not runtime.path and not runtime.finished.is_set()
        ]
        return [
            Recorded(runtime.path, "dotnet", runtime.pid, runtime.command, size)
            for runtime in [*self._runtimes.values()]
            if runtime.path and runtime.path.exists() and (size := runtime.path.stat().st_size)
        ]

    def _accept(self) -> None:
        with suppress(OSError):  # the port was closed
            while True:
                threading.Thread(target=self._greet, args=(self._port.accept(),), daemon=True).start()

    def _greet(self, connection: Connection) -> None:
        try:
            runtime_id, pid = diagnostic_port.read_greeting(connection)
        except OSError:
            connection.close()
            return
        with self._lock:
            is_new = runtime_id not in self._runtimes
            runtime = self._runtimes.setdefault(runtime_id, _Runtime(pid))
        runtime.connections.put(connection)
        if is_new:
            try:
                self._record(runtime)
            except OSError as error:
                self.problems.append(f"Process {pid} was not recorded in full: {error.strerror or error}.")
            finally:
                runtime.finished.set()

    def _record(self, runtime: _Runtime) -> None:
        runtime.command = command_line(runtime.pid)
        if not runtime.command:
            with runtime.next_connection() as connection:
                runtime.command = diagnostic_port.ask_command_line(connection)
        if is_dotnet_build_tool(runtime.command) and not self._build_tools:
            self.skipped += 1
            return
        with runtime.next_connection() as connection:
            providers = event_pipe_providers(self._wish)
            session = diagnostic_port.start_session(connection, providers, self._wish.megabytes)
            with self._lock:
                if self._stopping:
                    return
                runtime.session, runtime.path = session, self._unused_path(runtime.pid)
            with runtime.path.open("xb") as trace, suppress(ConnectionResetError, BrokenPipeError):
                shutil.copyfileobj(connection, trace)

    def _unused_path(self, pid: int) -> Path:
        earlier = sum(runtime.pid == pid and bool(runtime.path) for runtime in self._runtimes.values())
        return self._folder / f"dotnet-{pid}{f'-{earlier + 1}' if earlier else ''}.nettrace"

    def _stop(self, runtime: _Runtime) -> None:
        with suppress(OSError), runtime.next_connection() as connection:  # it may just have ended
            diagnostic_port.stop_session(connection, runtime.session or b"")
