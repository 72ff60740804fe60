"""Threads, application events and file I/O."""

from hotlens.cli.tables.printing import (
    notes,
    print_paragraph,
    print_table,
)
from hotlens.cli.tables.samples import print_stacks
from hotlens.reports.events.results import EventPage
from hotlens.reports.io.results import FileIo, IoFigures
from hotlens.reports.threads.results import ThreadStates
from hotlens.session.session import Session
from hotlens.wording.units import format_bytes, format_moment, format_ms


def threads(result: ThreadStates) -> None:
    print_paragraph(result["label"], "bold")
    print_table(
        ("Process", "Pid", "Thread", "Running", "Ready", "Blocked", "Unknown", "Mostly woken by"),
        (
            (
                *(row["process"], row["pid"], row["tid"]),
                *map(format_ms, (row["runningMs"], row["readyMs"], row["blockedMs"], row["unknownMs"])),
                row["readiedBy"][0]["label"] if row["readiedBy"] else None,
            )
            for row in result["threads"] or ()
        ),
        ("Process", "Mostly woken by"),
        ("Process", "Thread"),
    )


def events(result: EventPage) -> None:
    print_paragraph(result["label"], "bold")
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
        ("At",),
    )
    if result["nextOffset"] is not None:
        print_paragraph(f"For more, add --offset {result['nextOffset']}.", "dim")


def io(result: FileIo, session: Session) -> None:
    print_paragraph(result["label"], "bold")
    shown = _io_cells(result["totals"])
    files = ((*_io_cells(row).values(), row["id"], row["title"]) for row in result["files"])
    print_table((*shown, "Id", "File"), files, ("File",))
    if more := (result["fileCount"] or 0) - len(result["files"]):
        print_paragraph(f"and {more:,} more", "dim")
    processes = ((*_io_cells(row).values(), row["title"]) for row in result["processes"])
    print_table((*shown, "Process"), processes, ("Process",))
    print_stacks(result["stacks"] or [], session)
    notes(result["notes"], stderr=True)


def _io_cells(row: IoFigures) -> dict[str, str]:
    """By heading. What the trace did not record is null in every row, and gets no column."""
    count = "{:,}".format
    columns = (
        ("Reads", row["reads"], count),
        ("Read", row["readBytes"], format_bytes),
        ("Writes", row["writes"], count),
        ("Written", row["writeBytes"], format_bytes),
        ("Time", row["timeMs"], format_ms),
        ("Failed", row["failures"], count),
        ("From disk", row["diskReadBytes"], format_bytes),
        ("To disk", row["diskWriteBytes"], format_bytes),
        ("Disk time", row["diskTimeMs"], format_ms),
        ("Faults", row["hardFaults"], count),
    )
    return {heading: text(figure) for heading, figure, text in columns if figure is not None}
