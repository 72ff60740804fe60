"""Long or frequent GC pauses, and the functions whose allocations set them off."""

from dataclasses import replace

from hotlens.recipes.tools import see_recipe
from hotlens.reports.explain.explain_report import explain_pause
from hotlens.reports.explain.results import PauseVerdict
from hotlens.reports.findings.blame import Samples, Suspect
from hotlens.reports.findings.case import Case, Draft, location_of
from hotlens.reports.findings.gc_time import GcTime, gc_time
from hotlens.reports.findings.words import line_text, main_tag, time_text, type_text
from hotlens.wording.units import format_bytes, format_share

_LONG_PAUSE_NS, _NOTICED_PAUSE_NS = 100_000_000, 50_000_000
_TYPICAL = 0.2  # of the paused time
_ROUTINE = ("work", "unknown")
_LEAST_PAUSED_NS = 100_000_000
_MUCH_PAUSED, _SOME_PAUSED, _RARE = 0.1, 0.05, 0.01  # of the time
_LEAST_SHARE = 0.2
_FEWEST_SAMPLES = 20
_LEAST_BYTES, _MANY_BYTES = 20e6, 100e6
_HIGH_RATE = 100e6  # bytes a second
_BYTES_PER_NS = 10  # more than memory is cleared at, so that an unknown cost is ranked low

_KEEP_LESS = (
    "GCs come more often the more is allocated, and take longer the more survives. Allocate less, and keep "
    "fewer objects alive."
)
_ALLOCATE_LESS = (
    "Allocate less there: reuse buffers and collections, give them their size up front, and avoid temporary "
    "strings and arrays in loops."
)


def memory(case: Case) -> list[Draft]:
    """Routine pauses are what allocations cost, and are told with those. Others are findings themselves."""
    paused = gc_time(case)
    allocators = _allocators(case, paused)
    pauses = _pause_finding(case, paused, bool(allocators)) if paused else None
    routine_ns = (paused.paused_ns if paused else 0) - ((pauses.cost_ns or 0) if pauses else 0)
    found = [_allocation(case, each, paused, routine_ns) for each in allocators]
    case.are_pauses_explained = bool(found or pauses)
    return [*found, pauses] if pauses else found


def _pause_finding(case: Case, paused: GcTime, has_allocators: bool) -> Draft | None:
    is_often = paused.share >= _MUCH_PAUSED and paused.paused_ns >= _LEAST_PAUSED_NS
    if not is_often and paused.pause_ns[0] < _NOTICED_PAUSE_NS:
        return None
    verdict = _longest(case, paused)
    is_routine = verdict["cause"] in _ROUTINE and not _is_induced(verdict)
    is_typical = _is_typical(case, paused, verdict)
    if is_often and (not has_allocators or (is_typical and not is_routine)):
        return _pauses(case, paused, verdict, None, is_typical)
    is_rare = paused.pause_ns[0] < _RARE * case.length_ns
    least_ns = _LONG_PAUSE_NS if is_routine or is_rare else _NOTICED_PAUSE_NS
    return _pauses(case, paused, verdict, least_ns, True) if paused.pause_ns[0] >= least_ns else None


def _is_typical(case: Case, paused: GcTime, longest: PauseVerdict) -> bool:
    """Whether what caused the longest pause can stand for the sum of all."""
    assert case.trace.gc
    table, alike_ns = case.trace.gc.collections, paused.pause_ns[0]
    if _is_induced(longest):
        alike_ns = paused.pause_ns[table.reason[paused.rows] == table.reason[paused.rows[0]]].sum()
    return bool(alike_ns >= _TYPICAL * paused.paused_ns)


def main_allocator(case: Case) -> tuple[Suspect, str] | None:
    """On its heaviest line, with a sentence."""
    whole = case.samples("alloc")
    suspects = case.blame.by_function(whole, _LEAST_SHARE * whole.weight) if whole else []
    if whole is None or not suspects or suspects[0].samples.number < _FEWEST_SAMPLES:
        return None
    first, tag = suspects[0], main_tag(suspects[0].samples)
    share = format_share(first.samples.weight, whole.weight, whole.metric.estimated)
    mostly = f", mostly {type_text(tag)}" if tag else ""
    return case.blame.main_line(
        first
    ), f"{case.name(first.function)} allocates most: {share} of the bytes{mostly}."


def how_to_see_allocations(case: Case) -> str:
    if case.trace.functions.is_script.any():
        return "To see what allocates, record with `hotlens record -- COMMAND`."
    return f"To see what allocates, record allocations. {see_recipe('general')}"


def _allocators(case: Case, paused: GcTime | None) -> list[Suspect]:
    if (whole := case.samples("alloc")) is None:
        return []
    if paused and paused.share >= _SOME_PAUSED and paused.paused_ns >= _LEAST_PAUSED_NS / 2:
        least = _LEAST_BYTES
    else:
        least = max(_MANY_BYTES, _HIGH_RATE * case.length_ns / 1e9) if case.trace.has_times else _LEAST_BYTES
    suspects = case.blame.by_function(whole, max(least, _LEAST_SHARE * whole.weight))
    is_counted = not case.trace.has_note("no-counts")
    return [each for each in suspects if each.samples.number >= _FEWEST_SAMPLES * is_counted]


