"""The explanation of a pause as plain text, with the function on each line of a stack."""

import re
import textwrap

from hotlens.reports.results import Json
from hotlens.reports.samples.stacks_document import INDENT, StacksDocument
from hotlens.wording.text import printable
from hotlens.wording.units import format_ms

_WIDTH = 100
_SHOWN_STACKS = 3
_SHOWN_STAGES = 5
_TIMES = {
    "Working": "workingMs",
    "Single-threaded": "singleThreadedMs",
    "Restarting": "restartingMs",
    "Waiting": "waitingMs",
    "Blocked": "blockedMs",
    "Stolen": "stolenMs",
}


def pause_document(result: Json) -> StacksDocument:
    document = StacksDocument([f"# {result['title']} · {result['label']} · cause: {result['cause']}", ""], {})
    lines = document.lines
    lines += textwrap.wrap(result["summary"], _WIDTH)

    def section(title: str, items: list[str]) -> None:
        lines.extend(["", f"# {title}"] if items else [])
        for item in items:
            lines.extend(_bullet(item))

    def stack(heading: str, frames: list[Json] | None) -> None:
        lines.append(f"- {heading}")
        for frame in reversed(frames or []):
            document.function_on_line[len(lines)] = frame["id"]
            lines.append(INDENT + printable(frame["name"]))

    for title, rows in (("Culprits", result["culprits"]), ("Blocked GC threads", result["blocks"])):
        lines += ["", f"# {title}, innermost frame first"] if rows else []
        for rank, row in enumerate(rows):
            stack(row["label"], row["stack"] if rank < _SHOWN_STACKS else None)
            if rank < _SHOWN_STACKS and (row.get("readiedBy") or {}).get("stack"):
                stack(f"where {row['readiedBy']['label']} stood", row["readiedBy"]["stack"])
    section("What to try", result["advice"])
    section(
        "What the trace cannot tell",
        [
            each["message"] + ("" if each["remedy"] in result["advice"] else f" {each['remedy']}")
            for each in result["unknowns"]
        ],
    )
    section("Stolen time, worst first", [theft["label"] for theft in result["thefts"]])
    heaps = [
        [heap["heap"], heap["tid"], *(format_ms(heap[name]) for name in _TIMES.values())]
        for heap in result["heaps"]
    ]
    lines += _table("Heaps", ["Heap", "Thread", *_TIMES], heaps)
    timed = [stage for stage in result["stages"] if stage["durationMs"] is not None]
    longest = sorted(timed, key=lambda stage: -stage["durationMs"])[:_SHOWN_STAGES]
    stages = [
        [
            stage["stage"],
            format_ms(stage["durationMs"]),
            heap["heap"],
            *(format_ms(heap[name]) for name in _TIMES.values()),
        ]
        for stage in longest
        for heap in stage["heaps"]
        if heap["heap"] == stage["slowestHeap"]
    ]
    lines += _table(
        "Longest stages, each with the heap that arrived last", ["Stage", "Length", "Heap", *_TIMES], stages
    )
    return document


def _bullet(text: str) -> list[str]:
    """A command stays on one line, to be copied."""
    glued = re.sub("`[^`]*`", lambda command: command[0].replace(" ", "\0"), printable(text))
    lines = textwrap.wrap(
        glued,
        _WIDTH,
        initial_indent="- ",
        subsequent_indent=INDENT,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace("\0", " ") for line in lines]


def _table(title: str, headings: list[str], rows: list[list[object]]) -> list[str]:
    if not rows:
        return []
    cells = [headings, *([str(cell) for cell in row] for row in rows)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return [
        "",
        f"# {title}",
        *("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in cells),
    ]
