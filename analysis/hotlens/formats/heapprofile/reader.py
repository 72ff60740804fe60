"""Reads a heap profile into a Trace.

V8 samples one allocation in every so many bytes, and scales what it found: a node's `selfSize` is its
estimate for all that the node allocated. The samples have an order, but no times.
"""

import json
from array import array
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hotlens.binary.columns import Indexes
from hotlens.errors import TraceError
from hotlens.ingest.builder import UNKNOWN_CODE, TraceBuilder
from hotlens.ingest.decoding import utf8_chunks
from hotlens.ingest.named_stacks import NamedStacks, Runs
from hotlens.ingest.recording import Recording
from hotlens.model.notes import Note, counted
from hotlens.model.stacks import ROOT
from hotlens.model.trace import Metric, Process, Thread, Trace
from hotlens.runtimes.v8.functions import Functions
from hotlens.runtimes.v8.profiles.documents import refusing_bad_json
from hotlens.runtimes.v8.profiles.nodes import ROOT_NAME, Descent, Nodes, function_of
from hotlens.runtimes.v8.samples import TRUNCATED_ROOT

_STACK_CAP = 128  # what the inspector asks V8 for
_MOST_BYTES = 2.0**62


@dataclass
class _Document:
    nodes: Nodes = field(default_factory=Nodes)
    self_size: "array[float]" = field(default_factory=lambda: array("d"))
    sampled_id: "array[float]" = field(default_factory=lambda: array("d"))
    discarded: set[int] = field(default_factory=set)  # the rows of functions whose script is gone

    def take(self, record: dict[str, Any]) -> Any:
        """Called for each JSON object, innermost first. A node is replaced by its id."""
        if "selfSize" in record:
            frame = record.get("callFrame", record)
            if frame.get("lineNumber") == -1 and str(frame.get("scriptId", 0)) != "0":
                self.discarded.add(len(self.self_size))
            self.self_size.append(record["selfSize"])
            return self.nodes.add(record)
        if "nodeId" in record:
            return self.sampled_id.append(record["nodeId"])
        return record


def read(recording: Recording) -> Trace:
    document = _Document()
    with recording.parts[0].open() as source:
        text = b"".join(utf8_chunks(source)).decode("utf-8", "replace")
    with refusing_bad_json(".heapprofile"):
        json.loads(text, object_hook=document.take, strict=False)
    if not document.nodes.id:
        raise TraceError("it looks like a .heapprofile, but has no call tree")
    size = np.array(document.self_size)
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
    sampled = nodes.rows_of(np.array(document.sampled_id))
    count = np.maximum(np.bincount(sampled[sampled >= 0], minlength=len(size))[rows], 1)
    time_ns, thread = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.int32)
    builder.add_metric(
        Metric("alloc", "bytes", True, time_ns, thread, stack, np.rint(size[rows]), count=count)
    )
    builder.events = int(count.sum())
    builder.notes += [_sampled(builder.events), _NO_TIMES]
    if placeless := int(count[np.isin(rows, list(document.discarded))].sum()):
        builder.notes.append(_discarded(placeless))
    if is_capped.any():
        builder.notes.append(_stack_cap(int(count[is_capped].sum())))


def _add_stacks(builder: TraceBuilder, nodes: Nodes, descent: Descent, rows: np.ndarray) -> Indexes:
    functions, named = Functions(builder), NamedStacks()
    frame = named.frames([function_of(functions, call) for call in nodes.frames])[nodes.frame]
    frame[nodes.are_named(ROOT_NAME)[:-1]] = -1
    stack_of_node = np.full(len(nodes.id), ROOT, np.int32)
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
