"""What a nettrace may lack, and how to record one that does not."""

from hotlens.model.notes import RUNTIME_SAMPLER_ERROR, Note, counted
from hotlens.recipes.remedies import AS_ROOT
from hotlens.recipes.tools import TOOLS, how_to_record, see_recipe

_STOP_CLEANLY = "Stop dotnet-trace with Enter or Ctrl+C, or give it --duration, and let it finish writing."


def truncated() -> Note:
    return Note(
        "truncated",
        "The file ends before the recording did. Every whole event in it was read.",
        f"Copy the file again, or record again without killing the process. {_STOP_CLEANLY}",
    )


def damaged(blocks: int, events: int, lost_framing: bool) -> Note:
    parts = [
        f"{counted(count, noun)} could not be read"
        for count, noun in ((blocks, "block"), (events, "event"))
        if count
    ]
    if lost_framing:
        parts.append("reading stopped at bytes that are no nettrace block")
    return Note(
        "damaged",
        f"The file is damaged: {'; '.join(parts) or 'its checksum is wrong'}. Figures may be wrong.",
        "Copy the file again in binary mode, or record it again.",
    )


def lost_events(count: int) -> Note:
    return Note(
        "lost-events",
        f"The runtime dropped {counted(count, 'event')}. Sample counts and GC figures are lower bounds.",
        f"Use a larger buffer, or fewer providers. {see_recipe('general', 2048)}",
        count,
    )


def record_again(goal: str, tool: str) -> str:
    """With the tool that made this trace."""
    if tool == "hotlens":
        return f"Record with `hotlens record --goal {goal}`. For other tools, run `hotlens recipe {goal}`."
    return how_to_record(goal if goal in TOOLS[tool].goals else "general", tool)


def no_samples(tool: str) -> Note:
    return Note("no-samples", "The trace has no CPU samples.", record_again("cpu", tool))


def without_symbols(unnamed: int, samples: int) -> Note:
    return Note(
        "unresolved-frames",
        f"{unnamed:,} of {counted(samples, 'sample')} end in code without a name. They show as module!?, "
        "or as ?!? outside any file.",
        "Names are looked up while recording, so install that code's debug symbols on the recorded machine. "
        "--addresses shows each frame's offset in its file.",
        unnamed,
    )


def no_switches() -> Note:
    return Note(
        "no-context-switches",
        "The trace has no context switches, so it cannot tell how long threads were blocked.",
        how_to_record("general", "collect-linux"),
    )


def no_rundown(unnamed: int, samples: int) -> Note:
    return Note(
        "no-rundown",
        f"The list of method names that closes a recording is missing, so {unnamed:,} of "
        f"{counted(samples, 'sample')} end in [unknown] code.",
        f"Record again without killing the process, and leave rundown on. {_STOP_CLEANLY}",
        unnamed,
    )


def unresolved(unnamed: int, samples: int) -> Note:
    return Note(
        "unresolved-frames",
        f"{unnamed:,} of {counted(samples, 'sample')} end in code that the runtime did not name, "
        "such as a stub for a native call. They show as [unknown] under their callers.",
        f"Only verbose JIT events name code that is freed before the end. {see_recipe('cpu')}",
        unnamed,
    )


def stack_cap(count: int, cap: int, root: str) -> Note:
    return Note(
        "stack-cap",
        f"The runtime keeps only the innermost {cap} frames, which cut {counted(count, 'stack')}. "
        f"They are under {root}, and their outermost callers' totals are too low.",
        "EventPipe has no setting for this. The system's sampler keeps deeper stacks: use `hotlens record` "
        "on Linux, or `hotlens recipe cpu` on Windows.",
        count,
    )


_MEASURE_CPU = "For measured CPU time, use `hotlens record` on Linux, or `hotlens recipe cpu` on Windows."


def estimated_cpu(flag_is_sound: bool, left_out: int) -> Note:
    message = (
        f"CPU is an estimate. {RUNTIME_SAMPLER_ERROR} It sees no GC or native threads, and on a busy machine "
        "it counts the wait for a core as CPU."
    )
    if not flag_is_sound:
        message += " Too few samples are marked as running, so threads were judged by how their stacks move."
    if left_out:
        message += f" Left out as waiting: {counted(left_out, 'sample')} in native calls that might be work."
    return Note("estimated-cpu", message, f"The wall metric has every sample. {_MEASURE_CPU}")


def clocked_cpu(rest: str) -> Note:
    return Note(
        "estimated-cpu",
        f"Each thread's CPU time is the system's own count, but where it went is an estimate. "
        f"{RUNTIME_SAMPLER_ERROR} The time of the GC, of native threads and of the sampler is under {rest}.",
        _MEASURE_CPU,
    )


def unsampled_kernel_time(name: str, share: float, count: int) -> Note:
    return Note(
        "unsampled-kernel-time",
        f"{share:.1%} of the CPU time was spent in the kernel, where this recording could take no samples. "
        f"It is under {name}, and missing from the methods whose system calls and page faults it was.",
        f"Record {AS_ROOT}, or after `sudo sysctl kernel.perf_event_paranoid=1`.",
        count,
    )


def sampled_waits(share: float) -> Note:
    return Note(
        "sampled-waits",
        f"The length of every wait is measured, but the stacks of short ones are sampled: {share:.1%} of the "
        "blocked time has the stack of a like wait of the same thread.",
        "Record for longer to see more of the short waits.",
    )


def no_wait_stacks() -> Note:
    return Note(
        "no-event-stacks",
        "No stack of a waiting thread could be read, so blocked time has no lenses.",
        "That takes the right to debug the process: start it with `hotlens record`, or record as root.",
    )


def frame_pointers_only() -> Note:
    return Note(
        "frame-pointers-only",
        "The process's compiled code could not be read, so stacks may skip the caller of a small method.",
        "That takes the right to debug the process: start it with `hotlens record`, or record as root.",
    )


def lost_records(samples: int, switches: int) -> Note:
    return Note(
        "lost-events",
        f"The kernel dropped {counted(samples, 'sample')} and {counted(switches, 'switch record')}, because "
        "the recorder fell behind. Total CPU still holds; the time of those samples has no stack.",
        "Leave the recorder a free core, or allow it larger buffers with `ulimit -l`.",
        samples + switches,
    )


def cut_stacks(count: int, samples: int, root: str) -> Note:
    return Note(
        "broken-stacks",
        f"{count:,} of {counted(samples, 'stack')} could not be followed to their thread's start. They are "
        f"under {root}, and their outermost callers' totals are too low.",
        "A stack ends where it is deeper than both the part that is copied and kernel.perf_event_max_stack "
        "frames, or in native code that has neither unwind data nor frame pointers.",
        count,
    )
