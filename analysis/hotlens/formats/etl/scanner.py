"""Streams a file's records to the decoders that asked for them, a batch of one kind at a time.

Three threads overlap: one reads and unzips, one decompresses, frames and sorts, and the caller's decodes.
"""

import struct
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Indexes, Longs
from hotlens.binary.grouping import grouped
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.layout import Layout, Payloads
from hotlens.binary.layout import Records as Fields
from hotlens.binary.pairs import Pairs
from hotlens.binary.two_cores import read_ahead
from hotlens.errors import TraceError
from hotlens.formats.etl import framing
from hotlens.formats.etl.buffers import Batch, BufferStream
from hotlens.formats.etl.framing import Column
from hotlens.formats.etl.header import Clock, LogHeader
from hotlens.formats.etl.records import KERNEL, NO_ID, Kind, Records
from hotlens.formats.etl.sightings import Sightings
from hotlens.ingest.recording import ByteSource

Handler = Callable[[Records], None]

_LONGEST_SECONDS = 400 * 24 * 3600  # a time stamp further than this from the start is damaged
_MOST_KINDS = 2**18

# Tools that rewrite a trace may give a kernel record its class's GUID in place of a hook.
_GROUP_OF_CLASS = {
    uuid.UUID("3d6fa8d4-fe05-11d0-9dda-00c04fd7ba7c"): 0x01,
    uuid.UUID("3d6fa8d3-fe05-11d0-9dda-00c04fd7ba7c"): 0x02,
    uuid.UUID("3d6fa8d0-fe05-11d0-9dda-00c04fd7ba7c"): 0x03,
    uuid.UUID("90cbdc39-4a3e-11d1-84f4-0000f80464e3"): 0x04,
    uuid.UUID("3d6fa8d1-fe05-11d0-9dda-00c04fd7ba7c"): 0x05,
    uuid.UUID("ce1dbfb4-137e-4da6-87b0-3f59aa102cbc"): 0x0F,
    uuid.UUID("2cb15d1d-5fc1-11d2-abe1-00a0c911f518"): 0x14,
    uuid.UUID("def2fe46-7bd6-4b80-bd94-f57fe20d0ce3"): 0x18,
}


class Landmark(NamedTuple):
    """One record, by which a file is recognised inside a merged one."""

    kind: Kind
    ticks: int


@dataclass(frozen=True)
class _Framed:
    """Valid until the next batch is framed."""

    batch: Batch
    found: Indexes  # the Columns of each record
    ticks: Longs
    ids: Longs
    rows_of_kind: list[tuple[Kind, Indexes]]
    damaged_buffers: int


@dataclass(frozen=True)
class _Sorted:
    """What a batch has for the decoders."""

    records: list[Records]
    sightings: tuple[Longs, Longs, Longs]
    last_ns: int
    damaged_records: int


