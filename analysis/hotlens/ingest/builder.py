"""Collects what a reader has found, and makes the Trace of it."""

from collections.abc import Hashable, Mapping
from dataclasses import fields, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Indexes
from hotlens.binary.kernel import kernel
from hotlens.binary.two_cores import both
from hotlens.ingest.address_map import AddressMap
from hotlens.ingest.call_trees import build_call_tree
from hotlens.ingest.raw_stacks import RawStacks
from hotlens.ingest.resolving import ResolvedStacks
from hotlens.model.app_events import AppEvents
from hotlens.model.code import Function, Module
from hotlens.model.event_loop import LoopStretches
from hotlens.model.function_table import FunctionTable
from hotlens.model.gc import GcLog
from hotlens.model.io import IoLog
from hotlens.model.notes import SEVERITIES, Note
from hotlens.model.pool import PoolLog
from hotlens.model.requests import OutgoingCalls, Requests, Segments
from hotlens.model.schedule import Schedule
from hotlens.model.stacks import ROOT, Frames, LineTicks, Role, Stacks
from hotlens.model.startup import StartupLog
from hotlens.model.trace import Metric, Process, Thread, Trace

UNKNOWN_CODE = "[unknown]"
NO_STACK_RECORDED = "[no stack]"
ASYNC_CONTINUATION = "[async continuation]"


class Symbol(NamedTuple):
    """What a piece of code turned out to be."""

    function: int
    body: int = 0
    role: Role = Role.PLAIN


