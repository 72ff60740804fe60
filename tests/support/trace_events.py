"""Small DevTools traces, written event by event. Times are microseconds."""

import json

from tests.support.sessions import session_of_bytes

URL = "https://kiln.example/app.js"
START = 1_000_000
WEIGH, LABEL, PROGRAM, COLLECTOR = 3, 4, 5, 6


def _node(number, parent, name, line=None):
    place = {} if line is None else {"url": URL, "lineNumber": line, "columnNumber": 14}
    return {"id": number, "callFrame": {"functionName": name, **place}} | (
        {"parent": parent} if parent else {}
    )


NODES = [
    _node(1, 0, "(root)"),
    _node(2, 1, "main", 8),
    _node(WEIGH, 2, "weigh", 0),
    _node(LABEL, 2, "label", 5),
]
STATES = [_node(PROGRAM, 1, "(program)"), _node(COLLECTOR, 1, "(garbage collector)")]
SAMPLES = [WEIGH] * 6 + [LABEL] * 3 + [2]


def event(name, ph="X", ts=START, **fields):
    return {"name": name, "ph": ph, "ts": ts, "pid": 30, "tid": 1, **fields}


def head(source="Internal", **fields):
    return event("Profile", "P", **{"id": "0x1", "args": {"data": {"source": source}}, **fields})


def chunk(samples, nodes=(), deltas=None, lines=(), **fields):
    data = {
        "cpuProfile": {"nodes": nodes, "samples": samples},
        "timeDeltas": deltas or [1000] * len(samples),
        "lines": lines,
    }
    return event(
        "ProfileChunk", "P", **{"ts": START + 6000, "tid": 51, "id": "0x1", "args": {"data": data}, **fields}
    )


def opened(events, folder):
    return session_of_bytes(json.dumps(events).encode(), folder)


KILN = [
    event("thread_name", "M", 0, args={"name": "CrRendererMain"}),
    head(),
    chunk(SAMPLES[:5], nodes=NODES),
    chunk(SAMPLES[5:], ts=START + 12_000),
]
