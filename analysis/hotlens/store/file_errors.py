"""Words a full disk or a refused file, with what to do about it."""

import errno
import sys

_FULL = (errno.ENOSPC, errno.EDQUOT)
_LOCKS_FILES = sys.platform == "win32"  # where Python gives a lock the same error as a lack of rights


def why_unreadable(error: OSError) -> str:
    """Of a trace."""
    if error.errno in _FULL:
        return (
            "the disk of the temporary folder is full. Free some space, or set TMPDIR to a folder elsewhere"
        )
    cause = f"it cannot be read: {error.strerror or error}"
    if not isinstance(error, PermissionError):
        return cause
    if _LOCKS_FILES:
        return f"{cause}. If a program still records into it, stop that. Otherwise check that you may read it"
    return f"{cause}. Check that you may read it"


def why_unwritable(error: OSError) -> str:
    cause = str(error.strerror or error)
    if error.errno in _FULL:
        return f"{cause}. Free some space, or write to another disk"
    if not isinstance(error, PermissionError):
        return cause
    if _LOCKS_FILES:
        return f"{cause}. Close the program that has it open, or choose a place that you may write to"
    return f"{cause}. Choose a place that you may write to"
