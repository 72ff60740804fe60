"""What other programs and the user do to hotlens on Windows. Only for tests that run there."""

import ctypes
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

HOTLENS = Path(sys.executable).with_name("hotlens.exe")
PATIENCE_SECONDS = 240

_PRESS_CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1])) and kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""


def soon(probe):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := probe()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@contextmanager
def locked(path):
    """As by a recorder that still writes it: nobody else may open it."""
    create = ctypes.windll.kernel32.CreateFileW
    create.restype = ctypes.c_ssize_t
    generic_write, share_nothing, open_existing = 0x40000000, 0, 3
    handle = create(str(path), generic_write, share_nothing, None, open_existing, 0, None)
    assert handle != -1, ctypes.WinError()
    try:
        yield
    finally:
        ctypes.windll.kernel32.CloseHandle(ctypes.c_ssize_t(handle))


def in_own_console(*command, **options):
    ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)  # or it inherits that Ctrl+C is ignored
    return subprocess.Popen(
        command, stdin=subprocess.DEVNULL, creationflags=subprocess.CREATE_NO_WINDOW, **options
    )


def kill_with_children(process):
    if process.poll() is None:
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
        process.kill()


def press_ctrl_c(process):
    """In its own console, where every program gets it."""
    subprocess.run([sys.executable, "-I", "-S", "-c", _PRESS_CTRL_C, str(process.pid)], check=True)
