"""speedscope's own JSON, which dotnet-trace, PerfView, py-spy and others export."""

import re

from hotlens.ingest.decoding import head_text
from hotlens.ingest.recording import Format

START = re.compile(
    r'^[ \t]*\{\s*"(\$schema|shared|profiles|exporter|name|activeProfileIndex|version)"\s*:', re.MULTILINE
)
_TELLING = re.compile(
    r'speedscope\.app\\?/file-format-schema|"type"\s*:\s*"(evented|sampled)"|"shared"\s*:\s*\{\s*"frames"'
    r'|"profiles"\s*:\s*\[\s*\{[^{\[]*"(endValue|startValue)"'
)


def _matches(head: bytes) -> bool:
    text = head_text(head)
    start = START.search(text)
    return start is not None and "{" not in text[: start.start()] and _TELLING.search(text) is not None


FORMAT = Format("speedscope JSON", _matches, is_read_whole=True)
