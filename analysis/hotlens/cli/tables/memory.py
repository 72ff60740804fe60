"""Garbage collections and the heap."""

from hotlens.cli.tables.printing import LISTED_PROCESSES, print_line, print_table
from hotlens.reports.explain.document import pause_document
from hotlens.reports.results import Json
from hotlens.wording.units import format_moment, format_ms, format_value


def gc(result: Json) -> None:
    def cells(row: Json) -> tuple[object, ...]:
        rate = row["allocatedBytesPerSecond"]
        return (
            *(format_ms(row[name]) for name in ("pauseMs", "suspendMs", "durationMs")),
            format_moment(row["startMs"]),
            *(row[name] for name in ("pid", "number", "generation", "heapCount")),
            *(_bytes(row[f"{name}Bytes"]) for name in ("heapBefore", "heapAfter", "promoted", "allocated")),
            None if rate is None else f"{_bytes(rate)}/s",
            {True: "yes", False: "no"}.get(row["compacted"]),
            row["type"],
            row["reason"],
        )

    print_line(result["label"], "bold")
    for process in result["processes"][:LISTED_PROCESSES]:
        print_line(process["label"])
    headings = ["Pause", "To suspend", "Duration", "At", "Pid", "GC", "Gen", "Heaps", "Before", "After"]
    headings += ["Promoted", "Allocated", "Rate", "Compacted", "Type", "Reason"]
    if result["estimated"]:
        pauses = (
            (f"~{format_ms(row['pauseMs'])}", format_moment(row["startMs"]), row["interrupted"])
            for row in result["collections"]
        )
        print_table(("Pause", "At", "Interrupted"), pauses, ("Interrupted",))
    else:
        print_table(headings, map(cells, result["collections"]), ("Type", "Reason"))


def explain(result: Json) -> None:
    for line in pause_document(result).lines:
        print_line(line.removeprefix("# "), "bold" if line.startswith("# ") else "")


def heap(result: Json) -> None:
    if not result["processes"]:
        print_line("The heap's size is unknown: the trace has no GC that tells it.")
    print_table(
        ("Process", "Pid", "From", "Largest before a GC", "After the last GC"),
        (
            (
                row["name"],
                row["pid"],
                format_moment(result["startMs"] + at * result["bucketMs"]),
                *map(_bytes, sizes),
            )
            for row in result["processes"] or ()
            for at, sizes in enumerate(zip(row["beforeBytes"], row["afterBytes"], strict=True))
            if sizes != (None, None)
        ),
        ("Process",),
    )


def _bytes(count: int | None) -> str | None:
    return None if count is None else format_value(count, "bytes")
