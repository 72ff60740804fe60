"""Assembles garbage collections from their events.

A pause runs from SuspendEEBegin to RestartEEEnd on one thread, for the reason "GC" or "GC prep";
the sampler's own suspensions have another reason. Each pause goes to the GCs that start inside it,
or else, being a later pause of a background GC, to the one that is running. Any other for "GC prep", as
for a change of the number of heaps, gets a row of its own. Time is never given out twice: a thread may
ask for a suspension while another's is still in force.
"""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs, each_row
from hotlens.binary.history import History
from hotlens.ingest.events import Events, Rows
from hotlens.model.gc import (
    HEAP_COUNT_CHANGE,
    NO_COLLECTION,
    PREPARATION,
    Collections,
    GcLog,
    Pauses,
    Suspensions,
)
from hotlens.runtimes.clr import layouts
from hotlens.runtimes.clr.collection import Collection, Pause
from hotlens.runtimes.clr.heap_sizes import HeapEvents
from hotlens.runtimes.clr.joins import JoinEvents
from hotlens.runtimes.clr.layouts import GcEvent

_JUST_AFTER_NS = 100_000_000


class _Suspension(NamedTuple):
    begin_ns: int
    stopped_ns: int  # UNKNOWN if that event was lost, as is restarted_ns
    restarted_ns: int
    thread: int
    reason: int


