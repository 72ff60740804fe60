"""Finds the bare names that their stacks show to be the kernel's or the C library's.

Without a module, such a name would get the lens of a namesake in the workspace.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from hotlens.named_frames.call import KERNEL, Call, Stack

LIBRARY = "[library]"

_SYSTEM_CALL = re.compile(
    r"entry_SYS(CALL|ENTER)\w*|do_(fast_)?syscall_(64|32)|system_call(_fastpath|_common)?|el0_svc\w*"
    r"|__(x64|arm64|ia32)_sys_\w+"
)
_KERNEL_ENTRY = re.compile(
    rf"{_SYSTEM_CALL.pattern}|asm_(sysvec_\w+|exc_\w+|common_interrupt)|el0t?_(64_)?(sync|irq)\w*"
    r"|apic_timer_interrupt|(secondary|common)_startup_64\w*|kthread"
)
_INTERNAL = re.compile(
    r"_IO_\w+|__GI_\w+|__libc_\w+|_int_(malloc|free|realloc|memalign)\w*|__v\w*(printf|scanf)\w*|__printf_\w+"
    r"|new_do_write|sysmalloc|__stdio_\w+|\w+@plt"
)
_CALLS_BACK = re.compile(
    r"start|init|exit|sort|search|once|cookie|fork|clone|ftw|glob|scandir|walk|iterate|sig"
)
_PUBLIC = re.compile(
    r"(m|c|re)alloc|free|v?(f|s|sn|d|as)?printf|v?[fs]?scanf|f(open|close|read|write|flush|seek|tell)"
    r"|f?(get|put)(c|s|char)|get(line|delim)"
)


def with_libraries(calls: Sequence[Call], stacks: list[Stack]) -> tuple[list[Call], list[Stack]]:
    """The calls and stacks again, with a module for each such name."""
    bare = {number for number, call in enumerate(calls) if call.name and not (call.module or call.file)}
    found = list(calls)
    if not bare:
        return found, stacks
    entries = _matching(calls, _KERNEL_ENTRY)
    for number in _in_library(calls, stacks, bare, entries):
        found[number] = calls[number]._replace(module=LIBRARY)
    twins: dict[int, int] = {}

    def in_kernel(number: int) -> int:
        """A twin, since the program may have a `schedule` of its own on other stacks."""
        if number in bare and number not in twins:
            twins[number] = len(found)
            found.append(calls[number]._replace(module=KERNEL))
        return twins.get(number, number)

    def with_kernel(stack: Stack) -> Stack:
        first = next(depth for depth, number in enumerate(stack) if number in entries)
        return *stack[:first], *map(in_kernel, stack[first:])

    marked = [stack if entries.isdisjoint(stack) else with_kernel(stack) for stack in stacks]
    # A name that was only ever in the kernel must not stay behind as a function without samples.
    for number in twins.keys() - {number for stack in marked for number in stack} if twins else ():
        found[number] = found[twins[number]]
    return found, marked


def _in_library(calls: Sequence[Call], stacks: list[Stack], bare: set[int], entries: set[int]) -> set[int]:
    """One telling stack settles a name: on the others it may be the library's too."""
    internal, public = _matching(calls, _INTERNAL), _matching(calls, _PUBLIC)
    calls_only_its_own = {number for number in internal if not _CALLS_BACK.search(calls[number].name)}
    edges = {edge for stack in stacks if not internal.isdisjoint(stack) for edge in pairwise(stack)}
    found = {callee for caller, callee in edges if caller in calls_only_its_own}
    # A program's function can call an internal one too, under its alias or past a skipped frame.
    found |= {caller for caller, callee in edges if caller in public and callee in internal}
    system_calls = _matching(calls, _SYSTEM_CALL)
    for stack in (each for each in stacks if not system_calls.isdisjoint(each)):
        wrapper = next((caller for caller, callee in pairwise(stack) if callee in entries), stack[0])
        if calls[wrapper].name.isidentifier() and calls[wrapper].name != "main":
            found.add(wrapper)
    names = {calls[number].name for number in found & bare}
    return {number for number in bare if calls[number].name in names}


def _matching(calls: Sequence[Call], pattern: re.Pattern[str]) -> set[int]:
    return {number for number, call in enumerate(calls) if pattern.fullmatch(call.name)}
