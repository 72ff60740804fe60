"""File and disk I/O, by file, by process and over time."""

from collections.abc import Sequence
from pathlib import PureWindowsPath

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.errors import UsageError
from hotlens.model.io import UNNAMED_FILE, UNNAMED_FILE_TEXT, Operation
from hotlens.model.notes import counted
from hotlens.query.filter import Scope
from hotlens.recipes.remedies import record_io
from hotlens.reports.fields import note_fields
from hotlens.reports.io.results import FileIo, IoFigures, IoRow, IoSort, IoTimeline, IoTotals
from hotlens.reports.io.sums import ON_DISK, ON_FILE, Grouped, IoQuery, Measure, Sums, io_profile
from hotlens.reports.ordering import alphabetical_ranks
from hotlens.reports.samples import samples_report
from hotlens.wording import phrases
from hotlens.wording.text import printable
from hotlens.wording.units import format_bytes, format_ms

_READ, _WRITE = Operation.READ, Operation.WRITE
_SORT_KEYS: dict[IoSort, tuple[Measure, tuple[Operation, ...]]] = {
    "bytes": ("bytes", (_READ, _WRITE)),
    "time": ("ns", ON_FILE),
    "operations": ("count", (_READ, _WRITE, Operation.OPEN)),
    "failures": ("failed", ON_FILE),
    "disk": ("bytes", ON_DISK),
    "read": ("bytes", (_READ,)),
    "written": ("bytes", (_WRITE,)),
    "reads": ("count", (_READ,)),
    "writes": ("count", (_WRITE,)),
    "disk-read": ("bytes", (Operation.DISK_READ,)),
    "disk-written": ("bytes", (Operation.DISK_WRITE,)),
}
_NOTE_CODES = ("unnamed-files", "no-io-stacks", "lost-events", "wrapped-buffer")
_MOST_ROWS = 1000
_STACKS = 5


def file_io(scope: Scope, sort: IoSort, limit: int, file: int | None, reverse: bool = False) -> FileIo:
    trace, log, limit = scope.trace, scope.trace.io, min(limit, _MOST_ROWS)
    if file is not None and not 0 <= file < len(log.paths if log else ()):
        raise UsageError(f"The trace has no file with the id {file}")
    result: FileIo = {
        "recorded": log is not None,
        "label": f"The trace has no file or disk events, so its I/O is unknown. {record_io(trace)}",
        "fileCount": None,
        "totals": _figures({}),
        "files": [],
        "processes": [],
        "stacks": None,
        "notes": [note_fields(note) for note in trace.notes if log and note.code in _NOTE_CODES],
    }
    if log is None:
        return result
    query = IoQuery(scope, log)
    files = query.by_file()
    order = _by_name(files, log.paths) if sort == "name" else _by_figure(files, sort)
    for each, sums in _rows(files, (order[::-1] if reverse else order)[:limit]):
        path = None if each == UNNAMED_FILE else log.paths[each]
        result["files"].append({"id": each, "path": path, **_row(path or UNNAMED_FILE_TEXT, sums)})
    processes = query.by_process(file)
    for each, sums in _rows(processes, _by_figure(processes, "bytes" if sort == "name" else sort)[:limit]):
        process = trace.processes[each]
        title = "unknown process" if process.pid is None else f"{process.name or 'process'} ({process.pid})"
        result["processes"].append({"pid": process.pid, "name": process.name, **_row(title, sums)})
    totals = _figures(files.totals())
    result["fileCount"] = len(files.groups)
    result["totals"] = IoTotals(**totals, label=_label(totals, " · "))
    result["label"] = _summary(scope, totals, query.unfinished())
    if log.has_stacks and (profile := io_profile(scope, file)):
        result["stacks"] = samples_report.hot_stacks(profile, _STACKS)["stacks"]
    return result


def io_timeline(scope: Scope, buckets: int) -> IoTimeline:
    start, end = scope.span_ns
    query = IoQuery(scope, scope.trace.io) if scope.trace.io else None

    def track(operation: Operation) -> list[int] | None:
        sums = query.bytes_over_time(scope.bucket_edges(buckets), operation) if query else None
        return None if sums is None else sums.tolist()

    return {
        "startMs": start / 1e6,
        "bucketMs": (end - start) / buckets / 1e6,
        "readBytes": track(_READ),
        "writeBytes": track(_WRITE),
        "diskReadBytes": track(Operation.DISK_READ),
        "diskWriteBytes": track(Operation.DISK_WRITE),
    }


