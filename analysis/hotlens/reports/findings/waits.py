"""Lines on which requests wait, for an await or for a lock, and a thread pool that such waits starve."""

import numpy as np

from hotlens.model.notes import counted
from hotlens.model.requests import IN_PARALLEL, NO_REQUEST
from hotlens.model.trace import Extent
from hotlens.query.filter import Filter
from hotlens.query.pool import pools_in
from hotlens.query.views import within
from hotlens.reports.findings.blame import Samples, Suspect
from hotlens.reports.findings.case import Case, Draft, location_of
from hotlens.reports.findings.routes import RouteCost, main_route, route_costs, time_of_requests
from hotlens.reports.findings.words import place_text, sentence, share_of_time, time_text
from hotlens.reports.pool.blocking_lines import CALL_WORDS
from hotlens.reports.pool.pool_report import starvation
from hotlens.reports.pool.results import BlockingLine
from hotlens.wording.units import format_ms, format_share

_LEAST_NS = 100_000_000
_MOST_LINES = 3
_LEAST_LOCKED = 0.1  # of the time
_LONG_LOCK_WAIT_NS = 500_000_000
_LEAST_OF_A_JOB = 0.25
_A_WHOLE_LIFE = 0.8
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


def slow_awaits(case: Case) -> list[Draft]:
    if (whole := case.samples("latency")) is None:
        return []
    trace, metric = case.trace, whole.metric
    parallel = [number for number, each in enumerate(trace.functions) if each.name == IN_PARALLEL]
    is_beside = within(trace.calls, np.isin(trace.calls.function, parallel))
    is_waited_for = ~is_beside[trace.calls.node_of_stack[metric.stack[whole.rows]]]
    start_ns = metric.time_ns[whole.rows]
    for pool in pools_in(case.scope):  # while it starves, every await is late
        for since_ns, until_ns in zip(*pool.stretches(), strict=True):
            is_waited_for &= (start_ns >= until_ns) | (start_ns + metric.weight[whole.rows] <= since_ns)
    if trace.requests is not None and metric.request is not None:
        is_waited_for &= metric.request[whole.rows] != NO_REQUEST
    elif case.process.extent != Extent.WHOLE_RUN:
        return []  # without requests or an end, a wait cannot be told from idling
    suspects = [
        each for each in case.blame.by_line(whole.where(is_waited_for), _LEAST_NS) if _waits(case, each)
    ]
    found = ((_await_of_requests if trace.requests else _await_of_a_job)(case, each) for each in suspects)
    return sorted(filter(None, found), key=lambda draft: -(draft.cost_ns or 0))[: 2 * _MOST_LINES]


def _waits(case: Case, suspect: Suspect) -> bool:
    """Latency also holds the time in which a line runs or stands at a lock."""
    others = filter(None, map(case.samples, ("cpu", "contention")))
    return sum(case.blame.weight_at(each, suspect) for each in others) < suspect.samples.weight / 2


def _await_of_requests(case: Case, suspect: Suspect) -> Draft | None:
    costs = route_costs(case, suspect.samples)
    route = next((cost for cost in costs if cost.matters), None)
    if route is None:
        return None
    others = f" It also delays {counted(len(costs) - 1, 'other route')}." * (len(costs) > 1)
    return _await(
        case,
        suspect,
        f"{route.route} waits {time_text(route.each_ns)} in {case.name(suspect.function)}",
        f"for {route.text}.{others}",
        sum(cost.total_ns for cost in costs),
        case.selecting(metric="latency", route=case.filter.route if case.filter.request else route.route),
    )


def _await_of_a_job(case: Case, suspect: Suspect) -> Draft | None:
    samples = suspect.samples
    start_ns = samples.metric.time_ns[samples.rows]
    end_ns = start_ns + samples.metric.weight[samples.rows]
    covered_ns = np.maximum.accumulate(np.append(start_ns[0], end_ns[:-1]))
    waited_ns = int(np.maximum(end_ns - np.maximum(start_ns, covered_ns), 0).sum())
    is_idling = (end_ns - start_ns).max() >= _A_WHOLE_LIFE * case.length_ns
    if waited_ns < _LEAST_OF_A_JOB * case.length_ns or is_idling:
        return None
    return _await(
        case,
        suspect,
        f"{case.name(suspect.function)} waits for {format_share(waited_ns, case.length_ns)} of the run",
        f"for {time_text(waited_ns)}, {share_of_time(case, waited_ns)}.",
        waited_ns,
        case.selecting(metric="latency"),
    )


def _await(case: Case, suspect: Suspect, title: str, figures: str, cost_ns: float, chosen: Filter) -> Draft:
    callee = case.blame.callee(suspect)
    what = f" in {case.name(callee.function)}" if callee else ""
    return Draft(
        "slow-await",
        title,
        sentence(f"{place_text(case, suspect)} waits{what} {figures}"),
        "Make what it waits for faster, or keep its result. Start waits that do not depend on each other "
        "together, and make one call in place of one for each item.",
        cost_ns,
        chosen,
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
