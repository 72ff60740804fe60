"""Tells whether a file is still what it was, also if its size and modification time have been put back."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

import xxhash

_CHUNK_BYTES = 2**18
_SAMPLED_BYTES = 2**16
_COARSE_NS = 10_000_000


def file_version(path: Path, hashed_up_to: int = 0) -> tuple[int | str, ...]:
    """A file of over `hashed_up_to` bytes is known by its change time, which every write moves and which
    the tools that copy times leave alone. Where the disk keeps none, it too is hashed whole."""
    with path.open("rb", buffering=0) as file:
        status, digest = os.fstat(file.fileno()), xxhash.xxh3_128()
        changed_ns = _change_time_ns(file)
        # FAT, exFAT and sshfs give no change time, or the modification time. It shows in their round figures.
        if status.st_size <= hashed_up_to or changed_ns % _COARSE_NS == 0:
            while chunk := file.read(_CHUNK_BYTES):
                digest.update(chunk)
            return status.st_size, status.st_mtime_ns, digest.hexdigest()
        for start in (0, max(status.st_size - _SAMPLED_BYTES, 0)):
            file.seek(start)
            digest.update(file.read(_SAMPLED_BYTES))
        return status.st_size, status.st_mtime_ns, changed_ns, digest.hexdigest()


if sys.platform == "win32":
    import ctypes
    import msvcrt

    _FILE_BASIC_INFO = 0  # four times in units of 100 ns, of which ChangeTime is the last, then attributes

    def _change_time_ns(file: BinaryIO) -> int:
        """Python's st_ctime is the time of creation here. 0 if unknown."""
        handle, info = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno())), (ctypes.c_int64 * 5)()
        ask = ctypes.windll.kernel32.GetFileInformationByHandleEx
        return int(info[3]) * 100 if ask(handle, _FILE_BASIC_INFO, info, ctypes.sizeof(info)) else 0

else:

    def _change_time_ns(file: BinaryIO) -> int:
        return os.fstat(file.fileno()).st_ctime_ns
