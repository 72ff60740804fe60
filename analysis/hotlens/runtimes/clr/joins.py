"""Pairs up the events of server-GC joins.

A heap that waits logs a start and an end. The one that does the join's serial work logs a start,
and then the start and end of a restart, which name neither heap nor stage: only the thread tells.
"""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Longs
from hotlens.binary.table import Table
from hotlens.ingest.events import Events
from hotlens.model.gc import JoinRole, Joins
from hotlens.runtimes.clr import gc_layouts as layouts

_MOST_HEAPS = 4096
_MOST_STAGES = 256
_ROLES = {
    layouts.JOIN_WAIT: JoinRole.WAITER,
    layouts.JOIN_LAST: JoinRole.LAST,
    layouts.JOIN_FIRST: JoinRole.FIRST,
}


class JoinEvents:
    def __init__(self) -> None:
        self._rows = Table(
            time_ns=np.int64,
            thread=np.int32,
            cpu=np.int16,
            heap=np.int16,
            stage=np.int16,
            type=np.int8,
            is_end=np.bool_,
        )

    def add(self, events: Events) -> int:
        """Returns how many events made no sense."""
        fields = layouts.JOIN.read(events.payloads)
        heap, stage, kind = map(fields.numbers, ("heap", "stage", "type"))
        sound = fields.has("type") & (heap < _MOST_HEAPS)
        kept = sound & (kind <= layouts.JOIN_FIRST)
        self._rows.add(
            time_ns=events.time_ns[kept],
            thread=events.thread[kept],
            cpu=events.cpu[kept].astype(np.int16),
            heap=heap[kept],
            stage=np.where(stage < _MOST_STAGES, stage, UNKNOWN)[kept],
            type=kind[kept],
            is_end=fields.numbers("is_end")[kept] != 0,
        )
        return int((~sound).sum())

    def assemble(self) -> Joins | None:
        time_ns, thread = self._rows.take("time_ns"), self._rows.take("thread")
        if len(time_ns) == 0:
            return None
        order = np.lexsort((time_ns, thread))
        columns = (time_ns, thread, *map(self._rows.take, ("cpu", "heap", "stage", "type", "is_end")))
        # Two rows of padding let every start look two events ahead.
        time_ns, thread, cpu, heap, stage, kind, is_end = (
            np.pad(column[order], (0, 2)) for column in columns
        )
        thread[-2:] = UNKNOWN
        start = np.flatnonzero(~is_end & (kind != layouts.JOIN_RESTART) & (thread != UNKNOWN))
        start = start[np.argsort(time_ns[start], kind="stable")]

        def follows(rows: Longs, wanted: int, ends: bool) -> Flags:
            found: Flags = (thread[rows] == thread[start]) & (kind[rows] == wanted) & (is_end[rows] == ends)
            return found

        waits = kind[start] == layouts.JOIN_WAIT
        released = waits & follows(start + 1, layouts.JOIN_WAIT, True) & (stage[start + 1] == stage[start])
        restarts = ~waits & follows(start + 1, layouts.JOIN_RESTART, False)
        restarted = restarts & follows(start + 2, layouts.JOIN_RESTART, True)
        in_background = np.isin(stage, [layouts.STAGES.index(name) for name in layouts.BACKGROUND_STAGES])
        unnamed = range(len(layouts.STAGES), int(stage.max()) + 1)
        return Joins(
            thread=thread[start],
            cpu=cpu[start],
            heap=heap[start],
            stage=stage[start],
            role=np.array([_ROLES.get(each, 0) for each in range(4)], np.uint8)[kind[start]],
            in_background=np.isin(thread[start], np.unique(thread[in_background])),
            start_ns=time_ns[start],
            restart_ns=np.where(restarts, time_ns[start + 1], UNKNOWN),
            end_ns=np.select([released, restarted], [time_ns[start + 1], time_ns[start + 2]], UNKNOWN),
            stages=(*layouts.STAGES, *(f"join_{number}" for number in unnamed)),
        )
