"""Pairs start events with their stops. Where it is in doubt which belong together, neither is paired.

An activity id settles it. Without one, requests overlap and end on other threads, so a pair must be the
only one open among those with its name and first field, or be of a kind that always ends on its thread.
"""

import numpy as np

from hotlens.binary.columns import Bytes, Flags, Longs, expand_ranges
from hotlens.binary.layout import ABSENT, Field, Layout, Payloads
from hotlens.model.app_events import NONE, START, STOP, AppEvents, EventField, EventKind

_TEXTS = {"utf16z": Layout(text=Field.WIDE_TEXT), "utf8z": Layout(text=Field.NARROW_TEXT)}
_WIDTHS = {"i32": 4, "u32": 4, "hex32": 4, "i64": 8, "u64": 8, "hex64": 8, "guid": 16}
_FACTORS = np.random.default_rng(0).integers(-(2**63), 2**63, 4096, np.int64) | 1
_DIGESTED_BYTES = 2**20  # at a time


def pair_spans(events: AppEvents) -> None:
    """Fills in `partner`."""
    families: dict[tuple[str, str], list[int]] = {}
    for number, kind in enumerate(events.kinds):
        if kind.opcode in (START, STOP):
            families.setdefault((kind.provider, kind.span_name), []).append(number)
    family_of_kind = np.full(len(events.kinds), NONE, np.int32)
    for family, numbers in enumerate(families.values()):
        family_of_kind[numbers] = family
    family_of = family_of_kind[events.kind]
    rows = np.flatnonzero(family_of != NONE)
    rows = rows[np.argsort(family_of[rows], kind="stable")]
    bounds = np.searchsorted(family_of[rows], np.arange(len(families) + 1)).tolist()
    starts = np.array([kind.opcode == START for kind in events.kinds], np.bool_)
    for numbers, first, last in zip(families.values(), bounds, bounds[1:], strict=False):
        _pair_family(events, rows[first:last], starts, {_first_field(events.kinds[at]) for at in numbers})


def _pair_family(events: AppEvents, rows: Longs, starts: Flags, first_fields: set[EventField | None]) -> None:
    def nesting(chosen: Longs, *keys: Longs) -> _Nesting:
        return _Nesting(chosen, starts[events.kind[chosen]], (events.process[chosen].astype(np.int64), *keys))

    def link(pairs: tuple[Longs, Longs]) -> None:
        events.partner[pairs[0]], events.partner[pairs[1]] = pairs[1], pairs[0]

    tracked, rows = rows[events.activity[rows] != NONE], rows[events.activity[rows] == NONE]
    link(nesting(tracked, events.activity[tracked].astype(np.int64)).nested())

    shared = first_fields.pop() if len(first_fields) == 1 else None
    label, is_start = _first_values(events, rows, shared), starts[events.kind[rows]]
    if not np.isin(label[is_start], label[~is_start]).any():
        label[:] = 0  # a field that no stop repeats is no id
    on_threads = nesting(rows, label, events.thread[rows].astype(np.int64))
    link(on_threads.nested() if on_threads.is_balanced else nesting(rows, label).lone())


class _Nesting:
    """How many starts are open at each event, within each group of equal keys."""

    def __init__(self, rows: Longs, is_start: Flags, keys: tuple[Longs, ...]) -> None:
        order = np.lexsort(keys)
        self._rows, self._is_start = rows[order], is_start[order]
        is_first = np.ones(len(rows), np.bool_)
        is_first[1:] = np.diff(np.stack(keys)[:, order]).any(axis=0)
        self._group = group = np.cumsum(is_first) - 1
        step = np.where(self._is_start, 1, -1)
        depth = np.cumsum(step)
        depth -= (depth - step)[is_first][group]
        # A stop with nothing open began before the recording, and must not count.
        offset = group * (2 * len(rows) + 1)
        floor = np.minimum(np.minimum.accumulate(depth - offset) + offset, 0)
        is_stray = floor < np.where(is_first, 0, np.roll(floor, 1))
        self._level = np.where(is_stray, 0, depth - floor + ~self._is_start)
        # Only what was running when the recording began can stop without a start.
        first_start = rows[is_start].min(initial=2**62)
        self.is_balanced = not (self._rows[is_stray] > first_start).any()

    def nested(self) -> tuple[Longs, Longs]:
        """Each stop with the latest open start."""
        order = np.lexsort((self._level, self._group))
        return self._adjacent(order, np.ones(len(order), np.bool_))

    def lone(self) -> tuple[Longs, Longs]:
        """Only where no other start is open."""
        return self._adjacent(np.arange(len(self._rows)), self._level == 1)

    def _adjacent(self, order: Longs, allowed: Flags) -> tuple[Longs, Longs]:
        one, other = order[:-1], order[1:]
        fits = self._is_start[one] & ~self._is_start[other] & allowed[one]
        fits &= (self._group[one] == self._group[other]) & (self._level[one] == self._level[other])
        return self._rows[one[fits]], self._rows[other[fits]]


def _first_field(kind: EventKind) -> EventField | None:
    return kind.layouts[0][0] if kind.layouts and kind.layouts[0] else None


def _first_values(events: AppEvents, rows: Longs, field: EventField | None) -> Longs:
    start, size = events.start[rows], events.size[rows].astype(np.int64)
    if field and field.type in _TEXTS:
        spans = _TEXTS[field.type].read(Payloads(events.payloads, start, size, size)).numbers("text")
        return digests(events.payloads, start, np.where(spans == ABSENT, 0, spans & 0xFFFFFF))
    return digests(events.payloads, start, np.minimum(size, _WIDTHS.get(field.type, 0) if field else 0))


def digests(data: Bytes, start: Longs, size: Longs) -> Longs:
    """Equal for equal runs of bytes, and otherwise almost surely not."""
    found, ends = np.zeros(len(start), np.int64), np.cumsum(size)
    bounds = np.flatnonzero(np.diff(ends // _DIGESTED_BYTES)) + 1
    for rows in np.split(np.arange(len(start)), bounds):
        within = expand_ranges(np.zeros(len(rows), np.int64), size[rows])
        values = data[within + np.repeat(start[rows], size[rows])].astype(np.int64) + 1
        running = np.append(0, np.cumsum(values * _FACTORS[within % len(_FACTORS)]))
        found[rows] = np.diff(running[np.cumsum(size[rows])], prepend=0)
    return found
