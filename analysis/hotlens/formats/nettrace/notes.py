"""What a nettrace may lack, and how to record one that does not."""

from hotlens.model.notes import Note, counted
from hotlens.model.recipes import how_to_record, see_recipe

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


def no_samples(is_machine_wide: bool) -> Note:
    return Note(
        "no-samples",
        "The trace has no CPU samples.",
        how_to_record("cpu", "collect-linux" if is_machine_wide else "dotnet-trace"),
    )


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
        "EventPipe has no setting for this. PerfView and perf keep deeper stacks.",
        count,
    )


def estimated_cpu(flag_is_sound: bool, left_out: int) -> Note:
    message = "CPU is an estimate: EventPipe samples waiting threads too, and sees no GC or native threads."
    if not flag_is_sound:
        message += " Too few samples are marked as running, so threads were judged by how their stacks move."
    if left_out:
        message += f" Left out as waiting: {counted(left_out, 'sample')} in native calls that might be work."
    return Note(
        "estimated-cpu",
        message,
        "The wall metric has every sample. For measured CPU time, record with an operating-system profiler.",
    )


def no_gc_events() -> Note:
    return Note(
        "no-gc-events",
        "The trace has no GC events, so its GC pauses are unknown.",
        how_to_record("gc", "dotnet-trace"),
    )


def incomplete_gcs(count: int) -> Note:
    return Note(
        "incomplete-gcs",
        f"The pause of {counted(count, 'GC')} is unknown, and not in the total: events of it are missing.",
        "This is usual for a GC at the very start or end. Otherwise record with a larger --buffersize.",
        count,
    )
