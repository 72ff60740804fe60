"""Opens the inspector of a running Node process, and sees that it is closed again."""

import ipaddress
import mmap
import os
import re
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil

from hotlens.errors import HotlensError
from hotlens.record.node.closer import Closer, new_inspector
from hotlens.record.node.inspector import Address, Inspector, after, listening_at, session_path
from hotlens.record.node.processes import is_node, program_of

_DEFAULT = Address("127.0.0.1", 9229)
_ADDRESS_OPTION = re.compile(r"--(?:inspect(?:-brk|-wait)?=|(?:inspect|debug)[-_]port[= ])(\S+)")
_MARKS_OF_NODE = (b"libnode.", b"Debugger listening on ")
_OPENING_SECONDS = 15
_CLOSING_SECONDS = 10


class _RefusalError(Exception):
    pass


@contextmanager
def inspector_of(
    pid: int, is_interrupted: Callable[[], bool], warn: Callable[[str], None]
) -> Iterator[Inspector]:
    """One that was open before stays open."""
    closer, found, is_late = None, None, after(_OPENING_SECONDS)
    try:
        try:
            process = psutil.Process(pid)
            own, wanted = _check(process)
            found = next(
                ((at, path) for at in own if at.port == wanted.port and (path := session_path(at))), None
            )
            if found is None:
                _check_opening(process, wanted)
                closer = Closer(process, own)
                _ask_to_open(process)
                found = new_inspector(process, own, lambda: is_late() or is_interrupted())
            if found is None:
                raise _RefusalError(
                    "its inspector did not open. It may be blocked in a synchronous call, handle SIGUSR1 "
                    "itself, or have an inspector at a port of its own choosing"
                )
            if closer and not _is_loopback(found[0].host):
                raise _RefusalError(
                    f"its inspector opened at {found[0].host}, where other machines can reach it"
                )
            inspector = Inspector(*found)
        except psutil.AccessDenied:
            raise HotlensError(f"Cannot record process {pid}: it is another user's") from None
        except psutil.NoSuchProcess:
            raise HotlensError(f"Cannot record process {pid}: it has ended") from None
        except (_RefusalError, OSError) as error:
            raise HotlensError(f"Cannot record process {pid}: {error}") from None
        with closing(inspector):
            yield inspector
    finally:
        if closer and not closer.close_inspector(_CLOSING_SECONDS if found else 0) and found:
            warn(
                f"The inspector of process {pid} is still open. It will be closed as soon as the process "
                "answers."
            )


def _check(process: psutil.Process) -> tuple[set[Address], Address]:
    """Returns where it listens, and where its inspector would."""
    if sys.platform == "linux" and not Path(f"/proc/{process.pid}/ns/net").samefile("/proc/self/ns/net"):
        raise _RefusalError("it has a network of its own, as in a container. Run hotlens inside that")
    # The signal that opens an inspector ends most other programs.
    program = Path(f"/proc/{process.pid}/exe" if sys.platform == "linux" else program_of(process))
    with program.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if not is_node(program_of(process)) or all(content.find(mark) < 0 for mark in _MARKS_OF_NODE):
            raise _RefusalError("its program is called node, but is no Node with an inspector")
    host, port = _DEFAULT
    for value in _ADDRESS_OPTION.findall(_options(process)):
        named, digits = re.fullmatch(r"(.*?)(?:(?:^|:)(\d{1,5}))?", value.strip("\"'")).groups()  # type: ignore[union-attr]
        host, port = named.strip("[]") or host, int(digits or port)
    return listening_at(process), Address(host, port)


def _check_opening(process: psutil.Process, wanted: Address) -> None:
    if not _is_loopback(wanted.host):
        raise _RefusalError(f"its inspector would open at {wanted.host}, where other machines can reach it")
    if re.search("--disable[-_]sigusr1", _options(process)) or not _catches_signal(process):
        raise _RefusalError("it does not let SIGUSR1 open its inspector")
    with socket.socket(socket.AF_INET6 if ":" in wanted.host else socket.AF_INET) as probe:
        if sys.platform != "win32":  # where this option shares a port that is in use
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(wanted)
        except (OSError, OverflowError):
            raise _RefusalError(
                f"port {wanted.port}, which its inspector needs, is in use. End that debugging session, or "
                "start the program with --inspect-port=0"
            ) from None


def _options(process: psutil.Process) -> str:
    return " ".join([process.environ().get("NODE_OPTIONS", ""), *process.cmdline()])


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _catches_signal(process: psutil.Process) -> bool:
    if sys.platform != "linux":
        return True
    caught = re.search(rb"\nSigCgt:\s*(\w+)", Path(f"/proc/{process.pid}/status").read_bytes())
    return caught is not None and bool(int(caught[1], 16) >> signal.SIGUSR1 - 1 & 1)


def _ask_to_open(process: psutil.Process) -> None:
    if sys.platform == "win32":  # which has no such signal
        command = [program_of(process), "-e", f"process._debugProcess({process.pid})"]
        subprocess.run(command, env=os.environ | {"NODE_OPTIONS": ""}, capture_output=True)
    else:
        process.send_signal(signal.SIGUSR1)
