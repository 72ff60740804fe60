"""Reads a nettrace's blocks in order and hands on its events, in batches of one type.

The ids of threads, labels and metadata are reused, so pending rows are always delivered before a
block that ends or redefines any of them. For the ids of stacks, they need only be settled.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.binary.layout import Payloads
from hotlens.binary.two_cores import Behind
from hotlens.formats.nettrace import headers
from hotlens.formats.nettrace.blocks import Block, BlockKind, BlockStream
from hotlens.formats.nettrace.event_sources import EventSources, is_application_event, is_task_event
from hotlens.formats.nettrace.headers import EventType
from hotlens.formats.nettrace.labels import LabelLists
from hotlens.formats.nettrace.losses import LossCounter
from hotlens.formats.nettrace.rows import Column, decode_rows, most_rows
from hotlens.formats.nettrace.sorting import Columns, sort_by_type
from hotlens.formats.nettrace.stack_ids import StackIds
from hotlens.formats.nettrace.threads import ThreadTable
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.events import Events, Rows
from hotlens.model.app_events import NONE

Handler = Callable[[Events, Longs], None]
"""Takes events and their raw stacks. All handlers run on one thread, which is not the scanner's."""

_BATCH_BYTES = 4 * 2**20
_ENOUGH_BYTES = 2 * 2**20
_BATCH_ROWS = 2**18
_MOST_WAITING = 3


