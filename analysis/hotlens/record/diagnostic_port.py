"""A diagnostic port: a local endpoint to which each new .NET runtime connects. Also the three requests that
we send to a runtime, there or at its own port. Source: ipc-protocol.md in dotnet/diagnostics.

A runtime takes one request on each connection, and then connects again.
"""

import io
import os
import socket
import struct
import sys
import tempfile
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hotlens.recipes.providers import Provider

_GREETING = struct.Struct("<8s16sQH")  # magic, the runtime's own id, pid, unused
_HEADER = struct.Struct("<14sHBBH")  # magic, size with the header, command set, command, unused
_MAGIC = b"DOTNET_IPC_V1\0"
_STOP_TRACING, _COLLECT_TRACING_2, _PROCESS_INFO, _OK = (2, 1), (2, 3), (4, 0), (0xFF, 0)
_NETTRACE = 1
_PID_AND_ID_BYTES = 24

Connection = io.RawIOBase


class Greeting(NamedTuple):
    runtime_id: bytes
    pid: int
    shares_ids: bool


if sys.platform == "win32":
    import _winapi
    import msvcrt

    class Port:
        def __init__(self) -> None:
            self.address = f"hotlens-{uuid.uuid4().hex}"
            self._path = rf"\\.\pipe\{self.address}"
            self._next = self._new_pipe()

        def _new_pipe(self) -> int:
            reject_remote_clients = 8
            return _winapi.CreateNamedPipe(
                self._path,
                _winapi.PIPE_ACCESS_DUPLEX,
                reject_remote_clients,
                _winapi.PIPE_UNLIMITED_INSTANCES,
                1 << 16,
                1 << 16,
                0,
                _winapi.NULL,
            )

        def accept(self) -> Connection:
            try:
                _winapi.ConnectNamedPipe(self._next, False)
            except OSError as error:
                if error.winerror not in (_winapi.ERROR_PIPE_CONNECTED, _winapi.ERROR_NO_DATA):
                    raise
            connected, self._next = self._next, self._new_pipe()
            return io.FileIO(msvcrt.open_osfhandle(connected, os.O_BINARY), "r+")

        def close(self) -> None:
            """The pipe ends with this process. Closing it here would wait for the thread in `accept`."""

else:

    class Port:
        def __init__(self) -> None:
            # In a folder that only this user can enter. The path of a socket has about 100 bytes at most.
            short = None if len(os.fsencode(tempfile.gettempdir())) < 70 else "/tmp"
            self._folder = tempfile.TemporaryDirectory(prefix="hotlens-", dir=short)
            self.address = str(Path(self._folder.name, uuid.uuid4().hex[:6]))
            self._listener = socket.socket(socket.AF_UNIX)
            self._listener.bind(self.address)
            self._listener.listen()

        def accept(self) -> Connection:
            return io.FileIO(self._listener.accept()[0].detach(), "r+")

        def close(self) -> None:
            self._listener.close()
            self._folder.cleanup()


def read_greeting(connection: Connection) -> Greeting:
    magic, runtime_id, pid, _ = _GREETING.unpack(_read(connection, _GREETING.size))
    if magic != b"ADVR_V1\0":
        raise ConnectionError("it is no .NET runtime")
    seen_as = pid
    if sys.platform == "linux":  # in a pid namespace, a process knows itself by another id than we do
        with socket.socket(fileno=os.dup(connection.fileno())) as same:
            seen_as = same.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED)
    return Greeting(runtime_id, seen_as, seen_as == pid)


def ask_command_line(connection: Connection) -> str:
    reply = _ask(connection, _PROCESS_INFO, b"")[_PID_AND_ID_BYTES:]
    units = int.from_bytes(reply[:4], "little")
    return reply[4 : 4 + 2 * units].decode("utf-16-le", "replace").rstrip("\0")


def start_session(
    connection: Connection, providers: Sequence[Provider], buffer_mb: int, with_rundown: bool
) -> bytes:
    """Returns the session's id. All that follows on this connection is the nettrace."""
    request = struct.pack("<II?I", buffer_mb, _NETTRACE, with_rundown, len(providers))
    for name, keywords, level, arguments in providers:
        request += struct.pack("<QI", keywords, level) + _text(name) + _text(arguments)
    return _ask(connection, _COLLECT_TRACING_2, request)[:8]


def stop_session(connection: Connection, session: bytes) -> None:
    """The runtime writes the rundown and ends the nettrace."""
    _ask(connection, _STOP_TRACING, session)


def _text(text: str) -> bytes:
    spelled = f"{text}\0".encode("utf-16-le") if text else b""
    return struct.pack("<I", len(spelled) // 2) + spelled


def _ask(connection: Connection, command: tuple[int, int], payload: bytes) -> bytes:
    unsent = _HEADER.pack(_MAGIC, _HEADER.size + len(payload), *command, 0) + payload
    while unsent:
        unsent = unsent[connection.write(unsent) :]
    magic, size, *answer, _ = _HEADER.unpack(_read(connection, _HEADER.size))
    reply = _read(connection, size - _HEADER.size)
    if magic != _MAGIC or tuple(answer) != _OK:
        raise ConnectionError(f"the runtime refused with 0x{int.from_bytes(reply[:4], 'little'):08X}")
    return reply


def _read(connection: Connection, count: int) -> bytes:
    data = b""
    while len(data) < count:
        if not (more := connection.read(count - len(data))):
            raise ConnectionError("the process ended")
        data += more
    return data
