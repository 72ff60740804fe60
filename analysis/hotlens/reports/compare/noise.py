"""How far a profile's figures would move in another recording of the same thing.

Samples are not independent: a thread stays in one function for many of them, and a busy machine slows
whole stretches. So the range is cut into batches, and the variance is read from how neighbouring
batches differ, which a slow trend or a change of phase hardly inflates. It is never taken to be less
than that of independent samples.

Latency per request is another matter: each request has the same awaits, so their number is no accident. Its
variance is read from how a route's earlier requests differ from its later ones.
"""

import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Flags
from hotlens.checkpoints import checkpoint
from hotlens.query.profile import Profile
from hotlens.reports.compare.load import is_latency, paired_requests

Floats = NDArray[np.float64]

LEAST_DRIFT, _MOST_DRIFT = 0.03, 0.15

_FALSE_DISCOVERY_RATE = 0.01
ASSUMED_SAMPLES = 1000

_BATCHES = 48
_BATCHES_JOINED = 3
_FEWEST_SAMPLES_FOR_DRIFT = 10  # of each side
_FEWEST_FUNCTIONS_FOR_DRIFT, _MOST_FUNCTIONS_FOR_DRIFT = 6, 500
_DEVIATIONS_PER_MEDIAN = 1.4826
_STRETCHES_OF_PAIRS = 12
_LATENCY_GRAIN_NS = 1e6  # its typical row would be a task that idles for the whole trace
SMALL_SAMPLE = 4  # so many requests show only half of their error


@dataclass(frozen=True)
class Estimates:
    """Rows: each function's total, then each function's self, then the whole."""

    weight: Floats
    variance: Floats
    sample_weight: float  # of a typical sample

    def take(self, rows: NDArray[np.int64]) -> "Estimates":
        """A negative row is a function that never ran."""
        weight, variance = (np.where(rows < 0, 0, column[rows]) for column in (self.weight, self.variance))
        return Estimates(weight, variance, self.sample_weight)


_known: WeakKeyDictionary[Profile, dict[bool, Estimates]] = WeakKeyDictionary()


def estimates_of(profile: Profile, is_per_request: bool) -> Estimates:
    """Remembered, since a baseline stays while the selection moves."""
    known, is_paired = _known.setdefault(profile, {}), is_per_request and is_latency(profile)
    if is_paired not in known:
        known[is_paired] = _estimate(profile, is_paired)
    return known[is_paired]


def lacks_counts(profile: Profile) -> bool:
    """Its rows are sums of an unknown number of samples. Taken for single ones, they would hide any
    change."""
    trace, metric = profile.scope.trace, profile.scope.metric
    if metric is None or metric.count is not None:
        return False
    has_sums = trace.format == "folded" or (trace.format == "speedscope" and np.ptp(metric.weight) > 0)
    return bool(has_sums) or trace.has_note("no-counts")


