"""The JSON results about file and disk I/O."""

from typing import Literal

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.errors import UsageError
from hotlens.model.io import UNNAMED_FILE, UNNAMED_FILE_TEXT, Operation
from hotlens.model.notes import counted
from hotlens.query.filter import Scope
from hotlens.recipes.remedies import record_io
from hotlens.reports.fields import note_fields
from hotlens.reports.io.sums import FIGURES, Figures, IoQuery, io_profile
from hotlens.reports.results import Json
from hotlens.reports.samples import samples_report
from hotlens.wording import phrases
from hotlens.wording.text import printable
from hotlens.wording.units import format_bytes, format_ms

IoSort = Literal["bytes", "time", "operations", "failures", "disk"]

_DISK_BYTES = ("diskReadBytes", "diskWriteBytes")
IO_SORTS = {
    "bytes": ("readBytes", "writeBytes"),
    "time": ("timeMs",),
    "operations": ("reads", "writes", "opens"),
    "failures": ("failures",),
    "disk": _DISK_BYTES,
}
_SORTS_AT_THE_DISK = {"time": ("diskTimeMs",), "operations": ("diskReads", "diskWrites")}
_TRACKS = {
    "readBytes": Operation.READ,
    "writeBytes": Operation.WRITE,
    "diskReadBytes": Operation.DISK_READ,
    "diskWriteBytes": Operation.DISK_WRITE,
}
_NOTE_CODES = ("unnamed-files", "no-io-stacks", "lost-events", "wrapped-buffer")
_MOST_ROWS = 1000
_STACKS = 5


def file_io(scope: Scope, sort: IoSort, limit: int, file: int | None) -> Json:
    if sort not in IO_SORTS:
        raise UsageError(f"sort must be one of: {', '.join(IO_SORTS)}")
    trace, log, limit = scope.trace, scope.trace.io, min(limit, _MOST_ROWS)
    if file is not None and not 0 <= file < len(log.paths if log else ()):
        raise UsageError(f"The trace has no file with the id {file}")
    result: Json = {
        "recorded": log is not None,
        "label": f"The trace has no file or disk events, so its I/O is unknown. {record_io(trace)}",
        "fileCount": None,
        "totals": dict.fromkeys(FIGURES),
        "files": [],
        "processes": [],
        "stacks": None,
        "notes": [note_fields(note) for note in trace.notes if log and note.code in _NOTE_CODES],
    }
    if log is None:
        return result
    query = IoQuery(scope, log)
    files, figures = query.by_file()
    for row in _ranked(figures, len(files), sort)[:limit].tolist():
        path = None if files[row] == UNNAMED_FILE else log.paths[files[row]]
        title = printable(path or UNNAMED_FILE_TEXT)
        result["files"].append({"id": int(files[row]), "path": path, "title": title, **_row(figures, row)})
    processes, of_processes = (query if file is None else query.of_file(file)).by_process()
    for row in _ranked(of_processes, len(processes), sort)[:limit].tolist():
        process = trace.processes[processes[row]]
        title = "unknown process" if process.pid is None else f"{process.name or 'process'} ({process.pid})"
        result["processes"].append(
            {"pid": process.pid, "name": process.name, "title": printable(title), **_row(of_processes, row)}
        )
    totals = _row({name: column.sum(keepdims=True) for name, column in figures.items()}, 0)
    result |= {
        "fileCount": len(files),
        "totals": totals,
        "label": _summary(scope, totals, query.unfinished()),
    }
    if log.has_stacks and (profile := io_profile(scope, file)):
        result["stacks"] = samples_report.hot_stacks(profile, _STACKS)["stacks"]
    return result


def io_timeline(scope: Scope, buckets: int) -> Json:
    start, end = scope.span_ns
    edges = np.linspace(start, end, buckets + 1).round().astype(np.int64)
    query = IoQuery(scope, scope.trace.io) if scope.trace.io else None
    tracks = {name: query.bytes_over_time(edges, each) if query else None for name, each in _TRACKS.items()}
    return {
        "startMs": start / 1e6,
        "bucketMs": (end - start) / buckets / 1e6,
        **{name: None if values is None else values.tolist() for name, values in tracks.items()},
    }


def _ranked(figures: Figures, count: int, sort: str) -> Longs:
    """Where the trace has only the disk's events, or figures tie, the disk decides."""
    keys = (("hardFaultBytes",), _DISK_BYTES, _SORTS_AT_THE_DISK.get(sort, ()), IO_SORTS[sort])
    zeros = np.zeros(count, np.int64)
    return np.lexsort([-sum((figures.get(name, zeros) for name in names), zeros) for names in keys])


def _row(figures: Figures, row: int) -> Json:
    fields: Json = dict.fromkeys(FIGURES)
    for name, column in figures.items():
        fields[name] = int(column[row]) / 1e6 if name.endswith("Ms") else int(column[row])
    return {**fields, "label": " · ".join(_phrases(fields)) or "no reads or writes"}


def _phrases(row: Json) -> list[str]:
    parts = [
        f"{format_bytes(row[size])} in {counted(row[count], noun)}"
        for size, count, noun in (
            ("readBytes", "reads", "read"),
            ("writeBytes", "writes", "write"),
            ("diskReadBytes", "diskReads", "disk read"),
            ("diskWriteBytes", "diskWrites", "disk write"),
            ("hardFaultBytes", "hardFaults", "hard fault"),
        )
        if row[count]
    ]
    if row["timeMs"]:
        parts.append(f"{format_ms(row['timeMs'])} in file operations")
    elif row["diskTimeMs"]:
        parts.append(f"{format_ms(row['diskTimeMs'])} at the disk")
    if row["failures"]:
        parts.append(f"{row['failures']:,} failed")
    return parts


def _summary(scope: Scope, totals: Json, unfinished: int) -> str:
    sentences = [f"In {phrases.scope_label(scope)}: {', '.join(_phrases(totals)) or 'no reads or writes'}."]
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