class TraceBuilder:
    """A reader fills in the public fields as it goes. Then it resolves its samples' stacks, passes
    them to `name_stacks` with a symbol for each code, adds its metrics and calls `build`."""

    def __init__(self, format_name: str) -> None:
        self.format = format_name
        self.duration_ns = 0
        self.began_ns: int | None = None
        self.events = 0
        self.lost_events: int | None = None
        self.processes: list[Process] = []
        self.threads: list[Thread] = []
        self.functions: list[Function] = []
        self.raw_stacks = RawStacks()
        self.address_map = AddressMap()
        self.metrics: list[Metric] = []
        self.gc: GcLog | None = None
        self.schedule: Schedule | None = None
        self.io: IoLog | None = None
        self.pool: PoolLog | None = None
        self.startup: StartupLog | None = None
        self.notes: list[Note] = []
        self.line_ticks: LineTicks | None = None
        self.il_offsets: Indexes | None = None
        self.app_events: AppEvents | None = None
        self.segments: Segments | None = None
        self.requests: Requests | None = None
        self.outgoing_calls: OutgoingCalls | None = None
        self.loop_stretches: LoopStretches | None = None
        none = np.empty(0, np.int32)
        self.frames = Frames(
            none, none, none.astype(np.int64), none.astype(np.int64), none.astype(np.uint8), none
        )
        self.stacks = Stacks(np.array([-1], np.int32), np.array([-1], np.int32))
        self._modules: dict[Module, int] = {}
        self._placeholders: dict[str, int] = {}

    @property
    def modules(self) -> tuple[Module, ...]:
        return tuple(self._modules)

    def module(self, module: Module) -> int:
        return self._modules.setdefault(module, len(self._modules))

    def add_function(self, function: Function) -> int:
        self.functions.append(function)
        return len(self.functions) - 1

    def placeholder(self, name: str) -> int:
        """The function that stands for something other than known code."""
        if name not in self._placeholders:
            self._placeholders[name] = self.add_function(Function(name, name))
        return self._placeholders[name]

    def name_stacks(self, resolved: ResolvedStacks, symbols: Mapping[Hashable, Symbol]) -> Indexes:
        """Returns each sample's stack. Code without a symbol, and no stack at all, get placeholders."""
        named = [symbols.get(code) or Symbol(self.placeholder(UNKNOWN_CODE)) for code in resolved.codes]
        function, body, role = np.array(named, np.int32).reshape(-1, 3)[resolved.frame_code].T
        self.frames = Frames(
            function.copy(),
            body.copy(),
            resolved.frame_address,
            resolved.frame_offset,
            role.astype(np.uint8),
            np.full(len(function), UNKNOWN, np.int32),
        )
        self.stacks = resolved.stacks
        stackless = resolved.sample_stack == ROOT
        if not stackless.any():
            return resolved.sample_stack
        return np.where(stackless, np.int32(self.lone_stack(NO_STACK_RECORDED)), resolved.sample_stack)

    def lone_stack(self, placeholder: str) -> int:
        """A new stack of just this frame."""
        return self.lone_stacks(np.array([self._add_frame(placeholder, Role.PLAIN)], np.int32))

    def lone_stacks(self, frames: Indexes) -> int:
        """A new stack for each. Returns the number of the first."""
        self._add_stacks(np.full(len(frames), ROOT, np.int32), frames)
        return len(self.stacks.parent) - len(frames)

    def copy_frames(self, originals: Indexes, role: Role) -> int:
        """Returns the number of the first copy."""
        first = len(self.frames.function)
        rows = np.concatenate([np.arange(first, dtype=np.int32), originals])
        self.frames = Frames(*(getattr(self.frames, column.name)[rows] for column in fields(Frames)))
        self.frames.role[first:] = role
        self.il_offsets = None if self.il_offsets is None else self.il_offsets[rows]
        return first

    def put_under(self, placeholder: str, stack: Indexes, chosen: Flags) -> Indexes:
        """Give the chosen samples an added outermost frame, and return every sample's stack."""
        if not chosen.any():
            return stack
        frame = self._add_frame(placeholder, Role.ADDED)
        copied = np.zeros(len(self.stacks.parent), np.bool_)
        copied[stack[chosen]] = True
        mark_ancestors(self.stacks.parent, copied)
        copy_of = (len(copied) - 1 + np.cumsum(copied)).astype(np.int32)
        parents, frames = copy_of[self.stacks.parent[copied]], self.stacks.frame[copied]
        parents[0], frames[0] = ROOT, frame  # the root's copy becomes the added frame
        self._add_stacks(parents, frames)
        return np.where(chosen, copy_of[stack], stack)

    def add_metric(self, metric: Metric) -> None:
        """Its samples may be in any order, and from before the trace's start. Without any, it is left out."""
        if len(metric.time_ns) == 0:
            return
        is_sorted = (metric.time_ns[1:] >= metric.time_ns[:-1]).all()
        order = slice(None) if is_sorted else np.argsort(metric.time_ns, kind="stable")
        time_ns, tags = metric.time_ns[order], metric.tags
        self.metrics.append(
            replace(
                metric,
                time_ns=np.maximum(time_ns, 0) if time_ns[0] < 0 else time_ns,
                thread=metric.thread[order].astype(np.int32, copy=False),
                stack=metric.stack[order].astype(np.int32, copy=False),
                weight=metric.weight[order].astype(np.int64, copy=False),
                cpu=None if metric.cpu is None else metric.cpu[order],
                recorded_stack=None if metric.recorded_stack is None else metric.recorded_stack[order],
                request=None if metric.request is None else metric.request[order],
                tags=tags and replace(tags, of_sample=tags.of_sample[order].astype(np.int32, copy=False)),
            )
        )

    def build(self) -> Trace:
        hands_over = bool((self.frames.role == Role.HANDOVER).any())
        continuation_root = self.placeholder(ASYNC_CONTINUATION) if hands_over else -1
        tree = partial(build_call_tree, self.stacks, self.frames, continuation_root)
        if (self.frames.role == Role.PLAIN).all():
            calls = raw_calls = tree(raw=False)
        else:
            calls, raw_calls = both(lambda: tree(raw=False), lambda: tree(raw=True))
        return Trace(
            format=self.format,
            # Time ranges exclude their end, and the whole trace must include its last sample.
            duration_ns=max(
                [self.duration_ns, *(int(m.time_ns[-1]) + 1 for m in self.metrics if len(m.time_ns))]
            ),
            events=self.events,
            lost_events=self.lost_events,
            processes=tuple(self.processes),
            threads=tuple(self.threads),
            modules=self.modules,
            functions=FunctionTable.of(self.functions),
            frames=self.frames,
            stacks=self.stacks,
            calls=calls,
            raw_calls=raw_calls,
            metrics=tuple(self.metrics),
            gc=self.gc,
            schedule=self.schedule,
            io=self.io,
            pool=self.pool,
            startup=self.startup,
            notes=tuple(sorted(self.notes, key=lambda note: SEVERITIES.index(note.severity))),
            line_ticks=self.line_ticks,
            il_offsets=self.il_offsets,
            app_events=self.app_events,
            began_ns=self.began_ns,
            segments=self.segments,
            requests=self.requests,
            outgoing_calls=self.outgoing_calls,
            loop_stretches=self.loop_stretches,
        )

    def _add_frame(self, placeholder: str, role: Role) -> int:
        old = self.frames
        self.frames = Frames(
            np.append(old.function, np.int32(self.placeholder(placeholder))),
            np.append(old.body, np.int32(0)),
            np.append(old.address, np.int64(0)),
            np.append(old.offset, np.int64(UNKNOWN)),
            np.append(old.role, np.uint8(role)),
            np.append(old.line, np.int32(UNKNOWN)),
        )
        if self.il_offsets is not None:
            self.il_offsets = np.append(self.il_offsets, np.int32(UNKNOWN))
        return len(old.function)

    def _add_stacks(self, parents: Indexes, frames: Indexes) -> None:
        self.stacks = Stacks(np.append(self.stacks.parent, parents), np.append(self.stacks.frame, frames))


@kernel
def mark_ancestors(parent: Indexes, marked: Flags) -> None:
    for node in range(len(parent) - 1, 0, -1):
        if marked[node]:
            marked[parent[node]] = True
