"""Whether a route's requests became slower than in a baseline, by more than noise.

Percentiles are compared, so neither the number of requests nor a few outliers matter. Requests that run
together are slow together, as when the machine stalls. So a percentile's error comes from a block bootstrap,
which draws whole stretches of requests. It is kept for each direction: a stall makes a percentile uncertain
upwards, and that is no reason to doubt that the other side lies below it.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Longs
from hotlens.model.requests import Requests
from hotlens.model.trace import Extent, Trace
from hotlens.query.filter import Scope
from hotlens.reports.compare.load import by_route
from hotlens.reports.compare.noise import LEAST_DRIFT, SMALL_SAMPLE, Floats, discoveries


class Percentile(NamedTuple):
    percent: int
    fewest: int  # requests on each side
    drift: float  # between two runs of one program, as a fraction
    jitter_ms: float  # and in time, for the scheduler and the JIT's tiers


MEDIAN = Percentile(50, 3, LEAST_DRIFT, 1)
PERCENTILES = (MEDIAN, Percentile(90, 20, 0.1, 5), Percentile(99, 200, 0.2, 20))

_COLD_JITTER_MS = 100  # what compiling and loading cost varies far more than a warm request
_BLOCKS, _DRAWS, _MOST_RANKS = 20, 400, 2000
_TAIL, _DEVIATIONS_AT_TAIL = 0.1, 1.2816


class Shift(NamedTuple):
    percent: int
    before_ms: float | None  # None for a side without the route
    after_ms: float | None
    is_judged: bool = False
    significant: bool = False

    @property
    def change(self) -> float | None:
        return self.after_ms / self.before_ms - 1 if self.before_ms and self.after_ms is not None else None

    def exceeds(self, fraction: float) -> bool:
        return self.significant and (self.change or 0) > fraction


class RouteShift(NamedTuple):
    route: str
    before_count: int
    after_count: int
    cold_count: int  # of both sides, which were left out
    shifts: tuple[Shift, ...]  # one for each of PERCENTILES

    @property
    def is_judged(self) -> bool:
        return self.shifts[0].is_judged


class _Side(NamedTuple):
    all_ms: Floats  # durations, in the order of the requests
    warm_ms: Floats


_ABSENT = _Side(np.zeros(0), np.zeros(0))


def route_shifts(before: Scope, after: Scope) -> list[RouteShift] | None:
    """Significant changes first, and then by the time that they add or save. None unless both have
    requests."""
    if before.trace.requests is None or after.trace.requests is None:
        return None
    old, new = _sides(before, before.trace.requests), _sides(after, after.trace.requests)
    compared = [_compare(name, old.get(name, _ABSENT), new.get(name, _ABSENT)) for name in new | old]
    scores = np.array([scores for _, scores in compared]).reshape(-1, len(PERCENTILES))
    is_judged = ~np.isnan(scores)
    significant = np.zeros_like(is_judged)
    for column in range(len(PERCENTILES)):
        significant[is_judged[:, column], column] = discoveries(scores[is_judged[:, column], column])
    routes = [
        route._replace(
            shifts=tuple(
                shift._replace(is_judged=judged, significant=stands_out)
                for shift, judged, stands_out in zip(route.shifts, *flags, strict=True)
            )
        )
        for (route, _), *flags in zip(compared, is_judged.tolist(), significant.tolist(), strict=True)
    ]
    return sorted(routes, key=_importance, reverse=True)


def _importance(route: RouteShift) -> tuple[bool, bool, float]:
    median = route.shifts[0]
    moved = abs((median.after_ms or 0) - (median.before_ms or 0)) * (route.after_count or route.before_count)
    return any(shift.significant for shift in route.shifts), route.is_judged, moved


def _sides(scope: Scope, requests: Requests) -> dict[str, _Side]:
    duration_ms, is_cold = (requests.end_ns - requests.start_ns) / 1e6, _cold(scope.trace, requests)
    return {
        route: _Side(duration_ms[own], duration_ms[own[~is_cold[own]]])
        for route, own in by_route(scope, requests).items()
    }


def _cold(trace: Trace, requests: Requests) -> Flags:
    """Those that began before their process had answered the route once, so that its code was yet to be
    compiled. A process that ran before the recording has none."""
    process = trace.process_of_thread[requests.thread].astype(np.int64)
    keys, group = np.unique(process * len(requests.routes) + requests.route, return_inverse=True)
    first_end_ns: Longs = np.full(len(keys), np.iinfo(np.int64).max)
    np.minimum.at(first_end_ns, group, requests.end_ns)
    was_running = np.array([each.extent == Extent.WINDOW for each in trace.processes])
    is_cold: Flags = (requests.start_ns < first_end_ns[group]) & ~was_running[process]
    return is_cold


def _compare(name: str, before: _Side, after: _Side) -> tuple[RouteShift, list[float]]:
    """With a normal score for each percentile, or NaN where there are too few requests."""
    sides = before, after
    has_warm = [len(side.warm_ms) >= MEDIAN.fewest for side in sides]
    # Cold requests are better than none, but cannot be set against warm ones.
    is_fair = has_warm[0] == has_warm[1] or all(len(side.warm_ms) < len(side.all_ms) for side in sides)
    old, new = (side.warm_ms if all(has_warm) else side.all_ms for side in sides)
    cold_ms = 0 if all(has_warm) else _COLD_JITTER_MS
    shifts, scores = [], []
    for percentile in PERCENTILES:
        was, now = (_percentile(each, percentile.percent) if len(each) else None for each in (old, new))
        shifts.append(Shift(percentile.percent, was, now))
        if was is None or now is None or not is_fair or min(len(old), len(new)) < percentile.fewest:
            scores.append(math.nan)
            continue
        errors = _error(old, percentile.percent, was, now), _error(new, percentile.percent, now, was)
        drift = percentile.drift * min(was, now)
        scores.append((now - was) / math.hypot(*errors, drift, percentile.jitter_ms, cold_ms))
    counts = len(before.all_ms), len(after.all_ms)
    return RouteShift(name, *counts, sum(counts) - len(old) - len(new), tuple(shifts)), scores


def _percentile(durations: Floats, percent: int) -> float:
    return float(np.percentile(durations, percent, method="inverted_cdf"))


def _error(durations: Floats, percent: int, found: float, towards: float) -> float:
    """The standard error of the percentile `found`, on the side on which `towards` lies."""
    count = len(durations)
    blocks, ranks = min(count, _BLOCKS), min(count, _MOST_RANKS)
    steps = np.sort(durations)[np.linspace(0, count - 1, ranks).round().astype(np.int64)]
    cell = np.arange(count) * blocks // count * ranks + np.searchsorted(steps, durations)
    at_most = np.bincount(cell, minlength=blocks * ranks).reshape(blocks, ranks).cumsum(axis=1)
    drawn = _draws(blocks) @ at_most  # for each draw, how many of its requests took no longer than each step
    percentiles = steps[(100 * drawn >= percent * drawn[:, -1:]).argmax(axis=1)]
    bound = np.quantile(percentiles, 1 - _TAIL if towards > found else _TAIL)
    return float(abs(bound - found)) / _DEVIATIONS_AT_TAIL * (1 + SMALL_SAMPLE / count)


@functools.cache
def _draws(blocks: int) -> Floats:
    """How often each draw holds each block. Seeded, so that a gate gives the same answer every time."""
    return (
        np.random.default_rng(0).multinomial(blocks, np.full(blocks, 1 / blocks), _DRAWS).astype(np.float64)
    )
