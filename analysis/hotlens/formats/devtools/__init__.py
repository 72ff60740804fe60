"""Chrome's trace events, as JSON: what the Performance panel of Chrome and Edge saves, and Puppeteer too."""

import re

from hotlens.ingest.decoding import head_text
from hotlens.ingest.recording import Format

# The panel writes its metadata first, and with source maps that is longer than the head.
_OPENING = re.compile(
    r'\s*(\{.*"traceEvents"\s*:'
    r'|\{\s*"metadata".*"(DevTools|TraceEvents|CPUProfile|enhancedTraceVersion|sourceMaps)"'
    r'|\{\s*"meta".*"x-msedge-session-log"'
    r'|\[\s*\{.*("ph"\s*:\s*"\w"|"cpuProfile"\s*:))',
    re.DOTALL,
)
# The exports of dotnet-trace and Hermes keep their stacks in another way.
_OTHER_SAMPLES = re.compile(r'"cat"\s*:\s*"sampleEvent"|"samples"\s*:\s*\[\s*\{[^}]*"sf"')


def _matches(head: bytes) -> bool:
    text = head_text(head)
    return bool(_OPENING.match(text)) and not _OTHER_SAMPLES.search(text)


FORMAT = Format("DevTools trace", _matches)
