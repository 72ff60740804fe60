"""Asks each detector about each process, and ranks what they find. docs/findings.md gives their rules."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

from hotlens.checkpoints import with_checkpoints
from hotlens.model.notes import Note, counted
from hotlens.model.trace import Trace
from hotlens.query.filter import Filter, scope_of
from hotlens.reports.compare.comparison import Comparison
from hotlens.reports.fields import function_name
from hotlens.reports.findings.awaits import slow_awaits
from hotlens.reports.findings.blame import Blame
from hotlens.reports.findings.blocking import lock_contention, pool_starvation
from hotlens.reports.findings.case import Case, Draft
from hotlens.reports.findings.exceptions import exceptions
from hotlens.reports.findings.file_io import file_io
from hotlens.reports.findings.growing_heap import growing_heap
from hotlens.reports.findings.hot_code import hot_code, spread_out
from hotlens.reports.findings.loop_blocks import event_loop_blocks
from hotlens.reports.findings.memory import memory
from hotlens.reports.findings.recording import coverage, recording_faults, too_little, unnamed_code
from hotlens.reports.findings.regression import regressions
from hotlens.reports.findings.results import Finding, FindingFilter, FindingKind, Report
from hotlens.reports.findings.startup import startup
from hotlens.reports.findings.subjects import subjects
from hotlens.reports.health import trust
from hotlens.reports.lenses.sources import Sources
from hotlens.wording.phrases import scope_label
from hotlens.wording.text import printable

_MOST_FINDINGS = 10
_NOTHING_TO_CHECK = "Nothing could be checked: the trace has no samples, GCs or I/O."

# Hot code comes last: it leaves out the time of the blocks and pauses that are reported.
_DETECTORS: tuple[Callable[[Case], list[Draft]], ...] = (
    pool_starvation,
    event_loop_blocks,
    lock_contention,
    slow_awaits,
    exceptions,
    file_io,
    memory,
    growing_heap,
    startup,
    hot_code,
)
_SAYS_MORE: dict[FindingKind, tuple[FindingKind, ...]] = {
    "slow-await": ("thread-pool-starvation", "lock-contention", "event-loop-block", "file-io"),
    "hot-code": ("exceptions", "lock-contention", "event-loop-block"),
}
"""On one line, a finding of the first kind only repeats one of the others."""
_FIELDS = {"metric": "metric", "process": "process", "thread": "thread", "from_ms": "fromMs", "to_ms": "toMs"}
_FIELDS |= {"route": "route", "request": "request"}
_PLAIN_WORD = re.compile(r"\w[\w.:-]*", re.ASCII)
_PLAIN_TEXT = re.compile(r"[\w/][\w/.:{}*? -]*", re.ASCII)  # the same in double quotes in every shell


def report(
    trace: Trace,
    sources: Sources,
    notes: Sequence[Note],
    chosen: Filter,
    compared: Callable[[Filter], Comparison] | None,
) -> Report:
    """Each finding has its own metric, so the filter's only chooses what is compared."""
    asked, chosen = chosen, replace(chosen, metric=None, raw_stacks=False)
    scope, blame = scope_of(trace, chosen), Blame(trace, sources)
    examined = subjects(scope, blame)
    checked, unknown = coverage(trace, notes)
    drafts, remarks = list[Draft](), [examined.remark]
    for each in examined.filters:
        case = Case(trace, sources, blame, each)
        found = _without_repeats([draft for detect in with_checkpoints(_DETECTORS) for draft in detect(case)])
        if each is examined.filters[0]:
            found += unnamed_code(case)
            remarks.append(spread_out(case) if len(examined.filters) == 1 and not found else "")
        for draft in found if len(examined.filters) > 1 else ():
            draft.title += f", in {case.label}"
        drafts += found
    if compared and scope.processes.any():
        grown, doubt = regressions(
            Case(trace, sources, blame, chosen), compared(replace(asked, raw_stacks=False))
        )
        named = {draft.function for draft in grown}
        drafts = grown + [each for each in drafts if each.kind != "hot-code" or each.function not in named]
        checked += ["regression"] * (doubt is None or bool(grown))
        unknown += [doubt] if doubt and not grown else []
    has_pauses = any(draft.kind in ("gc-pause", "allocation") for draft in drafts)
    faults = recording_faults(trace, notes, chosen, has_pauses)
    ranked = _ranked(drafts)[: _MOST_FINDINGS - len(faults)] + faults
    verdict = counted(len(ranked), "finding") if ranked else "Nothing stands out"
    if "regression" in checked and not any(map(_is_regression, drafts)):
        remarks.append("No regression stands out against the baseline.")
    sentences = [f"{verdict} in {scope_label(scope)}.", *remarks]
    if not ranked:
        sentences = [*sentences, too_little(scope)] if len(checked) > 1 else [_NOTHING_TO_CHECK]
    elif faults and len(ranked) > len(faults) and trust.verdict(trace, notes)["status"] == "unreliable":
        sentences.append("The trace is not whole, so the figures may be too low.")
    return {
        "summary": printable(" ".join(filter(None, sentences))),
        "findings": [_finding(trace, sources, draft) for draft in ranked],
        "checked": checked,
        "unknown": [printable(each) for each in unknown],
    }


