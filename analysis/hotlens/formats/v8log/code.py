"""What a log says about a piece of code. It stays undecoded unless a tick lands in it."""

from dataclasses import dataclass


@dataclass(eq=False, slots=True)
class Script:
    url: bytes
    text: bytes | None  # None once the log's scripts have outgrown the memory set aside for them


@dataclass(eq=False, slots=True)
class Library:
    path: str
    start: int
    end: int


@dataclass(eq=False, slots=True)
class Code:
    isolate: int
    kind: bytes
    name: bytes
    size: int
    state: bytes | None  # None unless it is a JavaScript function
    is_in_library: bool = False  # told only of bytecode handlers
    script_id: int | None = None
    extent: tuple[int, int] | None = None  # of the function in its script
    positions: bytes = b""  # see positions.py
    inlined: tuple["Code | None", ...] = ()  # some code of each function that `positions` numbers
