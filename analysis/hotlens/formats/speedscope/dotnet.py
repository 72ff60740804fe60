"""What TraceEvent, the library behind dotnet-trace and PerfView, puts among the frames that it exports."""

import re
from typing import NamedTuple

from hotlens.clr.signatures import UNTOLD_GENERIC, UNTOLD_INSTANCE
from hotlens.clr.waits import Doing, doing_in
from hotlens.exchange.functions import Call
from hotlens.exchange.labels import call_of
from hotlens.model.code import ClrMethod
from hotlens.model.stacks import Role

RUNNING, UNMANAGED, BLOCKED = "CPU_TIME", "UNMANAGED_CODE_TIME", "BLOCKED_TIME"
STATES = (RUNNING, UNMANAGED, BLOCKED)

_PROCESS = re.compile(r"Process(?:32|64)? (.*?) ?\((\d{1,10})\)(?: .*)?", re.DOTALL)
_GROUPING = re.compile(r"\((Non-)?Activities\)|Threads|Thread \(\d+\).*|Activity .*")
_METHOD = re.compile(r"([^!]+)!([^()]+)(\(.*\))")
_MARKS = re.compile(r"[<>\[\].+`]")


class ProcessLabel(NamedTuple):
    pid: int
    name: str | None


def process_of(label: str) -> ProcessLabel | None:
    found = _PROCESS.fullmatch(label[:4000])
    return ProcessLabel(int(found[2]), found[1] or None) if found else None


def is_grouping(label: str) -> bool:
    """Whether the frame only says whose stack this is."""
    return _GROUPING.fullmatch(label) is not None or process_of(label) is not None


def managed_call(label: str) -> Call:
    if label in STATES:
        return Call(label, role=Role.FOLDED)
    found = _METHOD.fullmatch(label)
    if found is None or (dot := _dot_before_method(found[2])) <= 0:
        return Call("") if label == "?!?" else call_of(label)
    module, name, parameters = found.groups()
    # The return type is left out, and with it whether the method is static or generic.
    signature = f"{UNTOLD_INSTANCE} {'generic' if '!!' in parameters else UNTOLD_GENERIC} ? {parameters}"
    method = ClrMethod(name[:dot], name[dot + 1 :], signature, 0)
    return Call(label, re.sub(r"\.(il|ni)$", "", module), method=method)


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


def _dot_before_method(name: str) -> int:
    """A method's name can hold dots, as `.ctor` and an explicit implementation's do."""
    depth, last, is_past_namespace = 0, -1, False
    for mark in _MARKS.finditer(name):
        if mark[0] in "<[>]":
            depth += 1 if mark[0] in "<[" else -1
        elif depth == 0 and mark[0] != ".":
            is_past_namespace = True
        elif depth == 0:
            if is_past_namespace or name[mark.end() :] in (".ctor", ".cctor"):
                return mark.start()
            last = mark.start()
    return last