def _rows(grouped: Grouped, rows: Longs) -> list[tuple[int, Sums]]:
    return [(int(grouped.groups[row]), grouped.row(row)) for row in rows.tolist()]


def _by_name(files: Grouped, paths: Sequence[str]) -> Longs:
    """Without the folder."""
    names = [PureWindowsPath(paths[each]).name for each in files.groups.tolist()]
    return np.lexsort((alphabetical_ranks(names), files.groups == UNNAMED_FILE))


def _by_figure(grouped: Grouped, sort: IoSort) -> Longs:
    """Where the trace has only the disk's events, or figures tie, the disk decides."""
    zeros, (measure, operations) = np.zeros(len(grouped.groups), np.int64), _SORT_KEYS[sort]

    def key(measure: Measure, *operations: Operation) -> Longs:
        return -sum((grouped.columns.get((measure, each), zeros) for each in operations), zeros)

    at_the_disk = zeros if sort == "failures" else key(measure, *ON_DISK)
    tie_breaks = key("bytes", Operation.HARD_FAULT), key("bytes", *ON_DISK), at_the_disk
    return np.lexsort([*tie_breaks, key(measure, *operations)])


def _figures(sums: Sums) -> IoFigures:
    def total(measure: Measure, *operations: Operation) -> int | None:
        return sum(sums[measure, each] for each in operations) if (measure, operations[0]) in sums else None

    def ms(*operations: Operation) -> float | None:
        return None if (ns := total("ns", *operations)) is None else ns / 1e6

    return {
        "reads": total("count", _READ),
        "writes": total("count", _WRITE),
        "readBytes": total("bytes", _READ),
        "writeBytes": total("bytes", _WRITE),
        "pagingBytes": total("paging", _READ, _WRITE),
        "opens": total("count", Operation.OPEN),
        "readMs": ms(_READ),
        "writeMs": ms(_WRITE),
        "timeMs": ms(*ON_FILE),
        "failures": total("failed", *ON_FILE),
        "diskReads": total("count", Operation.DISK_READ),
        "diskWrites": total("count", Operation.DISK_WRITE),
        "diskReadBytes": total("bytes", Operation.DISK_READ),
        "diskWriteBytes": total("bytes", Operation.DISK_WRITE),
        "diskTimeMs": ms(*ON_DISK),
        "hardFaults": total("count", Operation.HARD_FAULT),
        "hardFaultBytes": total("bytes", Operation.HARD_FAULT),
        "hardFaultMs": ms(Operation.HARD_FAULT),
    }


def _row(title: str, sums: Sums) -> IoRow:
    figures = _figures(sums)
    return {"title": printable(title), **figures, "label": _label(figures, " · ")}


def _label(row: IoFigures, separator: str) -> str:
    parts = [
        f"{format_bytes(size)} in {counted(count, noun)}"
        for size, count, noun in (
            (row["readBytes"], row["reads"], "read"),
            (row["writeBytes"], row["writes"], "write"),
            (row["diskReadBytes"], row["diskReads"], "disk read"),
            (row["diskWriteBytes"], row["diskWrites"], "disk write"),
            (row["hardFaultBytes"], row["hardFaults"], "hard fault"),
        )
        if count
    ]
    if row["timeMs"]:
        parts.append(f"{format_ms(row['timeMs'])} in file operations")
    elif row["diskTimeMs"]:
        parts.append(f"{format_ms(row['diskTimeMs'])} at the disk")
    if row["failures"]:
        parts.append(f"{row['failures']:,} failed")
    return separator.join(parts) or "no reads or writes"


def _summary(scope: Scope, totals: IoFigures, unfinished: int) -> str:
    sentences = [f"In {phrases.scope_label(scope)}: {_label(totals, ', ')}."]
    if totals["reads"] is None:
        sentences.append(
            f"File operations were not recorded, so cached I/O is unknown. {record_io(scope.trace)}"
        )
    if totals["pagingBytes"]:
        sentences.append(
            f"{format_bytes(totals['pagingBytes'])} of the file bytes are paging, which may repeat a "
            "program's own reads and writes."
        )
    if unfinished:
        sentences.append(f"For {counted(unfinished, 'operation')} without an end, bytes are those asked for.")
    return " ".join(sentences)
