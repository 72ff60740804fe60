"""Callbacks that keep an event loop from its other work."""

from collections import defaultdict
from itertools import takewhile

import numpy as np

from hotlens.query.filter import with_stacks
from hotlens.reports.blocks.blocks_report import loop_blocks
from hotlens.reports.blocks.results import LoopBlock
from hotlens.reports.findings.blame import Samples, Suspect
from hotlens.reports.findings.case import Case, Draft, during_on_threads, location_of
from hotlens.reports.findings.startup import in_startup
from hotlens.reports.findings.words import line_text, place_text, sentence, share_of_time, time_text

_LONG_MS = 100
_SERVER_MODULES = ("_http_server", "_http_server.js", "internal/http2/core")
_MOST_BLOCKS = 200
_LEAST_IN_SYNC_CALLS, _LEAST_NS = 0.1, 200_000_000  # of the time
_MOST_FINDINGS = 3
_ASYNCHRONOUS_FORM = "Use the asynchronous form of this call, or make it once and keep its result."
_A_BATCH = 0.85  # of the time: such a program has no other work to get to


def event_loop_blocks(case: Case) -> list[Draft]:
    table, wall = case.trace.loop_stretches, case.samples("wall") if case.trace.loop_stretches else None
    if table is None or wall is None:
        return []
    recorded = with_stacks(wall.metric, as_recorded=True)  # what blocks is the code that runs
    assert recorded
    wall = Samples(recorded, wall.rows)
    workers = _workers(case, wall)
    wall = wall.where(~np.isin(recorded.thread[wall.rows], workers))
    found = loop_blocks(case.scope, case.sources, _LONG_MS, _MOST_BLOCKS)
    if (found["totalMs"] or 0) * 1e6 >= _A_BATCH * case.length_ns and not _serves(case):
        return []
    by_cause: dict[tuple[int, ...], list[LoopBlock]] = defaultdict(list)
    for block in found["blocks"]:
        is_of_gc = block["durationMs"] - block["gcMs"] < max(_LONG_MS, block["gcMs"])
        if (
            block["function"]
            and not is_of_gc
            and not block["startup"]
            and _stretch(case, block)[0] not in workers
        ):
            own = [frame["id"] for frame in block["stack"] if frame["id"] in case.blame.own]
            by_cause[tuple(own[-2:]) or (block["function"]["id"],)].append(block)
    groups = sorted(by_cause.values(), key=lambda blocks: -sum(block["durationMs"] for block in blocks))
    is_cut = (found["count"] or 0) > len(found["blocks"])
    drafts = [_draft(case, wall, blocks, is_cut) for blocks in groups[:_MOST_FINDINGS]]
    calls = _synchronous_calls(case, wall) if _serves(case) else []
    places = [(each.function, each.location) for each in calls]
    return calls + [each for each in drafts if (each.function, each.location) not in places]


def _synchronous_calls(case: Case, wall: Samples) -> list[Draft]:
    """A server's, which hold up its other requests however short each is."""
    in_calls = wall.where(case.blame.below(wall, lambda each: _is_synchronous(each.name)))
    in_calls = in_calls.where(~in_startup(case, in_calls))
    suspects = case.blame.by_line(in_calls, max(_LEAST_NS, _LEAST_IN_SYNC_CALLS * case.length_ns))
    found = []
    for suspect in suspects[:_MOST_FINDINGS]:
        call, spent_ns = _outermost_call(case, suspect), suspect.samples.weight
        if call is None:
            continue
        found.append(
            Draft(
                "event-loop-block",
                f"{case.name(suspect.function)} holds the event loop for {time_text(spent_ns)} in all",
                f"{sentence(place_text(case, suspect))} stood in {call} for "
                f"{time_text(spent_ns)}, {share_of_time(case, spent_ns)}. Other requests had to wait.",
                _ASYNCHRONOUS_FORM,
                spent_ns,
                case.selecting(metric="wall"),
                "flame",
                "callers",
                suspect.function,
                location_of(suspect),
                arguments=[str(suspect.function)],
            )
        )
    return found


def _outermost_call(case: Case, suspect: Suspect) -> str | None:
    """The synchronous one below it, on its heaviest stack. There may be wrappers in between."""
    tree, samples = case.trace.calls, suspect.samples
    node, _ = next(samples.grouped(tree.node_of_stack[samples.metric.stack[samples.rows]]))
    below = takewhile(lambda each: each != suspect.function, reversed(tree.functions_to(node)))
    return next(filter(_is_synchronous, map(case.name, reversed(list(below)))), None)


def _is_synchronous(name: str) -> bool:
    return name.partition(" ")[0].endswith(("Sync", "(Atomics.wait)"))


def _draft(case: Case, wall: Samples, blocks: list[LoopBlock], is_cut: bool) -> Draft:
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
    amount = f"{'at least ' * is_cut}{time_text(total_ns)}, in {len(blocks):,} blocks of up to {length}"
    sentences = [f"{name}{called} kept the event loop for {length if len(blocks) == 1 else amount}."]
    if longest["estimated"]:
        sentences.append("To samples, several calls in a row look like one.")
    details = [f"on {line}"] if (line := line_text(main)) else []
    if callee:
        details.append(f"in {case.name(callee.function)}")
    if details:
        sentences.append(f"It stood longest {', '.join(details)}.")
    waits = callee is not None and _is_synchronous(case.name(callee.function))
    evidence = longest["filter"]
    return Draft(
        "event-loop-block",
        f"{name} blocks the event loop for {'up to ' * (len(blocks) > 1)}{length}",
        " ".join(sentences),
        _ASYNCHRONOUS_FORM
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


def _workers(case: Case, wall: Samples) -> list[int]:
    """Threads, on which long work belongs."""
    trace = case.trace
    modules = {row for row, each in enumerate(trace.modules) if "internal/main/worker_thread" in each.path}
    starting = wall.where(case.blame.below(wall, lambda each: each.module in modules))
    named = [row for row, each in enumerate(trace.threads) if "worker" in (each.name or "").casefold()]
    return [*named, *np.unique(wall.metric.thread[starting.rows]).tolist()]


def _stretch(case: Case, block: LoopBlock) -> tuple[int, int, int]:
    trace, evidence = case.trace, block["filter"]
    rows = np.flatnonzero(case.scope.threads).tolist()
    thread = next(row for row in rows if trace.threads[row].tid == evidence["thread"])
    return thread, round(evidence["fromMs"] * 1e6), round(evidence["toMs"] * 1e6)
