"""Sorts a batch of event rows by their type, into the columns that handlers take."""

from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Indexes, Longs
from hotlens.binary.integers import widened
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.pairs import Pairs, PairTable, intern_pair, lacks_room
from hotlens.formats.nettrace.headers import TraceHeader
from hotlens.formats.nettrace.rows import Column
from hotlens.formats.nettrace.threads import ThreadTable
from hotlens.ingest.events import ticks_to_ns

_LONGEST_TRACE_SECONDS = 366 * 86_400


class Columns(NamedTuple):
    time_ns: Longs
    process: Longs
    thread: Longs
    raw_stack: Longs
    payload_start: Longs
    payload_size: Longs
    labels: Longs
    cpu: Longs
    lost_before: Longs


class Group(NamedTuple):
    metadata_id: int
    is_plausible: bool  # going by its times
    columns: Columns


def sort_by_type(
    rows: Longs, header: TraceHeader, threads: ThreadTable, stack_at_place: Indexes
) -> tuple[Columns, list[Group]]:
    """All rows, and their groups in the order first seen. The rows have been through the LossCounter and
    StackIds, and are used up."""
    types, thread_numbers, done = Pairs(), Pairs(), 0
    reach = float(header.ticks_per_second * _LONGEST_TRACE_SECONDS)
    type_of_row = np.empty(len(rows), np.int32)
    while done < len(rows):
        tables = types.make_room(1), thread_numbers.make_room(1)
        done = _number(rows, np.int64(header.start_ticks), reach, *tables, type_of_row, done)
    counts = np.bincount(type_of_row)
    ends = np.cumsum(counts)
    table = np.empty((len(Columns._fields), len(rows)), np.int64)
    thread, process = threads.resolve(thread_numbers.columns()[0])
    _deal(rows, type_of_row, ends - counts, process, thread, stack_at_place, table)
    np.maximum(ticks_to_ns(table[0], header.ticks_per_second), 0, out=table[0])
    groups = [
        Group(types[number][0], bool(types[number][1]), Columns(*table[:, end - count : end]))
        for number, (count, end) in enumerate(zip(counts.tolist(), ends.tolist(), strict=True))
    ]
    return Columns(*table), groups


@lean_kernel
def _number(
    rows: Longs,
    start_ticks: np.int64,
    reach: float,
    types: PairTable,
    threads: PairTable,
    type_of_row: Indexes,
    first: int,
) -> int:
    """Goes on until room runs out, and returns how many rows are done."""
    last_id = last_thread = was_plausible = type_number = thread_number = 0
    for row in range(first, len(rows)):
        if lacks_room(types, 1) or lacks_room(threads, 1):
            return row
        metadata_id, thread = rows[row, Column.METADATA_ID.value], rows[row, Column.THREAD.value]
        ticks = rows[row, Column.TICKS.value] - start_ticks
        is_plausible = widened(-reach < ticks < reach)
        if row == first or metadata_id != last_id or is_plausible != was_plausible:
            type_number = intern_pair(types, metadata_id, is_plausible)
        if row == first or thread != last_thread:
            thread_number = intern_pair(threads, thread, widened(0))
        last_id, last_thread, was_plausible = metadata_id, thread, is_plausible
        rows[row, Column.TICKS.value], rows[row, Column.THREAD.value] = ticks, thread_number
        type_of_row[row] = type_number
    return len(rows)


@lean_kernel
def _deal(
    rows: Longs,
    type_of_row: Indexes,
    next_free: Longs,
    process: Longs,
    thread: Longs,
    stack_at_place: Indexes,
    table: Longs,
) -> None:
    for row in range(len(rows)):
        at = next_free[type_of_row[row]]
        next_free[type_of_row[row]] = at + 1
        table[0, at] = rows[row, Column.TICKS.value]
        table[1, at] = process[rows[row, Column.THREAD.value]]
        table[2, at] = thread[rows[row, Column.THREAD.value]]
        table[3, at] = stack_at_place[rows[row, Column.STACK_ID.value]]
        table[4, at] = rows[row, Column.PAYLOAD_START.value]
        table[5, at] = rows[row, Column.PAYLOAD_SIZE.value]
        table[6, at] = rows[row, Column.LABELS.value]
        table[7, at] = rows[row, Column.CPU.value]
        table[8, at] = rows[row, Column.SEQUENCE.value]
