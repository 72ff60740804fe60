"""One request as a waterfall: its steps, nested under the awaits that they lie in, and linked to their
lines."""

import functools
import heapq
from collections import defaultdict

from hotlens.errors import UsageError
from hotlens.model.trace import Trace
from hotlens.query.filter import Scope
from hotlens.recipes.remedies import record_latency
from hotlens.reports.frame_lines import FrameLine, line_of_frame
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.requests.own_frames import OwnFrameFinder
from hotlens.reports.requests.requests_report import (
    MOST_ROWS,
    by_duration,
    remedy_for_none,
    slow_request,
    work_of,
)
from hotlens.reports.requests.results import SlowRequest, Waterfall, WaterfallStep
from hotlens.reports.requests.steps import Step, StepFinder
from hotlens.wording.phrases import scope_label
from hotlens.wording.text import printable
from hotlens.wording.units import format_ms

_LEAST_SHARE = 0.002  # of the request: a shorter step would be less than a pixel wide
_LONGEST_QUOTE = 100
_MOST_PIECES = 100
_SLACK_NS = 1_000_000


def waterfall(scope: Scope, sources: Sources, limit: int) -> Waterfall:
    trace, requests = scope.trace, scope.trace.requests
    if requests is None:
        raise UsageError(f"The trace has no requests. {remedy_for_none(trace)}")
    if len(rows := by_duration(scope, requests)) == 0:
        raise UsageError(f"There is no request in {scope_label(scope)}")
    work = work_of(trace, int(rows[0]))
    request = slow_request(trace, int(rows[0]), work)
    steps = StepFinder(work, OwnFrameFinder(trace, sources.index.own_functions())).steps() if work else []
    longest = _longest(steps, min(limit, MOST_ROWS))
    listed = [step for step in longest if step.duration_ns >= _LEAST_SHARE * request["durationMs"] * 1e6]
    return {
        "request": request,
        "steps": _rows(trace, sources, listed),
        "omitted": len(steps) - len(listed),
        "summary": _summary(request),
        "remedy": None if work else f"The trace does not tell what its time went to. {record_latency(trace)}",
    }


def _longest(steps: list[Step], limit: int) -> list[Step]:
    return heapq.nlargest(limit, steps, key=lambda step: step.duration_ns)


def _rows(trace: Trace, sources: Sources, steps: list[Step]) -> list[WaterfallStep]:
    steps = sorted(steps, key=lambda step: (step.start_ns, len(step.frames.functions), -step.end_ns))
    waits = [step for step in steps if step.is_wait]
    inside: dict[int, list[Step]] = defaultdict(list)
    for step in steps:
        inside[id(_wait_around(step, waits, inside))].append(step)

    @functools.cache
    def line_of(node: int) -> FrameLine | None:
        return line_of_frame(trace, sources, int(trace.stacks.frame[node]))

    rows: list[WaterfallStep] = []
    pending: list[tuple[Step, Step | None, int]] = [(step, None, 0) for step in reversed(inside[id(None)])]
    while pending:
        step, around, depth = pending.pop()
        # An outgoing call has no stack of its own. It was made where it is awaited.
        frames = around.frames if around and step.kind == "http" else step.frames
        line = line_of(frames.node) if frames.functions else None
        rows.append(
            {
                "kind": step.kind,
                "label": printable(_label(trace, step, line)),
                "startMs": step.start_ns / 1e6,
                "durationMs": step.duration_ns / 1e6,
                "count": len(step.pieces) or 1,
                "pieces": sorted(
                    [each.start_ns / 1e6, each.duration_ns / 1e6]
                    for each in _longest(step.pieces or [step], _MOST_PIECES)
                ),
                "depth": depth,
                "location": line.location if line else None,
            }
        )
        pending += [(each, step, depth + 1) for each in reversed(inside[id(step)])]
    return rows


def _wait_around(step: Step, waits: list[Step], inside: dict[int, list[Step]]) -> Step | None:
    """The innermost that lasts as long, and is on the step's stack if it has one."""
    own, slack_ns = step.frames.functions, max(_SLACK_NS, step.duration_ns // 2 * step.is_wait)
    slack_ns = min(max(slack_ns, step.duration_ns // 10), step.duration_ns // 2)
    around = [
        wait
        for wait in waits
        if wait.start_ns - slack_ns <= step.start_ns
        and step.end_ns <= wait.end_ns + slack_ns
        and (
            not own
            or wait.frames.functions == own[: min(len(wait.frames.functions), len(own) - step.is_wait)]
        )
        and wait is not step
    ]
    deepest = max((len(wait.frames.functions) for wait in around), default=0)
    innermost = [wait for wait in around if len(wait.frames.functions) == deepest]
    if step.kind == "http" and len({wait.frames.node for wait in innermost}) > 1:
        return None  # its line would be a guess
    # Of several calls from one line, each has its own callee.
    return min(
        innermost, key=lambda wait: (abs(wait.end_ns - step.end_ns), len(inside[id(wait)])), default=None
    )


def _label(trace: Trace, step: Step, line: FrameLine | None) -> str:
    if not step.frames.functions:
        return step.label
    label = trace.functions[step.frames.functions[-1]].short_name
    if line and line.text and step.kind != "cpu":
        label = line.text[:_LONGEST_QUOTE] + "…" * (len(line.text) > _LONGEST_QUOTE)
    return f"{label} · {step.label}" if step.label else label


def _summary(request: SlowRequest) -> str:
    parts = (
        (request["awaitMs"], "awaiting"),
        (request["cpuMs"], "on a CPU"),
        (request["blockedMs"], "blocked"),
        (request["gcMs"], "in GC pauses"),
        (request["queueMs"], "queued"),
        (request["unknownMs"] if request["awaitMs"] is not None else None, "unknown"),
    )
    notable = sorted(
        ((ms, words) for ms, words in parts if ms and ms >= 0.005 * request["durationMs"]), reverse=True
    )
    told = ", ".join(f"{format_ms(ms)} {words}" for ms, words in notable)
    name, path = request["route"], request["path"]
    name += f" ({path})" if path and not name.endswith(path) else ""
    took = f"Request {request['id']}, {name}, took {format_ms(request['durationMs'])}"
    return printable(f"{took}: {told}." if told else f"{took}.")