class Scanner:
    def __init__(
        self, blocks: BlockStream, builder: TraceBuilder, handler_of: Callable[[EventType], Handler | None]
    ) -> None:
        self._blocks = blocks
        self._builder = builder
        self._handler_of = handler_of
        self.threads = ThreadTable(builder, blocks.header.pid, blocks.version)
        self._losses = LossCounter()
        self._labels = LabelLists()
        self._sources = EventSources(blocks.version, self._labels)
        self._types: dict[int, EventType] = {}
        self._stack_ids = StackIds(builder.raw_stacks, blocks.header.pointer_size)
        self._data = np.empty(_BATCH_BYTES, np.uint8)
        self._rows = np.empty((_BATCH_ROWS, len(Column)), np.int64)
        self._behind = Behind(_MOST_WAITING)
        self._filled = self._row_count = self._settled = 0
        self.losses = Rows(2)
        """Times at which threads had lost events since their last ones. A thread may be UNKNOWN."""
        self.damaged_blocks = 0
        self.damaged_events = 0

    def run(self) -> None:
        for block in self._blocks:
            try:
                is_whole = self._take(block)
            except headers.Malformed:
                is_whole = False
            self.damaged_blocks += not is_whole and not block.is_cut
        self._deliver()
        self._behind.finish()
        self._builder.lost_events = self._losses.lost
        self._builder.app_events = self._sources.finish()

    def _take(self, block: Block) -> bool:
        match block.kind:
            case BlockKind.EVENTS:
                return self._take_events(block.body)
            case BlockKind.STACKS:
                return self._take_stacks(block.body)
            case BlockKind.METADATA:
                return self._take_metadata(block.body)
            case BlockKind.SEQUENCE_POINT:
                self._take_sequence_point(block.body)
            case BlockKind.THREADS:
                entries = headers.parse_threads(block.body)
                if self.threads.declares_again(entries):
                    self._deliver()
                self.threads.declare(entries)
            case BlockKind.LABEL_LISTS:
                self._labels.define(block.body)
            case BlockKind.REMOVED_THREADS:
                self._deliver()
                self._check_losses(headers.parse_removed_threads(block.body), threads_end=True)
        return True

    def _take_events(self, body: bytes) -> bool:
        most = most_rows(len(body))
        if self._filled + len(body) > len(self._data) or self._row_count + most > len(self._rows):
            self._deliver()
        if len(body) > len(self._data):
            self._data = np.empty(len(body), np.uint8)
        if most > len(self._rows):
            self._rows = np.empty((most, len(Column)), np.int64)
        start, self._filled = self._filled, self._filled + len(body)
        self._data[start : self._filled] = np.frombuffer(body, np.uint8)
        self._row_count, is_whole = decode_rows(
            self._data, start, self._filled, self._blocks.version, self._rows, self._row_count
        )
        return is_whole

    def _take_stacks(self, body: bytes) -> bool:
        if self._stack_ids.redefines(body):
            self._settle()
        return self._stack_ids.define(body)

    def _take_metadata(self, body: bytes) -> bool:
        is_whole = True
        if self._blocks.version >= 6:
            definitions = headers.parse_metadata_v6(body)
        else:
            data = np.frombuffer(body, np.uint8).copy()
            rows = np.empty((most_rows(len(body)), len(Column)), np.int64)
            count, is_whole = decode_rows(data, 0, len(body), self._blocks.version, rows, 0)
            spans = rows[:count, [Column.PAYLOAD_START, Column.PAYLOAD_SIZE]].tolist()
            definitions = [headers.parse_metadata_v4(body[start : start + size]) for start, size in spans]
        if any(metadata_id in self._types for metadata_id, _ in definitions):
            self._deliver()
        self._types.update(definitions)
        return is_whole

    def _take_sequence_point(self, body: bytes) -> None:
        # Batches that end here follow one another in time, so their rows need no second sort.
        if self._labels or self._filled >= _ENOUGH_BYTES:
            self._deliver()
        self._settle()
        self._stack_ids.forget()
        self._labels.forget()
        point = headers.parse_sequence_point(body, self._blocks.version)
        if point.ends_threads or point.ends_metadata:
            self._deliver()
        self._check_losses(point.last_numbers, threads_end=False)
        if point.ends_threads:
            self.threads.forget()
            self._losses.forget_threads()
        if point.ends_metadata:
            self._types.clear()

    def _check_losses(self, last_numbers: Longs, threads_end: bool) -> None:
        if len(losers := self._losses.add_checkpoint(last_numbers, threads_end)):
            self._deliver()
            self.losses.add(np.full(len(losers), self._builder.duration_ns + 2), self.threads.find(losers))

    def _settle(self) -> None:
        """Does what cannot wait beyond a sequence point."""
        if len(rows := self._rows[self._settled : self._row_count]):
            self._losses.add_events(rows)
            self._stack_ids.place(rows)
            self._settled = self._row_count

    def _deliver(self) -> None:
        self._settle()
        rows, header = self._rows[: self._row_count], self._blocks.header
        self._filled = self._row_count = self._settled = 0
        if len(rows) == 0:
            return
        whole, groups = sort_by_type(rows, header, self.threads, self._stack_ids.take_stacks())
        if len(follows_gap := np.flatnonzero(whole.lost_before)):
            self.losses.add(whole.time_ns[follows_gap], whole.thread[follows_gap])
        jobs = []
        for metadata_id, is_plausible, columns in groups:
            event_type, count = self._types.get(metadata_id), len(columns.time_ns)
            if event_type is None or not is_plausible:
                self.damaged_events += count
                continue
            self._builder.events += count
            self._builder.duration_ns = max(self._builder.duration_ns, int(columns.time_ns.max()))
            handler = self._handler_of(event_type)
            if handler or is_application_event(event_type):
                events = self._events(event_type, columns, is_handled=handler is not None)
                if handler:
                    jobs.append((handler, events, columns.raw_stack))
                if not handler or is_task_event(event_type):
                    self._sources.add(event_type, events, columns.labels)
        if jobs:
            self._behind.do(partial(_handle, jobs))
            self._data = np.empty_like(self._data)

    def _events(self, event_type: EventType, columns: Columns, is_handled: bool) -> Events:
        count = len(columns.time_ns)
        pointer_size = np.full(count, self._blocks.header.pointer_size)
        payloads = Payloads(self._data, columns.payload_start, columns.payload_size, pointer_size)
        version = np.full(count, event_type.version)
        if is_handled and self._labels:
            labelled = self._labels.of(columns.labels).version
            version = np.where(labelled == NONE, version, labelled)
        cpu = columns.cpu.astype(np.int16)
        return Events(payloads, version, columns.time_ns, columns.process, columns.thread, cpu)


def _handle(jobs: list[tuple[Handler, Events, Longs]]) -> None:
    for handler, events, raw_stacks in jobs:
        handler(events, raw_stacks)
