"""Reads a cpuprofile into a Trace."""

import numpy as np

from hotlens.binary.columns import UNKNOWN, Indexes, Longs
from hotlens.errors import TraceError
from hotlens.formats.cpuprofile.document import Document, parse_document
from hotlens.formats.cpuprofile.engine import BUN_MODULE, as_v8_would, engine_of
from hotlens.formats.cpuprofile.extent import with_extent
from hotlens.formats.cpuprofile.running_places import functions_of_nodes
from hotlens.ingest.builder import UNKNOWN_CODE, TraceBuilder
from hotlens.ingest.named_stacks import NamedStacks, Runs
from hotlens.ingest.recording import Recording
from hotlens.model.notes import Note, counted
from hotlens.model.stacks import ROOT, LineTicks
from hotlens.model.trace import Process, Thread, Trace
from hotlens.recipes.tools import how_to_record
from hotlens.runtimes.v8.blocks import add_stretches
from hotlens.runtimes.v8.functions import GARBAGE_COLLECTOR, IDLE, PROGRAM, CallFrame, Functions
from hotlens.runtimes.v8.profiles.documents import whole_document
from hotlens.runtimes.v8.profiles.nodes import ROOT_NAME, function_of
from hotlens.runtimes.v8.profiles.timing import Engine, divide_time
from hotlens.runtimes.v8.samples import STACK_CAP, Samples, add_samples
from hotlens.runtimes.v8.waits import Call, calls_in_profile

_RECORD = how_to_record("cpu", "node")
_LONGEST_US = 1e13  # four months
_FAR_TIMES = "its times are far beyond those of any real profile"
_MOST_HITS = 4_000_000


def read(recording: Recording) -> Trace:
    with recording.parts[0].open() as source:
        document = parse_document(whole_document(source))
    recording.stage("Naming stacks")
    builder = TraceBuilder("cpuprofile")
    builder.processes.append(Process(None, None))
    builder.threads.append(Thread(0, None))
    if document.is_cut:
        message = "The file ends before the profile did. The samples whose times it still holds were read."
        builder.notes.append(Note("truncated", message, "Copy the file again."))
    node, time_ns, end_ns = _samples_of(document, builder)
    builder.events = len(node)
    if len(node):
        _add_stacks(builder, document, node, time_ns, end_ns)
    else:
        remedy = f"Record for longer, and let the program end by itself. {_RECORD}"
        builder.notes.append(Note("no-samples", "The profile has no samples.", remedy))
    return with_extent(builder.build())


def _samples_of(document: Document, builder: TraceBuilder) -> tuple[Longs, Longs, int | None]:
    """In time order, each sample's node (a row, or -1) and time; and when the profile ends, if it tells."""
    numbers, start_us, end_us = document.numbers, document.start_us, document.end_us
    if "samples" in numbers:
        node = document.nodes.rows_of(numbers.pop("samples"))
    elif document.node_hits.sum() <= _MOST_HITS:
        node = np.repeat(np.arange(len(document.node_hits)), document.node_hits)
    else:
        raise TraceError("its hit counts are far above those of any real profile")
    length_us = end_us - start_us if start_us is not None and end_us is not None else 0
    if not abs(length_us) < _LONGEST_US:
        raise TraceError(_FAR_TIMES)
    time_us: np.ndarray
    if "timeDeltas" in numbers:
        time_us = np.cumsum(
            numbers.pop("timeDeltas").clip(-2 * _LONGEST_US, 2 * _LONGEST_US), dtype=np.float64
        )
    elif "timestamps" in numbers:
        # This layout's start and end may be rounded to seconds.
        with np.errstate(over="ignore", invalid="ignore"):  # such times are refused below
            time_us, length_us = numbers["timestamps"] - numbers["timestamps"][:1], 0
    elif document.is_cut:
        raise TraceError("it is cut short before the times of its samples; copy it again")
    elif len(node):
        if not length_us > 0:
            raise TraceError("it tells neither when its samples were taken nor how long it ran")
        time_us = np.arange(len(node)) * (length_us / len(node))
        message = "The profile has no sample times. Totals hold, but timelines, ranges and GC pauses do not."
        builder.notes.append(Note("no-times", message, f"Record with a current version. {_RECORD}"))
    else:
        time_us = np.empty(0)
    count = min(len(node), len(time_us))
    if not (np.abs(time_us) < _LONGEST_US).all():
        raise TraceError(_FAR_TIMES)
    if (faulty := len(node) - count + int((node[:count] < 0).sum())) and not document.is_cut:
        message = f"The file is damaged: {counted(faulty, 'sample')} without a time or a known function."
        builder.notes.append(Note("damaged", message, "Copy the file again, or record it again.", faulty))
    time_ns = np.rint(time_us[:count] * 1000).astype(np.int64)
    origin = int(time_ns.min(initial=0))
    order = np.argsort(time_ns, kind="stable")
    builder.duration_ns = 0 if document.is_cut else max(round(length_us * 1000) - origin, 0)
    end_ns = builder.duration_ns if length_us > 0 and not document.is_cut else None
    return node[order], time_ns[order] - origin, end_ns


