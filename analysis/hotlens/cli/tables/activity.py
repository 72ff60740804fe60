"""Threads, application events and file I/O."""

from hotlens.cli.tables.printing import notes, print_line, print_table
from hotlens.cli.tables.samples import print_stacks
from hotlens.reports.results import Json
from hotlens.wording.units import format_moment, format_ms, format_value

_IO_COLUMNS = {
    "Reads": "reads",
    "Read": "readBytes",
    "Writes": "writes",
    "Written": "writeBytes",
    "Time": "timeMs",
    "Failed": "failures",
    "From disk": "diskReadBytes",
    "To disk": "diskWriteBytes",
    "Disk time": "diskTimeMs",
    "Faults": "hardFaults",
}


def threads(result: Json) -> None:
    print_line(result["label"], "bold")
    print_table(
        ("Process", "Pid", "Thread", "Running", "Ready", "Blocked", "Unknown", "Mostly woken by"),
        (
            (
                *(row[name] for name in ("process", "pid", "tid")),
                *(format_ms(row[f"{state}Ms"]) for state in ("running", "ready", "blocked", "unknown")),
                row["readiedBy"][0]["label"] if row["readiedBy"] else None,
            )
            for row in result["threads"] or ()
        ),
        ("Process", "Mostly woken by"),
    )


def events(result: Json) -> None:
    print_line(result["label"], "bold")
    print_table(
        ("At", "Pid", "Tid", "Span", "Event", "Fields"),
        (
            (
                format_moment(row["timeMs"]),
                row["pid"],
                row["tid"],
                format_ms(row["span"]["durationMs"]) if row["span"] else "",
                f"{row['provider']}/{row['name']}",
                row["text"],
            )
            for row in result["events"]
        ),
        ("Event", "Fields"),
    )
    if result["nextOffset"] is not None:
        print_line(f"For more, add --offset {result['nextOffset']}.", "dim")


def file_io(result: Json) -> None:
    print_line(result["label"], "bold")
    shown = {heading: name for heading, name in _IO_COLUMNS.items() if result["totals"][name] is not None}

    def cells(row: Json) -> list[str]:
        return [
            format_value(row[name], "ms" if name.endswith("Ms") else "bytes")
            if name.endswith(("Ms", "Bytes"))
            else f"{row[name]:,}"
            for name in shown.values()
        ]

    print_table(
        (*shown, "Id", "File"), ((*cells(row), row["id"], row["title"]) for row in result["files"]), ("File",)
    )
    if more := (result["fileCount"] or 0) - len(result["files"]):
        print_line(f"and {more:,} more", "dim")
    print_table(
        (*shown, "Process"), ((*cells(row), row["title"]) for row in result["processes"]), ("Process",)
    )
    print_stacks(result["stacks"] or [])
    notes(result["notes"], stderr=True)
