"""One profile against a baseline: what changed, and whether by more than noise.

The baseline's costs are first multiplied by one scale, which the basis sets. docs/compare.md gives the
reasoning.
"""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Longs
from hotlens.query import calls
from hotlens.query.profile import Profile
from hotlens.reports.compare.basis import Basis, Choice, choose_basis, scale_of
from hotlens.reports.compare.load import is_latency
from hotlens.reports.compare.matching import UNMATCHED, Matching
from hotlens.reports.compare.noise import (
    LEAST_DRIFT,
    Estimates,
    Floats,
    discoveries,
    drift_between,
    estimates_of,
)
from hotlens.reports.compare.results import UsedBasis
from hotlens.reports.compare.routes import RouteShift, route_shifts

LEAST_REGRESSION = 0.01
"""Of the whole. A smaller growth fails nothing, however large for its function."""

_SAME_SCALE = 0.02
_FEWEST_TESTED = 8  # samples of both sides: fewer can prove nothing, and would only raise the bar for all


class Change(NamedTuple):
    before: int | None  # unscaled; None where the baseline cannot tell
    after: int | None
    change: float | None  # after / (before * scale) - 1; None also for a new function
    significant: bool
    is_judged: bool = True  # if not, the two sides measured it in different ways


class Row(NamedTuple):
    number: int  # the same on every basis
    function: int | None
    in_baseline: int | None
    total: Change
    self: Change


class OfFunctions(NamedTuple):
    """What a comparison of groups takes over from that of their functions."""

    choice: Choice
    drift: float  # a few groups would not show it
    unjudged: Flags  # for each group of the trace


