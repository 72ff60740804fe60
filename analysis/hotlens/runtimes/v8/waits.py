"""Finds the samples in which a thread was blocked in a synchronous call.

V8 samples by the clock, and marks only the event loop's waits. So the rest is judgement: some calls do
next to nothing but wait, and a read or write waits if sample after sample finds it at one place.

A waiting thread answers the sampler's signal at once. One that copies a file in the kernel answers only
when it is done, so that work shows as a gap and then one late sample.
"""

import re
from enum import IntEnum

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.named_stacks import NamedStacks, nearest_flagged
from hotlens.model.code import NO_MODULE
from hotlens.model.notes import Note, counted
from hotlens.model.stacks import Frames

LONGEST_WAIT_FOR_A_CORE_NS = 100_000_000

_SHORTEST_WAIT_NS = 250_000_000  # reading and decoding 50 MB of cached text takes less
_CERTAIN_WAIT_NS = 1_000_000_000
_MOSTLY = 0.75


class Call(IntEnum):
    WORKS = 0
    MAY_WAIT = 1
    WAITS = 2


_TRANSFER = r"(open|readv?|writev?|readFile|writeFile|appendFile)Sync"

# Node's own functions, by module. Most versions give the native code that they call no frame.
_OF_NODE = {
    "child_process": {Call.MAY_WAIT: re.compile(r"(spawn|exec|execFile)Sync")},
    "fs": {
        Call.WAITS: re.compile(r"(fs\.)?f(data)?syncSync"),
        Call.MAY_WAIT: re.compile(rf"(fs\.)?{_TRANSFER}"),
    },
    "internal/child_process": {Call.WAITS: re.compile(r"spawnSync")},
    "internal/modules/esm/hooks": {Call.WAITS: re.compile(r"makeSyncRequest|waitForWorker")},
    "internal/stream_base_commons": {Call.MAY_WAIT: re.compile(r"handleWriteReq|writev?Generic")},
    "internal/util": {Call.WAITS: re.compile(r"sleep")},
    "net": {Call.MAY_WAIT: re.compile(r"createWriteReq|Socket\._write\w*")},
}
# Those of Bun, Deno and browsers.
_NATIVE = {
    Call.WAITS: re.compile(
        r"spawnSync|sleepSync|wait|f(data)?syncSync|alert|confirm|prompt|op_\w*(spawn|f(data)?sync)_sync"
    ),
    Call.MAY_WAIT: re.compile(rf"{_TRANSFER}|send|log|write|op_print|op_\w*(open|read|write)\w*_sync"),
}
# From Node 22 on, a log does not name the functions of Node's snapshot. The line that calls them does.
_CALLING_LINE = re.compile(
    rf"\b({_TRANSFER}|f(data)?syncSync|console\.\w+|std(out|err)\.write|Atomics\.wait)\(".encode()
)
_LONGEST_LINE = 300  # a minified one holds calls of every kind
# These hold only the ways into the kernel. Linux's libc also copies memory, which stays at one place too.
_SYSTEM_CALLS = re.compile(r"libsystem_kernel\.|libpthread[.-]|ntdll$", re.IGNORECASE)


def calls_in_profile(builder: TraceBuilder, named: NamedStacks, stack: Indexes) -> Longs:
    """Each sample's Call."""
    frames, leaf, script = _innermost(builder, named, stack)
    calls = _calls_of_frames(builder, frames)
    found: Longs = np.maximum(calls[leaf], calls[script])
    return found


def calls_in_log(builder: TraceBuilder, named: NamedStacks, stack: Indexes) -> Longs:
    """Each tick's Call. Only one in a library can be waiting."""
    frames, leaf, script = _innermost(builder, named, stack)
    modules = builder.modules
    module = np.array([function.module for function in builder.functions])[frames.function]
    module_of_leaf = np.append(module, NO_MODULE)[leaf]
    in_library = np.array([*(each.is_image for each in modules), False])[module_of_leaf]
    in_kernel = np.array([*(bool(_SYSTEM_CALLS.match(each.name)) for each in modules), False])[module_of_leaf]

    calls = _calls_of_frames(builder, frames)
    line_ends: dict[int, Longs] = {}
    for frame in np.unique(script[in_library & (script >= 0)]).tolist():
        if module[frame] != NO_MODULE and (source := modules[module[frame]].source):
            if module[frame] not in line_ends:
                breaks = np.flatnonzero(np.frombuffer(source, np.uint8) == ord("\n"))
                line_ends[module[frame]] = np.concatenate(([-1], breaks, [len(source)]))
            ends, line = line_ends[module[frame]], frames.line[frame]
            if 0 < line < len(ends):
                start, end = ends[line - 1] + 1, ends[line]
                if end - start <= _LONGEST_LINE and _CALLING_LINE.search(source[start:end]):
                    calls[frame] = max(calls[frame], Call.MAY_WAIT)
    return np.where(in_library, np.maximum(calls[script], in_kernel * Call.MAY_WAIT), Call.WORKS)


