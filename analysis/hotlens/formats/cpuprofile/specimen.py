"""The smallest profile that runs every kernel of the reader, so that they can be compiled in advance."""

import json

from hotlens.runtimes.v8.functions import GARBAGE_COLLECTOR

_DEPTH = 260


def specimen() -> bytes:
    nodes = [
        {"id": node, "callFrame": {"functionName": "f", "url": "f.js", "lineNumber": 0}, "parent": node - 1}
        for node in range(1, _DEPTH)
    ]
    nodes.append({"id": _DEPTH, "callFrame": {"functionName": GARBAGE_COLLECTOR}, "parent": 1})
    profile = {"nodes": nodes, "startTime": 0, "samples": [_DEPTH - 1, _DEPTH], "timeDeltas": [1000, 1000]}
    return json.dumps(profile).encode()