class Scanner:
    def __init__(self) -> None:
        self.counts: dict[Kind, int] = {}
        """Of every record, wanted or not."""
        self.last_ns = 0
        self.damaged_buffers = 0
        self.damaged_records = 0
        """Decoders add those that are too short to read."""
        self.is_cut = False
        self.sightings = Sightings()
        self.unseen_landmarks: set[Landmark] = set()
        self._subscriptions: list[tuple[Callable[[Kind], bool], Handler]] = []
        self._handlers: dict[Kind, list[Handler]] = {}
        self._kinds: list[Kind] = []
        self._turns: list[int] = []
        self._scratch = _room_for(0)
        self._provider_numbers, self._kind_numbers = Pairs(), Pairs()

    def subscribe(self, wants: Callable[[Kind], bool], handler: Handler) -> None:
        """Call before the first scan. `wants` is asked once for each kind that the trace has."""
        self._subscriptions.append((wants, handler))

    def whole(self, records: Records, layout: Layout, last_needed: str) -> tuple[Records, Fields]:
        """The records that reach this field, and their fields. The others are counted as damaged."""
        fields = layout.read(records.payloads)
        whole = records.where(fields.has(last_needed))
        self.damaged_records += len(records) - len(whole)
        return whole, fields if whole is records else layout.read(whole.payloads)

    def scan(self, source: ByteSource, header: LogHeader, clock: Clock) -> None:
        stream = BufferStream(source, header)
        with (
            closing(read_ahead(stream.batches())) as batches,
            closing(read_ahead(self._sort(self._frame(batch), clock) for batch in batches)) as ready,
        ):
            for each in ready:
                self._hand_out(each)
        self.damaged_buffers += stream.damaged
        self.is_cut |= stream.is_cut

    def close(self) -> None:
        """Lets go of the decoders, which refer to the scanner, so that they are freed once they are done."""
        del self._subscriptions, self._handlers, self._scratch

    def landmark(self, source: ByteSource, header: LogHeader) -> Landmark | None:
        """An early record of the file that is not about its session."""
        batches: Iterator[Batch] = BufferStream(source, header).batches(batch_bytes=1)
        for framed in map(self._frame, batches):
            for kind, rows in framed.rows_of_kind:
                if kind.provider != KERNEL or 0xFF < kind.id < framing.UNREAD:
                    return Landmark(kind, int(framed.ticks[rows[0]]))
        return None

    def _frame(self, batch: Batch) -> _Framed:
        damaged = batch.unpack()
        words, reached, count, lacks_room = batch.data.view(np.int64), batch.start.copy(), 0, True
        if len(words) > len(self._scratch[0]):
            self._scratch = _room_for(len(words) + len(words) // 8)
        found, kind, ticks, ids = self._scratch
        while lacks_room:
            tables = self._provider_numbers.make_room(1), self._kind_numbers.make_room(1)
            count, lacks_room = framing.index_records(
                words, reached, batch.end, *tables, found, kind, ticks, ids, count
            )
        self._name_new_kinds()
        damaged += int((reached != batch.end)[: -1 if batch.is_cut else None].sum())
        rows, bounds = grouped(kind[:count])
        rows_of_kind = [
            (self._kinds[number], rows[bounds[number] : bounds[number + 1]])
            for number in sorted(np.flatnonzero(np.diff(bounds)).tolist(), key=self._turns.__getitem__)
        ]
        return _Framed(batch, found, ticks[:count], ids[:count], rows_of_kind, damaged)

    def _name_new_kinds(self) -> None:
        if len(self._kind_numbers) > _MOST_KINDS:
            raise TraceError("it has far more kinds of event than any real trace")
        for number in range(len(self._kinds), len(self._kind_numbers)):
            provider, event = self._kind_numbers[number]
            # Hooks are handed out first and in their own order, the other kinds as they were found.
            self._turns.append(event - framing.CLASSIC if provider == framing.NO_PROVIDER else number)
            self._kinds.append(self._kind(provider, event % framing.CLASSIC))

    def _kind(self, provider: int, event: int) -> Kind:
        if provider == framing.NO_PROVIDER:
            return Kind(KERNEL, event)
        guid = uuid.UUID(bytes_le=struct.pack("<2q", *self._provider_numbers[provider]))
        group = _GROUP_OF_CLASS.get(guid)
        return Kind(guid, event) if group is None else Kind(KERNEL, group << 8 | event & 0xFF)

    def _sort(self, framed: _Framed, clock: Clock) -> _Sorted:
        """Runs ahead of the decoders, so it changes nothing that they use."""
        self.damaged_buffers += framed.damaged_buffers
        reach = min(_LONGEST_SECONDS * clock.ticks_per_second, 2**61)
        is_sound = (framed.ticks > clock.origin_ticks - reach) & (framed.ticks < clock.origin_ticks + reach)
        records, damaged, are_all_sound = [], 0, is_sound.all()
        ticks = framed.ticks if are_all_sound else np.where(is_sound, framed.ticks, clock.origin_ticks)
        time_ns = clock.to_ns(ticks)
        for kind, rows in framed.rows_of_kind:
            self.counts[kind] = self.counts.get(kind, 0) + len(rows)
            self.unseen_landmarks -= {
                mark
                for mark in self.unseen_landmarks
                if mark.kind == kind and mark.ticks in framed.ticks[rows]
            }
            if kind not in self._handlers:
                self._handlers[kind] = [handler for wants, handler in self._subscriptions if wants(kind)]
            if self._handlers[kind] and kind != (KERNEL, framing.UNREAD):
                sound = rows if are_all_sound else rows[is_sound[rows]]
                damaged += len(rows) - len(sound)
                records.append(_records(kind, framed, sound, time_ns, clock))
        has_ids = np.flatnonzero(is_sound & (framed.ids != -1))
        ids = framed.ids[has_ids]
        return _Sorted(records, (ids >> 32, ids, time_ns[has_ids]), int(time_ns.max(initial=0)), damaged)

    def _hand_out(self, batch: _Sorted) -> None:
        self.last_ns = max(self.last_ns, batch.last_ns)
        self.damaged_records += batch.damaged_records
        self.sightings.add(*batch.sightings)
        for records in batch.records:
            for handler in self._handlers[records.kind]:
                handler(records)


def _room_for(records: int) -> tuple[Indexes, Indexes, Longs, Longs]:
    return (
        np.empty((records, len(Column)), np.int32),
        np.empty(records, np.int32),
        np.empty(records, np.int64),
        np.empty(records, np.int64),
    )


def _records(kind: Kind, framed: _Framed, rows: Indexes, time_ns: Longs, clock: Clock) -> Records:
    table = np.empty((9, len(rows)), np.int64)
    _gather(rows, framed.found, time_ns, framed.ids, framed.batch.cpu, table)
    start, size, pointer_size, place, version, time_ns, cpu, pid, tid = table
    payloads = Payloads(framed.batch.data, start, size, pointer_size)
    return Records(kind, payloads, place, version, time_ns, cpu, pid, tid, clock.to_ns)


@lean_kernel
def _gather(rows: Indexes, found: Indexes, time_ns: Longs, ids: Longs, cpu: Longs, table: Longs) -> None:
    for at in range(len(rows)):
        row = rows[at]
        table[0, at] = found[row, Column.PAYLOAD_START.value]
        table[1, at] = found[row, Column.PAYLOAD_SIZE.value]
        table[2, at] = found[row, Column.POINTER_SIZE.value]
        table[3, at] = found[row, Column.PLACE.value]
        table[4, at] = found[row, Column.VERSION.value]
        table[5, at] = time_ns[row]
        table[6, at] = cpu[found[row, Column.BUFFER.value]]
        table[7, at] = max(ids[row] >> 32, NO_ID)
        table[8, at] = max(ids[row] << 32 >> 32, NO_ID)
