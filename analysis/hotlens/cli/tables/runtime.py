"""The .NET runtime's thread pool and start-up."""

from hotlens.cli.tables.function_cells import FunctionCell
from hotlens.cli.tables.printing import (
    print_paragraph,
    print_table,
)
from hotlens.reports.pool.results import PoolVerdict, Starvation
from hotlens.reports.startup.results import StartupTimes
from hotlens.session.session import Session
from hotlens.wording.units import format_moment, format_ms


def pool(result: PoolVerdict) -> None:
    if result["starvation"]:
        print_starvation(result["starvation"])
    else:
        print_paragraph(result["summary"], "bold")
    if result["remedy"]:
        print_paragraph(result["remedy"], "dim")


def print_starvation(found: Starvation) -> None:
    print_paragraph(found["summary"], "bold")
    for line in found["lines"][1:]:
        print_paragraph(f"{line['label']}.")
    for advice in found["advice"]:
        print_paragraph(f"- {advice}")
    chosen = found["filter"]
    if chosen["metric"]:
        process = f" --process {chosen['process']}" * (chosen["process"] is not None)
        flags = (
            f"--metric {chosen['metric']}{process} --from {chosen['fromMs']:.0f} --to {chosen['toMs']:.0f}"
        )
        print_paragraph(
            f"To see the waits, give `hotlens stacks` or `annotate` these flags: `{flags}`", "dim"
        )


def startup(result: StartupTimes, session: Session) -> None:
    print_paragraph(result["summary"], "bold")
    print_table(
        ("JIT", "Loading", "Background JIT", "Loaded at", "Assembly"),
        (
            (
                *map(format_ms, (row["jitMs"], row["loadMs"], row["backgroundJitMs"])),
                "" if row["loadedAtMs"] is None else format_moment(row["loadedAtMs"]),
                row["name"],
            )
            for row in result["assemblies"]
        ),
    )
    print_table(
        ("JIT", "Times", "Background JIT", "First at", "Method"),
        (
            (
                format_ms(row["jitMs"]),
                row["compilations"],
                format_ms(row["backgroundJitMs"]),
                format_moment(row["firstMs"]),
                FunctionCell(row["name"], row["shortName"], session.sources.place(row["location"])),
            )
            for row in result["methods"]
        ),
    )
    if result["remedy"]:
        print_paragraph(result["remedy"], "dim")
