"""What the hooks in record/node saw. An event stands for whatever it made: a promise, a wait, a request."""

from enum import IntEnum
from typing import NamedTuple

from hotlens.binary.columns import Bytes, Indexes, Longs


class Kind(IntEnum):
    """These numbers are in recordings."""

    PROMISE = 0
    # Waits. `detail` is the stack, and `subject` the promise that is waited for.
    AWAIT = 1
    THEN = 2  # also the promise that it returns
    JOIN = 3  # for one of the promises of Promise.all and its like
    CALLBACK = 4  # for a timer, I/O or an AsyncResource
    TICK = 5  # for process.nextTick or queueMicrotask
    DUE = 6  # `subject` is a timer, and `detail` its delay in µs
    SETTLE = 7  # `subject` is resolved, perhaps with another promise
    RESUME = 8  # a microtask begins, for this wait or to tie this promise to another
    RUN = 9  # a callback begins, for this wait or for more of this request's body
    END = 10  # of the innermost of those two
    REQUEST = 11  # `detail` is the text "METHOD PATH"
    RESPONSE = 12  # to `subject`, or its client has gone. `detail` is the text "MOUNT TEMPLATE"
    CALL = 13  # an outgoing one. `detail` is the text of its target
    ANSWER = 14  # to `subject`, which lasts until its last
    ARRIVAL = 15  # the request `subject` had lain unread for `detail` µs when its handling began


class Events(NamedTuple):
    """By thread, then by time. `subject` and `detail` may be NONE."""

    thread: Indexes
    time_ns: Longs
    kind: Bytes
    subject: Indexes  # an earlier event of its thread
    detail: Indexes


class Call(NamedTuple):
    frame: int  # NONE if the log does not name its function
    is_outside: bool  # of the runtime and the recorder
    lone_frame: int  # of its function, without a place


class TaskLog(NamedTuple):
    events: Events
    texts: list[str]
    stacks: list[tuple[int, Call]]  # each is an earlier one, or NONE, and one more call
