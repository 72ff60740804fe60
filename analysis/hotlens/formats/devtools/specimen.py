"""The smallest trace that runs every kernel of the reader, so that they can be compiled in advance."""

import json

from hotlens.runtimes.v8.functions import GARBAGE_COLLECTOR

_DEPTH = 260


def specimen() -> bytes:
    frame = {"functionName": "f", "url": "f.js", "lineNumber": 0}
    nodes = [{"id": node, "callFrame": frame, "parent": node - 1} for node in range(1, _DEPTH)]
    nodes.append({"id": _DEPTH, "callFrame": {"functionName": GARBAGE_COLLECTOR}, "parent": 1})
    profile = {"nodes": nodes, "samples": [_DEPTH - 1, _DEPTH]}
    chunk = {"cpuProfile": profile, "timeDeltas": [1000, 1000], "lines": [1, 0]}
    events = [
        {"name": "Profile", "ph": "P", "ts": 1000, "id": 1},
        {"name": "RunTask", "ph": "X", "ts": 1000, "dur": 3000, "tdur": 2000},
        {"name": "mark", "ph": "I", "ts": 2000, "cat": "blink.user_timing"},
        {"name": "MinorGC", "ph": "X", "ts": 2500, "dur": 1000},
        {"name": "ProfileChunk", "ph": "P", "ts": 4000, "id": 1, "args": {"data": chunk}},
    ]
    return json.dumps([{"pid": 1, "tid": 1, **event} for event in events]).encode()
