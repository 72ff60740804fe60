"""A frame, and the thread of a stack, as another profiler gives them."""

from typing import NamedTuple

from hotlens.model.code import ClrMethod, ScriptFunction, Tier
from hotlens.model.stacks import Role

KERNEL = "[kernel]"


class Owner(NamedTuple):
    """As much as is told of whose a stack is."""

    pid: int | None = None
    process: str | None = None
    tid: int | None = None
    thread: str | None = None


class Call(NamedTuple):
    """Those that differ only in `running_line`, `address`, `role` or `tier` are of one function."""

    name: str  # empty if unknown
    module: str = ""  # a name or a path; of a script, its URL
    file: str = ""
    line: int = 0  # where the function is declared
    column: int = 0
    running_line: int = 0
    address: int = 0
    role: Role = Role.PLAIN
    has_source: bool = True  # false for code that a runtime generates
    method: ClrMethod | None = None
    is_precompiled: bool = False  # and so its signature is spelled otherwise
    replaces_caller: bool = False  # a faster body that took over in the middle of a call
    script: ScriptFunction | None = None
    tier: Tier = Tier.UNKNOWN
