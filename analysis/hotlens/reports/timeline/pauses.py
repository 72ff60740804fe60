"""GC pauses as marks on a timeline. `rows` are those of the log's pauses."""

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.gc import GcLog
from hotlens.model.trace import Trace
from hotlens.reports.timeline.results import TimelinePause
from hotlens.wording.units import known


def longest_first(log: GcLog, rows: Longs) -> Longs:
    return rows[np.argsort(log.pauses.start_ns[rows] - log.pauses.end_ns[rows], kind="stable")]


def pause_rows(trace: Trace, log: GcLog, rows: Longs) -> list[TimelinePause]:
    pauses, table = log.pauses, log.collections
    return [
        {
            "pid": trace.processes[table.process[collection]].pid,
            "number": known(table.number[collection]),
            "generation": known(table.generation[collection]),
            "startMs": int(pauses.start_ns[row]) / 1e6,
            "pauseMs": int(pauses.end_ns[row] - pauses.start_ns[row]) / 1e6,
            "estimated": log.estimated,
        }
        for row, collection in zip(rows.tolist(), pauses.collection[rows].tolist(), strict=True)
    ]
