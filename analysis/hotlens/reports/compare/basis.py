"""On what footing two selections are compared: as recorded, per second, per request, or as shares.

A program that became three times slower and a recording that is three times longer have the same costs.
So the basis is chosen from how the sides were recorded, and never from their costs.
"""

from typing import Literal, NamedTuple

import numpy as np

from hotlens.errors import UsageError
from hotlens.model.trace import Extent
from hotlens.query.filter import Scope
from hotlens.query.profile import Profile
from hotlens.reports.compare.load import is_latency, is_service, load_of
from hotlens.reports.compare.results import UsedBasis

Basis = Literal["auto", "total", "rate", "share", "request"]

_MOST_IN_AN_EXCERPT = 0.9  # of its trace
_LEADING_SHARE = 0.9  # of the cost: a launcher, or the rest of an idle machine, does not decide


class Choice(NamedTuple):
    basis: UsedBasis
    rival: UsedBasis | None = None  # may as well be the right one, for all that the recordings tell
    is_rival_shown: bool = True  # if not, only a gate heeds it
    witness: UsedBasis | None = None
    """A service's costs grow partly with its requests and partly not, so the truth lies between two bases. A
    gate fails only on what grew on this one too."""


def choose_basis(asked: Basis, before: Profile, after: Profile) -> Choice:
    if asked != "auto":
        return Choice(asked)
    choice = _by_recording(before, after)
    if not (is_service(before) and is_service(after)):
        return choice
    if after.scope.requests is not None or is_latency(after):
        return Choice("request", witness=choice.basis)
    return choice._replace(witness="request")


def _by_recording(before: Profile, after: Profile) -> Choice:
    scopes = before.scope, after.scope
    if not all(map(_length_ns, scopes)):
        return Choice("total")
    if before.scope.trace is after.scope.trace:
        return Choice("rate")
    if any(map(_is_excerpt, scopes)) and any(
        scope.span_ns == (0, scope.trace.duration_ns) for scope in scopes
    ):
        return Choice(
            "rate", "total", is_rival_shown=False
        )  # as recorded, all of an excerpt would seem to fall
    extents = {_extent(before), _extent(after)}
    if extents == {Extent.WHOLE_RUN}:
        return Choice("total")
    if extents == {Extent.WINDOW}:
        return Choice("rate")
    if _length_ns(before.scope) == _length_ns(after.scope):
        return Choice("total")
    return Choice("rate", "total") if Extent.WINDOW in extents else Choice("total", "rate")


def scale_of(basis: UsedBasis, before: Profile, after: Profile) -> float:
    """What the baseline's costs are multiplied by."""
    if basis == "share":
        return after.whole.weight / before.whole.weight
    if basis == "total":
        return 1.0
    if basis == "request":
        loads = load_of(before.scope), load_of(after.scope)
        if not all(loads):
            raise UsageError(
                f"The {'selection' if loads[0] else 'baseline'} has no requests. Use another basis"
            )
        return loads[1] / loads[0]
    lengths = _length_ns(before.scope), _length_ns(after.scope)
    if not all(lengths):
        raise UsageError("A trace without times has no rate. Use the basis total or share")
    return lengths[1] / lengths[0]


def _length_ns(scope: Scope) -> int:
    """0 if unknown."""
    start, end = scope.span_ns
    return end - start if end - start > 1 else 0


def _is_excerpt(scope: Scope) -> bool:
    return _length_ns(scope) < _MOST_IN_AN_EXCERPT * scope.trace.duration_ns


def _extent(profile: Profile) -> Extent:
    scope, metric = profile.scope, profile.scope.metric
    trace = scope.trace
    if scope.span_ns[1] < trace.duration_ns:
        return Extent.WINDOW
    extents = [process.extent for process in trace.processes]
    present = {extent for extent, is_chosen in zip(extents, scope.processes, strict=True) if is_chosen}
    if len(present) > 1 and metric:
        rows = scope.rows(metric)
        by_thread = np.bincount(metric.thread[rows], metric.weight[rows], len(trace.threads))
        of_thread = np.array(extents)[trace.process_of_thread]
        leading = _LEADING_SHARE * by_thread.sum()
        present = {extent for extent in present if by_thread[of_thread == extent].sum() >= leading}
    extent = Extent(present.pop()) if len(present) == 1 else Extent.UNKNOWN
    # What is left of a run after a fixed warm-up still grows with its work, though not in step.
    return Extent.UNKNOWN if extent == Extent.WHOLE_RUN and scope.span_ns[0] > 0 else extent