def _without_repeats(drafts: list[Draft]) -> list[Draft]:
    kept = []
    for draft in drafts:
        better = [
            other
            for other in drafts
            if other.kind in _SAYS_MORE.get(draft.kind, ())
            and (other.function, other.location) == (draft.function, draft.location)
        ]
        if not better:
            kept.append(draft)
        else:
            better[0].rank_ns = max(_cost(better[0]), _cost(draft))
    return kept


def _cost(draft: Draft) -> float:
    return (draft.cost_ns or 0) if draft.rank_ns is None else draft.rank_ns


def _is_regression(draft: Draft) -> bool:
    return draft.kind == "regression"


def _ranked(drafts: list[Draft]) -> list[Draft]:
    """Regressions lead, since a baseline asks for them. A growing heap costs no time yet and ends the process
    in the end, so it follows the costliest finding."""
    ranked = sorted(
        drafts, key=lambda each: (not _is_regression(each), each.kind == "recording", -_cost(each))
    )
    growing = [each for each in ranked if each.kind == "growing-heap"]
    others = [each for each in ranked if each.kind != "growing-heap"]
    first = max(sum(map(_is_regression, others)), bool(others and others[0].kind != "recording"))
    return others[:first] + growing + others[first:]


def _finding(trace: Trace, sources: Sources, draft: Draft) -> Finding:
    location = draft.location
    if location is None and draft.function is not None and draft.function in sources.index.own_functions():
        location = sources.locations([draft.function])[0]
    chosen = {
        key: value for name, key in _FIELDS.items() if (value := getattr(draft.filter, name)) is not None
    }
    return {
        "kind": draft.kind,
        "title": printable(draft.title),
        "summary": printable(draft.summary),
        "advice": printable(draft.advice),
        "function": None if draft.function is None else function_name(trace, draft.function),
        "location": location,
        "place": sources.place(location),
        "costMs": None if draft.cost_ns is None else float(draft.cost_ns) / 1e6,
        "filter": cast(FindingFilter, chosen),
        "view": draft.view,
        "gc": draft.gc,
        "command": _command(trace, draft),
    }


def _command(trace: Trace, draft: Draft) -> str:
    """A name that a shell might read as more than text is left out, which only widens the selection."""
    words = ["hotlens", draft.command, *["BASELINE"] * (draft.command == "diff"), "TRACE", *draft.arguments]
    for name in _FIELDS if draft.kind != "recording" else ():
        value = getattr(draft.filter, name)
        is_usual = name == "metric" and bool(trace.metrics) and value == trace.metrics[0].id
        text = f"{value:.3f}" if isinstance(value, float) else str(value)
        if value is not None and not is_usual and _PLAIN_TEXT.fullmatch(text):
            words += [f"--{name.removesuffix('_ms')}", text if _PLAIN_WORD.fullmatch(text) else f'"{text}"']
    return " ".join(words)
