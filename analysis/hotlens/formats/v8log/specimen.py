"""The smallest log that runs every kernel of the reader, so that they can be compiled in advance."""

import json

# A request awaits a promise, and is answered when it has resumed.
_EVENTS = "9 0 0 0 11 9 0 1 0 0 0 0 1 9 1 1 10 9 0 0 7 99 3 0 8 9 3 0 12 9 6 0 10 9 0 0 0 0 0 0"


def note_lines(kind: str, value: object) -> list[str]:
    text = json.dumps(value).replace(",", "\\x2C")
    return [
        f"code-creation,Script,11,0,0x9000,8, hotlens:{kind}:1:1,0x9100,~",
        f"script-source,9,hotlens:{kind},//{text}",
    ]


def specimen() -> bytes:
    tables = {"texts": ["GET /orders/7", "f.js"], "frames": "1 12", "stacks": "-1 0"}
    lines = [
        "v8-version,11,3,244,8,0",
        "code-creation,JS,13,1,0x1000,64,f f.js:1:11,0x2000,*",
        "script-source,1,f.js,function f() { await g }",
        "code-source-info,0x1000,1,10,20,C0O10,,",
        *note_lines("clock", {"threadId": 0, "hrtimeUs": 0}),
        *note_lines("tasks", {"version": 1, "first": 0, "startUs": 990, "events": _EVENTS, **tables}),
        f"tick,0x1001,1000,0,0x0,0{',0x1002' * 255}",
        "tick,0x1,2000,0,0x0,1",
    ]
    return "".join(f"{line}\n" for line in lines).encode()
