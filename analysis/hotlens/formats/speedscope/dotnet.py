"""What TraceEvent, the library behind dotnet-trace and PerfView, puts among the frames that it exports."""

import re

from hotlens.model.stacks import Role
from hotlens.named_frames.call import Call, Owner
from hotlens.named_frames.labels import call_of
from hotlens.runtimes.clr.waits import Doing, doing_in

RUNNING, UNMANAGED, BLOCKED = "CPU_TIME", "UNMANAGED_CODE_TIME", "BLOCKED_TIME"
STATES = (RUNNING, UNMANAGED, BLOCKED)

_PROCESS = re.compile(r"Process(?:32|64)? (.*?) ?\((\d{1,10})\)(?: .*)?", re.DOTALL)
_GROUPING = re.compile(r"\((Non-)?Activities\)|Threads|Thread \(\d+\).*|Activity .*")


def process_of(label: str) -> Owner | None:
    found = _PROCESS.fullmatch(label[:4000])
    return Owner(int(found[2]), found[1] or None) if found else None


def is_grouping(label: str) -> bool:
    """Whether the frame only says whose stack this is."""
    return _GROUPING.fullmatch(label) is not None or process_of(label) is not None


def managed_call(label: str) -> Call:
    if label in STATES:
        return Call(label, role=Role.FOLDED)
    return Call("") if label == "?!?" else call_of(label)


def is_running(stack: list[Call], is_measured: bool) -> bool:
    """EventPipe calls any managed code CPU_TIME, a spinning wait too, and cannot see into native code."""
    state = stack[-1].name if stack else ""
    if is_measured or state not in (RUNNING, UNMANAGED):
        return state == RUNNING
    for call in reversed(stack[:-1]):
        doing = doing_in(call.method)
        if doing is Doing.WORKING_UNLESS_CALLER_WAITS:
            state = RUNNING
        elif doing is not Doing.AS_CALLER:
            return doing is Doing.WORKING or (doing is Doing.UNKNOWN and state == RUNNING)
    return state == RUNNING
