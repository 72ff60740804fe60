"""The processes that are already running, and the port at which each of .NET listens.

Source: ipc-protocol.md in dotnet/diagnostics.
"""

import io
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from hotlens.errors import HotlensError
from hotlens.record.diagnostic_port import Connection
from hotlens.record.node.launchers import is_tool
from hotlens.record.node.processes import is_node_process
from hotlens.record.programs import LONGEST_COMMAND, command_line, is_dotnet_build_tool
from hotlens.record.results import RunningProcess


def running_processes() -> list[RunningProcess]:
    """Those that this user can record, newest first and without build tools."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if _is_program(process):
                row = RunningProcess(pid=process.pid, command=command_line(process.pid)[:LONGEST_COMMAND])
                found.append((process.create_time(), row))
    return [row for _, row in sorted(found, key=lambda each: -each[0])]


def _is_program(process: psutil.Process) -> bool:
    if is_node_process(process.pid):
        script = next((word for word in process.cmdline()[1:] if not word.startswith("-")), "")
        return bool(script) and not is_tool(os.path.realpath(Path(process.cwd(), script)))
    return bool(_port_of(process)) and not is_dotnet_build_tool(command_line(process.pid))


def find_port(pid: int) -> Path:
    """Raises HotlensError with the reason why the process cannot be recorded."""
    try:
        if _is_in_container(pid):
            why = "it is in a container, whose thread ids are not ours. Run hotlens inside that container"
        elif port := _port_of(psutil.Process(pid)):
            return port
        else:
            why = "it is no program of .NET 5 or later or of Node, or it runs with DOTNET_EnableDiagnostics=0"
    except (psutil.NoSuchProcess, FileNotFoundError, OverflowError):
        why = "there is no such process"
    except (psutil.Error, OSError):
        why = "it is another user's. Record as that user, or as an administrator"
    raise HotlensError(f"Cannot record process {pid}: {why}")


if sys.platform == "win32":
    import _winapi

    class _Pipe(io.FileIO):
        def readinto(self, buffer: Any, /) -> int:
            """The runtime ends a stream by disconnecting, which a read reports as an error."""
            with suppress(OSError):
                return super().readinto(buffer) or 0
            return 0

    def _port_of(process: psutil.Process) -> Path | None:
        port = Path(rf"\\.\pipe\dotnet-diagnostic-{process.pid}")
        try:
            _winapi.WaitNamedPipe(str(port), 1000)  # asking whether the file exists would connect to it
        except FileNotFoundError:
            return None
        return port

    def connect(port: Path) -> Connection:
        _winapi.WaitNamedPipe(str(port), 5000)
        return _Pipe(port, "r+")

else:

    def _port_of(process: psutil.Process) -> Path | None:
        """In the process's own temporary folder, which a service manager may have made private."""
        folder = Path(process.environ().get("TMPDIR") or "/tmp")
        # A crashed process leaves its socket behind, so the name has the process's start time.
        started = "*"
        if sys.platform == "linux":
            folder = Path(f"/proc/{process.pid}/root", *folder.parts[1:])
            started = Path(f"/proc/{process.pid}/stat").read_bytes().rpartition(b") ")[2].split()[19].decode()
        ports = [
            (status.st_mtime, port)
            for port in folder.glob(f"dotnet-diagnostic-{process.pid}-{started}-socket")
            if (status := port.stat()).st_uid == process.uids().effective  # anyone may create a file there
        ]
        return max(ports)[1] if ports else None

    def connect(port: Path) -> Connection:
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(os.fspath(port))
            return io.FileIO(client.detach(), "r+")


def _is_in_container(pid: int) -> bool:
    if sys.platform != "linux":
        return False
    lines = Path(f"/proc/{pid}/status").read_bytes().splitlines()
    return any(line.startswith(b"NSpid:") and len(line.split()) > 2 for line in lines)