def _add_stacks(
    builder: TraceBuilder, document: Document, node: Longs, time_ns: Longs, end_ns: int | None
) -> None:
    functions, named, engine = Functions(builder), NamedStacks(), engine_of(document)
    nodes, is_named = document.nodes, document.nodes.are_named
    order, parent, depth = nodes.descent()
    calls, call_of_node = list(nodes.frames), nodes.frame
    is_gc = is_named(GARBAGE_COLLECTOR)
    frame = _frames(functions, named, engine, calls, call_of_node[order], parent)
    frame[(is_gc | is_named(ROOT_NAME))[order]] = -1
    stack_of_node = np.full(len(call_of_node) + 1, ROOT, np.int32)
    stack_of_node[order] = named.add_tree(parent, Runs.single(frame))
    stack = stack_of_node[node]
    if (nameless := (stack == ROOT) & ~is_gc[node]).any():
        stack[nameless] = named.add(Runs.single(named.frames(builder.placeholder(UNKNOWN_CODE))))

    call = np.where(is_gc[node], Call.WORKS, calls_in_profile(builder, named, stack))
    is_idle, is_program = is_named(IDLE)[node], is_named(PROGRAM)[node]
    times, notes = divide_time(time_ns, end_ns, engine, node, call, is_idle, is_program)
    del call
    builder.notes += notes
    thread = np.zeros(len(node), np.int32)
    samples = Samples(thread, times, stack, is_gc=is_gc[node], is_capped=depth[node] >= STACK_CAP)
    stack_of_node[:] = ROOT
    stack_of_node[node] = stack = add_samples(builder, functions, named, samples)
    add_stretches(builder, samples, stack)
    functions.finish({})

    row, line, ticks = nodes.line_ticks
    kept = (stack_of_node[row] != ROOT) & (line > 0)
    if kept.any():
        builder.line_ticks = LineTicks(stack_of_node[row[kept]], line[kept].astype(np.int32), ticks[kept])


def _frames(
    functions: Functions,
    named: NamedStacks,
    engine: Engine,
    calls: list[CallFrame],
    call_of_node: Longs,
    parent: Indexes,
) -> Indexes:
    if engine.is_bun:
        calls = [as_v8_would(call, engine) for call in calls]
    if not engine.has_running_places:
        return named.frames([_function_of(functions, call) for call in calls])[call_of_node]
    of_nodes = [calls[row] for row in call_of_node.tolist()]
    found = functions_of_nodes(functions, of_nodes, parent.tolist())
    return named.frames(
        [
            _function_of(functions, call) if function < 0 else function
            for function, call in zip(found, of_nodes, strict=True)
        ],
        line=[call.line or UNKNOWN for call in of_nodes],
    )


def _function_of(functions: Functions, call: CallFrame) -> int:
    if call.name == BUN_MODULE and call.url:
        return functions.in_script(functions.module(call.url), "", 1, 1)
    return function_of(functions, call)
