"""Whether a nettrace holds a whole run, or a window of a process that ran before and after."""

from dataclasses import replace

import numpy as np

from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.events import Events
from hotlens.model.trace import Extent

_STARTS = (156, 187)  # AppDomainLoad, RuntimeInformationStart: once, as the runtime starts
_SHUTDOWN = 157  # AppDomainUnload
LIFE_EVENTS = (*_STARTS, _SHUTDOWN)

_FIRST_TICKS_NS = 5_000_000
_THREADS_AT_START = 2  # the main thread and the finalizer


class RuntimeLives:
    def __init__(self) -> None:
        self._started: set[int] = set()
        self._ended: set[int] = set()

    def add(self, event_id: int, events: Events) -> None:
        (self._ended if event_id == _SHUTDOWN else self._started).update(events.process.tolist())

    def mark(self, builder: TraceBuilder, with_rundown: set[int]) -> None:
        """Call when the metrics are there. These events need keywords, so their absence proves nothing."""
        for row in self._started & self._ended:
            builder.processes[row] = replace(builder.processes[row], extent=Extent.WHOLE_RUN)
        if (
            len(builder.processes) == 1
            and with_rundown - self._started - self._ended
            and _was_running(builder)
        ):
            builder.processes[0] = replace(builder.processes[0], extent=Extent.WINDOW)


def _was_running(builder: TraceBuilder) -> bool:
    wall = next((metric for metric in builder.metrics if metric.id == "wall"), None)
    if wall is None:
        return False
    first = np.searchsorted(wall.time_ns, wall.time_ns[0] + _FIRST_TICKS_NS)
    return len(np.unique(wall.thread[:first])) > _THREADS_AT_START
