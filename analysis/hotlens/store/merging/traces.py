"""Makes one Trace of the traces of several processes that were recorded together.

Tables are laid end to end, with their row numbers and times shifted. A function that ran in several processes
becomes one function, and so one row and one lens.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import UNKNOWN, Indexes
from hotlens.ingest.builder import TraceBuilder
from hotlens.model.code import NO_MODULE, Function
from hotlens.model.notes import Note
from hotlens.model.requests import NO_REQUEST
from hotlens.model.stacks import Frames, Stacks
from hotlens.model.trace import Metric, Process, Tags, Thread, Trace
from hotlens.store.merging.logs import merged_events, merged_gcs, merged_schedule, merged_stretches
from hotlens.store.merging.parts import Part, joined, shifted
from hotlens.store.merging.requests import merged_calls, merged_requests, merged_segments, request_numbers
from hotlens.store.merging.runtime_logs import merged_pools, merged_startups


def merge_traces(traces: Sequence[Trace]) -> Trace:
    """Those that do not tell when they began are taken to have begun first."""
    formats = {trace.format for trace in traces}
    builder = TraceBuilder(formats.pop() if len(formats) == 1 else "recording")
    began_ns = min((trace.began_ns for trace in traces if trace.began_ns is not None), default=0)
    functions, parts = _Functions(builder), []
    frames, parents, frame_of_stack = list[Frames](), [builder.stacks.parent], [builder.stacks.frame]
    delays_ns = [0 if trace.began_ns is None else trace.began_ns - began_ns for trace in traces]
    numbers = zip(_add_threads(builder, traces), request_numbers(traces, delays_ns), strict=True)
    for trace, delay_ns, ((process, thread), request) in zip(traces, delays_ns, numbers, strict=True):
        first_stack, first_frame = sum(map(len, parents)), sum(len(each.function) for each in frames)
        stack = np.append(0, first_stack + np.arange(len(trace.stacks.parent) - 1)).astype(np.int32)
        function, own_frames = functions.add(trace)
        parts.append(Part(trace, delay_ns, process, thread, stack, function, request))
        frames.append(own_frames)
        parents.append(stack[trace.stacks.parent[1:]])
        frame_of_stack.append(trace.stacks.frame[1:] + first_frame)
    builder.frames = joined(frames)
    builder.stacks = Stacks(np.concatenate(parents), np.concatenate(frame_of_stack).astype(np.int32))
    if any(trace.il_offsets is not None for trace in traces):
        # Where there are IL offsets, they stand in for the frames' lines.
        builder.il_offsets = np.concatenate(
            [t.frames.line if t.il_offsets is None else t.il_offsets for t in traces]
        )

    builder.duration_ns = max(part.delay_ns + part.trace.duration_ns for part in parts)
    builder.events = sum(trace.events for trace in traces)
    counted = [trace.lost_events for trace in traces if trace.lost_events is not None]
    builder.lost_events = sum(counted) if counted else None
    for alike in _grouped([(m.id, (part, m)) for part in parts for m in part.trace.metrics]):
        builder.add_metric(_merged_metric(alike))
    builder.gc, builder.schedule = merged_gcs(parts), merged_schedule(parts, len(builder.threads))
    builder.pool, builder.startup = merged_pools(parts), merged_startups(parts)
    builder.app_events = merged_events(parts)
    builder.requests, builder.segments = merged_requests(parts), merged_segments(parts)
    builder.outgoing_calls, builder.loop_stretches = merged_calls(parts), merged_stretches(parts)
    builder.notes = _merged_notes(traces, has_samples=any(metric.id == "cpu" for metric in builder.metrics))
    return builder.build()


def _add_threads(builder: TraceBuilder, traces: Sequence[Trace]) -> list[tuple[Indexes, Indexes]]:
    """The new numbers of each trace's processes and threads. A trace is of its first process. Any other only
    held a CPU in its GC pauses, and may be the process of another trace."""
    process_of_pid = {trace.processes[0].pid: row for row, trace in enumerate(traces) if trace.processes}
    builder.processes += [trace.processes[0] if trace.processes else Process(None, None) for trace in traces]
    rows: dict[tuple[int, Hashable], int] = {}

    def thread_row(process: int, identity: Hashable, thread: Thread) -> int:
        if rows.setdefault((process, identity), len(builder.threads)) == len(builder.threads):
            builder.threads.append(replace(thread, process=process))
        return rows[process, identity]

    for row, trace in enumerate(traces):
        for number, thread in enumerate(trace.threads):
            if thread.process == 0:
                thread_row(row, thread.tid or ~number, thread)
    numbers = []
    for row, trace in enumerate(traces):
        process = [row]
        for other in trace.processes[1:]:
            process.append(process_of_pid.setdefault(other.pid, len(builder.processes)))
            builder.processes += [other] * (process[-1] == len(builder.processes))
        threads = [
            thread_row(process[each.process], each.tid or ~n, each) for n, each in enumerate(trace.threads)
        ]
        numbers.append((np.array(process, np.int32), np.array(threads, np.int32)))
    return numbers


class _Functions:
    def __init__(self, builder: TraceBuilder) -> None:
        self._builder = builder
        self._numbers: dict[Hashable, int] = {}

    def add(self, trace: Trace) -> tuple[Indexes, Frames]:
        """The new number of each function, and the frames with those numbers."""
        builder, numbers, bodies, first_body = self._builder, [], list[int](), []
        modules = np.array([*map(builder.module, trace.modules), NO_MODULE], np.int32)
        for function in trace.functions:
            number = self._number(replace(function, module=int(modules[function.module])))
            known = builder.functions[number]
            methods = tuple(dict.fromkeys((*known.clr_methods, *function.clr_methods)))
            builder.functions[number] = replace(known, clr_methods=methods)
            numbers.append(number)
            first_body.append(len(bodies))
            bodies += map(methods.index, function.clr_methods)
        old, body = trace.frames, trace.frames.body.copy()

        def whose(holds: Callable[[Function], bool]) -> NDArray[Any]:
            return np.flatnonzero(np.array([*map(holds, trace.functions)], np.bool_)[old.function])

        managed = whose(lambda function: bool(function.clr_methods))
        body[managed] = np.array(bodies, np.int32)[
            np.array(first_body, np.int32)[old.function[managed]] + body[managed]
        ]
        in_image = whose(
            lambda each: each.name.endswith("!?") and each.module >= 0 and trace.modules[each.module].is_image
        )
        body[in_image] = modules[body[in_image]]
        new = np.array(numbers, np.int32)
        return new, replace(old, function=new[old.function], body=body)

    def _number(self, function: Function) -> int:
        if function == Function(function.name, function.name):
            return self._builder.placeholder(function.name)
        token = min((method.token for method in function.clr_methods), default=UNKNOWN)
        place = function.script and (function.script.line, function.script.column)
        # A name tells a method from others, except for the number that it gets where names clash.
        key = function.module, function.name, token if " #" in function.name else None, place
        if key not in self._numbers:
            self._numbers[key] = self._builder.add_function(function)
        return self._numbers[key]


def _merged_metric(alike: Sequence[tuple[Part, Metric]]) -> Metric:
    if any(metric.recorded_stack is not None or metric.request is not None for _, metric in alike):
        alike = [(part, _with_every_column(metric)) for part, metric in alike]
    metrics, tags = [metric for _, metric in alike], None
    if titles := [metric.tags.title for metric in metrics if metric.tags]:
        names: dict[str, int] = {}
        told = [
            metric.tags or Tags("", ("[unknown]",), np.zeros(len(metric.weight), np.int32))
            for metric in metrics
        ]
        columns = [
            np.array([names.setdefault(name, len(names)) for name in t.names])[t.of_sample] for t in told
        ]
        tags = Tags(titles[0], tuple(names), np.concatenate(columns))
    samplers = sorted({metric.sampler for metric in metrics if metric.sampler})
    return replace(
        joined([shifted(part, metric, times=["time_ns"], threads=["thread"]) for part, metric in alike]),
        estimated=any(metric.estimated for metric in metrics),
        part_of=metrics[0].part_of if len({metric.part_of for metric in metrics}) == 1 else None,
        lasts=any(metric.lasts for metric in metrics),
        tags=tags,
        sampler=samplers[0] if samplers else None,
        cpu=None,
    )


def _with_every_column(metric: Metric) -> Metric:
    nobodys = np.full(len(metric.stack), NO_REQUEST, np.int32)
    return replace(
        metric,
        recorded_stack=metric.stack if metric.recorded_stack is None else metric.recorded_stack,
        request=nobodys if metric.request is None else metric.request,
    )


def _merged_notes(traces: Sequence[Trace], has_samples: bool) -> list[Note]:
    """Of each kind the weightiest, with its process."""
    pairs = [(note.code, (trace, note)) for trace in traces for note in trace.notes]
    notes = []
    for alike in _grouped(pairs):
        trace, note = max(alike, key=lambda each: each[1].count or 0)
        if note.code == "no-samples" and has_samples:
            continue
        if len(alike) < len(traces) or any(other != note for _, other in alike):
            others = f" and likewise {len(alike) - 1} more" * (len(alike) > 1)
            pid = trace.processes[0].pid if trace.processes else None
            count = None if note.count is None else sum(other.count or 0 for _, other in alike)
            note = replace(note, message=f"Process {pid}{others}: {note.message}", count=count)
        notes.append(note)
    if any(trace.began_ns is None for trace in traces):
        message = "The recording does not say when its Node processes began, so their times count from 0."
        notes.append(Note("unaligned", message, "Choose one process before you choose a time range."))
    return notes


def _grouped(pairs: Sequence[tuple[str, Any]]) -> list[list[Any]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return list(groups.values())
