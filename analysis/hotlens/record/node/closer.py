"""Closes the inspector that a recording opened, through which any local user could run code in the process.

It is a process of its own, which acts when its standard input ends. So it does also if hotlens is killed, and
it can outwait a program that is blocked and opens or closes its port only later.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress

import psutil

from hotlens.record.node.inspector import Address, Inspector, after, listening_at, session_path

_LONGEST_WAIT_SECONDS = 3600  # for the port to open
_POLL_SECONDS = 0.1
_RETRY_SECONDS = 10


class Closer:
    def __init__(self, process: psutil.Process, own: set[Address]) -> None:
        """Returns once it is ready. The process listens at its `own` addresses anyway."""
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, json.dumps([process.pid, [*own]])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
            | getattr(subprocess, "CREATE_NO_WINDOW", 0),
            start_new_session=True,
        )
        assert self._child.stdout
        with self._child.stdout as output:
            if not output.readline():
                raise OSError("the program that would close its inspector did not start")

    def close_inspector(self, patience_seconds: float) -> bool:
        """Returns whether it is closed by then."""
        assert self._child.stdin
        self._child.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            return self._child.wait(patience_seconds) == 0
        return False


def new_inspector(
    process: psutil.Process, own: set[Address], gives_up: Callable[[], bool]
) -> tuple[Address, str] | None:
    """Waits for one to open, and gives it with its path. Each new port is asked once."""
    asked = set(own)
    while process.is_running() and process.status() != psutil.STATUS_ZOMBIE and not gives_up():
        for address in listening_at(process) - asked:
            asked.add(address)
            if path := session_path(address):
                return address, path
        time.sleep(_POLL_SECONDS)
    return None


def _close(process: psutil.Process, address: Address, path: str) -> None:
    while address in listening_at(process):
        is_late = after(_RETRY_SECONDS)
        with suppress(OSError), closing(Inspector(address, path)) as inspector:
            # This is inspector.close(), which needs no require.
            inspector.send(None, "Runtime.evaluate", expression="process._debugEnd()")
            while not is_late():
                inspector.receive()
        time.sleep(_POLL_SECONDS)


def _main() -> None:
    pid, own = json.loads(sys.argv[1])
    process = psutil.Process(pid)
    print("ready", flush=True)
    sys.stdin.read()
    with suppress(psutil.NoSuchProcess):
        if found := new_inspector(process, {Address(*each) for each in own}, after(_LONGEST_WAIT_SECONDS)):
            _close(process, *found)


if __name__ == "__main__":
    _main()
