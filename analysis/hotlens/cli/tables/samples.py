"""Functions, stacks and source, with their cost."""

import functools
from collections.abc import Iterator

from rich.cells import cell_len
from rich.text import Text

from hotlens.cli.tables.function_cells import GAP, file_ends, function_cell, row_cell
from hotlens.cli.tables.printing import (
    frame_rows,
    new_console,
    paragraph,
    paragraph_rows,
    print_line,
    print_paragraph,
    print_table,
)
from hotlens.cli.tables.rows import as_lines
from hotlens.reports.export.results import Exported
from hotlens.reports.lenses.results import AnnotatedSource
from hotlens.reports.lines.results import HotLines
from hotlens.reports.pool.results import PoolTrack
from hotlens.reports.results import Totals
from hotlens.reports.samples.causes import Causes
from hotlens.reports.samples.results import (
    CallNode,
    CallTree,
    HotFunction,
    HotFunctions,
    HotStack,
    HotStacks,
    Neighbour,
    Neighbours,
)
from hotlens.reports.timeline.results import Timeline
from hotlens.session.session import Session
from hotlens.wording.text import printable
from hotlens.wording.units import UNKNOWN_TEXT, format_moment, format_ms, format_share, format_value

_BAR_WIDTH = 40
_FEWEST_LEVELS = 8
_ROOM_FOR_CALL = 72  # its figures and its name


class Top(HotFunctions):
    causes: list[Causes]


def top(result: Top, session: Session) -> None:
    def cells(row: HotFunction) -> tuple[object, ...]:
        name = row_cell(session, row, row["id"])
        return *_costs(result, row.get("caused", row["self"]), row["total"]), f"{row['totalSamples']:,}", name

    print_paragraph(result["summary"], "bold")
    for title, causes in result["causes"]:
        print_line()
        print_paragraph(f"{title}:")
        rows = (
            (
                *_costs(result, each.caused),
                format_value(each.total, result["unit"]),
                function_cell(session, each.function),
            )
            for each in causes
        )
        print_table(("Caused %", "Caused", "Total", "Function"), rows)
    if result["causes"]:
        print_line()
        print_paragraph("All code, by self cost:")
    first = "Caused" if any("caused" in row for row in result["functions"]) else "Self"
    sampled = (row for row in result["functions"] if row["totalSamples"])
    print_table((f"{first} %", first, "Total %", "Total", "Samples", "Function"), map(cells, sampled))
    if result["notice"]:
        print_paragraph(result["notice"])
    _breakdown(result)


