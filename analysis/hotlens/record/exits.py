"""The exit status of a process that is not our child. Linux tells it from version 6.15 (PIDFD_GET_INFO)."""

import os
import struct
import sys
from contextlib import suppress

_GET_INFO, _EXIT = 0xC040FF0B, 1 << 3
_INFO = struct.Struct("<Q52xi")  # what is asked or told, and the status as wait() gives it


class ExitWatch:
    def __init__(self, pid: int) -> None:
        """While it still runs."""
        self._handle: int | None = None
        if sys.platform == "linux":
            with suppress(OSError, AttributeError):
                self._handle = os.pidfd_open(pid)

    def finish(self) -> int | None:
        """As in a shell. None if it has not ended, or the system does not tell."""
        if sys.platform != "linux" or self._handle is None:
            return None
        import fcntl

        handle, self._handle = self._handle, None
        try:
            told, status = _INFO.unpack(fcntl.ioctl(handle, _GET_INFO, _INFO.pack(_EXIT, 0)))
        except OSError:
            return None
        finally:
            os.close(handle)
        code = os.waitstatus_to_exitcode(status)
        return None if not told & _EXIT else 128 - code if code < 0 else code
