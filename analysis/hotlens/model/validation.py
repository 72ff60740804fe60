"""The invariants that queries rely on, checked on every Trace before it is stored."""

import numpy as np

from hotlens.binary.columns import Indexes, Longs
from hotlens.model.code import NO_MODULE
from hotlens.model.notes import SEVERITY_OF_CODE
from hotlens.model.requests import NO_REQUEST
from hotlens.model.trace import Trace


def validate(trace: Trace) -> None:
    """Raise ValueError if a reader has built an inconsistent Trace."""
    stack_count = len(trace.stacks.parent)
    _require(all(0 <= t.process < len(trace.processes) for t in trace.threads), "a thread has no process")
    _require(_within(trace.functions.module, NO_MODULE, len(trace.modules)), "unknown module")
    _require(_within(trace.frames.function, 0, len(trace.functions)), "a frame has no function")
    _require(_within(trace.stacks.frame[1:], 0, len(trace.frames.function)), "a stack has no frame")
    _require(_parents_first(trace.stacks.parent), "a stack precedes its parent")
    for tree in (trace.calls, trace.raw_calls):
        _require(_parents_first(tree.parent), "a call precedes its caller")
        _require(_within(tree.function[1:], 0, len(trace.functions)), "a call has no function")
        _require(len(tree.node_of_stack) == stack_count, "a stack has no call")
    for metric in trace.metrics:
        lengths = {len(metric.time_ns), len(metric.thread), len(metric.stack), len(metric.weight)}
        _require(len(lengths) == 1, f"{metric.id}: columns differ in length")
        _require(
            bool((metric.time_ns[1:] >= metric.time_ns[:-1]).all()), f"{metric.id}: samples are out of order"
        )
        _require(bool(metric.weight.min(initial=0) >= 0), f"{metric.id}: negative weight")
        _require(
            _within(metric.time_ns, 0, trace.duration_ns + 1), f"{metric.id}: a sample lies outside the trace"
        )
        _require(_within(metric.thread, 0, len(trace.threads)), f"{metric.id}: a sample has no thread")
        _require(_within(metric.stack, 1, stack_count), f"{metric.id}: a sample has no stack")
        if tags := metric.tags:
            is_tagged = len(tags.of_sample) in lengths and _within(tags.of_sample, 0, len(tags.names))
            _require(is_tagged, f"{metric.id}: a sample has no tag")
    if trace.gc is not None:
        collections, pauses = trace.gc.collections, trace.gc.pauses
        _require(_within(collections.process, 0, len(trace.processes)), "a GC has no process")
        _require(_within(pauses.collection, 0, len(collections.process)), "a pause has no GC")
        _require(bool((pauses.end_ns >= pauses.start_ns).all()), "a pause ends before it starts")
    if trace.io is not None:
        _require(_within(trace.io.thread, 0, len(trace.threads)), "an I/O operation has no thread")
        _require(_within(trace.io.file, 0, len(trace.io.paths)), "an I/O operation has no file")
    _validate_requests(trace)
    _require(all(note.code in SEVERITY_OF_CODE and note.remedy for note in trace.notes), "a malformed note")


def _validate_requests(trace: Trace) -> None:
    requests, segments = trace.requests, trace.segments
    count = len(requests.route) if requests else 0
    for table in (*trace.metrics, segments, trace.outgoing_calls):
        if table and table.request is not None:
            _require(_within(table.request, NO_REQUEST, count), "work for a request that does not exist")
    if requests:
        _require(bool((requests.parent < np.arange(count)).all()), "a request precedes its parent")
        _require(bool((requests.start_ns <= requests.end_ns).all()), "a request ends before it starts")
    if segments:
        _require(bool((np.diff(segments.start_ns) >= 0).all()), "segments are out of order")
        _require(_within(segments.stack, -1, len(trace.stacks.parent)), "a segment has no stack")


def _within(values: Indexes | Longs, low: int, high: int) -> bool:
    return len(values) == 0 or low <= int(values.min()) <= int(values.max()) < high


def _parents_first(parent: Indexes) -> bool:
    return bool(parent[0] == -1 and ((parent[1:] >= 0) & (parent[1:] < np.arange(1, len(parent)))).all())


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(f"inconsistent trace: {fault}")
