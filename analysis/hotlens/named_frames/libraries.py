"""Finds the bare names that their stacks show to be the kernel's or the C library's.

Without a module, such a name would get the lens of a namesake in the workspace.
"""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from hotlens.binary.columns import Flags, expand_ranges
from hotlens.named_frames.call import KERNEL, Call
from hotlens.named_frames.stacks import PackedStacks, translated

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


def with_libraries(calls: Sequence[Call], stacks: PackedStacks) -> tuple[list[Call], PackedStacks]:
    """The calls and stacks again, with a module for each such name."""
    is_bare = np.array([bool(call.name) and not (call.module or call.file) for call in calls], np.bool_)
    found, names = list(calls), [call.name for call in calls]
    if not is_bare.any():
        return found, stacks
    is_entry = _matching(names, _KERNEL_ENTRY)
    theirs = {names[number] for number in _in_library(names, stacks, is_entry) if is_bare[number]}
    for number, name in enumerate(names) if theirs else ():
        if name in theirs and is_bare[number]:
            found[number] = calls[number]._replace(module=LIBRARY)
    if not is_entry.any():
        return found, stacks
    twins: dict[int, int] = {}

    def in_kernel(number: int) -> int:
        """A twin, since the program may have a `schedule` of its own on other stacks."""
        if is_bare[number]:
            twins[number] = len(found)
            found.append(calls[number]._replace(module=KERNEL))
        return twins.get(number, number)

    frames, first = stacks.frames.copy(), stacks.first_of(is_entry[stacks.frames])
    places = expand_ranges(first, np.cumsum(stacks.length) - first)
    frames[places] = translated(frames[places], in_kernel)
    # A name that was only ever in the kernel must not stay behind as a function without samples.
    is_used = np.zeros(len(found), np.bool_)
    is_used[frames] = True
    for number, twin in twins.items():
        if not is_used[number]:
            found[number] = found[twin]
    return found, stacks._replace(frames=frames)


def _in_library(names: Sequence[str], stacks: PackedStacks, is_entry: Flags) -> set[int]:
    """One telling stack settles a name: on the others it may be the library's too."""
    frames, found = stacks.frames, set[int]()
    if (is_internal := _matching(names, _INTERNAL)).any():
        calls_only_its_own = is_internal.copy()
        calls_only_its_own[is_internal] = [
            not _CALLS_BACK.search(each) for each in compress(names, is_internal)
        ]
        called = stacks.calls_of(np.ones_like(is_internal))
        found.update(frames[called[calls_only_its_own[frames[called - 1]]]].tolist())
        # A program's function can call an internal one too, under its alias or past a skipped frame.
        callers = set(frames[stacks.calls_of(is_internal) - 1].tolist())
        found.update(each for each in callers if _PUBLIC.fullmatch(names[each]))
    if is_entry.any():
        start, end = stacks.runs.start, np.cumsum(stacks.length)
        calls_system = stacks.first_of(_matching(names, _SYSTEM_CALL)[frames]) < end
        is_entered = is_entry[frames]
        is_entered[start] = False
        entry = stacks.first_of(is_entered)
        wrappers = set(frames[np.where(entry < end, entry - 1, start)[calls_system]].tolist())
        found.update(each for each in wrappers if names[each].isidentifier() and names[each] != "main")
    return found


def _matching(names: Sequence[str], pattern: re.Pattern[str]) -> Flags:
    return np.fromiter(map(bool, map(pattern.fullmatch, names)), np.bool_, len(names))
