"""The recorded command. It runs apart from the terminal's process group, so that Ctrl+C reaches us first:
a .NET trace has to be finished while its process still lives."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import psutil

from hotlens.errors import HotlensError
from hotlens.record import windows_commands
from hotlens.record.exits import shell_status

if sys.platform == "win32":
    _ENDING = (signal.SIGINT, signal.SIGBREAK, signal.SIGTERM)
else:
    _ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


@contextmanager
def caught_interrupts() -> Iterator[list[int]]:
    """A list that grows by each signal that would have ended this process."""
    caught: list[int] = []
    before = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in _ENDING
        if signal.getsignal(number) != signal.SIG_IGN  # as under nohup
    }
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def program_named(name: str) -> str:
    program = windows_commands.find_program(name) if sys.platform == "win32" else shutil.which(name)
    if not program:
        raise HotlensError(f"Cannot run {name}: there is no such program, or it is not executable")
    return program


class Child:
    def __init__(self, command: list[str], environment: Mapping[str, str], output_to_stderr: bool) -> None:
        output = sys.stderr if output_to_stderr else None
        group = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)  # Windows has this in place of sessions
        spelled = windows_commands.command_text(command) if sys.platform == "win32" else command
        try:
            self._process = subprocess.Popen(
                spelled, env=environment, stdout=output, creationflags=group, start_new_session=True
            )
        except OSError as error:
            raise HotlensError(f"Cannot run {command[0]}: {error.strerror}") from None

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def status(self) -> int | None:
        """None while it runs."""
        code = self._process.poll()
        return None if code is None else shell_status(code)

    def interrupt(self, number: int) -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                self._process.send_signal(signal.CTRL_BREAK_EVENT)
            else:
                os.killpg(self._process.pid, number)

    def kill(self) -> None:
        if sys.platform == "win32":
            # Windows cannot kill a group, and the command is often only cmd.
            with suppress(psutil.Error):
                for process in psutil.Process(self.pid).children(recursive=True):
                    with suppress(psutil.Error):
                        process.kill()
            self._process.kill()
        else:
            self.interrupt(signal.SIGKILL)
        self._process.wait()
