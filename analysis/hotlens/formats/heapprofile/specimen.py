"""The smallest profile that runs every kernel of the reader, so that they can be compiled in advance."""

import json
from typing import Any

_DEPTH = 130


def specimen() -> bytes:
    node: dict[str, Any] = {}
    for _ in range(_DEPTH):
        frame = {"functionName": "f", "url": "f.js", "lineNumber": 0}
        node = {"callFrame": frame, "selfSize": 64, "children": [node] if node else []}
    return json.dumps({"head": node}).encode()