class GcEvents:
    def __init__(self) -> None:
        self._suspensions = Rows(5)
        self._starts = Rows(6)
        self._ends = Rows(4)
        self._histories = Rows(6)
        self._heaps = HeapEvents()
        self._joins = JoinEvents()
        self._seen = False

    def add(self, kind: GcEvent, events: Events) -> int:
        """Returns how many events were too short to read."""
        self._seen = True
        time, process = events.time_ns, events.process
        if kind == GcEvent.START:
            records = layouts.GC_START.read(events.payloads)
            number, generation, reason, gc_type = map(
                records.numbers, ("number", "generation", "reason", "type")
            )
            old = (events.version == 0) | ~records.has("reason")
            generation, reason = np.where(old, UNKNOWN, generation), np.where(old, generation, reason)
            whole = records.has("generation")
            self._starts.add(*(c[whole] for c in (time, process, number, generation, reason, gc_type)))
            return int((~whole).sum())
        if kind == GcEvent.JOIN:
            return self._joins.add(events)
        if kind == GcEvent.HEAP_STATS:
            self._heaps.add_stats(events)
        elif kind == GcEvent.PER_HEAP_HISTORY:
            self._heaps.add_histories(events)
        elif kind == GcEvent.END:
            self._ends.add(
                time, events.thread, process, layouts.GC_END.read(events.payloads).numbers("number")
            )
        elif kind == GcEvent.GLOBAL_HEAP_HISTORY:
            records = layouts.GLOBAL_HEAP_HISTORY.read(events.payloads)
            figures = map(records.numbers, ("generation", "heap_count", "mechanisms"))
            self._histories.add(time, events.thread, process, *figures)
        else:
            reason = layouts.SUSPEND_BEGIN.read(events.payloads).numbers("reason")
            self._suspensions.add(time, process, events.thread, np.full(len(time), kind, np.int64), reason)
        return 0

    def assemble(self) -> GcLog | None:
        """None if the trace has no event of the GC keyword, so that it cannot tell."""
        if not self._seen:
            return None
        collections = self._collections()
        for process, suspensions in self._gc_suspensions().items():
            left_over = _give_out_pauses(collections[process], suspensions)
            collections[process] += [
                _outside_gcs(process, pause, collections[process]) for pause in left_over
            ]
        in_order = sorted((gc for of_process in collections.values() for gc in of_process), key=_start_of)
        ends, histories = (History(*rows.by_time()[1::-1]) for rows in (self._ends, self._histories))
        sizes = self._heaps.assemble(in_order, ends, histories)
        return replace(_tabulate(in_order), sizes=sizes, joins=self._joins.assemble())

    def _collections(self) -> dict[int, list[Collection]]:
        by_number: dict[tuple[int, int], Collection] = {}
        by_process: dict[int, list[Collection]] = defaultdict(list)
        for time, process, number, generation, reason, gc_type in each_row(*self._starts.by_time()):
            # .NET Framework 4.5.2 logs each start twice.
            if (process, number) not in by_number:
                type_name = layouts.GC_TYPES.get(gc_type, "unknown")
                reason_name = layouts.GC_REASONS.get(reason, "unknown")
                gc = Collection(process, number, generation, type_name, reason_name, time)
                by_number[process, number] = gc
                by_process[process].append(gc)
        for time, thread, process, number in each_row(*self._ends.by_time()):
            ended = by_number.get((process, number))
            if ended and time >= ended.start_ns:
                ended.end_ns, ended.end_thread = time, thread
        histories: dict[tuple[int, int], list[tuple[int, ...]]] = defaultdict(list)
        for time, thread, process, generation, *figures in each_row(*self._histories.by_time()):
            histories[process, generation].append((time, thread, *figures))
        for gc in by_number.values():
            if history := _history_of(gc, histories[gc.process, gc.generation]):
                gc.history_ns, gc.history_thread, gc.heap_count, gc.mechanisms = history
        return by_process

    def times_to_suspend(self) -> tuple[Longs, Longs]:
        """When all threads stood still, for whatever reason, and how long that took. By time."""
        _, begin, stopped, *_ = self._paired()
        order = np.argsort(stopped, kind="stable")
        known = order[stopped[order] != UNKNOWN]
        return stopped[known], (stopped - begin)[known]

    def _gc_suspensions(self) -> dict[int, list[_Suspension]]:
        columns = self._paired()
        for_gc = np.isin(columns[-1], (layouts.SUSPEND_FOR_GC, layouts.SUSPEND_FOR_GC_PREP))
        found: dict[int, list[_Suspension]] = defaultdict(list)
        for process, *suspension in each_row(*(column[for_gc] for column in columns)):
            found[process].append(_Suspension(*suspension))
        return found

    def _paired(self) -> list[Longs]:
        """Each suspension's process, followed by the fields of a _Suspension."""
        columns = self._suspensions.by_time()
        order = np.argsort(columns[1] << 32 | columns[2] & 0xFFFFFFFF, kind="stable")
        # Two rows of padding let every begin look two events ahead.
        time, process, thread, kind, reason = (np.append(column[order], [-1, -1]) for column in columns)
        begin = np.flatnonzero(kind == GcEvent.SUSPEND_BEGIN)

        def time_of(rows: Longs, wanted: GcEvent) -> Longs:
            same_thread = (thread[rows] == thread[begin]) & (process[rows] == process[begin])
            return np.where(same_thread & (kind[rows] == wanted), time[rows], UNKNOWN)

        stopped = time_of(begin + 1, GcEvent.SUSPEND_END)
        restarted = time_of(begin + 1 + (stopped != UNKNOWN), GcEvent.RESTART_END)
        return [process[begin], time[begin], stopped, restarted, thread[begin], reason[begin]]


def _history_of(gc: Collection, histories: list[tuple[int, ...]]) -> tuple[int, ...] | None:
    """It carries no GC number. It is logged just before the end, or by a background server GC just after."""
    after = bisect_right(histories, gc.end_ns, key=lambda history: history[0])
    if after and histories[after - 1][0] >= gc.start_ns:
        return histories[after - 1]
    if gc.is_background and after < len(histories):
        time_ns, thread, *_ = histories[after]
        if thread == gc.end_thread and time_ns - gc.end_ns < _JUST_AFTER_NS:
            return histories[after]
    return None


