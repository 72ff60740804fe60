"""Reads a heap profile into a Trace.

V8 samples one allocation in every so many bytes, and scales what it found: a node's `selfSize` is its
estimate for all that the node allocated. The samples have an order, but no times.
"""

from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from hotlens.binary.columns import Indexes
from hotlens.errors import TraceError
from hotlens.ingest.builder import UNKNOWN_CODE, TraceBuilder
from hotlens.ingest.named_stacks import NamedStacks, Runs
from hotlens.ingest.recording import Recording
from hotlens.model.notes import Note, counted
from hotlens.model.stacks import ROOT
from hotlens.model.trace import Metric, Process, Thread, Trace
from hotlens.runtimes.v8.functions import Functions
from hotlens.runtimes.v8.profiles.documents import decoded, refusing_bad_json, whole_document
from hotlens.runtimes.v8.profiles.nodes import ROOT_NAME, Descent, Nodes, function_of
from hotlens.runtimes.v8.profiles.records import NestedNode, frame_of
from hotlens.runtimes.v8.samples import TRUNCATED_ROOT

_STACK_CAP = 128  # what the inspector asks V8 for
_MOST_BYTES = 2.0**62


class _Sample(msgspec.Struct, gc=False, rename="camel"):
    node_id: float


class _Profile(msgspec.Struct, gc=False):
    head: NestedNode | None = None
    samples: list[_Sample] | None = None
    # A saved reply to HeapProfiler.stopSampling has it inside these.
    result: "_Profile | None" = None
    profile: "_Profile | None" = None


_PROFILE = msgspec.json.Decoder(_Profile)


class _Document(NamedTuple):
    nodes: Nodes
    self_size: np.ndarray
    sampled_id: np.ndarray
    discarded: list[int]  # the rows of functions whose script is gone


def _parse(content: bytearray) -> _Document:
    profile = decoded(_PROFILE, content)
    while not profile.head and (inner := profile.result or profile.profile):
        profile = inner
    if not profile.head:
        raise TraceError("it looks like a .heapprofile, but has no call tree")
    nodes, records = Nodes(), profile.head.listed()
    nodes.extend(records)
    frames = (frame_of(bytes(each.call_frame)) for each in records)
    return _Document(
        nodes,
        np.array([each.self_size for each in profile.head.subtree()], np.float64),
        np.array([each.node_id for each in profile.samples or ()], np.float64),
        [row for row, frame in enumerate(frames) if frame.line_number == -1 and str(frame.script_id) != "0"],
    )


def read(recording: Recording) -> Trace:
    with recording.parts[0].open() as source:
        content = whole_document(source)
    with refusing_bad_json(".heapprofile"):
        document = _parse(content)
    size = document.self_size
    if not ((size >= 0) & (size < _MOST_BYTES / len(size))).all():
        raise TraceError("it has sizes that are negative, or far beyond those of any real profile")
    recording.stage("Naming stacks")
    builder = TraceBuilder("heapprofile")
    builder.processes.append(Process(None, None))
    builder.threads.append(Thread(0, None))
    if size.any():
        _add_allocations(builder, document, size)
    else:
        message = (
            "The profile has no samples: V8 keeps only those of objects that are still alive at its end."
        )
        remedy = "Sample more often, as with node --heap-prof --heap-prof-interval=16384."
        builder.notes.append(Note("no-samples", message, remedy))
    return replace(builder.build(), has_times=False, duration_ns=0)


def _add_allocations(builder: TraceBuilder, document: _Document, size: np.ndarray) -> None:
    nodes, rows = document.nodes, np.flatnonzero(size)
    descent = nodes.descent()
    is_capped = descent.depth[rows] >= _STACK_CAP
    stack = builder.put_under(TRUNCATED_ROOT, _add_stacks(builder, nodes, descent, rows), is_capped)
    sampled = nodes.rows_of(document.sampled_id)
    count = np.maximum(np.bincount(sampled[sampled >= 0], minlength=len(size))[rows], 1)
    time_ns, thread = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.int32)
    builder.add_metric(
        Metric("alloc", "bytes", True, time_ns, thread, stack, np.rint(size[rows]), count=count)
    )
    builder.events = int(count.sum())
    builder.notes += [_sampled(builder.events), _NO_TIMES]
    if placeless := int(count[np.isin(rows, document.discarded)].sum()):
        builder.notes.append(_discarded(placeless))
    if is_capped.any():
        builder.notes.append(_stack_cap(int(count[is_capped].sum())))


def _add_stacks(builder: TraceBuilder, nodes: Nodes, descent: Descent, rows: np.ndarray) -> Indexes:
    functions, named = Functions(builder), NamedStacks()
    frame = named.frames([function_of(functions, call) for call in nodes.frames])[nodes.frame]
    frame[nodes.are_named(ROOT_NAME)[:-1]] = -1
    stack_of_node = np.full(len(nodes), ROOT, np.int32)
    stack_of_node[descent.rows] = named.add_tree(descent.parent, Runs.single(frame[descent.rows]))
    stack: Indexes = stack_of_node[rows]
    if (stack == ROOT).any():
        stack[stack == ROOT] = named.add(Runs.single(named.frames(builder.placeholder(UNKNOWN_CODE))))
    named.finish(builder)
    functions.finish({})
    return stack


def _sampled(count: int) -> Note:
    return Note(
        "estimated-alloc",
        f"Allocations are estimated from {counted(count, 'sample')}. Unless it is told otherwise, V8 leaves "
        "out objects that were collected before the profile ended.",
        "To count those too, pass includeObjectsCollectedByMajorGC and includeObjectsCollectedByMinorGC to "
        "HeapProfiler.startSampling.",
        count,
    )


def _discarded(count: int) -> Note:
    return Note(
        "unresolved-frames",
        f"The functions of {counted(count, 'sample')} have no file, and so no lens: V8 had discarded their "
        "script before it wrote the profile.",
        "Keep one function of that script reachable until the end, as with `globalThis.keep = () => {}`.",
        count,
    )


def _stack_cap(count: int) -> Note:
    return Note(
        "stack-cap",
        f"V8 cut the stacks of {counted(count, 'allocation sample')} at {_STACK_CAP} frames. They show under "
        f"{TRUNCATED_ROOT}, and the totals of their outer callers lack them.",
        "Self costs are not affected.",
        count,
    )


_NO_TIMES = Note(
    "no-times",
    "A heap profile does not tell when its samples were taken: it has no timeline or ranges.",
    "To see what one phase allocates, start and stop the profiler around it.",
)
