"""Creates a file of the cache. It can be deleted while it is still written, as when its load is cancelled."""

import os
import sys

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _GENERIC_WRITE, _SHARE_READ_WRITE_DELETE, _CREATE_ALWAYS = 0x40000000, 7, 2
    _create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create_file.restype = ctypes.c_ssize_t

    def open_new(name: str, _flags: int) -> int:
        """An opener for `open`. Python's own forbids deleting. The file has the rights of its folder."""
        access = wintypes.DWORD(_GENERIC_WRITE)
        handle = _create_file(
            os.fspath(name), access, _SHARE_READ_WRITE_DELETE, None, _CREATE_ALWAYS, 0, None
        )
        if handle == -1:
            raise ctypes.WinError(ctypes.get_last_error())
        return msvcrt.open_osfhandle(handle, os.O_WRONLY | os.O_NOINHERIT)

else:

    def open_new(name: str, flags: int) -> int:
        """An opener for `open`. The file is for this user alone."""
        return os.open(name, flags, 0o600)
