"""Finds a GC, and gathers all that explains its pauses."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN
from hotlens.errors import UsageError
from hotlens.model.gc import GcLog
from hotlens.model.trace import Trace
from hotlens.query import gc
from hotlens.query.filter import Scope
from hotlens.reports.explain.causes import Account, Cause, Stall, account_for
from hotlens.reports.explain.phases import Activity, Pause, Phases, phases_of
from hotlens.reports.explain.straggler import Straggler, straggler

_BLAMED_SHARE = 0.02  # of the pause; any thread may hold a CPU for the moment that a switch takes


class Thief(NamedTuple):
    thread: int
    thefts: list[Stall]  # most delay first

    @property
    def stolen_ns(self) -> int:
        return sum(theft.segment.length_ns for theft in self.thefts)

    @property
    def delay_ns(self) -> int:
        """It holds one CPU at a time, but more than one heap may wait for that CPU."""
        by_heap: dict[int, int] = defaultdict(int)
        for theft in self.thefts:
            by_heap[theft.lane.thread] += theft.delay_ns
        return max(by_heap.values())


@dataclass(frozen=True)
class Explanation:
    row: int
    pauses: list[Phases]  # empty if their events are missing
    account: Account
    cause: Cause
    thieves: list[Thief]  # those that made the pause longer, worst first
    slow_suspension: Pause | None
    straggler: Straggler | None
    rests_on_samples: bool  # where switches would have told for certain


def find_collection(scope: Scope, log: GcLog, number: int | None) -> int:
    """Of several with the number, or of all without one: the longest in the scope."""
    table, in_scope = log.collections, gc.collections_by_pause(scope, log)
    if number is None:
        in_scope = in_scope if len(in_scope) else gc.rows_by_pause(scope, log)
        if len(in_scope) == 0:
            raise UsageError("No GC ran in the chosen processes and time range")
        return int(in_scope[0])
    is_wanted = (table.number == number) & (table.number != UNKNOWN) & scope.processes[table.process]
    found = [*in_scope[is_wanted[in_scope]][:1].tolist(), *np.flatnonzero(is_wanted)[:1].tolist()]
    if not found:
        raise UsageError(f"The chosen processes have no GC {number}. `hotlens gc` lists their GCs.")
    return int(found[0])


def explain(trace: Trace, log: GcLog, row: int) -> Explanation:
    pauses = [phases_of(trace, log.joins, pause) for pause in _pauses(log, row)]
    account = account_for(trace, pauses)
    cause, slow = account.cause(), None
    if cause == Cause.SUSPENSION:
        slow = max((each.pause for each in pauses), key=lambda pause: pause.stopped_ns - pause.start_ns)
    thieves = _thieves(account, int(log.collections.pause_ns[row]))
    late = straggler(trace, slow) if slow else None
    has_suspect = bool(thieves or late) or cause in (Cause.STOLEN, Cause.IMBALANCE)
    return Explanation(
        row, pauses, account, cause, thieves, slow, late, has_suspect and trace.schedule is None
    )


def _pauses(log: GcLog, row: int) -> list[Pause]:
    table = log.collections
    if log.suspensions is None or table.suspend_ns[row] == UNKNOWN:
        return []
    return [
        Pause(
            int(table.process[row]),
            int(log.pauses.start_ns[each]),
            int(min(log.suspensions.stopped_ns[each], log.pauses.end_ns[each])),
            int(log.pauses.end_ns[each]),
            int(log.suspensions.thread[each]),
            _heap_count(log, row),
            table.labels[table.type[row]] == "background",
            starts_gc=rank == 0 and bool(table.is_gc[row]),
        )
        for rank, each in enumerate(np.flatnonzero(log.pauses.collection == row).tolist())
    ]


def _heap_count(log: GcLog, row: int) -> int:
    """A GC tells it at its end, which the trace may lack. A process that never had more has one."""
    table = log.collections
    if table.heap_count[row] == UNKNOWN and table.heap_count[table.process == table.process[row]].max() == 1:
        return 1
    return int(table.heap_count[row])


def _thieves(account: Account, pause_ns: int) -> list[Thief]:
    thefts: dict[int, list[Stall]] = defaultdict(list)
    for each in sorted(account.stalls, key=lambda stall: -stall.delay_ns):
        if each.segment.activity == Activity.STOLEN and each.delay_ns:
            thefts[each.segment.holder].append(each)
    thieves = sorted((Thief(*each) for each in thefts.items()), key=lambda thief: -thief.delay_ns)
    # A crowd of threads may each take a little.
    least_ns = _BLAMED_SHARE * (
        thieves[0].delay_ns if thieves and account.cause() == Cause.STOLEN else pause_ns
    )
    return [thief for thief in thieves if thief.thread != UNKNOWN and thief.delay_ns >= least_ns]
