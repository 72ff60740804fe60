"""Keeps a recording, which holds command lines and source text, from other users and from git."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

IGNORE_FILE = ".gitignore"
PRIVATE_FOLDER = 0o700

_PRIVATE_FILE = 0o600
_HEADING = b"# Written by hotlens: a recording holds command lines and source text.\n"


def is_private(folder: Path) -> bool:
    """Windows has no such mode. There a file takes the rights of its folder, wherever we first write it."""
    return sys.platform == "win32" or not folder.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def hide_from_git(folder: Path, patterns: Iterable[str]) -> None:
    path = folder / IGNORE_FILE
    if is_our_ignore_file(path):
        path.unlink()
    with path.open("xb") as file:
        file.write(_HEADING + b"".join(os.fsencode(pattern) + b"\n" for pattern in patterns))
    keep_for_user(path)


def is_our_ignore_file(path: Path) -> bool:
    with suppress(OSError):
        return path.name == IGNORE_FILE and path.is_file() and path.read_bytes().startswith(_HEADING)
    return False


def keep_for_user(path: Path) -> None:
    """Under sudo that is the user who ran it, whose editor could not open it otherwise."""
    if sys.platform == "win32":
        return
    # Through a descriptor, so that root follows no link that was put there.
    with suppress(OSError, KeyError, ValueError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            status = os.fstat(descriptor)
            is_folder = stat.S_ISDIR(status.st_mode)
            if is_folder or status.st_nlink == 1:
                os.fchmod(descriptor, PRIVATE_FOLDER if is_folder else _PRIVATE_FILE)
                if os.geteuid() == 0:
                    os.fchown(descriptor, int(os.environ["SUDO_UID"]), int(os.environ["SUDO_GID"]))
        finally:
            os.close(descriptor)
