"""Lines on which requests, or a whole job, wait for an await or a blocking call."""

import numpy as np

from hotlens.model.notes import counted
from hotlens.model.requests import IN_PARALLEL, NO_REQUEST, Phase
from hotlens.model.stacks import ROOT
from hotlens.model.trace import Extent
from hotlens.query.filter import Filter
from hotlens.query.pool import pools_in
from hotlens.reports.findings.blame import Suspect
from hotlens.reports.findings.case import Case, Draft, location_of
from hotlens.reports.findings.gc_time import in_pauses
from hotlens.reports.findings.routes import RouteCost, route_costs
from hotlens.reports.findings.words import place_text, sentence, share_of_time, time_text
from hotlens.reports.frame_lines import line_of_frame
from hotlens.wording.units import format_share

_LEAST_NS = 100_000_000
_MOST_LINES = 6
_LEAST_OF_A_JOB = 0.25
_A_WHOLE_LIFE = 0.8
_MENTIONED = 0.05  # of a route's time
_MANY_CALLS = 5  # in one request


def slow_awaits(case: Case) -> list[Draft]:
    if (whole := case.samples("latency")) is None:
        return []
    trace, metric = case.trace, whole.metric
    is_waited_for = ~case.blame.below(whole, lambda each: each.name == IN_PARALLEL)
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
    return sorted(filter(None, found), key=lambda draft: -(draft.cost_ns or 0))[:_MOST_LINES]


def _waits(case: Case, suspect: Suspect) -> bool:
    """Latency also holds the time in which a line runs, or waits for a CPU, a GC or a lock."""
    busy, blocked, locked = (case.samples(each) for each in ("cpu", "blocked", "contention"))
    other_ns = case.blame.weight_at(locked, suspect) if locked else 0
    if blocked and (busy := case.samples("wall")):
        other_ns -= case.blame.weight_at(blocked.where(~in_pauses(case, blocked)), suspect)
    other_ns += case.blame.weight_at(busy, suspect) if busy else 0
    return other_ns < suspect.samples.weight / 2


def _await_of_requests(case: Case, suspect: Suspect) -> Draft | None:
    costs = route_costs(case, suspect.samples)
    route = next((cost for cost in costs if cost.matters), None)
    if route is None:
        return None
    delayed = sum(cost.share >= _MENTIONED for cost in costs) - 1
    others = f" It also delays {counted(delayed, 'other route')}." * bool(delayed)
    draft = _await(
        case,
        suspect,
        f"{route.route} waits {time_text(route.each_ns)} in {case.name(suspect.function)}",
        f"for {route.text}.{others}",
        sum(cost.total_ns for cost in costs),
        case.selecting(metric="latency", route=case.filter.route if case.filter.request else route.route),
    )
    if repeated := _repeating_call(case, suspect, route):
        loop, times = repeated
        name = case.name(loop.function)
        draft.title = f"{route.route} waits {time_text(route.each_ns)} in {times:,} awaits of {name}"
        draft.summary += (
            f" These are many short waits: {place_text(case, loop)} awaits about {times:,} times in each."
        )
        draft.advice = "Make one call for all items in place of one for each, or start the calls together."
        draft.function, draft.location = loop.function, location_of(loop)
    return draft


def _repeating_call(case: Case, suspect: Suspect, route: RouteCost) -> tuple[Suspect, int] | None:
    """The outermost of the user's lines above a wait that awaits many times in a request, and how often."""
    trace, samples, scope = case.trace, suspect.samples, case.scope
    segments, requests = trace.segments, trace.requests
    if segments is None or requests is None or samples.metric.request is None:
        return None
    is_of_route = np.append(requests.route == requests.routes.index(route.route), False)
    own = samples.where(is_of_route[samples.metric.request[samples.rows]])
    is_await = (segments.phase == Phase.AWAITS) & is_of_route[segments.request] & (segments.stack > ROOT)
    is_await &= (segments.end_ns > scope.from_ns) & (segments.start_ns < scope.to_ns)
    awaiting = trace.stacks.frame[segments.stack[is_await]]
    stack, found = next((each for each, _ in own.grouped(own.metric.stack[own.rows])), ROOT), None
    while stack != ROOT:
        frame, stack = int(trace.stacks.frame[stack]), int(trace.stacks.parent[stack])
        if (function := int(trace.frames.function[frame])) in case.blame.own:
            line = line_of_frame(trace, case.sources, frame)
            frames, counts = np.unique(
                awaiting[trace.frames.function[awaiting] == function], return_counts=True
            )
            is_same = [line_of_frame(trace, case.sources, each) == line for each in frames.tolist()]
            if (times := round(counts[np.array(is_same, np.bool_)].sum() / route.requests)) >= _MANY_CALLS:
                found = Suspect(function, own, line), times
    return found


def _await_of_a_job(case: Case, suspect: Suspect) -> Draft | None:
    samples = suspect.samples
    start_ns = samples.metric.time_ns[samples.rows]
    end_ns = start_ns + samples.metric.weight[samples.rows]
    covered_ns = np.maximum.accumulate(np.append(start_ns[0], end_ns[:-1]))
    waited_ns = int(np.maximum(end_ns - np.maximum(start_ns, covered_ns), 0).sum())
    is_idling = (end_ns - start_ns).max() >= _A_WHOLE_LIFE * case.length_ns
    # An await without a line is of a timer, a channel or a socket, which is how a worker waits for work.
    if waited_ns < _LEAST_OF_A_JOB * case.length_ns or is_idling or suspect.line is None:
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
