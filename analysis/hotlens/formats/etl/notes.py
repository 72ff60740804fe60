"""What an ETL may lack, and how to record one that does not."""

from hotlens.model.notes import Note, counted
from hotlens.model.trace import Process
from hotlens.recipes.tools import how_to_record, see_recipe

_MERGE = "On the machine that recorded it, run PerfView merge FILE.etl, or xperf -merge FILES MERGED.etl."
_LISTED_FILES = 4


def _share(count: int, samples: int) -> str:
    percent = 100 * count / samples
    return (
        f"{count:,} of {counted(samples, 'sample')} ({f'{percent:.1f}' if percent >= 0.1 else 'under 0.1'}%)"
    )


def truncated() -> Note:
    return Note(
        "truncated",
        "The file ends before the recording did. Method names and many stacks are written last, "
        "so they may be missing.",
        "Copy the file again, or record again and let the tool finish stopping and merging.",
    )


def damaged(buffers: int, events: int) -> Note:
    parts = [counted(count, noun) for count, noun in ((buffers, "buffer"), (events, "event")) if count]
    return Note(
        "damaged",
        f"The file is damaged: {' and '.join(parts)} could not be read in full. The rest was read.",
        "Copy the file again in binary mode, or record it again.",
        buffers + events,
    )


def lost_events(events: int, buffers: int) -> Note:
    parts = [counted(count, noun) for count, noun in ((events, "event"), (buffers, "buffer")) if count]
    return Note(
        "lost-events",
        f"Windows dropped {' and '.join(parts)} while recording. Counts and GC figures are lower bounds.",
        f"Use more buffer space, fewer providers or a faster disk. {see_recipe('general', 2048)}",
        events or None,
    )


def unmerged(files: int) -> Note:
    read = f" Its {files} files were read as one." if files > 1 else ""
    return Note(
        "unmerged",
        f"The trace was not merged, so it does not say which PDBs its native modules need.{read}",
        f"{_MERGE} Until then, keep its .kernel.etl and .clrRundown.etl files beside it.",
    )


def no_kernel_session() -> Note:
    return Note(
        "unmerged",
        "The file has no kernel events, so its processes have no names. It may be one file of several.",
        f"Put the recording's .kernel.etl file beside it, or merge them. {_MERGE}",
    )


def files_left_out(names: list[str]) -> Note:
    listing = ", ".join([*map(repr, names[:_LISTED_FILES]), *["..."] * (len(names) > _LISTED_FILES)])
    return Note(
        "unmerged",
        f"Left out, as damaged or recorded at another time: {listing}.",
        f"Keep only the files of one recording together, or merge them. {_MERGE}",
        len(names),
    )


def no_samples() -> Note:
    return Note("no-samples", "The trace has no CPU samples.", how_to_record("cpu", "perfview"))


def broken_stacks(count: int, samples: int) -> Note:
    return Note(
        "broken-stacks",
        f"The stacks of {_share(count, samples)} stop short of their thread's start. They are under BROKEN, "
        "and the totals of their missing callers are too low.",
        "A few percent is usual. Windows keeps at most 192 frames, and cannot walk 32-bit code without frame "
        "pointers (build with /Oy-) or, before Windows 8, 64-bit JIT-compiled code.",
        count,
    )


def no_stacks(count: int, samples: int) -> Note:
    return Note(
        "no-stacks",
        f"No stack was recorded for {_share(count, samples)}. They count for the code that was running, "
        "but not for its callers.",
        f"Record with stack walks. {see_recipe('cpu')}",
        count,
    )


def lost_stack_keys(count: int) -> Note:
    return Note(
        "no-stacks",
        f"Compressed stacks are missing from the trace: {counted(count, 'sample')} would have been given "
        "another sample's stack, so such stacks were left out.",
        "Use the trace as it was recorded, not a trimmed copy, or record without stack compression.",
        count,
    )


def unresolved(in_image: int, nowhere: int, samples: int) -> Note:
    return Note(
        "unresolved-frames",
        f"{_share(in_image + nowhere, samples)} end in code without a name: {in_image:,} in native or "
        f"precompiled modules (module!?) and {nowhere:,} outside any module (?!?).",
        f"Managed code is named by the CLR's rundown. {see_recipe('cpu')} "
        "Native code is named by its PDBs: hotlens symbols says which are missing.",
        in_image + nowhere,
    )


def no_rundown(count: int, processes: int, worst: Process) -> Note:
    others = f" and {processes - 1} more" if processes > 1 else ""
    return Note(
        "no-rundown",
        f"The list of method names that closes a recording is missing for {worst.name or 'process'} "
        f"({worst.pid}){others}, so {counted(count, 'sample')} end in ?!? code.",
        f"Stop the recording while the process still runs, and leave rundown on. {see_recipe('cpu')} "
        "If the rundown timed out, raise PerfView's /RundownTimeout. "
        "Keep any .clrRundown.etl file beside the trace.",
        count,
    )


def unnamed_files(count: int, operations: int) -> Note:
    return Note(
        "unnamed-files",
        f"The file is unknown for {count:,} of {counted(operations, 'I/O operation')}. They stay in the "
        "totals. Files that were already open are named only if DISK_IO is on, which circular recordings "
        "often omit.",
        f"Record with DISK_IO on, and let the tool stop the session. {see_recipe('io')}",
        count,
    )


def no_io_stacks(count: int, of_disk: bool) -> Note:
    events = "DiskReadInit and DiskWriteInit" if of_disk else "FileRead and FileWrite"
    return Note(
        "no-io-stacks",
        f"No stack was recorded for the {counted(count, 'I/O transfer')}, so they are on no lens.",
        f"Stack walks are opt-in, here for {events}. {see_recipe('io')}",
        count,
    )