def _allocation(case: Case, suspect: Suspect, paused: GcTime | None, routine_ns: float) -> Draft:
    whole, samples, name = case.samples("alloc"), suspect.samples, case.name(suspect.function)
    assert whole
    about, share = "~" * whole.metric.estimated, samples.weight / whole.weight
    amount = f"{about}{format_bytes(samples.weight)}"
    rate = f"{about}{format_bytes(samples.weight * 1e9 / case.length_ns)}/s" if case.length_ns else None
    tag, main = main_tag(samples), case.blame.main_line(suspect)
    sentences = [
        f"{name} allocates {amount}{f' ({rate})' if rate else ''}, {format_share(share, 1)} of all bytes"
        f"{f', mostly {type_text(tag)}' if tag else ''}."
    ]
    if line := line_text(main):
        sentences.append(f"Of that, {format_share(main.samples.weight, samples.weight)} is on {line}.")
    if paused:
        sentences.append(f"In all, {paused.text}.")
    return Draft(
        "allocation",
        f"{name} allocates {rate or amount}",
        " ".join(sentences),
        _ALLOCATE_LESS,
        None,  # which bytes made a GC take its time, no trace tells
        case.selecting(metric="alloc"),
        "flame",
        "callers",
        suspect.function,
        location_of(main),
        rank_ns=max(share * routine_ns * (paused.held_up if paused else 0), samples.weight / _BYTES_PER_NS),
        arguments=[str(suspect.function)],
    )


def _longest(case: Case, paused: GcTime) -> PauseVerdict:
    assert case.trace.gc
    # By its start, since it may have no number, or share that with a GC of another thread.
    start_ns = int(case.trace.gc.collections.start_ns[paused.rows[0]])
    return explain_pause(
        replace(case.scope, from_ns=start_ns, to_ns=start_ns + 1), None, case.sources.locations
    )


def _is_induced(verdict: PauseVerdict) -> bool:
    return (verdict["reason"] or "").startswith("induced")


def _pauses(case: Case, paused: GcTime, verdict: PauseVerdict, least_ns: int | None, by_cause: bool) -> Draft:
    """Of those of at least this length, or else of all. `by_cause` tells the longest one's."""
    longest = "~" * verdict["estimated"] + time_text(paused.pause_ns[0])
    is_explained = by_cause and verdict["cause"] not in _ROUTINE
    if least_ns is None:
        cost_ns = paused.paused_ns
        title = f"GC pauses take {format_share(paused.share, 1, verdict['estimated'])} of the time"
        summary = f"{paused.text}. {verdict['summary'] if is_explained else f'The longest took {longest}.'}"
    else:
        long_ns = paused.pause_ns[paused.pause_ns >= least_ns]
        cost_ns, summary = int(long_ns.sum()), f"{verdict['summary']} In all, {paused.text}."
        title = (
            f"{len(long_ns):,} GC pauses of up to {longest}"
            if len(long_ns) > 1
            else f"A GC pause of {longest}"
        )
    advice = verdict["advice"][:2] if is_explained else [_KEEP_LESS]
    if by_cause and _is_induced(verdict):
        summary += " The program asked for that GC."
        advice.insert(0, "Remove the call of GC.Collect, or make it rarer.")
    draft = Draft(
        "gc-pause",
        title,
        summary,
        " ".join(advice[:2]),
        cost_ns,
        case.selecting(),
        "gc",
        "explain",
        gc=verdict["number"],
        rank_ns=cost_ns * paused.held_up,
        arguments=[] if verdict["number"] is None else ["--gc", str(verdict["number"])],
    )
    _blame_pause(case, verdict if by_cause else None, draft)
    return draft


def _blame_pause(case: Case, verdict: PauseVerdict | None, draft: Draft) -> None:
    """On the thread that held the GC up, the call that asked for it, or the function that allocates most."""
    if verdict and _is_induced(verdict):
        if caller := _caller_of_collect(case):
            draft.function, draft.location = caller.function, location_of(caller)
    elif verdict and verdict["cause"] not in (*_ROUTINE, "imbalance"):
        wakers = [block["readiedBy"] for block in verdict["blocks"][:1] if verdict["cause"] == "blocked"]
        culprit = next(filter(None, [*wakers, *verdict["culprits"]]), None)
        if culprit and culprit["function"]:
            draft.function, draft.location = culprit["function"]["id"], culprit["location"]
    elif allocator := main_allocator(case):
        draft.function, draft.location = allocator[0].function, location_of(allocator[0])
        draft.summary += f" {allocator[1]}"
    elif case.samples("alloc") is None:
        draft.advice += f" {how_to_see_allocations(case)}"


def _caller_of_collect(case: Case) -> Suspect | None:
    trace = case.trace
    samples: Samples | None = case.samples(trace.every_sample.id) if trace.metrics else None
    if samples is None:
        return None
    calling = samples.where(
        case.blame.below(samples, lambda each: each.name.startswith("System.GC.Collect("))
    )
    return next(iter(case.blame.by_line(calling, 0)), None)