class Comparison:
    """Its rows are the trace's functions, then those that only the baseline has.

    Its arrays hold every figure that is tested: each row's total, then each row's self, then the whole. So of
    3 rows, row 1 has its total at 1 and its self at 4, and the whole is at 6.
    """

    def __init__(
        self,
        before: Profile,
        after: Profile,
        matching: Matching,
        basis: Basis,
        of_functions: OfFunctions | None = None,
    ) -> None:
        self._of_functions = of_functions
        self._choice = of_functions.choice if of_functions else choose_basis(basis, before, after)
        self.basis, self._rival_basis, self._is_rival_shown, self._witness_basis = self._choice
        self.before, self.after, self.matching = before, after, matching
        self.is_possible = before.whole.weight > 0 and after.whole.weight > 0
        old_count, new_count = (len(profile.scope.trace.functions) for profile in (before, after))
        gone = np.setdiff1d(np.arange(old_count), matching.in_baseline)
        self._old = np.append(matching.in_baseline, gone)
        self._new = np.append(np.arange(new_count), np.full(len(gone), UNMATCHED))
        self._count = len(self._new)
        self._doubtful = np.append(matching.doubtful, matching.doubtful_in_baseline[gone])

        def aligned(profile: Profile, functions: Longs, count: int) -> Estimates:
            own = np.where(functions < 0, UNMATCHED, functions + count)
            return estimates_of(profile, self.basis == "request").take(
                np.concatenate([functions, own, [2 * count]])
            )

        self._was, self._now = aligned(before, self._old, old_count), aligned(after, self._new, new_count)
        self.asked_basis = basis
        samplers = [profile.scope.metric.sampler for profile in (before, after) if profile.scope.metric]
        self.samplers_differ = len(set(samplers) - {None}) > 1
        """Then the same program reads differently, and no difference is evidence of a change."""
        self._unjudged = self._recorded_differently()
        self.scale, self.drift = 1.0, 0.0
        self._significant = np.zeros(len(self._now.weight), np.bool_)
        if self.is_possible:
            self.scale = scale_of(self.basis, before, after)
            if of_functions:
                self.drift = of_functions.drift
            elif before.scope.trace is not after.scope.trace:
                own = np.arange(self._count, 2 * self._count)
                self.drift = drift_between(self._was.take(own), self._now.take(own))
            self._test()

    @cached_property
    def rival(self) -> "Comparison | None":
        """The same on the other basis, where the recordings do not tell which of two is right."""
        if self._rival_basis is None or not self.is_possible or self.samplers_differ:
            return None
        return self._on_basis(self._rival_basis)

    @property
    def distinct_rival(self) -> "Comparison | None":
        """Recordings of about one length read the same on both bases."""
        rival = self.rival if self._is_rival_shown else None
        return rival if rival and abs(rival.scale / self.scale - 1) > _SAME_SCALE else None

    @cached_property
    def witness(self) -> "Comparison | None":
        """The same on the basis that must confirm a regression, where the sides' loads differ."""
        if self._witness_basis is None or not self.is_possible:
            return None
        if abs(scale_of(self._witness_basis, self.before, self.after) / self.scale - 1) <= _SAME_SCALE:
            return None
        return self._on_basis(self._witness_basis)

    def _on_basis(self, basis: UsedBasis) -> "Comparison":
        of_functions = self._of_functions and self._of_functions._replace(choice=Choice(basis))
        return Comparison(self.before, self.after, self.matching, basis, of_functions)

    def regrouped(self, before: Profile, after: Profile, matching: Matching, unjudged: Flags) -> "Comparison":
        """The same of profiles whose functions are groups of this one's."""
        of_functions = OfFunctions(self._choice, self.drift, unjudged)
        return Comparison(before, after, matching, self.asked_basis, of_functions)

    @cached_property
    def routes(self) -> list[RouteShift] | None:
        return route_shifts(self.before.scope, self.after.scope)

    @property
    def whole(self) -> Change:
        return self._change(2 * self._count)

    def of(self, functions: Sequence[int]) -> Change:
        """The total of the trace's functions, of which a lens may have several."""
        if len(functions) == 1:
            return self._change(functions[0])
        after = self.after.cost(functions).total.weight
        if not self.is_possible or self._doubtful[list(functions)].any():
            return Change(None, after, None, False)
        old = [int(self._old[function]) for function in functions if self._old[function] != UNMATCHED]
        before = self.before.cost(old).total.weight
        # Cost that only moved from one of them to another is no change.
        largest = max(abs(self._growth[function]) for function in functions)
        significant = (
            self._significant[list(functions)].any() and abs(after - before * self.scale) > largest / 2
        )
        if self._unjudged[list(functions)].any():
            return Change(before, after, None, False, is_judged=False)
        return Change(before, after, self._ratio(before, after), bool(significant))

    def ranked(self, leading: Collection[int] = ()) -> Longs:
        """The rows with samples, significant changes first. Among them come the `leading` functions, and then
        those of functions' own code, largest first."""
        count = self._count
        sampled = np.flatnonzero(self._was.weight[:count] + self._now.weight[:count])
        size, significant = np.abs(self._growth), self._significant
        own = sampled + count
        keys = -size[sampled], -size[own], ~significant[own], ~(significant[sampled] | significant[own])
        leads = significant[sampled] & np.isin(sampled, list(leading))
        return sampled[np.lexsort((*keys, ~leads))]

    def functions_of(self, rows: Longs) -> tuple[Longs, Longs]:
        """In the baseline and in the trace, or UNMATCHED."""
        return self._old[rows], self._new[rows]

    @property
    def unjudged_functions(self) -> Flags:
        """Of the trace's, by their totals."""
        return self._unjudged[: len(self.matching.in_baseline)]

    def regressions(self, above: float) -> list[Row]:
        """Those whose total grew by more than this fraction, beyond noise; the cause comes first."""
        count, growth = self._count, self._growth
        expected = self._was.weight[:count] * self.scale
        grew = self._significant[:count] & (expected > 0) & (growth[:count] > above * expected)
        grew &= growth[:count] >= LEAST_REGRESSION * self.before.whole.weight * self.scale
        rows = np.flatnonzero(grew)
        rows = rows[np.argsort(-growth[rows + count], kind="stable")]
        return [self.row(row) for row in rows.tolist() if not self._came_from_callers(row)]

    @cached_property
    def _growth(self) -> Floats:
        return self._now.weight - self._was.weight * self.scale

    @property
    def inlining_differs(self) -> bool:
        return bool(self._unjudged.any()) and not self.samplers_differ

    def _recorded_differently(self) -> Flags:
        """For each figure. Where only one side knows what was inlined, the other has that cost in the
        callers."""
        unjudged = np.full(2 * self._count + 1, self.samplers_differ)
        if self._of_functions:
            unjudged[:-1] |= np.tile(np.append(self._of_functions.unjudged, False)[self._new], 2)
            return unjudged
        sides = (self.before.scope.trace, self._old), (self.after.scope.trace, self._new)
        for (trace, ids), (other, _) in (sides, sides[::-1]):
            if other is not trace and other.has_note("no-inline-data"):
                copied = [any(method.is_inlined for method in each.clr_methods) for each in trace.functions]
                if any(copied):
                    is_managed = np.array([*(bool(each.clr_methods) for each in trace.functions), False])
                    unjudged[:-1] |= np.append(np.array([*copied, False])[ids], is_managed[ids])
        return unjudged

    def _came_from_callers(self, function: int) -> bool:
        """The JIT may inline a function in one run and not in the next."""
        callers = [caller for caller, _ in calls.neighbours(self.after, [function]).callers]
        own = np.array(callers, np.int64) + self._count
        growth = self._growth
        return bool(-growth[own][self._significant[own]].sum() > growth[function] / 2)

    def row(self, row: int) -> Row:
        new, old = (None if ids[row] == UNMATCHED else int(ids[row]) for ids in (self._new, self._old))
        return Row(row, new, old, self._change(row), self._change(row + self._count))

    def _change(self, figure: int) -> Change:
        before = int(self._was.weight[figure]) if self.before.whole.weight else None
        after = int(self._now.weight[figure]) if self.after.scope.metric else None
        if figure < 2 * self._count and self._doubtful[row := figure % self._count]:
            before, after = (before, None) if self._new[row] == UNMATCHED else (None, after)
        if self._unjudged[figure]:
            return Change(before, after, None, False, is_judged=False)
        return Change(before, after, self._ratio(before, after), bool(self._significant[figure]))

    def _ratio(self, before: int | None, after: int | None) -> float | None:
        if before is None or after is None or not self.is_possible:
            return None
        return after / (before * self.scale) - 1 if before else None if after else 0.0

    def _test(self) -> None:
        was, now, scale = self._was, self._now, self.scale
        # Without a change both sides would tell the same cost; a side that saw nothing is not exact.
        samples = was.weight / was.sample_weight + now.weight / now.sample_weight
        pooled = samples / (1 / was.sample_weight + scale / now.sample_weight)
        # Cost that drifts from one function to another leaves the whole as it is.
        drift = np.append(np.full(2 * self._count, self.drift), min(self.drift, LEAST_DRIFT))
        variance = (
            np.maximum(was.variance, pooled * was.sample_weight) * scale**2
            + np.maximum(now.variance, pooled * scale * now.sample_weight)
            + (drift * pooled * scale) ** 2
        )
        tested = (samples >= _FEWEST_TESTED) & ~np.concatenate([self._doubtful, self._doubtful, [False]])
        tested &= ~self._unjudged
        is_whole = np.arange(len(tested)) == 2 * self._count
        # The whole is one question, however many functions there are.
        for family in (tested & ~is_whole, tested & is_whole):
            self._significant[family] = discoveries(self._growth[family] / np.sqrt(variance[family]))
        if self.basis == "request" and is_latency(self.after) and self.after.scope.requests is not None:
            # The whole is then a mean duration, which one cold request makes less certain than the median.
            medians = [route.shifts[0] for route in self.routes or ()]
            agree = [each.significant and (each.change or 0) * self._growth[-1] > 0 for each in medians]
            self._significant[-1] |= agree == [True]
