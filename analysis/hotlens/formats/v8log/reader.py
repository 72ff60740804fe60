"""Reads the V8 logs of one run into a Trace, with a thread for each."""

import functools
from collections import Counter
from collections.abc import Sequence

import numpy as np

from hotlens.binary.columns import UNKNOWN, Indexes, Longs
from hotlens.binary.pairs import Pairs
from hotlens.formats.v8log import notes, pid_in_name
from hotlens.formats.v8log.allocations import Allocations, drop_ticks_of_noting
from hotlens.formats.v8log.copied_builtins import map_copied_builtins
from hotlens.formats.v8log.isolate import Isolate
from hotlens.formats.v8log.libraries import map_libraries
from hotlens.formats.v8log.lines import Tick
from hotlens.formats.v8log.recorded_gcs import add_recorded_gcs
from hotlens.formats.v8log.recorder_notes import clock_of
from hotlens.formats.v8log.runs import of_first_run
from hotlens.formats.v8log.skipped_callers import skipped_callers
from hotlens.formats.v8log.states import State, states_of
from hotlens.formats.v8log.symbols import Symbols, is_javascript
from hotlens.formats.v8log.task_notes import read_tasks
from hotlens.formats.v8log.timing import align_clocks, beats_of, times_of, unmarked_idle, weigh
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.named_stacks import NamedStacks, Runs
from hotlens.ingest.raw_stacks import NO_STACK
from hotlens.ingest.recording import Part, Recording
from hotlens.ingest.resolving import resolve_stacks
from hotlens.model.stacks import ROOT, Role
from hotlens.model.trace import Extent, Process, Thread, Trace
from hotlens.runtimes.v8.blocks import add_stretches
from hotlens.runtimes.v8.functions import IDLE, Functions
from hotlens.runtimes.v8.samples import STACK_CAP, Samples, add_samples
from hotlens.runtimes.v8.tasks.node_tasks import NodeTasks
from hotlens.runtimes.v8.waits import calls_in_log

_OLD_STACK_CAP = 64
_WAITS = {State.IDLE: IDLE, State.ATOMICS_WAIT: "(Atomics.wait)"}
_ENGINE_WORK = {State.PARSER: "(parser)", State.COMPILER: "(compiler)", State.LOGGING: "(logging)"}


def read(recording: Recording) -> Trace:
    builder, isolates = _replay(recording.parts)
    if len(kept := of_first_run(isolates)) < len(isolates):
        others = [isolate.name for isolate in isolates if isolate not in kept]
        builder, isolates = _replay([recording.parts[isolate.number] for isolate in kept])
        builder.notes.append(notes.other_runs(others))
    recording.stage("Naming stacks")
    has_ended = all(isolate.has_ended for isolate in isolates if not isolate.is_worker)
    extent = Extent.WHOLE_RUN if has_ended else Extent.UNKNOWN
    builder.processes.append(Process(pid_in_name(isolates[0].name), _program(isolates[0]), extent=extent))
    threads = sorted(isolates, key=_order_of_start)
    builder.threads += [
        Thread(0, tid, each.name if len(threads) > 1 else None) for tid, each in enumerate(threads)
    ]

    are_aligned = align_clocks(threads)
    functions = Functions(builder)
    symbols = Symbols(builder, functions, isolates)
    if recovered := sum(map_libraries(builder.address_map, isolate) for isolate in isolates):
        builder.notes.append(notes.truncated_addresses(recovered))
    if any(len(isolate.ticks) for isolate in isolates):
        named = NamedStacks()
        samples, beats_ns = _samples(builder, functions, symbols, named, threads), beats_of(threads)
        log = read_tasks(threads, functools.partial(symbols.call_at, named))
        tasks = NodeTasks(log, named) if log else None
        samples = tasks.in_their_runs(builder, named, samples) if tasks else samples
        allocations = Allocations(builder, functions, symbols, named, threads, samples)
        stack = add_samples(builder, functions, named, samples, allocations.bytes_per_tick)
        add_stretches(builder, samples, stack, beats_ns)
        add_recorded_gcs(builder, threads, samples, beats_ns)
        allocations.add_metric()
        functions.finish(symbols.deoptimizations())
        if tasks:
            tasks.add_to(builder)
    else:
        builder.notes.append(notes.NO_SAMPLES)

    if any(isolate.is_cut for isolate in isolates):
        builder.notes.append(notes.TRUNCATED)
    if unreadable := sum(isolate.unreadable for isolate in isolates):
        builder.notes.append(notes.damaged(unreadable))
    unknown = sum((isolate.unknown for isolate in isolates), Counter[str]())
    if unknown or symbols.unknown_states:
        builder.notes.append(notes.unknown_records(unknown, symbols.unknown_states))
    if len(isolates) > 1:
        builder.notes.append(notes.joined_logs(len(isolates), are_aligned))
    return builder.build()


def _order_of_start(isolate: Isolate) -> tuple[bool, float, str]:
    clock = clock_of(isolate.recorder_notes)
    return isolate.is_worker, clock.thread_id if clock else np.inf, isolate.name


def _replay(parts: Sequence[Part]) -> tuple[TraceBuilder, list[Isolate]]:
    builder = TraceBuilder("v8log")
    isolates = [Isolate(number, part.name, builder) for number, part in enumerate(parts)]
    for isolate, part in zip(isolates, parts, strict=True):
        isolate.read(part)
        drop_ticks_of_noting(isolate)
        map_copied_builtins(builder.address_map, isolate)
    return builder, isolates


