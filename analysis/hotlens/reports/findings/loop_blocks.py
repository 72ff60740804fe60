"""Callbacks that keep an event loop from its other work."""

from collections import defaultdict

import numpy as np

from hotlens.query.filter import with_stacks
from hotlens.reports.blocks.blocks_report import loop_blocks
from hotlens.reports.blocks.results import LoopBlock
from hotlens.reports.findings.blame import Samples, Suspect
from hotlens.reports.findings.case import Case, Draft, during_on_threads, location_of
from hotlens.reports.findings.words import line_text, time_text

_LONG_MS = 100
_SERVER_MODULES = ("_http_server", "_http_server.js", "internal/http2/core")
_MOST_BLOCKS = 100
_MOST_FINDINGS = 3
_A_BATCH = 0.85  # of the time: such a program has no other work to get to


def event_loop_blocks(case: Case) -> list[Draft]:
    table, wall = case.trace.loop_stretches, case.samples("wall") if case.trace.loop_stretches else None
    if table is None or wall is None:
        return []
    found = loop_blocks(case.scope, case.sources, _LONG_MS, _MOST_BLOCKS)
    if (found["totalMs"] or 0) * 1e6 >= _A_BATCH * case.length_ns and not _serves(case):
        return []
    by_cause: dict[tuple[int, ...], list[LoopBlock]] = defaultdict(list)
    for block in found["blocks"]:
        is_of_gc = block["durationMs"] - block["gcMs"] < max(_LONG_MS, block["gcMs"])
        if block["function"] and not is_of_gc and not block["startup"] and not _is_of_worker(case, block):
            own = [frame["id"] for frame in block["stack"] if frame["id"] in case.blame.own]
            by_cause[tuple(own[-2:]) or (block["function"]["id"],)].append(block)
    groups = sorted(by_cause.values(), key=lambda blocks: -sum(block["durationMs"] for block in blocks))
    recorded = with_stacks(wall.metric, as_recorded=True)  # what blocks is the code that runs
    assert recorded
    return [_draft(case, Samples(recorded, wall.rows), blocks) for blocks in groups[:_MOST_FINDINGS]]


def _draft(case: Case, wall: Samples, blocks: list[LoopBlock]) -> Draft:
    longest, total_ns = blocks[0], 1e6 * sum(block["durationMs"] for block in blocks)
    assert longest["function"]
    function, stretches = longest["function"]["id"], [_stretch(case, block) for block in blocks]
    case.explained += stretches
    inside = wall.where(during_on_threads(wall, *np.array(stretches).T))
    suspect = Suspect(function, inside.where(case.blame.functions_of(inside) == function))
    main, callee, caller = suspect, None, None
    if len(suspect.samples.rows):
        main, caller = case.blame.main_line(suspect), case.blame.caller(suspect)
        callee = case.blame.callee(main)
    name, length = case.name(function), "~" * longest["estimated"] + time_text(longest["durationMs"] * 1e6)
    called = "" if caller is None else f", called by {case.name(caller)},"
    amount = (
        length if len(blocks) == 1 else f"{time_text(total_ns)} in {len(blocks):,} blocks of up to {length}"
    )
    sentences = [
        f"{name}{called} kept the event loop for {amount}. No other request, timer or input got a turn."
    ]
    details = [f"on {line}"] if (line := line_text(main)) else []
    if callee:
        details.append(f"in {case.name(callee.function)}")
    if details:
        sentences.append(f"It stood longest {', '.join(details)}.")
    waits = callee is not None and case.name(callee.function).split()[0].endswith("Sync")
    evidence = longest["filter"]
    return Draft(
        "event-loop-block",
        f"{name} blocks the event loop for {'up to ' * (len(blocks) > 1)}{length}",
        " ".join(sentences),
        "Use the asynchronous form of this call."
        if waits
        else "Split the work into short steps with an await between them, or move it to a worker thread.",
        total_ns,
        case.selecting(
            metric="wall", thread=evidence["thread"], from_ms=evidence["fromMs"], to_ms=evidence["toMs"]
        ),
        "flame",
        "blocks",
        function,
        location_of(main),
    )


def _serves(case: Case) -> bool:
    has_server = any(module.path.endswith(_SERVER_MODULES) for module in case.trace.modules)
    return has_server or case.trace.requests is not None or case.trace.format == "devtools"


def _is_of_worker(case: Case, block: LoopBlock) -> bool:
    """A worker is where long work belongs."""
    return "worker" in (case.trace.threads[_stretch(case, block)[0]].name or "").casefold()


def _stretch(case: Case, block: LoopBlock) -> tuple[int, int, int]:
    trace, evidence = case.trace, block["filter"]
    rows = np.flatnonzero(case.scope.threads).tolist()
    thread = next(row for row in rows if trace.threads[row].tid == evidence["thread"])
    return thread, round(evidence["fromMs"] * 1e6), round(evidence["toMs"] * 1e6)
