"""Functions, stacks and source, with their cost."""

from rich.text import Text

from hotlens.cli.tables.printing import new_console, print_line, print_table
from hotlens.reports.results import Json
from hotlens.wording.text import printable
from hotlens.wording.units import format_moment, format_ms, format_share, format_value

_BAR_WIDTH = 40


def top(result: Json) -> None:
    print_line(result["summary"], "bold")
    print_table(
        ("Self %", "Self", "Total %", "Total", "Samples", "Function"),
        (
            (*_costs(result, row, "self", "total"), row["name"])
            for row in result["functions"]
            if row["totalSamples"]
        ),
        ("Function",),
    )
    _breakdown(result)


def stacks(result: Json) -> None:
    print_line(f"{result['summary']} Innermost frame first.", "bold")
    print_stacks(result["stacks"])


def print_stacks(rows: list[Json]) -> None:
    for rank, stack in enumerate(rows, 1):
        print_line()
        print_line(f"Stack {rank}: {stack['label']}", "cyan")
        for row in stack["breakdown"]["rows"] if stack["breakdown"] else ():
            print_line(f"  # {stack['breakdown']['title']}: {row['name']} · {row['label']}", "dim")
        for frame in reversed(stack["frames"]):
            print_line(f"  {frame['name']}")


def tree(result: Json) -> None:
    print_line(result["summary"], "bold")
    print_table(
        ("Total %", "Total", "Self %", "Self", "Samples", "Function"),
        (
            (*_costs(result, row, "total", "self"), "  " * row["depth"] + row["shortName"])
            for row in result["nodes"]
        ),
        ("Function",),
    )


def callers(result: Json) -> None:
    print_line(result["function"]["name"], "bold")
    print_line(result["function"]["label"] + (" · recursive" if result["recursive"] else ""))
    print_line(f"100% is {result['summary']}", "dim")
    for side, heading in (("callers", "Called by"), ("callees", "Calls")):
        print_table(
            ("Share", "Cost", "Samples", heading),
            (
                (
                    format_share(row["value"], result["function"]["total"]),
                    format_value(row["value"], result["unit"]),
                    f"{row['samples']:,}",
                    row["name"],
                )
                for row in result[side]
            ),
            (heading,),
        )
    _breakdown(result)


def timeline(result: Json) -> None:
    print_line(result["summary"], "bold")
    values, paused = result["values"], result["gcPauseMs"]
    if values is None:
        print_line("The profile does not tell when its samples were taken, so it has no timeline.")
        return
    highest = max(values, default=0) or 1

    def row(bucket: int) -> tuple[str, ...]:
        value = values[bucket] if values else None
        return (
            format_moment(result["startMs"] + bucket * result["bucketMs"]),
            format_value(value, result["unit"]),
            format_ms(paused[bucket] if paused else None),
            "█" * round(_BAR_WIDTH * (value or 0) / highest),
        )

    print_table(
        ("From", result["metric"] or "cpu", "GC pause", ""),
        map(row, range(len(values or paused or ()))),
        ("",),
    )


def export(result: Json) -> None:
    # The export itself may be on standard output.
    new_console(stderr=True).print(result["label"], soft_wrap=True)


def annotate(result: Json) -> None:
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
        if number in heat:
            output.append(f"  « {heat[number]['label']}", "red" if heat[number]["heat"] >= 0.5 else "yellow")
    new_console().print(output, soft_wrap=True)


def _breakdown(result: Json) -> None:
    if parts := result["breakdown"]:
        rows = (
            (format_value(row["value"], result["unit"]), f"{row['samples']:,}", row["name"])
            for row in parts["rows"]
        )
        print_table(("Total", "Samples", parts["title"]), rows, (parts["title"],))
        if parts["count"] > len(parts["rows"]):
            print_line(f"and {parts['count'] - len(parts['rows']):,} more", "dim")


def _costs(result: Json, row: Json, first: str, second: str) -> list[str]:
    cells = []
    for kind in (first, second):
        cells += [
            format_share(row[kind], result["total"], result["estimated"]),
            format_value(row[kind], result["unit"]),
        ]
    return [*cells, f"{row['totalSamples']:,}"]
