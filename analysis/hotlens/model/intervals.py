"""Sums over stretches of time, which may overlap."""

import numpy as np

from hotlens.binary.columns import Longs


def time_between(start_ns: Longs, end_ns: Longs, edges_ns: Longs) -> Longs:
    """The time that the stretches take up between each two neighbouring edges."""

    def time_since(moments: Longs) -> Longs:
        moments = np.sort(moments)
        passed = np.searchsorted(moments, edges_ns)
        since: Longs = passed * edges_ns - np.append(0, np.cumsum(moments))[passed]
        return since

    return np.diff(time_since(start_ns) - time_since(end_ns))


def most_at_once(start_ns: Longs, end_ns: Longs) -> int:
    ended = np.searchsorted(np.sort(end_ns), np.sort(start_ns), "right")
    return int((np.arange(1, len(start_ns) + 1) - ended).max(initial=0))
