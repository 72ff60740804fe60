"""V8's text log, as `node --prof` writes it. Each isolate, and so each worker, writes its own."""

import re

from hotlens.ingest.decoding import head_text
from hotlens.ingest.recording import Format, Head

_RECORD = re.compile(
    r'^(v8-version,\d+,\d+,|shared-library,.+,\w+,\w+|profiler,"?begin|code-creation,\w+,[-\w]+,|tick,\w+,\w+,\w+,)',
    re.MULTILINE,
)
_LOG_NAME = re.compile(r"isolate-(?:0x)?[0-9a-fA-F]+-(\d+)-(.+)")
_LIBRARY = re.compile(r"^shared-library,(.+?),(\w+),\w+(?:,-?\w+)?\r?\n", re.MULTILINE)


def pid_in_name(name: str) -> int | None:
    found = _LOG_NAME.fullmatch(name)
    return int(found[1]) if found else None


def _matches(head: bytes) -> bool:
    text = head_text(head)
    return bool(_RECORD.match(text)) or len(_RECORD.findall(text)) >= 3


def _is_companion(name: str, other: str) -> bool:
    ours, theirs = _LOG_NAME.fullmatch(name), _LOG_NAME.fullmatch(other)
    return bool(ours and theirs and ours.groups() == theirs.groups())


def _is_same_run(first: Head, other: Head) -> bool:
    """A pid is not enough: in a container every run has the same. But libraries load at random addresses."""
    pids = {pid_in_name(head.name) for head in (first, other)}
    if len(pids - {None}) > 1:
        return False
    ours, theirs = (dict(reversed(_LIBRARY.findall(head_text(head.content)))) for head in (first, other))
    if shared := ours.keys() & theirs.keys():
        return all(ours[path] == theirs[path] for path in shared)
    return not ours and not theirs and None not in pids


FORMAT = Format("V8 log", _matches, _is_companion, is_same_run=_is_same_run)
