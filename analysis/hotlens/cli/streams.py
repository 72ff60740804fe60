"""Standard output and error, made to behave alike on every system."""

import errno
import io
import os
import sys
from typing import Any, TextIO


class _Redirected(io.FileIO):
    def write(self, data: Any, /) -> int:
        """Windows calls a closed pipe an invalid argument. click and rich end quietly only on EPIPE."""
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EINVAL:
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
            raise


def prepare_streams() -> None:
    sys.stdout, sys.stderr = _prepared(sys.stdout), _prepared(sys.stderr)


def _prepared(stream: TextIO) -> TextIO:
    """A pipe or a file gets UTF-8 rather than the system's code page, unless Python was told otherwise."""
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if stream.isatty():
        stream.reconfigure(errors="replace")
        return stream
    encoding = stream.encoding if os.environ.get("PYTHONIOENCODING") else "utf-8"
    buffer = io.BufferedWriter(_Redirected(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(buffer, encoding, "replace", line_buffering=stream.line_buffering)
