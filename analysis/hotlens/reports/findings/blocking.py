"""Threads that stand still: at a lock, or in a thread pool that they starve."""

import numpy as np

from hotlens.model.notes import counted
from hotlens.reports.findings.blame import Samples, Suspect
from hotlens.reports.findings.case import Case, Draft, location_of
from hotlens.reports.findings.routes import RouteCost, main_route, time_of_requests
from hotlens.reports.findings.words import place_text, sentence, time_text
from hotlens.reports.pool.blocking_lines import CALL_WORDS
from hotlens.reports.pool.pool_report import starvation
from hotlens.reports.pool.results import BlockingLine
from hotlens.wording.units import format_ms

_LEAST_NS = 100_000_000
_MOST_LINES = 3
_LEAST_LOCKED = 0.1  # of the time
_LONG_LOCK_WAIT_NS = 500_000_000
_DID = dict(CALL_WORDS.values())


def pool_starvation(case: Case) -> list[Draft]:
    found = starvation(case.scope, case.sources)
    if found is None:
        return []
    first, evidence = next(iter(found["lines"]), None), found["filter"]
    blocked_ns = 1e6 * sum(line["blockedMs"] for line in found["lines"])
    return [
        Draft(
            "thread-pool-starvation",
            f"The thread pool starved for {time_text(found['starvedMs'] * 1e6)}",
            found["summary"].replace(first["label"], _blocking_text(first)) if first else found["summary"],
            " ".join([found["advice"][0], *found["advice"][1:][-1:]]),
            # It holds up every request of that time, and not only those whose threads it blocks.
            max(blocked_ns, time_of_requests(case, found["startMs"] * 1e6, found["endMs"] * 1e6)),
            case.selecting(metric=evidence["metric"], from_ms=evidence["fromMs"], to_ms=evidence["toMs"]),
            "flame" if evidence["metric"] else "requests",
            "pool",
            first["function"]["id"] if first and first["function"] else None,
            first["location"] if first else None,
        )
    ]


def _blocking_text(line: BlockingLine) -> str:
    """In place of its label, which quotes the source."""
    where = "at a place that was not recorded"
    if line["function"]:
        where = f"on line {line['line']} of " if line["line"] else "in "
        where += line["function"]["shortName"]
    threads = "Up to " * (line["threads"] > 1) + counted(line["threads"], "thread")
    return f"{threads} {_DID[line['call']]} {where}, for {format_ms(line['blockedMs'])} in all"


def lock_contention(case: Case) -> list[Draft]:
    if (whole := case.samples("contention")) is None:
        return []
    found = []
    for suspect in case.blame.by_line(whole, _LEAST_NS)[:_MOST_LINES]:
        waits = suspect.samples
        longest_ns = int(waits.metric.weight[waits.rows].max())
        route = main_route(case, waits)
        if waits.weight < _LEAST_LOCKED * case.length_ns and longest_ns < _LONG_LOCK_WAIT_NS and not route:
            continue
        found.append(_lock(case, suspect, longest_ns, route))
    return found


def _lock(case: Case, suspect: Suspect, longest_ns: int, route: RouteCost | None) -> Draft:
    waits = suspect.samples
    threads = counted(len(np.unique(waits.metric.thread[waits.rows])), "thread")
    sentences = [
        f"{sentence(place_text(case, suspect))} waited for a lock {counted(waits.number, 'time')}, on "
        f"{threads}: {time_text(waits.weight)} in all, and up to {time_text(longest_ns)} at a time."
    ]
    if holder := _holder(waits):
        sentences.append(f"Its holder was mostly in {holder}.")
    if route:
        sentences.append(f"The waits take {route.text}.")
    return Draft(
        "lock-contention",
        f"{case.name(suspect.function)} waits {time_text(waits.weight)} for a lock",
        " ".join(sentences),
        "Hold the lock for less time: move I/O, sleeps and slow work out of it. Or use one lock for each "
        "key, or a concurrent collection.",
        waits.weight,
        case.selecting(metric="contention"),
        "flame",
        "callers",
        suspect.function,
        location_of(suspect),
        arguments=[str(suspect.function)],
    )


def _holder(waits: Samples) -> str | None:
    """What it was running, whichever thread it was."""
    tags = waits.metric.tags
    if tags is None:
        return None
    doings, doing = np.unique(
        [name.rpartition(", on thread ")[0] for name in tags.names], return_inverse=True
    )
    heaviest = waits.grouped(doing[tags.of_sample[waits.rows]], waits.weight / 2)
    return next((str(doings[each]) for each, _ in heaviest), None) or None
