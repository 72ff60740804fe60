"""Notices the events that the GC writes while the program stands still, at a cost that can exceed its own."""

import numpy as np

from hotlens.binary.history import History, take
from hotlens.ingest.events import Events, Rows
from hotlens.model.gc import GcLog
from hotlens.model.notes import Note
from hotlens.recipes.tools import see_recipe
from hotlens.runtimes.clr.gc_layouts import BULK_TYPE, COSTLY_EVENTS


class CostlyEvents:
    def __init__(self) -> None:
        self._rows = Rows(3)

    def add(self, event_id: int, events: Events) -> None:
        self._rows.add(events.time_ns, events.process, np.full(len(events.time_ns), event_id))

    def notes(self, log: GcLog | None) -> list[Note]:
        time_ns, process, event_id = self._rows.by_time()
        if log is None or len(time_ns) == 0:
            return []
        pauses = log.pauses
        latest = History(log.collections.process[pauses.collection], pauses.start_ns).latest(process, time_ns)
        # Types are also logged as they load, which costs a pause nothing.
        event_id = event_id[(event_id != BULK_TYPE) | (time_ns <= take(pauses.end_ns, latest, -1))]
        if len(event_id) == 0:
            return []
        kinds = ", ".join(sorted({COSTLY_EVENTS[each] for each in np.unique(event_id).tolist()}))
        return [
            Note(
                "costly-events",
                f"The GC wrote events about single objects during its pauses ({len(event_id):,}: {kinds}). "
                "That takes time, so the pauses are longer than they are without the recording.",
                "Record without the keywords GCHeapSurvivalAndMovement, GCHeapDump and Type. "
                + see_recipe("gc"),
                len(event_id),
            )
        ]
