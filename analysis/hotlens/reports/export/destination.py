"""Puts an export at a path: whole or not at all, and without costing the user a file."""

import os
import re
import shutil
import stat
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from hotlens.errors import UsageError
from hotlens.formats.pprof import writer as pprof
from hotlens.formats.speedscope import writer as speedscope
from hotlens.store import receipts
from hotlens.store.file_errors import why_unwritable

_DESCRIPTOR = re.compile(r"(?:/dev/fd|/proc/(\d+)(?:/task/\d+)?/fd)/(\d+)")
_MOST_LINKS = 40
_HEAD_BYTES = 256


def write_export(path: Path, write: Callable[[BinaryIO], None], force: bool) -> None:
    """Raises OSError, or UsageError for a file that is not ours to replace."""
    if (descriptor := descriptor_of(path)) is not None:
        # Opening it by name would empty the file behind `-o /dev/stdout >> all.folded`.
        with open(descriptor, "wb", closefd=False) as file:
            write(file)
    elif path.exists() and not path.is_file():  # a pipe or a terminal
        if path.is_block_device():
            raise UsageError(f"{path} is a disk. Write to a file")
        with path.open("wb") as file:
            write(file)
    else:
        _replace(path, write, force)


def _replace(path: Path, write: Callable[[BinaryIO], None], force: bool) -> None:
    target = Path(os.path.realpath(path))  # a link stays a link
    partial = target.with_name(f".hotlens-{uuid.uuid4().hex[:12]}.partial")
    if not force:
        refuse_to_lose(path)
    mode = 0o600 if target.exists() else 0o666
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            _copy_rights(target, partial)
            write(file)
            file.flush()
            os.fsync(file.fileno())
        if not _is_signed(partial):
            receipts.keep_receipt(partial)
        if not force:
            refuse_to_lose(path)  # a large export takes a while
        partial.replace(target)
    except OSError as error:
        error.strerror = why_unwritable(error)
        raise
    finally:
        with suppress(OSError):
            partial.chmod(0o600)  # Windows deletes no read-only file
        partial.unlink(missing_ok=True)


def refuse_to_lose(path: Path) -> None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return
    if status.st_size and not _is_earlier_export(path):
        why = "exists, and is not known as an earlier export or report of hotlens"
    elif not status.st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) or not os.access(path, os.W_OK):
        why = "is read-only"
    else:
        return
    raise UsageError(f"{path} {why}. Write to another file, or replace it with --force")


def _is_earlier_export(path: Path) -> bool:
    with suppress(OSError):
        return _is_signed(path) or receipts.has_receipt(path)
    return False


def _is_signed(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return speedscope.is_ours(head) or pprof.is_ours(head)


def _copy_rights(old: Path, new: Path) -> None:
    with suppress(OSError):  # there may be no old file, and some disks keep no rights
        status = old.stat()
        if sys.platform != "win32":
            for owners in ((-1, status.st_gid), (status.st_uid, -1)):
                with suppress(OSError):
                    os.chown(new, *owners)
        shutil.copystat(old, new)  # on Linux with its access control list


def descriptor_of(path: Path) -> int | None:
    """Of this process, if the path leads to one as /dev/stdout does."""
    for _ in range(_MOST_LINKS):
        path = Path(os.path.realpath(path.parent), path.name)
        if (found := _DESCRIPTOR.fullmatch(str(path))) and found[1] in (None, str(os.getpid())):
            return int(found[2])
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None
