"""The one door for what the hooks saw: make it while stacks are named, and add it once the samples are."""

from dataclasses import replace

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Indexes
from hotlens.binary.history import History, take
from hotlens.binary.pairs import Pairs
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.named_stacks import NamedStacks
from hotlens.ingest.tasks.entries import Entries, Shape
from hotlens.ingest.tasks.following import TaskFollower
from hotlens.ingest.tasks.graph import NONE
from hotlens.model.code import NO_MODULE
from hotlens.model.event_loop import LoopStretches
from hotlens.model.requests import NO_REQUEST
from hotlens.model.stacks import ROOT
from hotlens.model.trace import Metric
from hotlens.runtimes.v8.blocks import entry_nodes, frames_outside_runtime, with_timed
from hotlens.runtimes.v8.samples import Samples
from hotlens.runtimes.v8.tasks.awaiters import find_awaiters
from hotlens.runtimes.v8.tasks.events import Events, Kind, TaskLog
from hotlens.runtimes.v8.tasks.http import find_calls, find_requests
from hotlens.runtimes.v8.tasks.late_samples import in_their_runs, run_ends, runs_at
from hotlens.runtimes.v8.tasks.replay import replay
from hotlens.runtimes.v8.tasks.task_graph import Followed, task_graph
from hotlens.runtimes.v8.tasks.wait_stacks import seen_stacks, stack_numbers, wait_stacks

_LONGEST_HANDOVER_NS = 5_000_000  # from a callback to its microtasks: after a longer gap the loop had waited


class NodeTasks:
    def __init__(self, log: TaskLog, named: NamedStacks) -> None:
        stack, self._texts = stack_numbers(log), log.texts
        seen = seen_stacks(log.stacks, stack)
        events = _with_true_awaits(log.events, seen.ends_outside[stack])
        frame_count = (seen.frames.length - seen.lead).astype(np.int32)[stack]
        state = replay(events, frame_count, frame_count == 1)
        stacks = wait_stacks(named, events, state, seen)
        self._followed = Followed(events, state, find_awaiters(events, state), stacks, frame_count > 0)

    def in_their_runs(self, builder: TraceBuilder, named: NamedStacks, samples: Samples) -> Samples:
        stacks, frames = named.tables()
        return in_their_runs(samples, self._followed, stacks, frames, frames_outside_runtime(builder, frames))

    def add_to(self, builder: TraceBuilder) -> None:
        events, state, awaiters, *_ = self._followed
        builder.duration_ns = max(builder.duration_ns, int(events.time_ns.max()))
        if builder.loop_stretches:
            builder.loop_stretches = _timed_stretches(events, state.during, builder.loop_stretches)
        builder.requests, number = find_requests(events, self._texts, awaiters)
        if builder.requests:
            request = awaiters.request[state.request[state.task[state.during[:-1]]]]
            is_in_time = np.arange(len(request)) < awaiters.response[request]
            builder.outgoing_calls = find_calls(
                events, self._texts, np.where(is_in_time, number[request], NO_REQUEST)
            )
        is_outside, parent = frames_outside_runtime(builder, builder.frames), builder.stacks.parent
        entry = entry_nodes(parent, is_outside[builder.stacks.frame])
        floor = np.maximum(parent[entry], ROOT)
        body = np.append(builder.frames.function, np.int32(UNKNOWN))[builder.stacks.frame[entry]]
        entries = Entries(np.full(len(floor), Shape.ENTERED, np.uint8), floor, body)
        graph = task_graph(builder, self._followed, number)
        follower = TaskFollower(builder, graph, entries, is_outside[:-1] & _not_in_packages(builder))
        place = Pairs().intern(builder.frames.function, builder.frames.offset)  # whatever its tier
        follower.finish(
            place,
            _stretched(next(each for each in builder.metrics if each.id == "wall"), events, state.during),
        )


def _with_true_awaits(events: Events, is_in_program: Flags) -> Events:
    """To await anything but a promise, V8 wraps it in one, which the hooks see as one more await. And those
    inside Node count as a `then`."""
    kind = events.kind.copy()
    is_await, is_awaited = kind == Kind.AWAIT, np.zeros(len(kind) + 1, np.bool_)
    is_awaited[events.subject[is_await]] = True
    kind[is_await & ~is_in_program] = Kind.THEN
    kind[is_await & is_awaited[:-1]] = Kind.PROMISE
    return events._replace(kind=kind)


def _stretched(wall: Metric, events: Events, during: Indexes) -> Metric:
    """V8 takes no samples while a thread waits for a core. Inside a run, each lasts until the next."""
    run, end_ns = runs_at(events, during, wall.thread, wall.time_ns), run_ends(events, during)
    following = History(wall.thread, wall.time_ns).next(wall.thread, wall.time_ns + 1)
    length_ns = np.minimum(take(wall.time_ns, following, 0), end_ns[run]) - wall.time_ns
    return replace(wall, weight=np.where(length_ns > 2 * wall.weight, length_ns, wall.weight))


def _not_in_packages(builder: TraceBuilder) -> Flags:
    """For each frame."""
    of_module = np.array([*("node_modules" not in module.path for module in builder.modules), True])
    flags: Flags = of_module[[*(each.module for each in builder.functions), NO_MODULE]][
        builder.frames.function
    ]
    return flags


def _timed_stretches(events: Events, during: Indexes, sampled: LoopStretches) -> LoopStretches:
    """Each callback, with the ticks and microtasks after it."""
    is_outermost = (during[:-1] == NONE) & ((events.kind == Kind.RUN) | (events.kind == Kind.RESUME))
    ends = np.flatnonzero((events.kind == Kind.END) & (during[:-1] != NONE) & (during[1:] == NONE))
    starts = np.flatnonzero(is_outermost)
    following = np.searchsorted(ends, starts)
    starts, ends = starts[following < len(ends)], ends[following[following < len(ends)]]
    is_whole = events.thread[starts] == events.thread[ends]
    starts, ends = starts[is_whole], ends[is_whole]
    thread, start_ns, end_ns = events.thread[starts], events.time_ns[starts], events.time_ns[ends]
    is_tick = np.append(events.kind, Kind.RUN)[events.subject[starts]] == Kind.TICK
    is_first = ((events.kind[starts] == Kind.RUN) & ~is_tick) | (np.diff(thread, prepend=NONE) != 0)
    is_first |= start_ns - np.roll(end_ns, 1) > _LONGEST_HANDOVER_NS
    thread, start_ns, end_ns = thread[is_first], start_ns[is_first], end_ns[np.roll(is_first, -1)]
    return with_timed(sampled, thread, start_ns, end_ns)
