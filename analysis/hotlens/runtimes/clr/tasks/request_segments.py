"""Marks the segments in which a request's own code ran or waited, from its end back to its start.

Activity ids would be simpler, but they also flow into every task that a request starts and leaves behind,
such as a connection pool's, which then works for other requests.
"""

import numpy as np

from hotlens.binary.columns import Flags, Indexes
from hotlens.binary.kernel import lean_kernel
from hotlens.model.requests import NO_REQUEST
from hotlens.runtimes.clr.tasks.lives import NONE, Replay

_MOST_NESTED = 32


def mark_requests(replay: Replay) -> tuple[Indexes, Flags]:
    """Each segment's innermost request, and which requests could be followed."""
    first, last = replay.first_of_request, replay.last_of_request
    request, is_followed = (
        np.full(len(replay.cuts.task), NO_REQUEST, np.int32),
        np.zeros(len(first), np.bool_),
    )
    _mark(replay.cuts.previous, first, last, np.zeros(len(first), np.int32), request, is_followed)
    return np.where(np.append(is_followed, False)[request], request, np.int32(NO_REQUEST)), is_followed


@lean_kernel
def _mark(
    previous: Indexes, first: Indexes, last: Indexes, depth: Indexes, marks: Indexes, is_followed: Flags
) -> None:
    for request in range(len(first)):
        if first[request] == NONE:
            continue
        outer = marks[first[request]]
        depth[request] = 0 if outer == NO_REQUEST else depth[outer] + 1
        segment = last[request] if depth[request] < _MOST_NESTED else NONE
        while segment > first[request]:
            segment = previous[segment]
        if segment != first[request]:
            continue
        is_followed[request], segment = True, last[request]
        while segment >= first[request]:
            outer = marks[segment]
            if outer != NO_REQUEST and last[outer] == segment:
                # Two overlap in one flow of control, and nothing tells for which of them it worked.
                is_followed[outer] = is_followed[request] = False
            marks[segment], segment = request, previous[segment]
