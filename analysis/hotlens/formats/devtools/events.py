"""One trace event. Its fields are those of Chromium's "Trace Event Format", and its times are
microseconds."""

from typing import Any

import msgspec

from hotlens.runtimes.v8.profiles.documents import WRONG_VALUE, decoded

LATEST_US = 4e15  # a clock may count from 1970
BAD_EVENT = (*WRONG_VALUE, IndexError, RecursionError)

ThreadKey = tuple[int | str | None, int | str | None]
"""A pid and a tid. Other tools than browsers may give names."""


class Event(msgspec.Struct, gc=False):
    name: str = ""
    cat: str = ""  # its categories, with commas between them
    ph: str = ""  # the phase: X has a duration, B and E begin and end on one thread, and b and e by id
    pid: int | str | None = None
    tid: int | str | None = None
    ts: float = 0
    tts: float | None = None  # the thread's CPU clock
    dur: float | None = None
    tdur: float | None = None  # the thread's CPU time during `dur`
    id: int | str | None = None
    id2: dict[str, int | str] | None = None
    args: msgspec.Raw = msgspec.Raw(b"{}")

    @property
    def thread(self) -> ThreadKey:
        return self.pid, self.tid

    @property
    def identity(self) -> tuple[object, ...]:
        """What the events of one profile or one asynchronous span share."""
        return self.pid, self.id, *(self.id2 or {}).values()

    def arguments(self) -> dict[str, Any]:
        return dict(decoded(_ANY, bytes(self.args)) or {})

    def data(self) -> dict[str, Any]:
        return dict(self.arguments().get("data") or {})


_ANY = msgspec.json.Decoder()
EVENT = msgspec.json.Decoder(Event, strict=False)
