"""Functions, stacks and source, with their cost."""

from collections.abc import Iterator

from rich.text import Text

from hotlens.cli.tables.printing import new_console, print_line, print_table
from hotlens.reports.export.results import Exported
from hotlens.reports.lenses.results import AnnotatedSource
from hotlens.reports.lines.results import HotLines
from hotlens.reports.pool.results import PoolTrack
from hotlens.reports.results import Totals
from hotlens.reports.samples.results import (
    CallNode,
    CallTree,
    HotFunctions,
    HotStack,
    HotStacks,
    Neighbour,
    Neighbours,
)
from hotlens.reports.timeline.results import Timeline
from hotlens.wording.text import printable
from hotlens.wording.units import UNKNOWN_TEXT, format_moment, format_ms, format_share, format_value

_BAR_WIDTH = 40


def top(result: HotFunctions) -> None:
    print_line(result["summary"], "bold")
    rows = (
        (
            *_costs(result, row.get("caused", row["self"]), row["total"]),
            f"{row['totalSamples']:,}",
            row["name"],
        )
        for row in result["functions"]
        if row["totalSamples"]
    )
    first = "Caused" if any("caused" in row for row in result["functions"]) else "Self"
    print_table((f"{first} %", first, "Total %", "Total", "Samples", "Function"), rows)
    if result["notice"]:
        print_line(result["notice"])
    _breakdown(result)


def lines(result: HotLines) -> None:
    print_line(result["summary"], "bold")
    rows = ((*_costs(result, row["caused"]), row["place"], row["text"]) for row in result["lines"])
    print_table(("Caused %", "Caused", "Line", "Code"), rows, ("Line", "Code"))
    print_line(result["withheld"] or result["caveat"] or "")


def stacks(result: HotStacks) -> None:
    print_line(f"{result['summary']} Innermost frame first.", "bold")
    print_stacks(result["stacks"])


def print_stacks(rows: list[HotStack]) -> None:
    for rank, stack in enumerate(rows, 1):
        print_line()
        print_line(f"Stack {rank}: {stack['label']}", "cyan")
        if parts := stack["breakdown"]:
            for row in parts["rows"]:
                print_line(f"  # {parts['title']}: {row['name']} · {row['label']}", "dim")
        for frame in reversed(stack["frames"]):
            print_line(f"  {frame['name']}")


def tree(result: CallTree) -> None:
    def cells(row: CallNode) -> tuple[str, ...]:
        name = "  " * row["depth"] + row["shortName"]
        return *_costs(result, row["total"], row["self"]), f"{row['totalSamples']:,}", name

    print_line(result["summary"], "bold")
    print_table(("Total %", "Total", "Self %", "Self", "Samples", "Function"), map(cells, result["nodes"]))


def callers(result: Neighbours) -> None:
    def cells(row: Neighbour) -> tuple[str, ...]:
        share = format_share(row["value"], result["function"]["total"])
        return share, format_value(row["value"], result["unit"]), f"{row['samples']:,}", row["name"]

    print_line(result["function"]["name"], "bold")
    print_line(result["function"]["label"] + (" · recursive" if result["recursive"] else ""))
    print_line(f"100% is {result['summary']}", "dim")
    print_table(("Share", "Cost", "Samples", "Called by"), map(cells, result["callers"]))
    print_table(("Share", "Cost", "Samples", "Calls"), map(cells, result["callees"]))
    _breakdown(result)


def timeline(result: Timeline) -> None:
    print_line(result["summary"], "bold")
    start, step, values, paused = result["startMs"], result["bucketMs"], result["values"], result["gcPauseMs"]
    if start is None or step is None or values is None:
        print_line("The profile does not tell when its samples were taken, so it has no timeline.")
        return
    highest = max(values, default=0) or 1
    pool = _pool_columns(result["pools"][0]) if result["pools"] else {}

    def row(bucket: int) -> tuple[str, ...]:
        value = values[bucket] if values else None
        return (
            format_moment(start + bucket * step),
            format_value(value, result["unit"]),
            format_ms(paused[bucket] if paused else None),
            *(column[bucket] for column in pool.values()),
            "█" * round(_BAR_WIDTH * (value or 0) / highest),
        )

    buckets = range(len(values or paused or ()))
    print_table(("From", result["metric"] or "cpu", "GC pause", *pool, ""), map(row, buckets))
    for track in result["pools"]:
        print_line(f"Thread pool of process {track['pid']}: {track['label']}", "dim")


def _pool_columns(track: PoolTrack) -> dict[str, list[str]]:
    """By heading. What was not recorded gets no column."""
    columns = {
        "Pool threads": [UNKNOWN_TEXT if count is None else str(count) for count in track["threads"] or ()],
        "Blocked": [f"{count:.1f}" for count in track["blockedThreads"] or ()],
        "Queue delay": [format_ms(delay) for delay in track["queueDelayMs"] or ()],
    }
    return {heading: column for heading, column in columns.items() if column}


def export(result: Exported) -> None:
    # The export itself may be on standard output.
    new_console(stderr=True).print(result["label"], soft_wrap=True)


def annotate(result: AnnotatedSource) -> None:
    print_line(result["summary"], "bold")
    if result["notice"]:
        print_line(result["notice"])
    titles: dict[int, list[str]] = {}
    for lens in result["lenses"]:
        titles.setdefault(lens["range"]["start"]["line"], []).append(lens["title"])
    heat = {row["line"]: row for row in result["lineHeat"]}
    if result["caveat"] and result["caveat"] != result["notice"]:
        print_line(result["caveat"], "dim" if heat else "yellow")
    width = len(str(len(result["lines"])))
    output = Text()
    for number, line in enumerate(line.expandtabs(4) for line in result["lines"]):
        for title in titles.get(number, ()):
            indent = len(line) - len(line.lstrip())
            output.append(f"\n{'':{width + 2 + indent}}» {title}", "bold cyan")
        output.append(f"\n{number + 1:{width}}", "dim").append(f"  {printable(line)}".rstrip())
        if row := heat.get(number):
            sums = f" · {row['awaits']['label']}" if "awaits" in row and row["awaits"]["route"] else ""
            output.append(f"  « {row['label']}{sums}", "red" if row["heat"] >= 0.5 else "yellow")
    new_console().print(output, soft_wrap=True)


def _breakdown(result: HotFunctions | Neighbours) -> None:
    if parts := result["breakdown"]:
        rows = (
            (format_value(row["value"], result["unit"]), f"{row['samples']:,}", row["name"])
            for row in parts["rows"]
        )
        print_table(("Total", "Samples", parts["title"]), rows)
        if parts["count"] > len(parts["rows"]):
            print_line(f"and {parts['count'] - len(parts['rows']):,} more", "dim")


def _costs(result: Totals, *values: float) -> Iterator[str]:
    for value in values:
        yield format_share(value, result["total"] or 0, result["estimated"])
        yield format_value(value, result["unit"])