def _give_out_pauses(collections: list[Collection], suspensions: list[_Suspension]) -> list[Pause]:
    """Returns those of no GC."""
    left_over = []
    starts = [gc.start_ns for gc in collections]
    backgrounds = [gc for gc in collections if gc.is_background]
    given_until = -1
    whole = [suspension for suspension in suspensions if suspension.restarted_ns != UNKNOWN]
    for suspension in sorted(whole, key=lambda s: max(s.begin_ns, s.stopped_ns)):
        begin, end = max(suspension.begin_ns, given_until), suspension.restarted_ns
        if end < begin:
            continue
        given_until = end
        stopping = max(suspension.stopped_ns - begin, 0) if suspension.stopped_ns != UNKNOWN else UNKNOWN
        inside = collections[bisect_right(starts, begin - 1) : bisect_right(starts, end)]
        if suspension.reason == layouts.SUSPEND_FOR_GC_PREP:
            latest = bisect_right(backgrounds, end, key=lambda gc: gc.start_ns) - 1
            if latest >= 0 and _is_running(backgrounds[latest], suspension.begin_ns):
                backgrounds[latest].pauses.append(Pause(begin, end, stopping, suspension.thread))
            elif not inside:  # or else its own restart was lost
                left_over.append(Pause(begin, end, stopping, suspension.thread))
            continue
        if _spans_lost_events(inside):
            continue
        for gc, following in zip(inside, [*inside[1:], None], strict=False):
            pause = Pause(begin, end, stopping, suspension.thread)
            if gc is not inside[0]:
                pause = pause._replace(start_ns=gc.start_ns, stopping_ns=0)
            if following and gc.is_background:
                # It has yet to begin: the blocking GC that comes first does the work of this pause.
                pause = pause._replace(end_ns=min(pause.start_ns + max(stopping, 0), following.start_ns))
            elif following:
                pause = pause._replace(end_ns=following.start_ns)
            gc.first_pause_known = True
            gc.pauses.append(pause)
    return left_over


def _outside_gcs(process: int, pause: Pause, collections: list[Collection]) -> Collection:
    at = bisect_right(collections, pause.start_ns, key=lambda gc: gc.start_ns)
    before, after = (
        collections[n].heap_count if 0 <= n < len(collections) else UNKNOWN for n in (at - 1, at)
    )
    reason = HEAP_COUNT_CHANGE if UNKNOWN not in (before, after) and before != after else PREPARATION
    row = Collection(process, UNKNOWN, UNKNOWN, NO_COLLECTION, reason, pause.start_ns, heap_count=after)
    return replace(row, first_pause_known=True, pauses=[pause])


def _is_running(background: Collection, time_ns: int) -> bool:
    return background.end_ns == UNKNOWN or time_ns <= background.end_ns


def _spans_lost_events(inside: list[Collection]) -> bool:
    """After a loss, one suspension's begin may be followed by a much later one's restart."""
    return any(not gc.is_background and gc.end_ns == UNKNOWN for gc in inside)


def _start_of(gc: Collection) -> int:
    return gc.pauses[0].start_ns if gc.first_pause_known else gc.start_ns


def _tabulate(collections: list[Collection]) -> GcLog:
    def total(gc: Collection, parts: list[int]) -> int:
        return sum(parts) if gc.first_pause_known and UNKNOWN not in parts else UNKNOWN

    labels = tuple(sorted({label for gc in collections for label in (gc.type, gc.reason)}))
    rows = [
        (
            gc.process,
            labels.index(gc.type),
            labels.index(gc.reason),
            gc.number,
            gc.generation,
            _start_of(gc),
            total(gc, [pause.end_ns - pause.start_ns for pause in gc.pauses]),
            total(gc, [pause.stopping_ns for pause in gc.pauses]),
            gc.end_ns - gc.start_ns if gc.end_ns != UNKNOWN else UNKNOWN,
            gc.heap_count,
        )
        for gc in collections
    ]
    columns = np.array(rows, np.int64).reshape(-1, 10).T.copy()
    process, gc_type, reason = columns[:3].astype(np.int32)
    number, generation, start, pause, suspend, duration, heap_count = columns[3:]
    pauses = [
        (*pause, row) for row, gc in enumerate(collections) if gc.first_pause_known for pause in gc.pauses
    ]
    pause_start, pause_end, stopping, thread, owner = (
        np.array(sorted(pauses), np.int64).reshape(-1, 5).T.copy()
    )
    return GcLog(
        Collections(
            process, number, generation, gc_type, reason, start, pause, suspend, duration, heap_count, labels
        ),
        Pauses(owner.astype(np.int32), pause_start, pause_end),
        suspensions=Suspensions(
            thread.astype(np.int32), np.where(stopping == UNKNOWN, UNKNOWN, pause_start + stopping)
        ),
    )
