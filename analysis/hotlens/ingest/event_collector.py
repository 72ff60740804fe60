"""Collects application events, a batch of one kind at a time, without looking into any of them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

import numpy as np

from hotlens.binary.columns import Bytes, Indexes, Longs, expand_ranges
from hotlens.binary.layout import Payloads
from hotlens.binary.pairs import Pairs
from hotlens.binary.table import Table
from hotlens.ingest.spans import pair_spans
from hotlens.model.app_events import NONE, AppEvents, EventKind

Placer = Callable[[Indexes, Indexes, Longs], tuple[Indexes, Indexes]]
"""From the process and thread columns as they were added, and the times, the builder's rows."""

_MOST_TASK_EVENTS = 1000
"""More would bury the application's own. Either way they are read as awaits."""


class AppEventLog:
    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._payloads: dict[int, bytearray] = defaultdict(bytearray)
        self._activities = Pairs()
        self._task_keys: set[Hashable] = set()
        self._task_events = 0
        narrow = dict.fromkeys(("key", "process", "thread", "activity", "size"), np.int32)
        self._rows = Table(time_ns=np.int64, start=np.int64, **narrow)

    def takes_task_events(self, count: int) -> bool:
        """Ask before adding some. Once there are too many, those taken before are left out too."""
        self._task_events += count
        return self._task_events <= _MOST_TASK_EVENTS

    def add(
        self,
        key: Hashable,
        payloads: Payloads,
        time_ns: Longs,
        process: Longs,
        thread: Longs,
        activity: Longs,
        is_about_tasks: bool = False,
    ) -> None:
        """`key` stands for the kind, which may be described only later. `activity` is from `guids_at`."""
        number, size = self._numbers.setdefault(key, len(self._numbers)), payloads.size
        if is_about_tasks:
            self._task_keys.add(key)
        start = len(self._payloads[number]) + np.cumsum(size) - size
        self._payloads[number] += payloads.data[expand_ranges(payloads.start, size)].data
        has_activity, activities = activity.any(axis=1), np.full(len(size), NONE)
        activities[has_activity] = self._activities.intern(*activity[has_activity].T.copy())
        self._rows.add(
            time_ns=np.maximum(time_ns, 0),
            start=start,
            key=np.full(len(size), number),
            process=process,
            thread=thread,
            activity=activities,
            size=size,
        )

    def finish(
        self, describe: Callable[..., EventKind | None], place: Placer | None = None
    ) -> AppEvents | None:
        """Call once. `describe` is given each key."""
        if not self._numbers:
            return None
        kinds: dict[EventKind, int] = {}
        kind_of_key, base, data = np.full(len(self._numbers), NONE, np.int32), [], bytearray()
        left_out = () if self.takes_task_events(0) else self._task_keys
        for key, number in self._numbers.items():
            base.append(len(data))
            payloads = self._payloads.pop(number)
            if key not in left_out and (described := describe(key)):
                kind_of_key[number] = kinds.setdefault(described, len(kinds))
                data += payloads
        keys, time_ns = self._rows.take("key"), self._rows.take("time_ns")
        order = np.flatnonzero(kind_of_key[keys] != NONE)
        undescribed = (
            len(keys) - len(order) - int(np.isin(keys, [self._numbers[key] for key in left_out]).sum())
        )
        order = order[np.argsort(time_ns[order], kind="stable")]
        keys, time_ns = keys[order], time_ns[order]
        process, thread, activity, size, start = (
            self._rows.take(name)[order] for name in ("process", "thread", "activity", "size", "start")
        )
        if place:
            process, thread = place(process, thread, time_ns)
        events = AppEvents(
            tuple(kinds),
            time_ns,
            kind_of_key[keys],
            process,
            thread,
            activity,
            np.full(len(order), NONE, np.int32),
            start + np.array(base)[keys],
            size,
            np.frombuffer(data, np.uint8),
            np.stack(self._activities.columns(), axis=1).astype("<i8").view(np.uint8).reshape(-1),
            undescribed,
        )
        pair_spans(events)
        return events


def guids_at(data: Bytes, places: Longs) -> Longs:
    """Each as two numbers, which are zeros where the place is negative."""
    guids = np.zeros((len(places), 2), np.int64)
    guids[places >= 0] = data[places[places >= 0, None] + np.arange(16)].view("<i8")
    return guids


def equal_rows(*columns: Longs) -> Iterator[Longs]:
    """The rows that agree in all columns, group by group."""
    if all((column == column[:1]).all() for column in columns):
        yield from [np.arange(len(columns[0]))] if len(columns[0]) else []
        return
    order = np.lexsort(columns)
    yield from np.split(order, np.flatnonzero(np.diff(np.stack(columns)[:, order]).any(axis=0)) + 1)
