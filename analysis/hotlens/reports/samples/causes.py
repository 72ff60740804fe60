"""The code that causes a trace's cost, for a reader who has not chosen a ranking."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.query.charging import authored_functions, caused_by_function
from hotlens.query.profile import Profile
from hotlens.reports.lenses.sources import Sources
from hotlens.wording.units import format_share, value_of

_SMALL_SHARE = 0.1


class Cause(NamedTuple):
    function: int
    caused: float
    total: float


class Causes(NamedTuple):
    title: str
    rows: list[Cause]


def causes(profile: Profile, sources: Sources, limit: int) -> list[Causes]:
    """The workspace's functions. If they cause little, as in a tool that is all packages, the others too.
    A list is left out if the hottest functions are the same ones."""
    metric, own = profile.scope.metric, sources.index.own_functions()
    if metric is None:
        return []
    weights = caused_by_function(profile, own).weight
    share = format_share(int(weights.sum()), profile.whole.weight, metric.estimated)
    rankings = {f"The workspace's code causes {share}, with the libraries that it calls": weights}
    if weights.sum() < _SMALL_SHARE * profile.whole.weight:
        rankings["Code outside the workspace, with the runtime's work that it causes"] = _of_others(
            profile, own
        )
    hottest, totals = profile.ranked("self", limit).tolist(), profile.function_total.weight
    found = []
    for title, caused in rankings.items():
        ranked = np.argsort(-caused, kind="stable")[: min(limit, int(np.count_nonzero(caused)))].tolist()
        if set(ranked) != set(hottest[: len(ranked)]):
            rows = [
                Cause(at, value_of(metric, int(caused[at])), value_of(metric, int(totals[at])))
                for at in ranked
            ]
            found.append(Causes(title, rows))
    return found


def _of_others(profile: Profile, own: Collection[int]) -> Longs:
    written = authored_functions(profile.scope.trace)
    weights = caused_by_function(profile, [*written, *own]).weight
    weights[list(own)] = 0
    return weights
