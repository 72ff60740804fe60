"""What a page tells of itself, as application events: User Timing's marks and measures, `console.time` and
`console.timeStamp`. Sources: UserTimingsHandler.ts and ExtensionTraceDataHandler.ts in devtools-frontend.
"""

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hotlens.formats.devtools.events import LATEST_US, Event, ThreadKey
from hotlens.formats.devtools.places import Places
from hotlens.model.app_events import NONE, START, STOP, AppEvents, EventField, EventKind

_PROVIDERS = {
    "blink.user_timing": "performance",
    "node.perf.usertiming": "performance",
    "blink.console": "console",
    "node.console": "console",
}
_TIME_STAMP = "TimeStamp"
_BEGINS, _ENDS, _EMPTY_SPAN = ("b", "S"), ("e", "F"), "n"
_POINT = 0
_SUFFIXES = {_POINT: "", START: "/Start", STOP: "/Stop"}
_FIELDS = ("detail", "track", "trackGroup")


class _Timing(NamedTuple):
    provider: str
    name: str
    thread: ThreadKey
    start_us: float | None  # None if it is not in the trace
    end_us: float | None
    fields: dict[str, str]
    is_span: bool = True


@functools.lru_cache(1024)
def _provider(categories: str) -> str | None:
    return next(filter(None, map(_PROVIDERS.get, categories.split(","))), None)


def is_timing(event: Event) -> bool:
    return _provider(event.cat) is not None or event.name == _TIME_STAMP


class Timings:
    def __init__(self) -> None:
        self._whole: list[_Timing] = []
        self._halves: dict[object, list[_Timing]] = defaultdict(list)
        self._stamps: dict[tuple[ThreadKey, str], float] = {}

    def add(self, event: Event) -> None:
        provider, arguments = _provider(event.cat), event.arguments()
        told = arguments | event.data()
        fields = {key: str(told[key]).replace("\0", "") for key in _FIELDS if told.get(key)}
        timing = _Timing(provider or "console", event.name, event.thread, event.ts, event.ts, fields)
        if provider is None:
            self._add_stamp(timing._replace(name=str(told.get("name") or told.get("message") or "")), told)
        elif event.ph in _BEGINS or event.ph in _ENDS:
            half = timing._replace(end_us=None) if event.ph in _BEGINS else timing._replace(start_us=None)
            self._halves[provider, event.name, event.identity].append(half)
        elif event.ph in (_EMPTY_SPAN, "X"):
            self._whole.append(timing._replace(end_us=event.ts + max(event.dur or 0, 0)))
        elif provider == "performance":  # the console's other events are messages
            # The steps of loading a page are in the same category.
            provider = "navigation" if "frame" in arguments else provider
            self._whole.append(timing._replace(provider=provider, end_us=None, is_span=False))

    def _add_stamp(self, stamp: _Timing, told: dict[str, object]) -> None:
        """Its start and end, if it has them, are times or the names of earlier stamps."""

        def moment(value: object) -> float | None:
            if isinstance(value, int | float):
                return value if 0 <= value < LATEST_US else None
            return self._stamps.get((stamp.thread, str(value)))

        assert stamp.start_us is not None
        start_us = moment(told["start"]) if "start" in told else None
        end_us = moment(told["end"]) if "end" in told else stamp.start_us
        self._stamps[stamp.thread, stamp.name] = stamp.start_us
        if start_us is not None and end_us is not None and start_us <= end_us:
            self._whole.append(stamp._replace(start_us=start_us, end_us=end_us))
        else:
            self._whole.append(stamp._replace(end_us=None, is_span=False))

    def moments(self) -> list[float]:
        return [time for each in self._all() for time in (each.start_us, each.end_us) if time is not None]

    def _all(self) -> Iterator[_Timing]:
        yield from self._whole
        for halves in self._halves.values():
            begun: list[_Timing] = []
            for half in sorted(halves, key=lambda each: each.start_us or each.end_us or 0):
                if half.start_us is not None:
                    begun.append(half)
                elif begun:
                    yield begun.pop()._replace(end_us=half.end_us)
                else:
                    yield half
            yield from begun

    def app_events(self, places: Places) -> AppEvents | None:
        """No time is below 0, so a measure that starts before the recording is a stop that tells its
        length."""
        kinds: dict[EventKind, int] = {}
        times_us: list[float] = []
        rows: list[list[int]] = []  # kind, thread, partner, and the payload's start and size
        payloads = bytearray()
        for timing in self._all():
            fields = timing.fields
            if (
                timing.start_us is not None
                and timing.end_us is not None
                and timing.start_us < places.origin_us
            ):
                fields = {"durationMs": f"{(timing.end_us - timing.start_us) / 1000:.3f}", **fields}
            layouts = (tuple(EventField(name, "utf8z") for name in fields),)
            payload = "".join(f"{value}\0" for value in fields.values()).encode()
            first = len(rows)
            for opcode, time_us in (
                (START if timing.is_span else _POINT, timing.start_us),
                (STOP, timing.end_us),
            ):
                if time_us is not None and time_us >= places.origin_us:
                    kind = EventKind(
                        timing.provider, timing.name + _SUFFIXES[opcode], 0, None, opcode, layouts
                    )
                    number, thread = kinds.setdefault(kind, len(kinds)), places.thread(timing.thread)
                    rows.append([number, thread, NONE, len(payloads), len(payload)])
                    times_us.append(time_us)
            if len(rows) == first + 2:
                rows[first][2], rows[first + 1][2] = first + 1, first
            payloads += payload
        if not rows:
            return None
        order = np.argsort(times_us, kind="stable")
        kind_of, thread_of, partner, start, size = np.array(rows, np.int64)[order].T
        return AppEvents(
            kinds=tuple(kinds),
            time_ns=places.times(times_us)[order],
            kind=kind_of.astype(np.int32),
            process=places.processes(thread_of),
            thread=thread_of.astype(np.int32),
            activity=np.full(len(rows), NONE, np.int32),
            partner=np.append(np.argsort(order), NONE)[partner].astype(np.int32),
            start=start.copy(),
            size=size.astype(np.int32),
            payloads=np.frombuffer(payloads, np.uint8),
            activity_ids=np.empty(0, np.uint8),
            undescribed=0,
        )