def find_blocked(call: Longs, place: Longs | Indexes, before_ns: Longs, late_ns: int) -> Flags:
    """The samples are in the order of each thread, with the gap before each. `place` changes whenever the
    thread has moved."""
    is_blocked: Flags = call == Call.WAITS
    rows = np.flatnonzero(call == Call.MAY_WAIT)
    if not len(rows):
        return is_blocked
    starts = np.append(True, (np.diff(rows) > 1) | (np.diff(place[rows]) != 0))
    run = np.cumsum(starts) - 1
    run_ns = np.bincount(run, np.minimum(before_ns[rows], late_ns))
    is_prompt = 2 * np.bincount(run, before_ns[rows] <= late_ns) > np.bincount(run)
    is_long = is_prompt & (run_ns >= _SHORTEST_WAIT_NS)
    # Among many short calls from one place, a few will by chance have no other sample between them.
    site = np.unique(place[rows[starts]], return_inverse=True)[1]
    mostly_long = np.bincount(site, run_ns * is_long) >= _MOSTLY * np.bincount(site, run_ns)
    is_blocked[rows] = (is_long & (mostly_long[site] | (run_ns >= _CERTAIN_WAIT_NS)))[run]
    is_blocked[rows] |= before_ns[rows] >= _CERTAIN_WAIT_NS
    return is_blocked


def kernel_work(call: Longs, before_ns: Longs, usual_ns: int, late_ns: int) -> tuple[Longs, Longs]:
    """For each sample that a read or write held back, by how long, and how much of that was CPU time.

    On a busy machine, it is taken to have had as much of a core as the thread had elsewhere.
    """
    held_ns = np.where((call == Call.MAY_WAIT) & (before_ns > late_ns), before_ns - usual_ns, 0)
    others = before_ns[(call == Call.WORKS) & (before_ns <= LONGEST_WAIT_FOR_A_CORE_NS)]
    share = np.where(others > late_ns, usual_ns, others).sum() / others.sum() if others.any() else 1
    return held_ns, (held_ns * share).astype(np.int64)


def blocked_note(count: int) -> Note:
    return Note(
        "estimated-cpu",
        f"CPU time is an estimate: it leaves out {counted(count, 'sample')} taken in synchronous calls that "
        "seem to have been waiting, such as execSync or a read from a pipe.",
        "The wall metric has every sample.",
        count,
    )


def _innermost(builder: TraceBuilder, named: NamedStacks, stack: Indexes) -> tuple[Frames, Indexes, Indexes]:
    """Of each stack its last frame, and its last in a script; -1 where there is none."""
    tree, frames = named.tables()
    is_script = np.array([function.script is not None for function in builder.functions], np.bool_)
    nearest = nearest_flagged(tree.parent, np.append(is_script[frames.function], True)[tree.frame])
    return frames, tree.frame[stack], tree.frame[nearest[stack]]


def _calls_of_frames(builder: TraceBuilder, frames: Frames) -> Longs:
    """With one more at the end, for no frame."""
    of_module = [
        _OF_NODE.get(each.path.removeprefix("node:").removesuffix(".js")) for each in builder.modules
    ]
    calls = np.full(len(builder.functions), Call.WORKS, np.int64)
    for row, function in enumerate(builder.functions):
        if function.script is None:
            calls[row] = _call_of(function.name, _NATIVE)
        elif function.module != NO_MODULE and (patterns := of_module[function.module]):
            calls[row] = _call_of(function.script.name, patterns)
    return np.append(calls[frames.function], Call.WORKS)


def _call_of(name: str, patterns: dict[Call, re.Pattern[str]]) -> Call:
    return next((call for call, pattern in patterns.items() if pattern.fullmatch(name)), Call.WORKS)
