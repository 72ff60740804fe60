"""The Trace: all that is known of one recording. Times are nanoseconds from its start."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Indexes, Longs
from hotlens.model.app_events import AppEvents
from hotlens.model.code import Module
from hotlens.model.event_loop import LoopStretches
from hotlens.model.function_table import FunctionTable
from hotlens.model.gc import GcLog
from hotlens.model.io import IoLog
from hotlens.model.metrics import MetricKind, kind_of
from hotlens.model.notes import Note
from hotlens.model.pool import PoolLog
from hotlens.model.requests import OutgoingCalls, Requests, Segments
from hotlens.model.schedule import Schedule
from hotlens.model.stacks import CallTree, Frames, LineTicks, Stacks
from hotlens.model.startup import StartupLog

IDLE_PID = 0

OR_LATER = 2**30
"""Added to an IL offset if the code may be anywhere from there to its method's end."""


class Extent(StrEnum):
    """How much of a process's life a recording holds."""

    WHOLE_RUN = "whole run"  # from its start until it ended by itself
    WINDOW = "window"  # it ran before the recording, and after
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Process:
    """One life of a process: a reused pid gets another row."""

    pid: int | None
    name: str | None
    start_ns: int | None = None  # these two only if the trace saw it happen
    end_ns: int | None = None
    extent: str = Extent.UNKNOWN


@dataclass(frozen=True, slots=True)
class Thread:
    process: int
    tid: int | None
    name: str | None = None


@dataclass(frozen=True)
class Tags:
    """What each sample of a metric is about, apart from its stack: a type, or a file."""

    title: str  # Types allocated
    names: tuple[str, ...]
    of_sample: Indexes  # into names


class Sampler(StrEnum):
    """Each puts the same program's time in other places."""

    RUNTIME = "the .NET runtime's sampler"
    KERNEL = "the kernel's sampler"
    KERNEL_WITHOUT_SYSTEM_CALLS = "the kernel's sampler without system calls"


@dataclass(frozen=True)
class Metric:
    """Weighted samples of one kind, in time order."""

    id: str
    unit: str  # of reported values; for "ms" the weights are nanoseconds
    estimated: bool
    time_ns: Longs
    thread: Indexes
    stack: Indexes  # into Trace.stacks, and never the root
    weight: Longs
    part_of: str | None = None  # the metric from whose samples these were chosen
    tags: Tags | None = None
    count: Longs | None = None  # how many samples each row stands for, where the recording keeps only sums
    lasts: bool = False  # each sample is a stretch of time, as long as its weight
    sampler: str | None = None  # a Sampler, where the trace tells
    cpu: NDArray[np.int16] | None = None  # on which each was taken
    recorded_stack: Indexes | None = None  # for raw stacks, where `stack` follows awaits
    request: Indexes | None = None  # whose work each was, or NO_REQUEST; None if no request is followed

    @property
    def kind(self) -> MetricKind:
        return kind_of(self.id)

    def take(self, rows: slice | Longs) -> "Metric":
        columns: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        tags = self.tags and replace(self.tags, of_sample=self.tags.of_sample[rows])
        return replace(self, tags=tags, **columns)

    def samples_by(self, group: Indexes | Longs, size: int, rows: slice | Longs = slice(None)) -> Longs:
        """The number of samples in each group, given the group of each of `rows`."""
        if self.count is None:
            return np.bincount(group, minlength=size)
        sums = np.zeros(size, np.int64)
        np.add.at(sums, group, self.count[rows])
        return sums


@dataclass(frozen=True)
class Trace:
    format: str
    duration_ns: int
    events: int
    lost_events: int | None
    processes: tuple[Process, ...]
    threads: tuple[Thread, ...]
    modules: tuple[Module, ...]
    functions: FunctionTable
    frames: Frames
    stacks: Stacks
    calls: CallTree
    raw_calls: CallTree
    metrics: tuple[Metric, ...]  # the default first; empty without samples
    gc: GcLog | None  # None where GCs were not recorded
    notes: tuple[Note, ...]
    line_ticks: LineTicks | None = None
    schedule: Schedule | None = None  # None without context switches
    io: IoLog | None = None  # None where I/O was not recorded
    il_offsets: Indexes | None = None  # of each frame, or UNKNOWN; None without IL-to-native maps
    app_events: AppEvents | None = None
    has_times: bool = True  # if not, every sample is at 0, and a duration of 0 is unknown
    began_ns: int | None = None  # since 1970
    pool: PoolLog | None = None  # None without events of a .NET thread pool
    startup: StartupLog | None = None
    segments: Segments | None = None  # None where tasks were not recorded
    requests: Requests | None = None
    outgoing_calls: OutgoingCalls | None = None
    loop_stretches: LoopStretches | None = None  # None without an event loop, or without times

    @property
    def process_of_thread(self) -> Indexes:
        return np.array([thread.process for thread in self.threads], np.int32)

    @property
    def every_sample(self) -> Metric:
        """The default metric, or the one from whose samples it was chosen. There must be one."""
        return next((each for each in self.metrics if each.id == self.metrics[0].part_of), self.metrics[0])

    def has_note(self, code: str) -> bool:
        return any(note.code == code for note in self.notes)