def lines(result: HotLines) -> None:
    print_paragraph(result["summary"], "bold")
    console, places = new_console(), [row["place"] for row in result["lines"]]
    if console.is_terminal and any(len(place) > console.width // 3 for place in places):
        places = file_ends(places)
    rows = (
        (*_costs(result, row["caused"]), place, row["text"])
        for row, place in zip(result["lines"], places, strict=True)
    )
    print_table(("Caused %", "Caused", "Line", "Code"), rows, ("Line", "Code"), ("Line",))
    if result["withheld"]:
        print_paragraph(result["withheld"])
    elif result["caveat"]:
        print_line()
        print_paragraph(
            f"A line causes its own cost and that of the libraries that it calls. {result['caveat']}", "dim"
        )


def stacks(result: HotStacks, session: Session) -> None:
    print_paragraph(f"{result['summary']} Innermost frame first.", "bold")
    print_stacks(result["stacks"], session)


def print_stacks(rows: list[HotStack], session: Session) -> None:
    console, cell_of = new_console(), functools.cache(lambda function: function_cell(session, function))
    for rank, stack in enumerate(rows, 1):
        lines = [[], *paragraph_rows(console, f"Stack {rank}: {stack['label']}", "bold")]
        if parts := stack["breakdown"]:
            for row in parts["rows"]:
                lines += paragraph_rows(
                    console, f"  # {parts['title']}: {row['name']} · {row['label']}", "dim"
                )
        lines += frame_rows(console, [cell_of(frame["id"]) for frame in reversed(stack["frames"])])
        console.print(as_lines(lines))


def tree(result: CallTree, session: Session) -> None:
    console, deepest = new_console(), max((row["depth"] for row in result["nodes"]), default=0)
    levels = max(console.width - _ROOM_FOR_CALL, _FEWEST_LEVELS) if console.is_terminal else 2 * deepest + 1

    def indent(depth: int) -> str:
        if 2 * deepest < levels:
            return "  " * depth
        skipped, shown = divmod(depth, levels)
        return (f"+{skipped * levels} " if skipped else "") + " " * shown

    def cells(row: CallNode) -> tuple[object, ...]:
        name = function_cell(session, row["id"], indent(row["depth"]))._replace(prefers_short=True)
        return *_costs(result, row["total"], row["self"]), f"{row['totalSamples']:,}", name

    print_paragraph(result["summary"], "bold")
    print_table(("Total %", "Total", "Self %", "Self", "Samples", "Function"), map(cells, result["nodes"]))
    if deepest >= levels:
        print_paragraph(f"+{levels} stands for {levels} more levels of indentation.", "dim")


def callers(result: Neighbours, session: Session) -> None:
    def cells(row: Neighbour) -> tuple[object, ...]:
        share, cost = (
            format_share(row["value"], result["function"]["total"]),
            format_value(row["value"], result["unit"]),
        )
        return share, cost, f"{row['samples']:,}", function_cell(session, row["id"])

    function = function_cell(session, result["function"]["id"])
    print_paragraph(function.name, "bold")
    if function.place:
        print_line(function.place, "cyan")
    print_paragraph(result["function"]["label"] + (" · recursive" if result["recursive"] else ""))
    print_paragraph(f"100% is {result['summary']}", "dim")
    print_table(("Share", "Cost", "Samples", "Called by"), map(cells, result["callers"]))
    print_table(("Share", "Cost", "Samples", "Calls"), map(cells, result["callees"]))
    _breakdown(result)


def timeline(result: Timeline) -> None:
    print_paragraph(result["summary"], "bold")
    start, step, values, paused = result["startMs"], result["bucketMs"], result["values"], result["gcPauseMs"]
    if start is None or step is None or values is None:
        print_paragraph("The profile does not tell when its samples were taken, so it has no timeline.")
        return
    highest = max(values, default=0) or 1
    pool = _pool_columns(result["pools"][0]) if result["pools"] else {}

    def figures(bucket: int) -> tuple[str, ...]:
        return (
            format_moment(start + bucket * step),
            format_value(values[bucket] if values else None, result["unit"]),
            format_ms(paused[bucket] if paused else None),
            *(column[bucket] for column in pool.values()),
        )

    headings = ("From", result["metric"] or "cpu", "GC pause", *pool)
    rows = [figures(bucket) for bucket in range(len(values or paused or ()))]
    room = new_console().width - sum(
        max(map(len, column)) + len(GAP) for column in zip(headings, *rows, strict=True)
    )
    bars = ["█" * round(min(room, _BAR_WIDTH) * value / highest) for value in values] or [""] * len(rows)
    print_table(
        (*headings, ""), ((*row, bar) for row, bar in zip(rows, bars, strict=True)), key_columns=("From",)
    )
    for track in result["pools"]:
        print_paragraph(f"Thread pool of process {track['pid']}: {track['label']}", "dim")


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
    new_console(stderr=True).print(result["label"])


def annotate(result: AnnotatedSource) -> None:
    print_paragraph(result["summary"], "bold")
    if result["notice"]:
        print_paragraph(result["notice"])
    titles: dict[int, list[str]] = {}
    for lens in result["lenses"]:
        titles.setdefault(lens["range"]["start"]["line"], []).append(lens["title"])
    heat = {row["line"]: row for row in result["lineHeat"]}
    if result["caveat"] and result["caveat"] != result["notice"]:
        print_paragraph(result["caveat"], "dim" if heat else "yellow")
    width = len(str(len(result["lines"])))
    console, output = new_console(), Text()
    for number, line in enumerate(line.expandtabs(4) for line in result["lines"]):
        for title in titles.get(number, ()):
            indent = len(line) - len(line.lstrip())
            output.append("\n" + paragraph(console, f"{'':{width + 2 + indent}}» {title}"), "bold cyan")
        code = f"  {printable(line)}".rstrip()
        output.append(f"\n{number + 1:{width}}", "dim").append(code)
        if row := heat.get(number):
            sums = f" · {row['awaits']['label']}" if "awaits" in row and row["awaits"]["route"] else ""
            hint = f"  « {row['label']}{sums}"
            if console.is_terminal and width + cell_len(code + hint) > console.width:
                hint = "\n" + paragraph(console, hint.rjust(console.width))
            output.append(hint, "red" if row["heat"] >= 0.5 else "yellow")
    console.print(output)


def _breakdown(result: HotFunctions | Neighbours) -> None:
    if parts := result["breakdown"]:
        rows = (
            (format_value(row["value"], result["unit"]), f"{row['samples']:,}", row["name"])
            for row in parts["rows"]
        )
        print_table(("Total", "Samples", parts["title"]), rows)
        if parts["count"] > len(parts["rows"]):
            print_paragraph(f"and {parts['count'] - len(parts['rows']):,} more", "dim")


def _costs(result: Totals, *values: float) -> Iterator[str]:
    for value in values:
        yield format_share(value, result["total"] or 0, result["estimated"])
        yield format_value(value, result["unit"])
