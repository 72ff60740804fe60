from typing import Literal, TypedDict

from hotlens.query.views import Grouping
from hotlens.reports.results import Names, Totals

UsedBasis = Literal["total", "rate", "share", "request"]
DiffGroup = Grouping
DiffSort = Literal["significance", "name", "before", "after", "change"]


class ChangeFields(TypedDict):
    before: float | None
    scaledBefore: float | None  # `before` times the comparison's `scale`
    after: float | None
    change: float | None
    """A fraction, such as -0.38. It is null for a new function, an uncertain match, or a figure that is not
    judged."""
    significant: bool  # beyond noise


class ChangeOnBothBases(ChangeFields):
    otherChange: float | None  # on `otherBasis`, like `otherSignificant`
    otherSignificant: bool | None


class LabelledChange(ChangeOnBothBases):
    label: str


class FunctionChange(Names, LabelledChange):
    """The fields that begin with `self` are of its self cost, and their namesakes are of its total."""

    id: int | None  # null for a function that is gone
    baselineId: int | None
    selfBefore: float | None
    selfScaledBefore: float | None
    selfAfter: float | None
    selfChange: float | None
    selfSignificant: bool
    judged: bool  # false if the two sides measured it in different ways
    selfJudged: bool


class PercentileChange(TypedDict):
    beforeMs: float | None  # null, like `afterMs`, for a side without the route
    afterMs: float | None
    change: float | None  # a fraction
    judged: bool  # false if a side has too few requests for this percentile
    significant: bool  # beyond noise


class RouteChange(TypedDict):
    """Of the [durations of a route's requests](compare.md#routes)."""

    route: str
    beforeCount: int
    afterCount: int
    coldCount: int  # the first requests of both sides, which the percentiles leave out
    p50: PercentileChange
    p90: PercentileChange
    p99: PercentileChange
    label: str


class Gate(TypedDict):
    failed: bool | None  # null, like the two lists, without `failAbove`
    undecided: str | None  # says so, if only one of two bases fails the gate
    regressions: list[FunctionChange] | None  # the functions behind `failed`
    routeRegressions: list[RouteChange] | None  # and the routes


class Diff(Totals, Gate):
    baseline: Totals
    basis: UsedBasis
    otherBasis: UsedBasis | None  # one that may as well be the right one
    scale: float | None  # what the baseline's costs are multiplied by; null if a side has no samples
    comparison: str  # how the two were compared, in words
    warnings: list[str]
    whole: LabelledChange
    functions: list[FunctionChange]  # by default, significant changes first
    functionCount: int  # of all that fit, listed or not
    routes: list[RouteChange] | None  # significant changes first; null unless both sides have requests
    routeCount: int | None
