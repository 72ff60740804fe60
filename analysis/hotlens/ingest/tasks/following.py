"""Puts a runtime's tasks into the Trace: the samples' logical stacks and requests, `latency`, and
segments."""

from dataclasses import replace

import numpy as np

from hotlens.binary.columns import UNKNOWN, Flags, Indexes, Longs
from hotlens.binary.history import MISSING, History
from hotlens.ingest.builder import ASYNC_CONTINUATION, NO_STACK_RECORDED, TraceBuilder
from hotlens.ingest.tasks.call_times import call_times
from hotlens.ingest.tasks.entries import Entries, Shape
from hotlens.ingest.tasks.grafting import Grafter, innermost_with
from hotlens.ingest.tasks.graph import NONE, TaskGraph
from hotlens.ingest.tasks.latency import LONG_NS, ThreadSamples, Walk, latency_rows
from hotlens.ingest.tasks.owners import find_owners, rows_by
from hotlens.ingest.tasks.windows import find_windows
from hotlens.model.requests import IN_PARALLEL, NO_REQUEST, Phase, Segments
from hotlens.model.schedule import State
from hotlens.model.stacks import ROOT
from hotlens.model.trace import Metric


class TaskFollower:
    """Make it when all metrics are added, and the builder has its requests. `entries` and `is_application`
    are of the builder's stacks and frames as they are then."""

    def __init__(
        self, builder: TraceBuilder, graph: TaskGraph, entries: Entries, is_application: Flags
    ) -> None:
        self._builder, self._graph, self._is_application = builder, graph, is_application
        self._unawaited, self._in_parallel, self._no_stack = (
            builder.lone_stack(name) for name in (ASYNC_CONTINUATION, IN_PARALLEL, NO_STACK_RECORDED)
        )
        added = 0, len(builder.stacks.parent) - len(entries.shape)
        self._entries = Entries(
            np.pad(entries.shape, added, constant_values=Shape.PLACEHOLDER),
            np.pad(entries.floor, added, constant_values=ROOT),
            np.pad(entries.body, added, constant_values=UNKNOWN),
        )
        self._grafter = Grafter(builder.stacks)
        segments, count, requests = graph.segments, len(graph.tasks.is_thread), builder.requests
        self._segments_of, self._links_of = rows_by(segments.task, count), rows_by(graph.links.task, count)
        rows, bounds = self._segments_of
        self._task_start_ns = segments.start_ns[rows[np.minimum(bounds[:-1], len(rows) - 1)]]
        last = rows[bounds[1:] - 1]
        self._task_end_ns = segments.end_ns[last]
        # A last run whose end was not recorded lasts until the thread's next, which says nothing of the task.
        is_unended = segments.is_open[last] & (segments.phase[last] == Phase.RUNS)
        over_ns = np.where(is_unended, segments.start_ns[last], self._task_end_ns)
        spans = (
            np.stack([requests.handled_ns, requests.end_ns], 1) if requests else np.empty((0, 2), np.int64)
        )
        self.owners = find_owners(graph, self._links_of, over_ns, spans, self._unawaited, self._grafter)
        on_thread = np.flatnonzero((segments.phase == Phase.RUNS) | (segments.phase == Phase.BLOCKS))
        self._on_thread = np.append(on_thread, NONE)
        self._history = History(segments.thread[on_thread], segments.start_ns[on_thread])

    def request_at(self, thread: Indexes, time_ns: Longs) -> Indexes:
        return np.append(self.owners.request, np.int32(NO_REQUEST))[self._segment_at(thread, time_ns)]

    def finish(self, place_of_frame: Indexes | None = None, source: Metric | None = None) -> None:
        """`place_of_frame` gives one number to the frames of one call, where it may have several. `source`
        stands in for `wall`."""
        builder, recorded = self._builder, self._builder.stacks
        if place_of_frame is not None:
            recorded = replace(recorded, frame=place_of_frame[recorded.frame])
        self._drop_guesses_of_other_routes()
        timed = {metric.id: metric for metric in builder.metrics if metric.unit == "ms"}
        source = source or timed.get("wall") or timed.get("cpu")
        samples = _by_thread(source, len(builder.threads))
        latency = self._latency(samples, source)
        builder.metrics[:] = map(self._followed, builder.metrics)
        builder.stacks = self._grafter.stacks()
        flags = np.pad(self._is_application, (0, len(builder.frames.function) - len(self._is_application)))
        is_applications = innermost_with(builder.stacks, flags) != ROOT
        # The runtime's own loops wait all the time, and no one waits for them.
        assert latency.request is not None
        kept = np.flatnonzero(is_applications[latency.stack] | (latency.request != NO_REQUEST))
        columns = latency.time_ns[kept], latency.thread[kept], latency.stack[kept], latency.weight[kept]
        builder.add_metric(
            Metric(
                "latency",
                "ms",
                False,
                *columns,
                lasts=True,
                sampler=latency.sampler,
                request=latency.request[kept],
            )
        )
        builder.segments = self._segments(is_applications, call_times(self._graph, samples, recorded))

    def _drop_guesses_of_other_routes(self) -> None:
        """A wait that the recorder did not see has the stack of another of its thread. In a request, that
        must have been seen in its route."""
        builder, schedule = self._builder, self._builder.schedule
        rows = [row for row, metric in enumerate(builder.metrics) if metric.id in ("wall", "blocked")]
        if schedule is None or builder.requests is None or not rows:
            return
        owner = np.repeat(np.arange(len(schedule.first_span) - 1), np.diff(schedule.first_span))
        spans, keys, is_guess = History(owner, schedule.start_ns), [], []
        for metric in (builder.metrics[row] for row in rows):
            span = spans.latest(metric.thread, metric.time_ns)
            route = self._route_of(self.request_at(metric.thread, metric.time_ns))
            keys.append(route << 32 | metric.stack)
            is_unseen = (schedule.state[span] != State.RUNNING) & (schedule.stack[span] == UNKNOWN)
            is_guess.append(is_unseen & (span != MISSING) & (route > 0))
        seen = np.unique(np.concatenate([key[~guess] for key, guess in zip(keys, is_guess, strict=True)]))
        for row, key, guess in zip(rows, keys, is_guess, strict=True):
            stack = builder.metrics[row].stack.copy()
            stack[np.flatnonzero(guess)[~np.isin(key[guess], seen)]] = self._no_stack
            builder.metrics[row] = replace(builder.metrics[row], stack=stack)

    def _route_of(self, request: Indexes) -> Longs:
        """Counted from 1, with 0 for no request."""
        requests = self._builder.requests
        routes = np.append(requests.route + 1, 0) if requests else np.zeros(1)
        found: Longs = routes.astype(np.int64)[request]
        return found

    def _segment_at(self, thread: Indexes, time_ns: Longs) -> Longs:
        found = self._history.latest(thread, time_ns)
        segment = self._on_thread[found]
        return np.where((found != MISSING) & (time_ns < self._graph.segments.end_ns[segment]), segment, NONE)

    def _fit(self, segment: Indexes | Longs, stack: Indexes) -> tuple[Flags, Flags]:
        """Whether each stack can be one of its segment's task, and whether it tells where in the task."""
        builder, segments, tasks = self._builder, self._graph.segments, self._graph.tasks
        task, shape, body = segments.task[segment], self._entries.shape[stack], self._entries.body[stack]
        lone = tasks.lone_stack[task]
        function = np.where(lone == ROOT, UNKNOWN, builder.frames.function[builder.stacks.frame[lone]])
        is_other = (body != function) & (body != UNKNOWN) & (function != UNKNOWN)
        is_entered = (shape == Shape.ENTERED) & ~is_other
        fits = np.where(
            segments.is_open[segment] & (segments.phase[segment] == Phase.RUNS),
            is_entered & (body == function),
            (shape != Shape.OUTSIDE) & ~is_other,
        )
        is_thread = tasks.is_thread[task]
        return fits | is_thread, fits & ~is_thread & (is_entered | (shape == Shape.ROOTLESS))

    def _followed(self, metric: Metric) -> Metric:
        segment = self._segment_at(metric.thread, metric.time_ns)
        rows = np.flatnonzero(segment != NONE)
        segment = segment[rows]
        fits, is_placed = self._fit(segment, metric.stack[rows])
        stack, request = metric.stack.copy(), np.full(len(metric.stack), NO_REQUEST, np.int32)
        request[rows[fits]] = self.owners.request[segment[fits]]
        if metric.lasts:  # a thread that has finished a request's part and falls idle is not waiting for it
            segments = self._graph.segments
            beyond_ns = metric.time_ns[rows] + metric.weight[rows] - segments.end_ns[segment]
            request[rows[(beyond_ns > metric.weight[rows] // 2) & (beyond_ns > LONG_NS)]] = NO_REQUEST
        rows, segment = rows[is_placed], segment[is_placed]
        stack[rows] = self._grafter.grafted(self.owners.base[segment], stack[rows], self._entries.floor)
        return replace(
            metric,
            stack=stack,
            recorded_stack=metric.stack,
            request=request if self._builder.requests else None,
        )

    def _latency(self, samples: ThreadSamples, source: Metric | None) -> Metric:
        graph, grafter = self._graph, self._grafter
        windows = find_windows(graph, self._task_start_ns, self._task_end_ns)
        groups, roots = (self._segments_of, self._links_of), (self._unawaited, self._in_parallel)
        found = latency_rows(Walk(graph, *groups, windows, self.owners, samples, *roots), grafter)
        rows = np.flatnonzero(found.sampled != NONE)
        segment, top = found.segment[rows], found.sampled[rows]
        task = graph.segments.task[segment]
        fits, is_placed = self._fit(segment, top)
        # The task ran, wherever the sample says that it was. Only a run without an end may have been over.
        is_thread, lone = graph.tasks.is_thread[task], graph.tasks.lone_stack[task]
        is_in_task = (
            is_thread & (self._entries.body[top] != UNKNOWN) & (self.owners.request[segment] == NO_REQUEST)
        )
        found.weight[rows[is_in_task | (~fits & graph.segments.is_open[segment])]] = 0
        top = np.where(is_placed, top, lone)
        if blocked := next((each for each in self._builder.metrics if each.id == "blocked"), None):
            waits = np.flatnonzero((found.weight[rows] > LONG_NS) & (lone != ROOT))
            when = graph.segments.thread[segment[waits]], found.time_ns[rows[waits]]
            waits = waits[History(blocked.thread, blocked.time_ns).exact(*when) != MISSING]
            method = self._route_of(self.owners.request[segment[waits]]) << 32 | lone[waits]
            top[waits] = _likely_stacks(top[waits], is_placed[waits], method, found.weight[rows[waits]])
        floor = np.pad(self._entries.floor, (0, len(self._builder.stacks.parent) - len(self._entries.floor)))
        grafted = grafter.grafted(found.stack[rows], top, floor)
        found.stack[rows] = np.where(is_thread, found.sampled[rows], grafted)
        found.stack[found.stack == ROOT] = self._no_stack
        kept = slice(None) if found.weight.all() else np.flatnonzero(found.weight)
        segment = found.segment[kept]
        columns = found.time_ns[kept], graph.segments.thread[segment], found.stack[kept], found.weight[kept]
        sampler = source.sampler if source else None
        return Metric("latency", "ms", False, *columns, sampler=sampler, request=self.owners.request[segment])

    def _segments(self, is_applications: Flags, called_ns: Longs) -> Segments:
        own, owners = self._graph.segments, self.owners
        is_wait = (own.phase == Phase.AWAITS) | (own.phase == Phase.BLOCKS)
        is_wanted = (owners.request != NO_REQUEST) | (is_wait & is_applications[owners.stack])
        rows = np.flatnonzero(is_wanted & (own.end_ns > own.start_ns) & (is_wait | ~own.is_open))
        return Segments(
            own.start_ns[rows],
            own.ready_ns[rows],
            own.end_ns[rows],
            called_ns[rows],
            own.phase[rows],
            own.is_open[rows],
            own.thread[rows],
            np.where(own.top[rows] == ROOT, np.int32(UNKNOWN), owners.stack[rows]),
            owners.request[rows],
        )


def _likely_stacks(stack: Indexes, is_seen: Flags, method: Longs, length_ns: Longs) -> Indexes:
    """A recorder may see the stacks of only some short waits. Each of the others takes that of the nearest
    wait of about its length in the same async method and route."""
    kind = 64 * method + np.log2(length_ns).astype(np.int64)
    seen, unseen = np.flatnonzero(is_seen), np.flatnonzero(~is_seen)
    history = History(kind[seen], seen)
    for look_up in (history.next, history.latest):
        alike = look_up(kind[unseen], unseen)
        stack[unseen[alike != MISSING]] = stack[seen[alike[alike != MISSING]]]
    return stack


def _by_thread(metric: Metric | None, thread_count: int) -> ThreadSamples:
    if metric is None:
        none = np.empty(0, np.int64)
        return ThreadSamples(
            np.zeros(thread_count + 1, np.int64), none, none, none.astype(np.int32), False, False
        )
    rows, bounds = rows_by(metric.thread, thread_count)
    columns = metric.time_ns[rows], metric.weight[rows], metric.stack[rows]
    return ThreadSamples(bounds, *columns, metric.lasts, metric.id == "wall")
