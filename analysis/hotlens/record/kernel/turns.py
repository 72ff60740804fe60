"""Keeps, of all that ran on the machine's CPUs, only what ran during one process's GC pauses.

That is all that `explain` needs, and a trace is made to be handed on. The runtime tells of a pause a moment
after it, so the turns wait here until then.
"""

from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hotlens.formats.nettrace.recorder_events import TURN_ROW, UNKNOWN_TID

NEVER = 2**62


class PauseTurns:
    def __init__(self) -> None:
        self._held = np.empty(0, TURN_ROW)
        self._news: deque[tuple[int, bool]] = deque()
        self._edges: list[tuple[int, bool]] = []

    def note_pause(self, ticks: int, begins: bool) -> None:
        """From any thread."""
        self._news.append((ticks, begins))

    def take(self, rows: NDArray[Any], until: int) -> NDArray[Any]:
        """Returns the turns before `until` that reach into a pause, each followed by its end."""
        self._edges = sorted([*self._edges, *(self._news.popleft() for _ in range(len(self._news)))])
        rows = np.append(self._held, rows)
        due = rows[rows["ticks"] < until]
        due = due[np.lexsort((due["ticks"], due["cpu"]))]
        is_last = np.diff(due["cpu"], append=-1) != 0
        ends = due.copy()
        ends["ticks"] = np.where(is_last, until, np.roll(due["ticks"], -1))
        self._held = np.append(ends[is_last], rows[rows["ticks"] >= until])  # each CPU's last turn goes on

        edges, begins = np.array([(0, False), *self._edges], np.int64).T
        at_start, at_end = (np.searchsorted(edges, each["ticks"], "right") - 1 for each in (due, ends))
        in_pause = (begins[at_start] == 1) | (at_end > at_start)
        del self._edges[: max(int(np.searchsorted(edges, until)) - 2, 0)]
        ends["tid"] = UNKNOWN_TID
        is_cut = in_pause & (ends["ticks"] < NEVER) & (is_last | ~np.roll(in_pause, -1))
        return np.append(due[in_pause], ends[is_cut])
