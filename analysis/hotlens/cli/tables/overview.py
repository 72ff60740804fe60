"""What a trace holds and lacks."""

from hotlens.cli.tables.printing import (
    LISTED_PROCESSES,
    notes,
    print_line,
    print_paragraph,
    print_table,
)
from hotlens.reports.health.results import HealthReport, TraceInfo
from hotlens.reports.symbols.results import SymbolStatus
from hotlens.wording.units import UNKNOWN_TEXT, format_ms, format_value


def info(result: TraceInfo) -> None:
    lost = UNKNOWN_TEXT if result["lostEvents"] is None else f"{result['lostEvents']:,}"
    print_paragraph(
        f"{result['format']} · {format_ms(result['durationMs'])} · {result['events']:,} events · {lost} lost",
        "bold",
    )
    processes = [row for row in result["processes"] if row["samples"] or row["gcs"]] or result["processes"]
    processes = processes[:LISTED_PROCESSES]
    print_table(
        ("Process", "Pid", "Samples", "GCs"),
        ((row["name"], row["pid"], f"{row['samples']:,}", row["gcs"]) for row in processes),
        ("Process",),
    )
    if result["processCount"] > len(processes):
        print_paragraph(f"and {result['processCount'] - len(processes):,} more; --json lists them", "dim")
    print_table(
        ("Metric", "Total", "Samples"),
        (
            (
                row["id"] + (" (estimated)" if row["estimated"] else ""),
                format_value(row["total"], row["unit"]),
                f"{row['samples']:,}",
            )
            for row in result["metrics"]
        ),
        ("Metric",),
    )
    print_line()
    if result["health"]["matters"]:
        print_paragraph(result["health"]["summary"], "bold")
    notes(result["notes"])


def symbols(result: SymbolStatus) -> None:
    rows = result["modules"]
    print_paragraph(result["label"], "bold")
    print_table(
        ("Module", "Samples", "Named", "Symbols", "Detail"),
        ((r["name"], f"{r['samples']:,}", f"{r['namedSamples']:,}", r["title"], r["label"]) for r in rows),
        ("Module", "Symbols", "Detail"),
        ("Module",),
    )
    if result["moduleCount"] > len(rows):
        print_paragraph(f"and {result['moduleCount'] - len(rows):,} more; --limit lists them", "dim")
    for remedy in dict.fromkeys(row["remedy"] for row in rows if row["remedy"]):
        print_paragraph(remedy, "dim")


def health(result: HealthReport) -> None:
    print_paragraph(result["summary"], "bold")
    notes(result["notes"])
    print_line()
    for answer in result["answers"]:
        print_paragraph(answer["label"], "" if answer["available"] else "dim")