def _estimate(profile: Profile, is_paired: bool) -> Estimates:
    scope, metric, tree = profile.scope, profile.scope.metric, profile.tree
    count = len(scope.trace.functions)
    if metric is None or profile.whole.weight == 0:
        return Estimates(np.zeros(2 * count + 1), np.zeros(2 * count + 1), 0)
    rows = scope.rows(metric)
    time_ns, weight = metric.time_ns[rows], metric.weight[rows].astype(np.float64)
    is_leaf = profile.node_self.samples > 0
    leaves_before = np.append(0, np.cumsum(is_leaf))
    leaf = leaves_before[tree.node_of_stack[metric.stack[rows]]]
    outermost = np.flatnonzero(tree.outermost & (profile.node_total.samples > 0))
    first, last = leaves_before[outermost], leaves_before[tree.end[outermost]]
    leaf_function, outermost_function = (
        tree.function[rows].astype(np.int64) for rows in (is_leaf, outermost)
    )

    def sums(samples: slice | Flags, values: Floats) -> Floats:
        checkpoint()
        own = np.bincount(leaf[samples], values[samples], len(leaf_function))
        running = np.append(0, np.cumsum(own))
        total = np.bincount(outermost_function, running.take(last) - running.take(first), count)
        return np.concatenate([total, np.bincount(leaf_function, own, count), running[-1:]])

    squares = weight**2 if metric.count is None else weight**2 / metric.count[rows]
    if has_sums := lacks_counts(profile):
        squares = weight * np.minimum(weight, weight.sum() / ASSUMED_SAMPLES)
    variance = sums(slice(None), squares)
    if is_paired and metric.request is not None:
        stretch, sign = paired_requests(scope, _STRETCHES_OF_PAIRS)
        inflation = 1 + SMALL_SAMPLE / max(1, int(np.count_nonzero(sign)))
        stretch, signed = stretch[metric.request[rows]], sign[metric.request[rows]] * weight
        differences = np.array([sums(stretch == each, signed) for each in range(_STRETCHES_OF_PAIRS)])
        variance = sums(signed == 0, squares) + ((inflation * differences) ** 2).sum(axis=0)
    elif not has_sums and not scope.trace.has_note("no-times") and time_ns[-1] > time_ns[0]:
        edges = np.searchsorted(time_ns, np.linspace(time_ns[0], time_ns[-1], _BATCHES + 1)[:-1]).tolist()
        spans = zip(edges, [*edges[1:], len(weight)], strict=True)
        batches = np.array([sums(slice(*span), weight) for span in spans])
        joined = batches.reshape(-1, _BATCHES_JOINED, 2 * count + 1).sum(axis=1)
        # Short batches mistake a steady rhythm for noise, and long ones a change of phase.
        variance = np.maximum(variance, np.minimum(_variance_of_sum(batches), _variance_of_sum(joined)))
    figures = profile.function_total.weight, profile.function_self.weight, [profile.whole.weight]
    sample_weight = _LATENCY_GRAIN_NS if is_latency(profile) else squares.sum() / weight.sum()
    return Estimates(np.concatenate(figures).astype(np.float64), variance, sample_weight)


def _variance_of_sum(batches: Floats) -> Floats:
    variance: Floats = (np.diff(batches, axis=0) ** 2).mean(axis=0) / 2 * len(batches)
    return variance


def drift_between(was: Estimates, now: Estimates) -> float:
    """How far functions' own costs scatter from one run to the next beyond sampling, as a fraction."""
    samples = np.minimum(was.weight / was.sample_weight, now.weight / now.sample_weight)
    rows = np.argsort(-samples, kind="stable")[:_MOST_FUNCTIONS_FOR_DRIFT]
    rows = rows[samples[rows] >= _FEWEST_SAMPLES_FOR_DRIFT]
    if len(rows) < _FEWEST_FUNCTIONS_FOR_DRIFT:
        return LEAST_DRIFT
    was, now = was.take(rows), now.take(rows)
    ratio = np.log(now.weight / was.weight)
    sampling = was.variance / was.weight**2 + now.variance / now.weight**2
    # The least drift at which the median function lies where noise would put it.
    excess = (_DEVIATIONS_PER_MEDIAN * (ratio - np.median(ratio))) ** 2 - sampling
    # Two standard errors below the median, since a few small functions would raise it by chance.
    shown = np.quantile(excess, 0.5 - 1 / np.sqrt(len(rows)))
    return float(np.sqrt(np.clip(shown, LEAST_DRIFT**2, _MOST_DRIFT**2)))


def discoveries(scores: Floats) -> Flags:
    """Which normal scores stand out among so many (Benjamini and Hochberg, two-sided)."""
    chances = np.array([math.erfc(abs(score) / math.sqrt(2)) for score in scores.tolist()])
    ordered = np.sort(chances)
    passing = ordered[ordered <= _FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1) / len(ordered)]
    found: Flags = chances <= passing.max(initial=-1)
    return found
