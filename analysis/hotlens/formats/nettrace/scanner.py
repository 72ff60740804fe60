"""Reads a nettrace's blocks in order and hands on its events, in batches of one type.

The ids of stacks, threads and metadata are reused, so pending rows are always delivered before a
block that ends or redefines any of them.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from hotlens.binary.columns import Bytes, Longs
from hotlens.binary.layout import Payloads
from hotlens.binary.pairs import Pairs
from hotlens.binary.two_cores import Behind
from hotlens.formats.nettrace import headers
from hotlens.formats.nettrace.blocks import Block, BlockKind, BlockStream
from hotlens.formats.nettrace.event_sources import EventSources, is_application_event, is_task_event
from hotlens.formats.nettrace.headers import EventType
from hotlens.formats.nettrace.labels import LabelLists
from hotlens.formats.nettrace.losses import LossCounter
from hotlens.formats.nettrace.rows import Column, decode_rows, decode_stacks, most_rows
from hotlens.formats.nettrace.stack_ids import StackIds
from hotlens.formats.nettrace.threads import ThreadTable
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.events import Events, Rows, ticks_to_ns
from hotlens.model.app_events import NONE

Handler = Callable[[Events, Longs], None]
"""Takes events and their raw stacks. All handlers run on one thread, which is not the scanner's."""

_BATCH_BYTES = 2 * 2**20
_MOST_WAITING = 3
_LONGEST_TRACE_NS = 366 * 86_400 * 10**9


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
        self._stack_ids = StackIds(builder.raw_stacks)
        self._data = np.empty(_BATCH_BYTES, np.uint8)
        self._rows = np.empty((len(Column), most_rows(_BATCH_BYTES)), np.int64)
        self._behind = Behind(_MOST_WAITING)
        self._filled = self._row_count = 0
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
        if self._filled + len(body) > len(self._data):
            self._deliver()
        if len(body) > len(self._data):
            self._data = np.empty(len(body), np.uint8)
            self._rows = np.empty((len(Column), most_rows(len(body))), np.int64)
        start, self._filled = self._filled, self._filled + len(body)
        self._data[start : self._filled] = np.frombuffer(body, np.uint8)
        self._row_count, is_whole = decode_rows(
            self._data, start, self._filled, self._blocks.version, self._rows, self._row_count
        )
        return is_whole

    def _take_stacks(self, body: bytes) -> bool:
        first_id, addresses, lengths, is_whole = decode_stacks(
            _writable(body), self._blocks.header.pointer_size
        )
        if self._stack_ids.redefines(first_id):
            self._deliver()
        self._stack_ids.define(first_id, addresses, lengths)
        return is_whole

    def _take_metadata(self, body: bytes) -> bool:
        is_whole = True
        if self._blocks.version >= 6:
            definitions = headers.parse_metadata_v6(body)
        else:
            rows = np.empty((len(Column), most_rows(len(body))), np.int64)
            count, is_whole = decode_rows(_writable(body), 0, len(body), self._blocks.version, rows, 0)
            spans = rows[[Column.PAYLOAD_START, Column.PAYLOAD_SIZE], :count].T.tolist()
            definitions = [headers.parse_metadata_v4(body[start : start + size]) for start, size in spans]
        if any(metadata_id in self._types for metadata_id, _ in definitions):
            self._deliver()
        self._types.update(definitions)
        return is_whole

    def _take_sequence_point(self, body: bytes) -> None:
        self._deliver()
        self._stack_ids.forget()
        self._labels.forget()
        point = headers.parse_sequence_point(body, self._blocks.version)
        self._check_losses(point.last_numbers, threads_end=False)
        if point.ends_threads:
            self.threads.forget()
            self._losses.forget_threads()
        if point.ends_metadata:
            self._types.clear()

    def _check_losses(self, last_numbers: list[tuple[int, int]], threads_end: bool) -> None:
        if len(losers := self._losses.add_checkpoint(last_numbers, threads_end)):
            self.losses.add(np.full(len(losers), self._builder.duration_ns + 2), self.threads.find(losers))

    def _deliver(self) -> None:
        rows = self._rows[:, : self._row_count]
        self._filled = self._row_count = 0
        if rows.size == 0:
            return
        follows_gap = self._losses.add_events(rows[Column.CAPTURE_THREAD], rows[Column.SEQUENCE])
        header = self._blocks.header
        ticks = rows[Column.TICKS] - header.start_ticks
        plausible = np.abs(ticks / header.ticks_per_second) < _LONGEST_TRACE_NS / 1e9
        time_ns = np.maximum(ticks_to_ns(ticks, header.ticks_per_second), 0)
        thread, process = self.threads.resolve(rows[Column.THREAD])
        if follows_gap.any():
            self.losses.add(time_ns[follows_gap], thread[follows_gap])

        ids = Pairs()
        id_number = ids.intern(rows[Column.METADATA_ID], plausible.astype(np.int64))
        order = np.argsort(id_number.astype(np.uint16) if len(ids) < 2**16 else id_number, kind="stable")
        groups = np.split(order, np.cumsum(np.bincount(id_number))[:-1])
        jobs = []
        for metadata_id, is_plausible, chosen in zip(*ids.columns(), groups, strict=True):
            event_type = self._types.get(int(metadata_id))
            if event_type is None or not is_plausible:
                self.damaged_events += len(chosen)
                continue
            times = time_ns[chosen]
            self._builder.events += len(chosen)
            self._builder.duration_ns = max(self._builder.duration_ns, int(times.max()))
            handler = self._handler_of(event_type)
            if handler or is_application_event(event_type):
                start, size = rows[Column.PAYLOAD_START][chosen], rows[Column.PAYLOAD_SIZE][chosen]
                payloads = Payloads(self._data, start, size, np.full(len(chosen), header.pointer_size))
                version = np.full(len(chosen), event_type.version)
                if handler and self._labels:
                    labelled = self._labels.of(rows[Column.LABELS][chosen]).version
                    version = np.where(labelled == NONE, version, labelled)
                cpu = rows[Column.CPU][chosen].astype(np.int16)
                events = Events(payloads, version, times, process[chosen], thread[chosen], cpu)
                if handler:
                    jobs.append((handler, events, self._stack_ids.resolve(rows[Column.STACK_ID][chosen])))
                if not handler or is_task_event(event_type):
                    self._sources.add(event_type, events, rows[Column.LABELS][chosen])
        if jobs:
            self._behind.do(partial(_handle, jobs))
            self._data = np.empty_like(self._data)


def _handle(jobs: list[tuple[Handler, Events, Longs]]) -> None:
    for handler, events, raw_stacks in jobs:
        handler(events, raw_stacks)


def _writable(body: bytes) -> Bytes:
    return np.frombuffer(body, np.uint8).copy()
