"""The JIT's IL-to-native maps, which tell what part of a method an address is in.

A map names its method but not which of its compiled bodies, and the version number in it has changed
meaning between runtimes. What holds in all of them is the order on the writing thread: a map comes
right after the event of a body that is loaded, and right before that of one in the closing rundown.
"""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Indexes, Longs, expand_ranges
from hotlens.binary.layout import Field, Layout
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.events import Events, Rows
from hotlens.model.trace import OR_LATER
from hotlens.runtimes.clr import layouts
from hotlens.runtimes.clr.layouts import Provider

MAP_EVENTS = {(Provider.RUNTIME, 190): -1, (Provider.RUNDOWN, 149): -1, (Provider.RUNDOWN, 150): 1}
"""With the side on which the event of the map's body lies."""

# Then `count` IL offsets, and as many native ones. Negative IL offsets mark prologs, epilogs and glue.
_HEAD = Layout(method_id=Field.U64, version=Field.U64, extent=Field.U8, count=Field.U16)
_HEAD_BYTES = 19
_GLUE = -1  # blocks that the JIT adds, such as an allocation's: they count to the code before them
_LONGEST_MAP = 7000  # the runtime cuts a map here


class IlMaps:
    def __init__(self) -> None:
        self._bodies = Rows(6)
        self._maps = Rows(6)
        self._entries = bytearray()

    def add_bodies(self, events: Events) -> None:
        records = layouts.METHOD_HEAD.read(events.payloads)
        columns = map(records.numbers, ("method_id", "start", "size", "token"))
        self._bodies.add(events.time_ns, events.thread, *columns)

    def add_maps(self, side: int, events: Events) -> None:
        payloads, head = events.payloads, _HEAD.read(events.payloads)
        count = head.numbers("count")
        kept = (count > 0) & (count < _LONGEST_MAP) & (_HEAD_BYTES + 8 * count <= payloads.size)
        kept &= head.numbers("extent") == 0
        count = count[kept]
        first = len(self._entries) // 4 + np.cumsum(2 * count) - 2 * count
        self._entries += payloads.data[expand_ranges(payloads.start[kept] + _HEAD_BYTES, 8 * count)].data
        columns = events.time_ns, events.thread, head.numbers("method_id")
        self._maps.add(*(column[kept] for column in columns), np.full(len(count), side), first, count)

    def offsets_of(self, builder: TraceBuilder) -> Indexes | None:
        """For each frame of the named stacks its IL offset, or UNKNOWN. None without any map.

        Those that the builder has already, from inline trees, stand."""
        frames = builder.frames
        if not self._entries or len(frames.function) == 0:
            return builder.il_offsets
        maps, entries = self._by_body(), np.frombuffer(self._entries, "<i4")
        native = frames.offset - _are_return_addresses(builder)

        is_managed = np.array([bool(function.clr_methods) for function in builder.functions], np.bool_)
        rows = np.flatnonzero(is_managed[frames.function] & (frames.offset != UNKNOWN))
        start = frames.address - frames.offset
        rows = rows[np.lexsort((frames.body[rows], frames.function[rows], start[rows]))]
        differs = np.diff(np.stack([start[rows], frames.function[rows], frames.body[rows]])).any(axis=0)
        offsets = np.full(len(frames.function), UNKNOWN, np.int32)
        for group in np.split(rows, np.flatnonzero(differs) + 1) if len(rows) else ():
            method = builder.functions[frames.function[group[0]]].clr_methods[frames.body[group[0]]]
            if found := maps.get((int(start[group[0]]), method.token)):
                first, count, size = found
                il, at = entries[first : first + 2 * count].reshape(2, count)
                if at.min() >= 0 and at.max() <= size:
                    offsets[group] = _look_up(il, at, native[group])
        told = builder.il_offsets
        return offsets if told is None else np.where(told == UNKNOWN, offsets, told)

    def _by_body(self) -> dict[tuple[int, int], tuple[int, int, int]]:
        """By start address and token: where the map's entries are, how many, and the body's size."""
        body_ns, body_thread, body_id, start, size, token = self._bodies.by_time()
        map_ns, map_thread, map_id, side, first, count = self._maps.by_time()
        # At equal times, a map stays on its own side of a body.
        rank = np.append(np.zeros(len(body_ns), np.int64), -side)
        order = np.lexsort((rank, np.append(body_ns, map_ns), np.append(body_thread, map_thread)))
        place = np.argsort(order)[len(body_ns) :]
        neighbour = np.append(order, len(order))[place + side]
        maps = np.flatnonzero(neighbour < len(body_ns))
        maps = maps[
            (body_id[neighbour[maps]] == map_id[maps]) & (body_thread[neighbour[maps]] == map_thread[maps])
        ]
        bodies = neighbour[maps]
        keys = zip(start[bodies].tolist(), token[bodies].tolist(), strict=True)
        values = zip(first[maps].tolist(), count[maps].tolist(), size[bodies].tolist(), strict=True)
        return dict(zip(keys, values, strict=True))


def _are_return_addresses(builder: TraceBuilder) -> Flags:
    """All frames but those in which threads were caught running. Such an address lies past its call."""
    stacks, count = builder.stacks, len(builder.frames.function)
    leaves = {
        metric.id: np.bincount(stacks.frame[metric.stack], minlength=count)
        for metric in builder.metrics
        if metric.id == "cpu" or metric.id == builder.metrics[0].part_of
    }
    found = np.append(2 * leaves.get("cpu", np.zeros(count)) <= leaves.get("wall", 0), False)
    found[stacks.frame[stacks.parent[1:]]] = True
    return found[:-1]


def _look_up(il: Indexes, at: Indexes, native: Longs) -> Indexes:
    """The JIT starts an entry only where the IL stack is empty, so in a release build one entry may
    cover several statements. Where code runs straight on, its IL is taken to be spread evenly."""
    order = np.lexsort((il, at))  # of entries at one address, all but the last have no code
    order = order[(il[order] != _GLUE) | (order == order[0])]
    il, at = np.maximum(il[order], UNKNOWN).astype(np.int64), at[order].astype(np.int64)
    entry = np.searchsorted(at, native, "right") - 1
    following = np.minimum(entry + 1, len(il) - 1)
    following = np.searchsorted(at, at[following], "right") - 1
    rank = np.searchsorted(np.unique(il), il)
    runs_on = (il[entry] != UNKNOWN) & (rank[following] == rank[entry] + 1)
    step = (il[following] - il[entry]) * (native - at[entry]) // np.maximum(at[following] - at[entry], 1)
    is_last = (il[entry] != UNKNOWN) & (il[entry] == il.max())
    offsets: Indexes = np.where(entry < 0, UNKNOWN, il[entry] + step * runs_on | OR_LATER * is_last).astype(
        np.int32
    )
    return offsets
