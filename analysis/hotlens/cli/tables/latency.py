"""Routes, requests and one request's waterfall."""

from pathlib import PurePosixPath
from urllib.parse import unquote

from hotlens.cli.tables.printing import print_line, print_table
from hotlens.cli.tables.runtime import print_starvation
from hotlens.model.notes import counted
from hotlens.reports.requests.results import RequestList, Waterfall, WaterfallStep
from hotlens.wording.units import format_moment, format_ms

_BAR_WIDTH = 24


def requests(result: RequestList) -> None:
    print_line(result["summary"], "bold")
    if result["starvation"]:
        print_starvation(result["starvation"])
    print_table(
        ("Count", "Median", "90%", "99%", "Longest", "Total", "Route"),
        (
            (
                f"{row['count']:,}",
                *map(format_ms, (row["p50Ms"], row["p90Ms"], row["p99Ms"], row["maxMs"], row["totalMs"])),
                row["route"],
            )
            for row in result["routes"]
        ),
    )
    print_table(
        ("Id", "At", "Took", "CPU", "Awaits", "Blocked", "GC", "Queued", "Request"),
        (
            (
                row["id"],
                format_moment(row["startMs"]),
                *map(format_ms, (row["durationMs"], row["cpuMs"], row["awaitMs"], row["blockedMs"])),
                *map(format_ms, (row["gcMs"], row["queueMs"])),
                row["route"],
            )
            for row in result["slowest"]
        ),
    )
    if result["remedy"]:
        print_line(result["remedy"])
    elif result["slowest"]:
        print_line(
            f"For one request's steps, run `hotlens waterfall` with --request {result['slowest'][0]['id']}.",
            "dim",
        )


def waterfall(result: Waterfall) -> None:
    print_line(result["summary"], "bold")
    start_ms, whole_ms = result["request"]["startMs"], result["request"]["durationMs"]

    def bar(step: WaterfallStep) -> str:
        cells = ["."] * _BAR_WIDTH
        for piece_ms, length_ms in step["pieces"]:
            first = min(int((piece_ms - start_ms) / whole_ms * _BAR_WIDTH), _BAR_WIDTH - 1)
            width = min(max(round(length_ms / whole_ms * _BAR_WIDTH), 1), _BAR_WIDTH - first)
            cells[first : first + width] = "#" * width
        return "".join(cells)

    print_table(
        ("After", "Took", "When", "Kind", "Line", "Step"),
        (
            (
                *map(format_ms, (step["startMs"] - start_ms, step["durationMs"])),
                *(
                    bar(step),
                    step["kind"],
                    _place(step),
                    "  " * step["depth"]
                    + step["label"]
                    + f" ({step['count']:,} times)" * (step["count"] > 1),
                ),
            )
            for step in result["steps"]
        ),
    )
    if result["omitted"]:
        print_line(f"and {counted(result['omitted'], 'shorter step')}", "dim")
    if result["remedy"]:
        print_line(result["remedy"])


def _place(step: WaterfallStep) -> str:
    if (location := step["location"]) is None:
        return ""
    return f"{PurePosixPath(unquote(location['uri'])).name}:{location['range']['start']['line'] + 1}"