def _samples(
    builder: TraceBuilder,
    functions: Functions,
    symbols: Symbols,
    named: NamedStacks,
    threads: Sequence[Isolate],
) -> Samples:
    ticks = np.concatenate([each.ticks for each in threads])
    thread = np.repeat(np.arange(len(threads), dtype=np.int32), [len(each.ticks) for each in threads])
    isolate = np.array([each.number for each in threads])[thread]
    states = [states_of(each) for each in threads]
    seems_idle = np.concatenate([unmarked_idle(*each) for each in zip(threads, states, strict=True)])
    state = np.where(seems_idle, State.IDLE, np.concatenate(states))
    time_ns, weight_ns = np.concatenate(
        [times_of(each, state[thread == row] == State.IDLE) for row, each in enumerate(threads)], axis=1
    )
    callers = np.concatenate([each.callers for each in threads])
    stack = _stacks(builder, functions, symbols, named, threads, ticks, isolate, state, callers)

    if overflows := int(ticks[:, Tick.OVERFLOWED].sum()):
        builder.notes.append(notes.lost_ticks(overflows))
    if (ticks[:, Tick.TIME_US] == UNKNOWN).any():
        builder.notes.append(notes.NO_TIMES)
    depth = ticks[:, Tick.DEPTH]
    cap = _OLD_STACK_CAP if threads[0].version is None and depth.max() == _OLD_STACK_CAP else STACK_CAP
    order = np.lexsort((time_ns, thread))
    thread, stack, state, pc = thread[order], stack[order], state[order], ticks[order, Tick.PC]
    time_ns, weight_ns = time_ns[order], weight_ns[order]
    place = Pairs().intern(thread.astype(np.int64) << 32 | stack, pc)
    times = weigh(thread, time_ns, weight_ns, state, place, calls_in_log(builder, named, stack))
    if seems_idle.any():
        builder.notes.append(notes.unmarked_idle(int(seems_idle.sum())))
        times = times._replace(is_cpu_estimated=True)
    return Samples(thread, times, stack, is_gc=state == State.GC, is_capped=depth[order] >= cap)


def _stacks(
    builder: TraceBuilder,
    functions: Functions,
    symbols: Symbols,
    named: NamedStacks,
    threads: Sequence[Isolate],
    ticks: Longs,
    isolate: Longs,
    state: Longs,
    callers: Indexes,
) -> Indexes:
    """Each tick's callers, then the caller that V8 left out, then its own code."""
    # A callback stays registered while the JavaScript that it called runs.
    is_external = ticks[:, Tick.IS_EXTERNAL] != 0
    pc = np.where(is_external & (state != State.JS), ticks[:, Tick.TOS], ticks[:, Tick.PC])
    ones = np.ones(len(ticks), np.int64)
    leaves = builder.raw_stacks.intern(pc, ones)
    tops = np.where(is_external, NO_STACK, builder.raw_stacks.intern(ticks[:, Tick.TOS].copy(), ones))
    raw = np.stack((callers, tops, leaves), axis=1).astype(np.int64).ravel()
    resolved = resolve_stacks(
        builder.raw_stacks, builder.address_map, ticks[:, Tick.OFFSET].repeat(3), isolate.repeat(3), raw
    )
    tree = resolved.stacks
    caller_node, top_node, leaf_node = resolved.sample_stack.reshape(-1, 3).T
    in_script = np.append(is_javascript(resolved), False)
    top = np.where(in_script[tree.frame[top_node]], tree.frame[top_node], -1)
    has_own_frame = (state != State.GC) & ~np.isin(state, list(_WAITS))
    leaf = np.where(has_own_frame, tree.frame[leaf_node], -1)

    def runs(frames: Longs | Indexes, are_leaves: bool) -> Runs:
        is_used = np.bincount(frames[frames >= 0], minlength=1) > 0
        rows = np.flatnonzero(is_used)
        found = symbols.runs(named, resolved, rows, are_leaves)
        return found.take(np.where(frames >= 0, (np.cumsum(is_used) - 1)[frames], -1))

    is_caller = np.zeros(len(tree.parent), np.bool_)
    is_caller[caller_node] = is_caller[tree.parent[1:]] = True
    stack_of_node = named.add_tree(tree.parent, runs(np.where(is_caller, tree.frame, -1), are_leaves=False))
    stack = named.extend(stack_of_node[caller_node], runs(top, are_leaves=False))
    # Old versions tell that caller by the top of the stack.
    isolates = sorted(threads, key=lambda each: each.number)
    added, skipped = skipped_callers(isolates, resolved, caller_node, np.where(top < 0, leaf, -1))
    if len(rows := np.arange(len(added.codes))):
        stack = named.extend(stack, symbols.runs(named, added, rows, False, Role.ADDED).take(skipped))
    stack = named.extend(stack, runs(leaf, are_leaves=True))

    # Native code has no names here, so what V8 says it was doing is the better leaf.
    is_native = ~in_script[leaf]
    for activity, name in (_WAITS | _ENGINE_WORK).items():
        if len(rows := np.flatnonzero((state == activity) & is_native)):
            frame = named.frames(
                functions.without_source(name), role=Role.PLAIN if activity in _WAITS else Role.ADDED
            )
            stack[rows] = named.extend(stack[rows], Runs.single(frame.repeat(len(rows))))
    if (is_bare := (stack == ROOT) & has_own_frame).any():
        stack[is_bare] = named.add(Runs.single(named.frames(functions.without_source("(interpreter)"))))
    is_unknown = np.array([code is None for code in resolved.codes], np.bool_)[resolved.frame_code]
    if unnamed := int(is_unknown[leaf[has_own_frame]].sum()):
        builder.notes.append(notes.unresolved(unnamed, len(ticks)))
    return stack


def _program(isolate: Isolate) -> str | None:
    names = (library.path.replace("\\", "/").rpartition("/")[2] for library in isolate.libraries)
    return next((name.removesuffix(".exe") for name in names if "." not in name.removesuffix(".exe")), None)
