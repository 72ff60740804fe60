"""Remembers the exports that cannot say who wrote them: in folded stacks any mark would be read as a stack.

A receipt is a hash of the content. It is kept in the cache, which knows the export's copies too, and on Linux
also with the file, where it outlasts the cache.
"""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

from hotlens.store import cache

_ATTRIBUTE = "user.hotlens.export"


def keep_receipt(export: Path) -> None:
    """If it cannot be kept, replacing this export will take --force."""
    digest = _digest(export)
    if sys.platform == "linux":
        with suppress(OSError):
            os.setxattr(export, _ATTRIBUTE, digest.encode())
    with suppress(OSError), cache.create(_receipt(digest)) as file:
        file.write(digest.encode())  # the cache is trimmed by size
    cache.trim("exports", keep=_receipt(digest))


def has_receipt(path: Path) -> bool:
    digest = _digest(path)
    if sys.platform == "linux":
        with suppress(OSError):
            if os.getxattr(path, _ATTRIBUTE) == digest.encode():
                return True
    return _receipt(digest).is_file()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _receipt(digest: str) -> Path:
    return cache.cache_root() / "exports" / f"{digest}.receipt"
