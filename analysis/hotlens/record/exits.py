"""The exit status of a process that is not our child. Windows tells it, and Linux from version 6.15."""

import os
import signal
import struct
import sys
import time
from contextlib import suppress

_ENDING_SECONDS = 1
_CONTROL_C_EXIT = 0xC000013A  # on Windows, of a process that Ctrl+C or Ctrl+Break ended


def shell_status(code: int) -> int:
    """As in a shell, 128 plus the number of a signal that ended it."""
    return 128 + signal.SIGINT if code == _CONTROL_C_EXIT else 128 - code if code < 0 else code


class ExitWatch:
    def __init__(self, pid: int) -> None:
        """While it still runs."""
        self._handle: int | None = None
        with suppress(OSError, AttributeError):
            self._handle = _open(pid)

    def finish(self, is_ending: bool) -> int | None:
        """As in a shell. None if it has not ended, or the system does not tell."""
        handle, self._handle, status = self._handle, None, None
        if handle is not None:
            deadline = time.monotonic() + _ENDING_SECONDS * is_ending
            with suppress(OSError):
                while (status := _status(handle)) is None and time.monotonic() < deadline:
                    time.sleep(0.02)
            _close(handle)
        return status


if sys.platform == "win32":
    import _winapi

    _QUERY_LIMITED_INFORMATION = 0x1000
    _close = _winapi.CloseHandle

    def _open(pid: int) -> int:
        return _winapi.OpenProcess(_QUERY_LIMITED_INFORMATION, False, pid)

    def _status(handle: int) -> int | None:
        code = _winapi.GetExitCodeProcess(handle)
        return None if code == _winapi.STILL_ACTIVE else shell_status(code)

else:
    import fcntl

    _GET_INFO, _EXIT = 0xC040FF0B, 1 << 3  # PIDFD_GET_INFO in linux/pidfd.h
    _INFO = struct.Struct("<Q52xi")  # what is asked or told, and the status as wait() gives it
    _close = os.close

    def _open(pid: int) -> int:
        return os.pidfd_open(pid)

    def _status(handle: int) -> int | None:
        told, status = _INFO.unpack(fcntl.ioctl(handle, _GET_INFO, _INFO.pack(_EXIT, 0)))
        return shell_status(os.waitstatus_to_exitcode(status)) if told & _EXIT else None
