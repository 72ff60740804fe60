"""The .cpuprofile of Node, Chrome and Deno: the DevTools protocol's Profile, as JSON."""

import re

from hotlens.ingest.decoding import head_text
from hotlens.ingest.recording import Format

_FIRST_KEY = re.compile(
    r'\s*\{\s*"(nodes|head|startTime|endTime|samples|timeDeltas|profile|typeId|title|\$vscode)"'
)
_PROTOCOL_REPLY = re.compile(r'\s*\{[^{\[]*"result"\s*:\s*\{\s*"profile"')
_TELLING_KEY = re.compile(r'"(callFrame|functionName|timeDeltas|startTime|endTime)"\s*:')


def _matches(head: bytes) -> bool:
    text = head_text(head)
    is_heap_profile = '"selfSize"' in text or '"ordinal":' in text
    opening = _FIRST_KEY.match(text) or _PROTOCOL_REPLY.match(text)
    return bool(opening and _TELLING_KEY.search(text)) and not is_heap_profile


FORMAT = Format(".cpuprofile", _matches, is_read_whole=True)
