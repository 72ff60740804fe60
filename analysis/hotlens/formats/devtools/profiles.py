"""Puts together the CPU profiles in a trace.

V8 streams one as a `Profile` event on the sampled thread, and `ProfileChunk` events with the same id on its
own thread. Each chunk has new nodes and samples, and each sample the time since the one before. Old versions
of Chrome, and the panel's recordings of Node, hold a whole .cpuprofile in one `CpuProfile` event.
Sources: V8's profile-generator.cc, and SamplesHandler.ts in devtools-frontend.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
import numpy as np

from hotlens.binary.columns import Indexes, Longs, expand_ranges
from hotlens.formats.devtools.events import LATEST_US, Event, ThreadKey
from hotlens.runtimes.v8.profiles.documents import decoded
from hotlens.runtimes.v8.profiles.nodes import Nodes
from hotlens.runtimes.v8.profiles.records import Node

_HEAD, _CHUNK, _WHOLE = "Profile", "ProfileChunk", "CpuProfile"
PROFILE_EVENTS = frozenset({_HEAD, _CHUNK, _WHOLE})

_MOST_AT_ONCE = 500_000  # samples; the work on each takes some 200 bytes
_OF_THE_PAGE = ("Inspector", "SelfProfiling")  # started by console.profile() or by `new Profiler()`


class _Samples(msgspec.Struct, gc=False, rename="camel"):
    samples: list[int] | None = None
    time_deltas: list[float] | None = None
    lines: list[int] | None = None
    columns: list[int] | None = None


class _CpuProfile(_Samples, gc=False, rename="camel"):
    nodes: list[Node] | None = None
    start_time: float | None = None
    end_time: float | None = None


class _Data(_Samples, gc=False, rename="camel"):
    """A chunk has its deltas and places beside its profile."""

    cpu_profile: _CpuProfile | None = None
    end_time: Any = msgspec.UNSET
    source: Any = None


class _Arguments(msgspec.Struct, gc=False):
    data: _Data | None = None


_ARGUMENTS = msgspec.json.Decoder(_Arguments | None, strict=False)


class Stretch(NamedTuple):
    """Some of a profile's samples, in time order."""

    node: Longs  # a row, or -1
    time_us: np.ndarray
    line: Indexes  # that was running, from 1; 0 if unknown
    column: Indexes


class Profile:
    """`add` its events, whose order in the file need not be that of their times, and then `finish`."""

    def __init__(self, pid: int | str | None) -> None:
        self.thread: ThreadKey = pid, None
        self.nodes = Nodes()
        self.start_us = self.first_us = self.last_us = 0.0  # the last two of its samples
        self.end_us: float | None = None
        self.has_head = self.is_of_the_page = False
        self._ids, self._lines, self._columns, self._deltas = array("i"), array("i"), array("i"), array("f")
        self._chunk_us, self._chunk_size = array("d"), array("q")

    @property
    def count(self) -> int:
        return len(self._ids)

    def overlaps(self, other: "Profile") -> bool:
        return self.first_us <= other.last_us and other.first_us <= self.last_us

    def add(self, event: Event) -> None:
        arguments = decoded(_ARGUMENTS, bytes(event.args))
        data = (arguments and arguments.data) or _Data()
        profile = data.cpu_profile or _CpuProfile()
        # The times in `data` are on V8's clock, which may differ from that of the events.
        if event.name != _CHUNK:
            self.has_head, self.thread, self.start_us = True, event.thread, event.ts
        if event.name == _WHOLE:
            if profile.start_time is None:
                raise ValueError
            self.start_us, self.end_us = profile.start_time, profile.end_time or None
        elif data.end_time is not msgspec.UNSET:
            self.end_us = event.ts
        self.is_of_the_page |= data.source in _OF_THE_PAGE
        self.nodes.extend(profile.nodes or ())
        self._add_samples(data, profile, event.ts)

    def _add_samples(self, data: _Samples, profile: _Samples, time_us: float) -> None:
        ids = array("i", data.samples or profile.samples or ())
        lines = array("i", data.lines or profile.lines or ())
        columns = array("i", data.columns or profile.columns or ())
        deltas = array("f", data.time_deltas or profile.time_deltas or ())
        if len(ids) != len(deltas) or not sum(map(abs, deltas)) < LATEST_US:
            raise ValueError
        zeros = array("i", [0]) * len(ids)
        self._ids += ids
        self._deltas += deltas
        self._lines += lines if len(lines) == len(ids) else zeros
        self._columns += columns if len(columns) == len(ids) else zeros
        self._chunk_us.append(time_us)
        self._chunk_size.append(len(ids))

    def finish(self) -> None:
        """There must be a sample."""
        if (np.diff(self._chunk_us) < 0).any():
            size, by_time = np.array(self._chunk_size), np.argsort(self._chunk_us, kind="stable")
            rows = expand_ranges((np.cumsum(size) - size)[by_time], size[by_time])
            for column in map(np.asarray, (self._ids, self._lines, self._columns, self._deltas)):
                column[:] = column[rows]
        if not self.has_head:  # a chunk is written soon after its last sample
            self.start_us = max(self._chunk_us) - float(np.sum(self._deltas, dtype=np.float64))
        bounds = [(float(time_us.min()), float(time_us.max())) for _, time_us in self._times()]
        self.first_us, self.last_us = min(bounds)[0], max(last for _, last in bounds)

    def stretches(self) -> Iterator[Stretch]:
        for rows, time_us in self._times():
            order = np.argsort(time_us, kind="stable")
            ids, line, column = (
                np.asarray(each)[rows][order] for each in (self._ids, self._lines, self._columns)
            )
            yield Stretch(self.nodes.rows_of(ids), time_us[order], line, column)

    def _times(self) -> Iterator[tuple[slice, np.ndarray]]:
        """A stretch at a time. Where it can, one ends outside scripts, so that no task is divided."""
        first, reached_us = 0, self.start_us
        while first < self.count:
            end = first + _MOST_AT_ONCE
            if end < self.count:
                late = np.asarray(self._lines)[end - _MOST_AT_ONCE // 2 : end]
                end -= int(np.argmax(late[::-1] == 0))
            time_us = reached_us + np.cumsum(np.asarray(self._deltas)[first:end], dtype=np.float64)
            yield slice(first, end), time_us
            first, reached_us = end, float(time_us[-1])


class Profiles:
    def __init__(self) -> None:
        self._all: list[Profile] = []
        self._latest: dict[object, Profile] = {}

    def add(self, event: Event) -> None:
        profile = self._latest.get(event.identity)
        # An id can be an address, which a later profile may get again.
        if profile is None or (profile.has_head and event.name != _CHUNK):
            profile = self._latest[event.identity] = Profile(event.pid)
            self._all.append(profile)
        profile.add(event)

    def take(self) -> list[Profile]:
        """By start. Where several sampled a thread at the same time, the recording's own is kept."""
        found, self._all, self._latest = [each for each in self._all if each.count], [], {}
        kept: dict[ThreadKey, list[Profile]] = defaultdict(list)
        for profile in sorted(found, key=lambda each: (each.is_of_the_page, -each.count)):
            profile.finish()
            others = kept[profile.thread]
            if not profile.has_head or not any(map(profile.overlaps, others)):
                others.append(profile)
        return sorted((each for own in kept.values() for each in own), key=lambda each: each.start_us)
