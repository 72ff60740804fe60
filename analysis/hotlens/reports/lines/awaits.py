"""How often the lines of some functions waited, and for how long."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hotlens.model.requests import Phase
from hotlens.query.profile import Profile
from hotlens.query.route_shares import RouteShare, route_shares
from hotlens.reports.lines.line_costs import places_of
from hotlens.source.outline import CodePlace


class LineAwaits(NamedTuple):
    times: int
    typical_ns: int | None  # the median; None if none of them ended in the trace
    total_ns: int
    main_route: RouteShare | None
    blocks: bool  # it kept its thread


class PlaceAwaits:
    """The waits that reach into the selection. This much does not change as their file is edited."""

    def __init__(self, profile: Profile, functions: Sequence[int]) -> None:
        self._scope = scope = profile.scope
        trace, own = scope.trace, scope.trace.segments
        assert own
        is_here = np.append(np.isin(trace.frames.function, functions), False)[trace.stacks.frame]
        rows = np.flatnonzero(
            np.append(is_here, False)[own.stack] & np.isin(own.phase, (Phase.AWAITS, Phase.BLOCKS))
        )
        is_chosen = (own.end_ns[rows] > scope.from_ns) & (own.start_ns[rows] < scope.to_ns)
        is_chosen &= scope.threads[own.thread[rows]]
        self._rows = rows[is_chosen & (True if scope.requests is None else scope.requests[own.request[rows]])]
        frames, self._place = np.unique(trace.stacks.frame[own.stack[self._rows]], return_inverse=True)
        self.places = [CodePlace(*place) for place in places_of(trace, frames).tolist()]
        self._of_places = functools.cache(self._summed)

    def by_line(self, lines: Mapping[CodePlace, int]) -> dict[int, LineAwaits]:
        places_on = defaultdict(list)
        for number, place in enumerate(self.places):
            if place in lines:
                places_on[lines[place]].append(number)
        return {line: self._of_places(tuple(places)) for line, places in places_on.items()}

    def _summed(self, places: tuple[int, ...]) -> LineAwaits:
        own, rows = self._scope.trace.segments, self._rows[np.isin(self._place, places)]
        assert own
        ended = rows[~own.is_open[rows]]
        typical_ns = int(np.median(own.end_ns[ended] - own.called_ns[ended])) if len(ended) else None
        total_ns = int((own.end_ns[rows] - own.called_ns[rows]).sum())
        shares = route_shares(self._scope, own.called_ns[rows], own.end_ns[rows], own.request[rows])
        return LineAwaits(
            len(rows),
            typical_ns,
            total_ns,
            next(iter(shares), None),
            bool((own.phase[rows] == Phase.BLOCKS).all()),
        )
