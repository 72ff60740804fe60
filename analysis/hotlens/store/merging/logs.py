"""The GCs, schedules and application events of several traces, as those of one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import UNKNOWN
from hotlens.model.app_events import AppEvents
from hotlens.model.event_loop import LoopStretches
from hotlens.model.gc import Collections, GcLog, HeapSizes, Joins, Suspensions
from hotlens.model.schedule import UNKNOWN_BYTE, Schedule
from hotlens.store.merging.parts import Part, in_order, joined, plus, shifted


def merged_gcs(parts: Sequence[Part]) -> GcLog | None:
    logs = [(part, part.trace.gc) for part in parts if part.trace.gc]
    if not logs:
        return None
    labels = tuple(dict.fromkeys(label for _, log in logs for label in log.collections.labels))
    collections: list[Collections] = []
    pauses, suspensions, sizes, interrupted, is_sampled = [], [], [], [], []
    for part, log in logs:
        table, first = log.collections, sum(len(each.process) for each in collections)
        label = np.array([*map(labels.index, table.labels), UNKNOWN], np.int32)
        table = replace(table, type=label[table.type], reason=label[table.reason], labels=labels)
        collections.append(shifted(part, table, times=["start_ns"], processes=["process"]))
        own = replace(log.pauses, collection=log.pauses.collection + first)
        pauses.append(shifted(part, own, times=["start_ns", "end_ns"]))
        no_time, no_figure = np.full(len(own.start_ns), UNKNOWN), np.full(len(table.process), UNKNOWN)
        stops = log.suspensions or Suspensions(no_time.astype(np.int32), no_time)
        suspensions.append(shifted(part, stops, times=["stopped_ns"], threads=["thread"]))
        sizes.append(log.sizes or HeapSizes(*[no_figure] * 6))
        function = no_figure if log.interrupted is None else log.interrupted
        interrupted.append(np.append(part.function, np.int32(UNKNOWN))[function])
        is_sampled.append(
            np.full(len(table.process), log.estimated) if log.is_sampled is None else log.is_sampled
        )
    table, every_pause = joined(collections), joined(pauses)
    order = np.argsort(table.start_ns, kind="stable")
    by_start = np.argsort(every_pause.start_ns, kind="stable")
    every_pause = replace(every_pause, collection=np.argsort(order)[every_pause.collection].astype(np.int32))
    return GcLog(
        in_order(table, order),
        in_order(every_pause, by_start),
        any(log.estimated for _, log in logs),
        np.concatenate(interrupted)[order] if any(log.interrupted is not None for _, log in logs) else None,
        in_order(joined(suspensions), by_start) if any(log.suspensions for _, log in logs) else None,
        in_order(joined(sizes), order) if any(log.sizes for _, log in logs) else None,
        _merged_joins([(part, log.joins) for part, log in logs if log.joins]),
        np.concatenate(is_sampled)[order],
    )


def _merged_joins(logs: Sequence[tuple[Part, Joins]]) -> Joins | None:
    if not logs:
        return None
    times = ["start_ns", "restart_ns", "end_ns"]
    table = joined([shifted(part, joins, times=times, threads=["thread"]) for part, joins in logs])
    table = replace(table, stages=max((joins.stages for _, joins in logs), key=len))
    return in_order(table, np.argsort(table.start_ns, kind="stable"))


def merged_stretches(parts: Sequence[Part]) -> LoopStretches | None:
    times = ["start_ns", "end_ns"]
    tables = [shifted(part, own, times, ["thread"]) for part in parts if (own := part.trace.loop_stretches)]
    return joined(tables) if tables else None


def merged_schedule(parts: Sequence[Part], thread_count: int) -> Schedule | None:
    own = [(part, part.trace.schedule) for part in parts if part.trace.schedule]
    if not own:
        return None
    times, threads = ["start_ns", "turn_ns"], ["waker", "turn_thread"]
    whole = joined([shifted(part, schedule, times=times, threads=threads) for part, schedule in own])
    owner = np.concatenate([part.thread[_group_of_rows(each.first_span)] for part, each in own])
    cpu = np.concatenate([_group_of_rows(each.first_turn) for _, each in own])
    # Each trace knows the turns of its own pauses. One's "unknown" must not end what another knows.
    source = np.concatenate([np.full(len(each.turn_ns), number) for number, (_, each) in enumerate(own)])
    order = np.lexsort((whole.turn_ns, cpu))
    holder, cpu, source = whole.turn_thread[order], cpu[order], source[order]
    last_known = np.maximum.accumulate(np.where(holder != UNKNOWN, np.arange(len(order)), 0))
    kept = (holder != UNKNOWN) | (source == source[last_known])
    return replace(
        whole,
        first_span=np.searchsorted(owner, np.arange(thread_count + 1)),
        first_turn=np.searchsorted(cpu[kept], np.arange(int(cpu.max(initial=0)) + 2)),
        turn_ns=whole.turn_ns[order][kept],
        turn_thread=holder[kept],
        turn_priority=np.full(int(kept.sum()), UNKNOWN_BYTE, np.uint8),
        sees_all_processes=all(each.sees_all_processes for _, each in own),
    )


def _group_of_rows(first: NDArray[Any]) -> NDArray[Any]:
    return np.repeat(np.arange(len(first) - 1), np.diff(first))


def merged_events(parts: Sequence[Part]) -> AppEvents | None:
    logs = [(part, part.trace.app_events) for part in parts if part.trace.app_events]
    if not logs:
        return None
    kinds = tuple(dict.fromkeys(kind for _, log in logs for kind in log.kinds))
    tables: list[AppEvents] = []
    for part, log in logs:
        moved = replace(
            shifted(part, log, times=["time_ns"], threads=["thread"], processes=["process"]),
            kind=np.array([*map(kinds.index, log.kinds)], np.int32)[log.kind],
            activity=plus(log.activity, sum(len(each.activity_ids) for each in tables) // 16),
            partner=plus(log.partner, sum(len(each.time_ns) for each in tables)),
            start=log.start + sum(len(each.payloads) for each in tables),
        )
        tables.append(moved)
    whole = replace(joined(tables), kinds=kinds, undescribed=sum(log.undescribed for _, log in logs))
    order = np.argsort(whole.time_ns, kind="stable")
    whole = replace(whole, partner=np.append(np.argsort(order), UNKNOWN)[whole.partner].astype(np.int32))
    return in_order(whole, order, but=("payloads", "activity_ids"))
