"""Turns the CPU profiles of a trace's threads into its metrics."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from hotlens.binary.columns import UNKNOWN, Indexes
from hotlens.formats.devtools.events import ThreadKey
from hotlens.formats.devtools.places import Places
from hotlens.formats.devtools.profiles import Profile, Stretch
from hotlens.formats.devtools.stacks import ProfileStacks
from hotlens.formats.devtools.summing import Summing
from hotlens.formats.devtools.tasks import Tasks
from hotlens.ingest.builder import TraceBuilder
from hotlens.model.notes import Note, counted
from hotlens.runtimes.v8.blocks import add_stretches, with_timed
from hotlens.runtimes.v8.functions import GARBAGE_COLLECTOR, IDLE, PROGRAM
from hotlens.runtimes.v8.profiles.timing import V8, divide_time
from hotlens.runtimes.v8.samples import STACK_CAP, Samples, Times, add_samples
from hotlens.runtimes.v8.waits import Call, calls_in_profile

InterruptedBy = Callable[[int, int, int], int]
"""Gives the function that a thread ran when a GC with this start and end came, or UNKNOWN."""


def add_profiles(
    builder: TraceBuilder,
    places: Places,
    stacks: ProfileStacks,
    profiles: list[Profile],
    tasks: Mapping[ThreadKey, Tasks],
) -> InterruptedBy:
    """Empties `profiles` as it goes, to free their memory."""
    summing = Summing(sum(profile.count for profile in profiles))
    weighing = _Weighing(builder, places, stacks, summing)
    with_tasks = [key for key in dict.fromkeys(each.thread for each in profiles) if key in tasks]
    while profiles:
        weighing.add(profiles.pop(0), tasks)
    samples = weighing.finish()
    stack = add_samples(builder, stacks.functions, stacks.named, samples)
    add_stretches(builder, samples, stack)
    for key in with_tasks:
        start_ns, end_ns = tasks[key].spans(places.origin_us, builder.duration_ns)
        thread = np.full(len(start_ns), places.thread(key), np.int32)
        builder.loop_stretches = builder.loop_stretches and with_timed(
            builder.loop_stretches, thread, start_ns, end_ns
        )
    builder.metrics = [summing.with_counts(metric, samples) for metric in builder.metrics]
    stacks.functions.finish({})
    builder.line_ticks = stacks.line_ticks(samples.stack, stack)
    return _interruptions(builder, samples, stack)


class _Weighing:
    def __init__(
        self, builder: TraceBuilder, places: Places, stacks: ProfileStacks, summing: Summing
    ) -> None:
        self._builder, self._places, self._stacks, self._summing = builder, places, stacks, summing
        self._parts: list[Samples] = []
        self._notes: list[Note] = []
        self._nameless = 0
        self._lacks_a_head = False

    def add(self, profile: Profile, tasks: Mapping[ThreadKey, Tasks]) -> None:
        nodes, descent = profile.nodes, profile.nodes.descent()
        stack_of_node, is_collector = (
            self._stacks.of_nodes(nodes, descent),
            nodes.are_named(GARBAGE_COLLECTOR),
        )
        self._lacks_a_head |= not profile.has_head
        for stretch in profile.stretches():
            node = stretch.node
            self._nameless += int((node < 0).sum())
            stack = self._stacks.at_places(stack_of_node[node], stretch)
            samples = Samples(
                np.full(len(node), self._places.thread(profile.thread), np.int32),
                self._times(profile, stretch, stack, tasks.get(profile.thread)),
                stack,
                is_gc=is_collector[node],
                is_capped=descent.depth[node] >= STACK_CAP,
            )
            self._parts.append(self._summing.summed(samples))

    def finish(self) -> Samples:
        self._builder.notes += [*_one_of_each(self._notes), *self._summing.notes()]
        if self._nameless or self._lacks_a_head:
            self._builder.notes.append(_lost(self._nameless))
        parts, self._parts = self._parts, []
        *columns, is_estimated = zip(*(part.times for part in parts), strict=True)
        time_ns, wall_ns, cpu_ns, is_idle, is_blocked = map(np.concatenate, columns)
        return Samples(
            np.concatenate([part.thread for part in parts]),
            Times(time_ns, wall_ns, cpu_ns, is_idle, is_blocked, any(is_estimated)),
            np.concatenate([part.stack for part in parts]),
            is_gc=np.concatenate([part.is_gc for part in parts]),
            is_capped=np.concatenate([part.is_capped for part in parts]),
        )

    def _times(self, profile: Profile, stretch: Stretch, stack: Indexes, tasks: Tasks | None) -> Times:
        node, time_ns = stretch.node, self._places.times(stretch.time_us)
        is_gc, is_idle, is_program = (
            profile.nodes.are_named(name)[node] for name in (GARBAGE_COLLECTOR, IDLE, PROGRAM)
        )
        call = np.where(is_gc, Call.WORKS, calls_in_profile(self._builder, self._stacks.named, stack))
        measured_ns = None
        if tasks:
            has_moved = np.diff(stack, prepend=-1) != 0
            is_inside, measured_ns = tasks.measure(self._places.origin_us, time_ns, has_moved, is_idle)
            # Between tasks the thread waits, which V8 does not always mark. Inside, the browser works.
            is_idle, is_program = is_idle | (is_program & ~is_inside), np.zeros_like(is_program)
        end_ns = None if profile.end_us is None else int(self._places.times(profile.end_us))
        times, notes = divide_time(time_ns, end_ns, V8, node, call, is_idle, is_program, measured_ns)
        self._notes += notes
        return times


def _interruptions(builder: TraceBuilder, samples: Samples, stack: Indexes) -> InterruptedBy:
    """A GC sample has the collector on top of the stack that was running."""
    rows = np.flatnonzero(samples.is_gc)
    thread, time_ns = samples.thread[rows], samples.times.time_ns[rows]
    below = np.append(builder.frames.function, UNKNOWN)[
        builder.stacks.frame[builder.stacks.parent[stack[rows]]]
    ]
    by_thread = {each: (time_ns[thread == each], below[thread == each]) for each in set(thread.tolist())}

    def interrupted_by(thread: int, start_ns: int, end_ns: int) -> int:
        times, functions = by_thread.get(thread, (time_ns[:0], below[:0]))
        first = times.searchsorted(start_ns)
        return int(functions[first]) if first < len(times) and times[first] < end_ns else UNKNOWN

    return interrupted_by


def _one_of_each(notes: list[Note]) -> list[Note]:
    """Of each kind, the weightiest."""
    kept = {note.code: note for note in sorted(notes, key=lambda note: note.count or 0)}
    return [
        replace(note, message=f"{note.message} Other parts of the trace have the same.")
        if sum(other.code == code for other in notes) > 1
        else note
        for code, note in kept.items()
    ]


def _lost(nameless: int) -> Note:
    message = (
        "Part of a CPU profile is missing, as when the trace's buffer was full: its stacks may lack callers, "
        f"and the function is unknown for {counted(nameless, 'sample')}."
    )
    return Note("lost-events", message, "Record for a shorter time, or without screenshots.")
