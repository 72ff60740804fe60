"""Prints the JSON results for people. Every string from a trace goes through `printable`."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hotlens.present.changes import format_change
from hotlens.present.pause_document import pause_document
from hotlens.present.reports import Json
from hotlens.present.text import printable
from hotlens.present.units import UNKNOWN_TEXT, format_moment, format_ms, format_share, format_value

_PIPED_WIDTH = 100_000  # a pipe gets whole lines
_LISTED_PROCESSES = 20
_LISTED_REGRESSIONS = 10
_BAR_WIDTH = 40
_MOST_FOLDED_COLUMNS = 7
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
_SEVERITY_STYLES = {"error": "bold red", "warning": "yellow", "info": "dim"}


def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    return console


def _line(text: str = "", style: str = "") -> None:
    _console().print(Text(printable(text), style), soft_wrap=True)


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: Sequence[str]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        is_text = heading in text_columns
        table.add_column(
            heading, justify="left" if is_text else "right", no_wrap=not is_text, overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(UNKNOWN_TEXT if cell is None else printable(str(cell))) for cell in row))
    if table.row_count:
        console = _console()
        # A figure is never cut short: a table of many columns is left for the terminal to wrap.
        if len(headings) > _MOST_FOLDED_COLUMNS:
            console.width = _PIPED_WIDTH
        console.print()
        for line in console.render_lines(table, pad=False):
            text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
            text.rstrip()
            console.print(text, soft_wrap=True)


def notes(rows: Iterable[Json], stderr: bool = False) -> None:
    console = _console(stderr)
    for note in rows:
        heading = Text(f"{note['severity']} ({note['code']}): ", _SEVERITY_STYLES[note["severity"]])
        console.print(heading + Text(printable(note["message"])), soft_wrap=True)
        console.print(Text(f"  {printable(note['remedy'])}", "dim"), soft_wrap=True)


def info(result: Json) -> None:
    lost = UNKNOWN_TEXT if result["lostEvents"] is None else f"{result['lostEvents']:,}"
    _line(
        f"{result['format']} · {format_ms(result['durationMs'])} · {result['events']:,} events · {lost} lost",
        "bold",
    )
    processes = [row for row in result["processes"] if row["samples"] or row["gcs"]] or result["processes"]
    processes = processes[:_LISTED_PROCESSES]
    _table(
        ("Process", "Pid", "Samples", "GCs"),
        ((row["name"], row["pid"], f"{row['samples']:,}", row["gcs"]) for row in processes),
        ("Process",),
    )
    if result["processCount"] > len(processes):
        _line(f"and {result['processCount'] - len(processes):,} more; --json lists them", "dim")
    _table(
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
    _line()
    if result["health"]["matters"]:
        _line(result["health"]["summary"], "bold")
    notes(result["notes"])


def symbols(result: Json) -> None:
    rows = result["modules"]
    _line(result["label"], "bold")
    _table(
        ("Module", "Samples", "Named", "Symbols", "Detail"),
        ((r["name"], f"{r['samples']:,}", f"{r['namedSamples']:,}", r["title"], r["label"]) for r in rows),
        ("Module", "Symbols", "Detail"),
    )
    if result["moduleCount"] > len(rows):
        _line(f"and {result['moduleCount'] - len(rows):,} more; --limit lists them", "dim")
    for remedy in dict.fromkeys(row["remedy"] for row in rows if row["remedy"]):
        _line(remedy, "dim")


def health(result: Json) -> None:
    _line(result["summary"], "bold")
    notes(result["notes"])
    _line()
    for answer in result["answers"]:
        _line(answer["label"], "" if answer["available"] else "dim")


def _breakdown(result: Json) -> None:
    if parts := result["breakdown"]:
        rows = (
            (format_value(row["value"], result["unit"]), f"{row['samples']:,}", row["name"])
            for row in parts["rows"]
        )
        _table(("Total", "Samples", parts["title"]), rows, (parts["title"],))
        if parts["count"] > len(parts["rows"]):
            _line(f"and {parts['count'] - len(parts['rows']):,} more", "dim")


def _costs(result: Json, row: Json, first: str, second: str) -> list[str]:
    cells = []
    for kind in (first, second):
        cells += [
            format_share(row[kind], result["total"], result["estimated"]),
            format_value(row[kind], result["unit"]),
        ]
    return [*cells, f"{row['totalSamples']:,}"]


def top(result: Json) -> None:
    _line(result["summary"], "bold")
    _table(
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
    _line(f"{result['summary']} Innermost frame first.", "bold")
    _stacks(result["stacks"])


def _stacks(rows: list[Json]) -> None:
    for rank, stack in enumerate(rows, 1):
        _line()
        _line(f"Stack {rank}: {stack['label']}", "cyan")
        for row in stack["breakdown"]["rows"] if stack["breakdown"] else ():
            _line(f"  # {stack['breakdown']['title']}: {row['name']} · {row['label']}", "dim")
        for frame in reversed(stack["frames"]):
            _line(f"  {frame['name']}")


def tree(result: Json) -> None:
    _line(result["summary"], "bold")
    _table(
        ("Total %", "Total", "Self %", "Self", "Samples", "Function"),
        (
            (*_costs(result, row, "total", "self"), "  " * row["depth"] + row["shortName"])
            for row in result["nodes"]
        ),
        ("Function",),
    )


def callers(result: Json) -> None:
    _line(result["function"]["name"], "bold")
    _line(result["function"]["label"] + (" · recursive" if result["recursive"] else ""))
    _line(f"100% is {result['summary']}", "dim")
    for side, heading in (("callers", "Called by"), ("callees", "Calls")):
        _table(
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
    _line(result["summary"], "bold")
    values, paused = result["values"], result["gcPauseMs"]
    if values is None:
        _line("The profile does not tell when its samples were taken, so it has no timeline.")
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

    _table(
        ("From", result["metric"] or "cpu", "GC pause", ""),
        map(row, range(len(values or paused or ()))),
        ("",),
    )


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

    _line(result["label"], "bold")
    for process in result["processes"][:_LISTED_PROCESSES]:
        _line(process["label"])
    headings = ["Pause", "To suspend", "Duration", "At", "Pid", "GC", "Gen", "Heaps", "Before", "After"]
    headings += ["Promoted", "Allocated", "Rate", "Compacted", "Type", "Reason"]
    _table(headings, map(cells, result["collections"]), ("Type", "Reason"))


def _bytes(count: int | None) -> str | None:
    return None if count is None else format_value(count, "bytes")


def explain(result: Json) -> None:
    for line in pause_document(result).lines:
        _line(line.removeprefix("# "), "bold" if line.startswith("# ") else "")


def heap(result: Json) -> None:
    if not result["processes"]:
        _line("The heap's size is unknown: the trace has no GC that tells it.")
    _table(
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


def threads(result: Json) -> None:
    _line(result["label"], "bold")
    _table(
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
    _line(result["label"], "bold")
    _table(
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
        _line(f"For more, add --offset {result['nextOffset']}.", "dim")


def diff(result: Json) -> None:
    def change(before: float | None, after: float | None, ratio: float | None, significant: bool) -> str:
        if before is None or after is None or result["scale"] is None:
            return UNKNOWN_TEXT
        text = "new" if ratio is None else format_change(ratio)
        return text if significant or ratio == 0 else f"({text})"

    def cells(row: Json) -> tuple[str, ...]:
        return (
            change(row["before"], row["after"], row["change"], row["significant"]),
            *(format_value(row[side], result["unit"] or "ms") for side in ("before", "after")),
            change(row["selfBefore"], row["selfAfter"], row["selfChange"], row["selfSignificant"]),
            row["name"],
        )

    _line(f"Baseline: {result['baseline']['summary']}")
    _line(f"Trace:    {result['summary']}")
    _line(result["comparison"], "dim")
    for warning in result["warnings"]:
        _line(warning, "yellow")
    _line(f"The whole: {result['whole']['label']}", "bold")
    _table(
        ("Change", "Before", "After", "Self change", "Function"),
        map(cells, result["functions"]),
        ("Function",),
    )
    _line()
    _line("A change in brackets is within noise.", "dim")
    if result["failed"] is False:
        _line("No regression.", "bold green")
    elif result["failed"]:
        rows = result["regressions"] or [{**result["whole"], "name": "the whole"}]
        for row in rows[:_LISTED_REGRESSIONS]:
            _line(f"Regression: {row['name']} {row['label']}", "bold red")
        if len(rows) > _LISTED_REGRESSIONS:
            _line(f"And {len(rows) - _LISTED_REGRESSIONS} more.", "bold red")


def file_io(result: Json) -> None:
    _line(result["label"], "bold")
    shown = {heading: name for heading, name in _IO_COLUMNS.items() if result["totals"][name] is not None}

    def cells(row: Json) -> list[str]:
        return [
            format_value(row[name], "ms" if name.endswith("Ms") else "bytes")
            if name.endswith(("Ms", "Bytes"))
            else f"{row[name]:,}"
            for name in shown.values()
        ]

    _table(
        (*shown, "Id", "File"), ((*cells(row), row["id"], row["title"]) for row in result["files"]), ("File",)
    )
    if more := (result["fileCount"] or 0) - len(result["files"]):
        _line(f"and {more:,} more", "dim")
    _table((*shown, "Process"), ((*cells(row), row["title"]) for row in result["processes"]), ("Process",))
    _stacks(result["stacks"] or [])
    notes(result["notes"], stderr=True)


def annotate(result: Json) -> None:
    _line(result["summary"], "bold")
    if not result["lenses"]:
        _line("No sampled function was found in this file.")
    titles: dict[int, list[str]] = {}
    for lens in result["lenses"]:
        titles.setdefault(lens["range"]["start"]["line"], []).append(lens["title"])
    heat = {row["line"]: row for row in result["lineHeat"]}
    if result["caveat"]:
        _line(result["caveat"], "dim")
    width = len(str(len(result["lines"])))
    output = Text()
    for number, line in enumerate(line.expandtabs(4) for line in result["lines"]):
        for title in titles.get(number, ()):
            indent = len(line) - len(line.lstrip())
            output.append(f"\n{'':{width + 2 + indent}}» {title}", "bold cyan")
        output.append(f"\n{number + 1:{width}}", "dim").append(f"  {printable(line)}".rstrip())
        if number in heat:
            output.append(f"  « {heat[number]['label']}", "red" if heat[number]["heat"] >= 0.5 else "yellow")
    _console().print(output, soft_wrap=True)
