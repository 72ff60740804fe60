"""Which samples of a baseline answer to a selection in another trace."""

from dataclasses import replace

import numpy as np

from hotlens.errors import UsageError
from hotlens.model.trace import Trace
from hotlens.query.filter import Filter, Scope, scope_of
from hotlens.query.requests import named_requests


def counterpart(scope: Scope, baseline: Trace, given: Filter | None) -> Filter:
    """The given filter, or else the selection's own. The metric and the kind of stacks are always its, and so
    is the route unless the given one names requests."""
    metric = scope.metric
    chosen = with_route(given, scope) if given else translated(scope, baseline)
    if metric and baseline.metrics:
        if chosen.metric not in (None, metric.id):
            raise UsageError(f"{metric.id} cannot be compared with {chosen.metric}")
        if not any((each.id, each.unit) == (metric.id, metric.unit) for each in baseline.metrics):
            known = ", ".join(f"{each.id} in {each.unit}" for each in baseline.metrics)
            raise UsageError(f"The baseline has no metric {metric.id} in {metric.unit}. It has: {known}")
    chosen = replace(chosen, metric=metric.id if metric else None, raw_stacks=scope.filter.raw_stacks)
    try:
        scope_of(baseline, chosen)
    except UsageError as error:
        raise UsageError(
            f"In the baseline: {str(error).removesuffix('.')}. Give the baseline a selection of its own"
        ) from None
    return chosen


def with_route(theirs: Filter, scope: Scope) -> Filter:
    """One route is never set against all of them."""
    names_requests = theirs.route is not None or theirs.request is not None
    return theirs if names_requests else replace(theirs, route=route_of(scope))


def route_of(scope: Scope) -> str | None:
    """The chosen route, or that of the chosen request, whose id means nothing in another recording. It is
    spelled in full, since a part of a name may fit another route there."""
    chosen, requests = scope.filter, scope.trace.requests
    named = named_requests(scope.trace, chosen.route, chosen.request)
    if named is None or requests is None:
        return None
    routes = np.unique(requests.route[named])
    return requests.routes[routes[0]] if len(routes) == 1 else chosen.route


def whole_of(baseline: Trace, scope: Scope) -> Filter:
    """All of the baseline's time and threads, and of its processes those that are called as the chosen
    one."""
    if scope.filter.process is None or len(baseline.processes) < 2:
        return Filter()
    if baseline is scope.trace:
        return Filter(process=scope.filter.process)
    name = scope.trace.processes[int(scope.processes.argmax())].name
    return Filter(process=name if any(process.name == name for process in baseline.processes) else None)


def translated(scope: Scope, baseline: Trace) -> Filter:
    """Process and thread ids differ from run to run, so they go by name. A request is set against all of its
    route."""
    chosen, trace = replace(scope.filter, route=route_of(scope), request=None), scope.trace
    if baseline is trace:
        return chosen
    if chosen.process is not None:
        name = trace.processes[int(scope.processes.argmax())].name
        is_alone = len(baseline.processes) == len(trace.processes) == 1
        has_twins = sum(process.name == name for process in trace.processes) > scope.processes.sum()
        if is_alone or (name and not has_twins):
            chosen = replace(chosen, process=None if is_alone else name)
    if chosen.thread is not None and (name := trace.threads[int(scope.threads.argmax())].name):
        namesakes = {thread.tid for thread in baseline.threads if thread.name == name}
        if len(namesakes) == 1:
            chosen = replace(chosen, thread=namesakes.pop())
    return chosen
