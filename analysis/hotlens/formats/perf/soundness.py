"""Which stacks perf could not walk to their thread's start.

`perf record -g` follows frame pointers. In code that has none, the walk ends at once or strays to
addresses where there is no code.
"""

import re
from collections.abc import Sequence

import numpy as np

from hotlens.binary.columns import Flags
from hotlens.model.notes import counted
from hotlens.model.trace import IDLE_PID
from hotlens.named_frames.call import Call, Stack
from hotlens.named_frames.collector import Collector, Samples

_ENTRY = re.compile(
    r"main|_start|_*libc_(start\w*|init)|_*start_thread|thread_start|(__GI_)?_*clone3?|_dl_start\w*"
    r"|runtime\.(goexit|main|mcall|mstart|morestack|systemstack|rt0_go)(\.abi0)?"
)
_STARTS_THREADS = re.compile(r"/(libc|libpthread|ld)[-.][^/]*$")
_NO_CODE = ("", "[stack]", "[heap]")
_DEFAULT_DEPTH = 127
_SHARE, _LEAST_SAMPLES = 0.05, 3


def note_unsound(
    collector: Collector,
    calls: Sequence[Call],
    in_kernel: Sequence[bool],
    stacks: Sequence[Stack],
    samples: Samples,
) -> None:
    """`stacks` are innermost first, and empty where no callers were recorded."""
    entries = {number for number, call in enumerate(calls) if _ENTRY.fullmatch(call.name)}
    walks = [
        [number for number in stack if not in_kernel[number]] if entries.isdisjoint(stack) else []
        for stack in stacks
    ]
    roots = {calls[walk[-1]].name for walk in walks if len(walk) > 1} - {""}
    is_capped = np.array(
        [bool(walk) and len(stack) == _DEFAULT_DEPTH for walk, stack in zip(walks, stacks, strict=True)]
    )
    is_broken = np.array([_is_broken([calls[each] for each in walk], roots) for walk in walks]) & ~is_capped
    if count := _count_if_many(collector, samples, is_broken):
        message = (
            f"The stacks of {counted(count, 'sample')} end early, as they do in code without frame pointers. "
            "Self costs are right, but their callers' totals are too low."
        )
        remedy = (
            "Record with `perf record --call-graph dwarf` (`dwarf,65528` for deep stacks), or build with "
            "-fno-omit-frame-pointer."
        )
        if any(call.module.endswith("libjvm.so") for call in calls):
            remedy += " Run Java with -XX:+PreserveFramePointer."
        collector.note("broken-stacks", message, remedy, count)
    if count := _count_if_many(collector, samples, is_capped):
        message = f"The stacks of {counted(count, 'sample')} were cut at {_DEFAULT_DEPTH} frames."
        remedy = "Raise the sysctl kernel.perf_event_max_stack, and give `perf script` a larger --max-stack."
        collector.note("stack-cap", message, remedy, count)


def _is_broken(walk: Sequence[Call], roots: set[str]) -> bool:
    code = [call for call in walk if call.name or call.module not in _NO_CODE]
    if not code:
        return False
    has_strayed = walk[-1] is not code[-1]
    if len(code) == 1:
        return has_strayed or code[0].name not in roots
    # The C library's first frames have no names unless its symbols are installed.
    return has_strayed and not (not code[-1].name and _STARTS_THREADS.search(code[-1].module))


def _count_if_many(collector: Collector, samples: Samples, of_stack: Flags) -> int:
    pids = [process.pid for process in collector.processes]
    is_busy = np.array([pids[thread.process] != IDLE_PID for thread in collector.builder.threads])
    weight = np.asarray(samples.weight) * is_busy[samples.thread]
    chosen = of_stack[samples.stack] & (weight > 0)
    is_many = chosen.sum() >= _LEAST_SAMPLES and weight[chosen].sum() > _SHARE * weight.sum()
    return int(chosen.sum()) if is_many else 0
