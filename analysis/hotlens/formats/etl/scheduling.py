"""The schedule and the metrics `wall` and `blocked`, from context switches and ReadyThread events."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import UNKNOWN, Indexes, Longs, rows_where
from hotlens.binary.layout import Field, Layout
from hotlens.binary.spilling import spilled, with_spilled_columns
from hotlens.binary.table import Table
from hotlens.binary.two_cores import both
from hotlens.formats.etl.decoder import Machine
from hotlens.formats.etl.lives import IDLE_TID
from hotlens.formats.etl.records import NO_ID, Records, hooks
from hotlens.formats.etl.switches import NEXT_TO_LEAVE, WAIT_REASONS, SwitchEvents
from hotlens.ingest.raw_stacks import NO_STACK
from hotlens.ingest.scheduling import Readies, Switches, thread_spans
from hotlens.ingest.thread_time import thread_time_metrics
from hotlens.model.notes import Note, counted
from hotlens.model.schedule import NOBODY, Schedule, State
from hotlens.model.thread_labels import thread_label
from hotlens.recipes.remedies import Facts, no_context_switches, record_switches

_READY_HOOK = 0x0532
_READY = Layout(tid=Field.U32, adjustment=Field.U16, flags=Field.U8)
_FROM_DPC = 0x1
_TOLERATED_BREAKS = 0.01  # beyond this share, a thread's silence does not show that nothing happened to it
_AT_ONCE = 2**19


class Scheduling:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._events = SwitchEvents(machine.scanner, machine.header.windows_build)
        self._ready_rows = Table(time_ns=np.int64, cpu=np.int16, tid=np.int32, waker=np.int32)
        machine.scanner.subscribe(hooks(_READY_HOOK), self._add_readies)

    def resolve(self) -> None:
        if not self._events.count:
            return
        switches, wake_ups = both(self._switches, self._wake_ups)
        # The thread that a switch brings in holds the CPU only if the next switch takes it out.
        is_last = np.append(switches.cpu[1:] != switches.cpu[:-1], True)
        is_broken = ~is_last & (switches.new != np.roll(switches.old, -1))
        self._breaks = int(is_broken.sum())
        is_whole = self._breaks <= _TOLERATED_BREAKS * self._events.count
        holder = np.where(is_broken | (is_last & (not is_whole)), np.int32(UNKNOWN), switches.new)
        first_turn = np.append(0, np.cumsum(np.bincount(switches.cpu)))
        readies, order = both(
            partial(self._readies, wake_ups, first_turn, switches.time_ns, holder),
            partial(np.argsort, switches.time_ns, kind="stable"),
        )
        del wake_ups
        until_ns = int(switches.time_ns.max()) if is_whole else 0
        first_span, columns = thread_spans(
            switches, order, holder, readies, len(self._machine.builder.threads), until_ns
        )
        turns = (first_turn, switches.time_ns, holder, switches.new_priority)
        self._machine.builder.schedule = spans = with_spilled_columns(
            Schedule(first_span, *columns, *turns, WAIT_REASONS, len(readies.time_ns) > 0)
        )
        del switches, order, readies, columns, turns, holder

        self._walked = rows = np.flatnonzero(spans.stack > NO_STACK)
        thread = (np.searchsorted(first_span, rows, "right") - 1).astype(np.int32)
        stack_owner = np.where(spans.waker[rows] >= 0, spans.waker[rows], thread)
        # One more row, without a stack, gets the placeholder for all the others.
        self._named = self._machine.namer.ask(
            np.append(spans.start_ns[rows], 0),
            np.append(stack_owner, np.int32(0)),
            np.append(spans.stack[rows], np.int32(NO_STACK)),
            np.ones(len(rows) + 1, np.bool_),
        )

    def report(self) -> None:
        builder, schedule = self._machine.builder, self._machine.builder.schedule
        if schedule is None:
            if builder.metrics or builder.gc:
                builder.notes.append(no_context_switches(Facts("etl")))
            return
        schedule.stack[:] = UNKNOWN
        schedule.stack[self._walked] = self._named.stack[:-1]
        cpu = next((metric for metric in builder.metrics if metric.id == "cpu"), None)
        name_of = partial(thread_label, builder.threads, builder.processes)
        builder.metrics += thread_time_metrics(schedule, cpu, int(self._named.stack[-1]), name_of)
        if self._breaks:
            builder.notes.append(_missing_switches(self._breaks, self._events.count))
        if not schedule.has_readies:
            builder.notes.append(_no_readies())
        if not (schedule.state[self._walked] != State.READIED).any():
            builder.notes.append(_no_wait_stacks())

    def _switches(self) -> Switches:
        """By CPU and time."""
        rows = self._events.rows
        time_ns, cpu = rows.take("time_ns"), rows.take("cpu")
        order = np.lexsort((time_ns, cpu))
        time_ns, cpu = spilled(time_ns[order]), cpu[order]
        names = ("old", "new", "old_priority", "new_priority", "state", "reason")
        old, new, old_priority, new_priority, state, reason = rows.take_in(order, *names)
        del order
        stack = self._stacks(time_ns, new, cpu)
        old, unnamed = self._threads(old, time_ns), new == NEXT_TO_LEAVE
        new = self._threads(new, time_ns)
        unnamed = np.flatnonzero(unnamed[:-1] & (cpu[1:] == cpu[:-1]))
        new[unnamed], new_priority[unnamed] = old[unnamed + 1], old_priority[unnamed + 1]
        np.maximum(time_ns, 0, out=time_ns)
        old, new, stack = spilled(old), spilled(new), spilled(stack)
        return Switches(time_ns, cpu, old, new, old_priority, new_priority, state, reason, stack)

    def _wake_ups(self) -> list[NDArray[Any]]:
        """Their times in order, their CPUs, and the ids of who was woken and of who woke."""
        time_ns = self._ready_rows.take("time_ns")
        order = np.argsort(time_ns, kind="stable")
        return [time_ns[order], *self._ready_rows.take_in(order, "cpu", "tid", "waker")]

    def _readies(
        self, wake_ups: list[NDArray[Any]], first_turn: Longs, turn_ns: Longs, holder: Indexes
    ) -> Readies:
        time_ns, cpu, tid, waker_tid = wake_ups
        waker = self._threads(waker_tid, time_ns)
        # Where the event does not name the waker, it is the thread that held the event's CPU.
        order = np.flatnonzero(waker == UNKNOWN)
        order = order[np.argsort(cpu[order], kind="stable")]
        bounds = np.searchsorted(cpu[order], np.arange(len(first_turn)))
        for (first, end), (low, high) in zip(pairwise(first_turn), pairwise(bounds), strict=True):
            rows = order[low:high]
            passed = np.searchsorted(turn_ns[first:end], time_ns[rows])
            waker[rows[passed > 0]] = holder[first + passed[passed > 0] - 1]
        thread = self._threads(tid, time_ns)
        tids = np.array(
            [*(each.tid or NO_ID for each in self._machine.builder.threads), NO_ID, NO_ID], np.int32
        )
        stack = self._stacks(time_ns, tids[waker], cpu)
        return Readies(spilled(np.maximum(time_ns, 0)), spilled(thread), spilled(waker), spilled(stack))

    def _threads(self, tid: Indexes, time_ns: Longs) -> Indexes:
        thread = np.where(tid == IDLE_TID, np.int32(NOBODY), np.int32(UNKNOWN))
        for first in range(0, len(tid), _AT_ONCE):
            rows = first + np.flatnonzero(tid[first : first + _AT_ONCE] > IDLE_TID)
            thread[rows] = self._machine.lives.thread_at(tid[rows], time_ns[rows])
        return thread

    def _stacks(self, time_ns: Longs, tid: Indexes, cpu: NDArray[np.int16]) -> Indexes:
        stack = np.full(len(tid), NO_STACK, np.int32)
        for first in range(0, len(tid), _AT_ONCE):
            rows = first + np.flatnonzero(tid[first : first + _AT_ONCE] > IDLE_TID)
            stack[rows] = self._machine.stacks.of(time_ns[rows], tid[rows], cpu[rows])
        return stack

    def _add_readies(self, records: Records) -> None:
        records, fields = self._machine.scanner.whole(records, _READY, "flags")
        tid = fields.numbers("tid")
        kept = rows_where((tid > IDLE_TID) & (tid < 2**31))
        # A DPC borrows whichever thread is on the CPU, which has no part in the wake-up.
        waker = np.where(fields.numbers("flags") & _FROM_DPC, IDLE_TID, records.tid)
        self._ready_rows.add(
            time_ns=records.time_ns[kept], cpu=records.cpu[kept], tid=tid[kept], waker=waker[kept]
        )


def _missing_switches(breaks: int, switches: int) -> Note:
    return Note(
        "missing-switches",
        f"Context switches are missing in {counted(breaks, 'place')} among the {switches:,} that were read. "
        "A thread whose switches are missing may seem blocked while it ran.",
        "Use the trace as it was recorded, not a trimmed copy. If events were lost, raise /BufferSizeMB.",
        breaks,
    )


def _no_readies() -> Note:
    return Note(
        "partial-scheduling",
        "The trace has no ReadyThread events, so who woke a thread is unknown, and the time from its "
        "wake-up until it ran counts as blocked.",
        record_switches(Facts("etl")),
    )


def _no_wait_stacks() -> Note:
    return Note(
        "partial-scheduling",
        "The context switches have no stacks, so the trace tells how long threads waited, but not where.",
        record_switches(Facts("etl")),
    )
