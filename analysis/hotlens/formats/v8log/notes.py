"""What a V8 log can lack, and how to record a better one."""

from collections.abc import Collection, Mapping

from hotlens.model.notes import Note, counted
from hotlens.recipes.tools import how_to_record

_RECORD = how_to_record("cpu", "node")
_LISTED = 5

TRUNCATED = Note(
    "truncated",
    "The log ends in the middle of a line. Every whole line was read.",
    "Copy the file again, or record again and let the program end by itself.",
)
NO_SAMPLES = Note("no-samples", "The log has no ticks, so it tells nothing about time.", _RECORD)
NO_TIMES = Note(
    "no-times",
    "This old log has no times. Its ticks are taken to be one sampling interval apart.",
    f"Use a current version of Node. {_RECORD}",
)


def damaged(lines: int) -> Note:
    return Note(
        "damaged",
        f"{counted(lines, 'line')} of the log could not be read, so ticks or names may be missing.",
        "Copy the file again. If several threads wrote to it, record without --no-logfile-per-isolate.",
        lines,
    )


def unknown_records(records: Mapping[str, int], states: Collection[str]) -> Note:
    count = sum(records.values())
    parts = []
    if count:
        names = ", ".join(sorted(filter(None, records))[:_LISTED])
        parts.append(f"Skipped {counted(count, 'line')} of an unknown kind{f' ({names})' if names else ''}.")
    if states:
        parts.append(
            f"Code in an unknown state ({' '.join(sorted(states)[:_LISTED])}) counts under an unknown tier."
        )
    return Note(
        "unknown-records", " ".join(parts), "No tick is lost. A newer hotlens may know them.", count or None
    )


def lost_ticks(times: int) -> Note:
    return Note(
        "lost-events",
        f"V8 dropped ticks {counted(times, 'time')}, so the figures are lower bounds.",
        "Record to a faster disk, or less often, by adding --prof-sampling-interval=5000.",
        times,
    )


def truncated_addresses(ticks: int) -> Note:
    return Note(
        "truncated-addresses",
        f"This Windows build cut library addresses to 32 bits. The libraries of {counted(ticks, 'tick')} "
        "were recovered from the low bits.",
        "Nothing needs doing. Current versions of Node log whole addresses.",
        ticks,
    )


def unresolved(unnamed: int, ticks: int) -> Note:
    return Note(
        "unresolved-frames",
        f"{unnamed:,} of {counted(ticks, 'tick')} end in code that the log does not name. "
        "They show as [unknown].",
        "V8 does not log native add-ons that load later. A system profiler such as perf names native code.",
        unnamed,
    )


def joined_logs(count: int, are_aligned: bool) -> Note:
    clocks = " Each log's clock starts with its own thread, so their times do not line up."
    return Note(
        "joined-logs",
        f"{count} logs of one run are shown as threads 0 to {count - 1}, the main thread first."
        f"{'' if are_aligned else clocks}",
        "Choose one with --thread, or move a log to a folder of its own to open it alone.",
        count,
    )


def other_runs(names: Collection[str]) -> Note:
    return Note(
        "joined-logs",
        f"Left out {counted(len(names), 'log')} with the same pid that may be of another run: "
        f"{', '.join(sorted(names)[:_LISTED])}{' and more' * (len(names) > _LISTED)}.",
        "To see a run with its workers, put its logs in a folder of their own.",
        len(names),
    )


def unmarked_idle(ticks: int) -> Note:
    return Note(
        "estimated-cpu",
        f"CPU time is an estimate: this log marks no tick as idle, so {counted(ticks, 'tick')} at one place "
        "outside JavaScript were taken for the event loop's wait.",
        f"Use a current version of Node. {_RECORD}",
        ticks,
    )


def sampled_allocations(count: int) -> Note:
    return Note(
        "estimated-alloc",
        f"Allocations are estimated from {counted(count, 'sample')}, one for about 512 KB. V8 tells no lines "
        "or types, and those of a function that it inlined count in its caller.",
        "To see such functions apart, record node --no-turbo-inlining --no-maglev-inlining, which runs "
        "slower.",
        count,
    )


def unfinished_allocations(threads: int) -> Note:
    return Note(
        "unfinished-alloc",
        f"The allocations of {counted(threads, 'thread')} are missing, since V8 hands them over only at the "
        "end. Such a thread was killed, or was too busy to answer at Ctrl+C.",
        "Let the program end by itself. Its CPU time is complete.",
        threads,
    )
