"""The explanation of a pause as plain text, with the function on each line of a stack."""

import re
import textwrap
from collections.abc import Sequence

from hotlens.reports.explain.results import HeapTimes, PauseVerdict
from hotlens.reports.samples.results import StackFrame
from hotlens.reports.samples.stacks_document import INDENT, StacksDocument
from hotlens.wording.text import printable
from hotlens.wording.units import format_ms

_WIDTH = 100
_SHOWN_STACKS = 3
_SHOWN_STAGES = 5
_TIMES = ("Working", "Single-threaded", "Restarting", "Waiting", "Blocked", "Stolen")


def pause_document(result: PauseVerdict) -> StacksDocument:
    document = StacksDocument([f"# {result['title']} · {result['label']} · cause: {result['cause']}", ""], {})
    lines = document.lines
    lines += textwrap.wrap(result["summary"], _WIDTH)

    def section(title: str, items: list[str]) -> None:
        lines.extend(["", f"# {title}"] if items else [])
        for item in items:
            lines.extend(_bullet(item))

    def stack(heading: str, frames: list[StackFrame] | None) -> None:
        lines.append(f"- {heading}")
        document.add_stack(frames or [])

    lines += ["", "# Culprits, innermost frame first"] if result["culprits"] else []
    for rank, culprit in enumerate(result["culprits"]):
        stack(culprit["label"], culprit["stack"] if rank < _SHOWN_STACKS else None)
    lines += ["", "# Blocked GC threads, innermost frame first"] if result["blocks"] else []
    for rank, block in enumerate(result["blocks"]):
        stack(block["label"], block["stack"] if rank < _SHOWN_STACKS else None)
        if rank < _SHOWN_STACKS and (waker := block["readiedBy"]) and waker["stack"]:
            stack(f"where {waker['label']} stood", waker["stack"])
    section("What to try", result["advice"])
    section(
        "What the trace cannot tell",
        [
            each["message"] + ("" if each["remedy"] in result["advice"] else f" {each['remedy']}")
            for each in result["unknowns"]
        ],
    )
    section("Stolen time, worst first", [theft["label"] for theft in result["thefts"]])
    heaps = [[heap["heap"], heap["tid"], *_times(heap)] for heap in result["heaps"]]
    lines += _table("Heaps", ["Heap", "Thread", *_TIMES], heaps)
    timed = [stage for stage in result["stages"] if stage["durationMs"] is not None]
    longest = sorted(timed, key=lambda stage: -(stage["durationMs"] or 0))[:_SHOWN_STAGES]
    stages = [
        [stage["label"], format_ms(stage["durationMs"]), heap["heap"], *_times(heap)]
        for stage in longest
        for heap in stage["heaps"]
        if heap["heap"] == stage["slowestHeap"]
    ]
    lines += _table(
        "Longest stages, each with the heap that arrived last", ["Stage", "Length", "Heap", *_TIMES], stages
    )
    return document


def _times(heap: HeapTimes) -> list[str]:
    busy = heap["workingMs"], heap["singleThreadedMs"], heap["restartingMs"]
    return [format_ms(ms) for ms in (*busy, heap["waitingMs"], heap["blockedMs"], heap["stolenMs"])]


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


def _table(title: str, headings: list[str], rows: Sequence[Sequence[object]]) -> list[str]:
    if not rows:
        return []
    cells = [headings, *([str(cell) for cell in row] for row in rows)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return [
        "",
        f"# {title}",
        *("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in cells),
    ]
