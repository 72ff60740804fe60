"""Windows ETW traces, read without Windows. reader.py says how the parts fit, and how to add a decoder."""

import re

from hotlens.ingest.recording import Format

_SESSION_SUFFIX = re.compile(r"((^|\.)(kernel|user|clr|rundown)\w*(\.\d+)?)?\.etl$")


def _matches(head: bytes) -> bool:
    """There is no signature, but the first record is a system record with hook 0: the log header."""
    return len(head) >= 104 and head[74] in (1, 2) and head[75] == 0xC0 and head[78:80] == b"\0\0"


def _is_companion(name: str, other: str) -> bool:
    """Before a merge each session has its file: X.etl, X.kernel.etl, X.clrRundown.etl."""
    stems = [_SESSION_SUFFIX.subn("", each.lower(), count=1) for each in (name, other)]
    return stems[0] == stems[1] and stems[0][1] == 1


FORMAT = Format(".etl", _matches, _is_companion)
