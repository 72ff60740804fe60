"""Routes, requests and one request's waterfall."""

from pathlib import PurePosixPath
from urllib.parse import unquote

from hotlens.cli.tables.printing import (
    new_console,
    print_paragraph,
    print_table,
)
from hotlens.cli.tables.runtime import print_starvation
from hotlens.model.notes import counted
from hotlens.reports.requests.results import RequestList, Waterfall, WaterfallStep
from hotlens.wording.units import format_moment, format_ms

_WIDEST_BAR = 24
_ROOM_BESIDE_BAR = 70


def requests(result: RequestList) -> None:
    print_paragraph(result["summary"], "bold")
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
        key_columns=("Id", "Request"),
    )
    if result["remedy"]:
        print_paragraph(result["remedy"])
    elif result["slowest"]:
        print_paragraph(
            f"For one request's steps, run `hotlens waterfall` with --request {result['slowest'][0]['id']}.",
            "dim",
        )


def waterfall(result: Waterfall) -> None:
    print_paragraph(result["summary"], "bold")
    start_ms, whole_ms = result["request"]["startMs"], result["request"]["durationMs"]

    bar_width = min(max(new_console().width - _ROOM_BESIDE_BAR, _WIDEST_BAR // 3), _WIDEST_BAR)

    def bar(step: WaterfallStep) -> str:
        cells = ["."] * bar_width
        for piece_ms, length_ms in step["pieces"]:
            first = min(int((piece_ms - start_ms) / whole_ms * bar_width), bar_width - 1)
            width = min(max(round(length_ms / whole_ms * bar_width), 1), bar_width - first)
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
        ("Kind", "Line", "Step"),
    )
    if result["omitted"]:
        print_paragraph(f"and {counted(result['omitted'], 'shorter step')}", "dim")
    if result["remedy"]:
        print_paragraph(result["remedy"])


def _place(step: WaterfallStep) -> str:
    if (location := step["location"]) is None:
        return ""
    return f"{PurePosixPath(unquote(location['uri'])).name}:{location['range']['start']['line'] + 1}"
