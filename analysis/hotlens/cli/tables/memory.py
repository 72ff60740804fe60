"""Garbage collections and the heap."""

from hotlens.cli.tables.printing import (
    LISTED_PROCESSES,
    print_paragraph,
    print_table,
)
from hotlens.reports.gc.results import Collection, GcPauses, HeapSizes
from hotlens.wording.units import format_bytes, format_moment, format_ms


def gc(result: GcPauses) -> None:
    def cells(row: Collection) -> tuple[object, ...]:
        rate = row["allocatedBytesPerSecond"]
        return (
            *map(format_ms, (row["pauseMs"], row["suspendMs"], row["durationMs"])),
            format_moment(row["startMs"]),
            *(row["pid"], row["number"], row["generation"], row["heapCount"]),
            *map(format_bytes, (row["heapBeforeBytes"], row["heapAfterBytes"])),
            *map(format_bytes, (row["promotedBytes"], row["allocatedBytes"])),
            None if rate is None else f"{format_bytes(rate)}/s",
            {True: "yes", False: "no", None: None}[row["compacted"]],
            row["type"],
            row["reason"],
        )

    print_paragraph(result["label"], "bold")
    for process in result["processes"][:LISTED_PROCESSES]:
        print_paragraph(process["label"])
    headings = ["Pause", "To suspend", "Duration", "At", "Pid", "GC", "Gen", "Heaps", "Before", "After"]
    headings += ["Promoted", "Allocated", "Rate", "Compacted", "Type", "Reason"]
    if result["estimated"]:
        pauses = (
            (f"~{format_ms(row['pauseMs'])}", format_moment(row["startMs"]), row["interrupted"])
            for row in result["collections"]
        )
        print_table(("Pause", "At", "Interrupted"), pauses, ("Interrupted",))
    else:
        print_table(headings, map(cells, result["collections"]), ("Type", "Reason"), ("GC",))


def heap(result: HeapSizes) -> None:
    if not result["processes"]:
        print_paragraph("The heap's size is unknown: the trace has no GC that tells it.")
    print_table(
        ("Process", "Pid", "From", "Largest before a GC", "After the last GC"),
        (
            (
                row["name"],
                row["pid"],
                format_moment(result["startMs"] + at * result["bucketMs"]),
                *map(format_bytes, sizes),
            )
            for row in result["processes"] or ()
            for at, sizes in enumerate(zip(row["beforeBytes"], row["afterBytes"], strict=True))
            if sizes != (None, None)
        ),
        ("Process",),
        ("Pid", "From"),
    )
