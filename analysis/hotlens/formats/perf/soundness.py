"""Which stacks perf could not walk to their thread's start.

`perf record -g` follows frame pointers. In code that has none, the walk ends at once or strays to
addresses where there is no code.
"""

import re
from collections.abc import Sequence

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.binary.kernel import lean_kernel
from hotlens.formats.perf.rows import Sampled
from hotlens.model.notes import counted
from hotlens.model.trace import IDLE_PID
from hotlens.named_frames.call import Call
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
    collector: Collector, calls: Sequence[Call], in_kernel: Flags, sampled: Sampled, samples: Samples
) -> None:
    """`calls` and `in_kernel` are of each frame."""
    names: dict[str, int] = {"": 0}
    name = np.array([*(names.setdefault(call.name, len(names)) for call in calls), 0])
    is_entry = np.array([bool(_ENTRY.fullmatch(each)) for each in names])[name]
    is_code = np.array([*(bool(call.name) or call.module not in _NO_CODE for call in calls), False])
    # The C library's first frames have no names unless its symbols are installed.
    starts_threads = np.array(
        [*(not each.name and bool(_STARTS_THREADS.search(each.module)) for each in calls), False]
    )
    stacks = sampled.stacks
    walks = np.empty((len(stacks.length), 4), np.int64)
    _walk(stacks.frames, stacks.length, is_entry, in_kernel, is_code, walks)
    walked, outermost, in_code, outermost_code = walks.T
    is_walked = sampled.has_callers & (walked > 0)
    roots = name[outermost[is_walked & (walked > 1)]]
    is_root = np.isin(name[outermost_code], roots[roots > 0])
    has_strayed = ~is_code[outermost]
    is_capped = is_walked & (stacks.length == _DEFAULT_DEPTH)
    is_broken = np.where(in_code == 1, has_strayed | ~is_root, has_strayed & ~starts_threads[outermost_code])
    is_broken &= is_walked & (in_code > 0) & ~is_capped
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


@lean_kernel
def _walk(
    frames: Indexes, length: Longs, is_entry: Flags, in_kernel: Flags, is_code: Flags, walks: Longs
) -> None:
    """For each stack: how many frames it has outside the kernel, and the outermost; then the same of those in
    code. A stack that reaches an entry counts as having none."""
    start = 0
    for stack in range(len(length)):
        walked, outermost, in_code, outermost_code = 0, -1, 0, -1
        for at in range(start, start + length[stack]):
            frame = frames[at]
            if is_entry[frame]:
                walked = 0
                break
            if not in_kernel[frame]:
                outermost, walked = outermost if walked else frame, walked + 1
                if is_code[frame]:
                    outermost_code, in_code = outermost_code if in_code else frame, in_code + 1
        walks[stack, 0], walks[stack, 1], walks[stack, 2], walks[stack, 3] = (
            walked,
            outermost,
            in_code,
            outermost_code,
        )
        start += length[stack]


def _count_if_many(collector: Collector, samples: Samples, of_stack: Flags) -> int:
    pids = [process.pid for process in collector.processes]
    is_busy = np.array([pids[thread.process] != IDLE_PID for thread in collector.builder.threads])
    weight = np.asarray(samples.weight) * is_busy[samples.thread]
    chosen = of_stack[samples.stack] & (weight > 0)
    is_many = chosen.sum() >= _LEAST_SAMPLES and weight[chosen].sum() > _SHARE * weight.sum()
    return int(chosen.sum()) if is_many else 0
