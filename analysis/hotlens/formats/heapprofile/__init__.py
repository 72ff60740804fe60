"""The .heapprofile of Node and Chrome: the DevTools protocol's SamplingHeapProfile, as JSON."""

import re

from hotlens.ingest.decoding import head_text
from hotlens.ingest.recording import Format

# The profile itself, or a saved reply to HeapProfiler.stopSampling.
_OPENING = re.compile(r'\s*\{(\s*"(head|samples|profile|\$vscode)"|[^{\[]*"result"\s*:\s*\{\s*"profile")')
_TELLING_KEY = re.compile(r'"(selfSize|ordinal)"\s*:')


def _matches(head: bytes) -> bool:
    text = head_text(head)
    return bool(_OPENING.match(text) and _TELLING_KEY.search(text))


FORMAT = Format(".heapprofile", _matches, is_read_whole=True)
