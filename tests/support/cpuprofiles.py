"""Small .cpuprofile files, written as lists of stacks."""

import json

from tests.support.paths import FIXTURES
from tests.support.sessions import session_of

ENGINES = FIXTURES / "engines"


def frame(name, line=-1, column=-1, url="file:///srv/kiln/app.js"):
    """Lines and columns count from 0. Without a line it is native."""
    return name, url if line >= 0 else "", line, column


def open_profile(folder, samples, after_ms=1, line_ticks=None):
    """Each sample is the milliseconds before it, then its frames, outermost first."""
    ids = {(): 1}
    nodes = [{"id": 1, "callFrame": {"functionName": "(root)", "url": "", "lineNumber": -1}}]
    for _, *frames in samples:
        for depth, each in enumerate(frames, 1):
            if (stack := tuple(frames[:depth])) not in ids:
                ids[stack] = len(ids) + 1
                call = dict(zip(("functionName", "url", "lineNumber", "columnNumber"), each, strict=True))
                ticks = [{"line": line, "ticks": n} for line, n in (line_ticks or {}).get(each, {}).items()]
                nodes.append(
                    {"id": ids[stack], "callFrame": call, "parent": ids[stack[:-1]], "positionTicks": ticks}
                )
    deltas = [1000 * gap for gap, *_ in samples]
    profile = {
        "nodes": nodes,
        "startTime": 0,
        "endTime": sum(deltas) + 1000 * after_ms,
        "samples": [ids[tuple(frames)] for _, *frames in samples],
        "timeDeltas": deltas,
    }
    path = folder / f"{len(list(folder.iterdir()))}.cpuprofile"
    path.write_text(json.dumps(profile), encoding="utf-8")
    return session_of(path, folder)
