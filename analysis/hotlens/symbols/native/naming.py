"""Lays the names from symbol files over a finished Trace.

Functions are only appended, in the order of the overlays, so an id keeps its meaning when a later
call brings more. Stacks are numbered anew, for two reasons. Inlined functions become frames. And a
caller's address lies just past its call, which may be in the next line or the next function: so one
recorded frame is read at its address where it was running, and a byte earlier where it was calling.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from hotlens.binary.columns import UNKNOWN, Indexes, each_row
from hotlens.binary.two_cores import both
from hotlens.ingest.builder import ASYNC_CONTINUATION
from hotlens.ingest.call_trees import build_call_tree
from hotlens.ingest.named_stacks import NamedStacks, Runs
from hotlens.model.code import Function, Origin
from hotlens.model.native import ImageNames, NativeFunction, image_of_frames
from hotlens.model.pool import WorkerWaits
from hotlens.model.requests import Segments
from hotlens.model.schedule import Schedule
from hotlens.model.stacks import ROOT, Frames, LineTicks, Role, Stacks
from hotlens.model.trace import Metric, Trace
from hotlens.runtimes.native.demangling import short_name

_Table = TypeVar("_Table", Metric, Schedule, LineTicks, Segments, WorkerWaits)  # all that refer to stacks
_RUNNING, _CALLING = 0, 1  # also how far before its address a frame is read
_REMARK = re.compile(r"(?: \[(?:or .*|nearest (?:export|public)|[^][]+:\d+)\])*$")


def with_native_names(trace: Trace, overlays: Sequence[ImageNames]) -> Trace:
    """Of several overlays for one module, the last names its frames."""
    functions, numbers = list[Function](), {}
    for overlay in overlays:
        image = trace.modules[overlay.module].name
        for native in sorted({level.function for chain in overlay.chains.values() for level in chain}):
            if (image, native) not in numbers:
                numbers[image, native] = len(trace.functions) + len(functions)
                functions.append(_function(native, overlay.module))
    frames, runs = _named_frames(trace, overlays, numbers)
    stacks, renumbered = _named_stacks(trace, runs)
    names = trace.functions.names
    continuation_root = names.index(ASYNC_CONTINUATION) if ASYNC_CONTINUATION in names else -1
    tree = partial(build_call_tree, stacks, frames, continuation_root)
    calls, raw_calls = both(lambda: tree(raw=False), lambda: tree(raw=True))
    added = np.full(len(frames.function) - len(trace.frames.function), UNKNOWN, np.int32)
    return replace(
        trace,
        functions=trace.functions.followed_by(functions),
        frames=frames,
        stacks=stacks,
        metrics=tuple(_with_stacks(metric, renumbered) for metric in trace.metrics),
        schedule=trace.schedule and _with_stacks(trace.schedule, renumbered),
        pool=trace.pool and replace(trace.pool, waits=_with_stacks(trace.pool.waits, renumbered)),
        line_ticks=trace.line_ticks and _with_stacks(trace.line_ticks, renumbered),
        segments=trace.segments and _with_stacks(trace.segments, renumbered),
        calls=calls,
        raw_calls=raw_calls,
        il_offsets=None if trace.il_offsets is None else np.append(trace.il_offsets, added),
    )


def _function(native: NativeFunction, module: int) -> Function:
    bare = _REMARK.sub("", native.name, count=1)
    origin = Origin(bare, native.file, native.line, native.checksum) if native.file else None
    return Function(native.name, short_name(bare) + native.name[len(bare) :], module, origin=origin)


def _named_frames(
    trace: Trace, overlays: Sequence[ImageNames], numbers: dict[tuple[str, NativeFunction], int]
) -> tuple[Frames, Runs]:
    """The old frames and new ones, and the run that stands for old frame f as 2f + _RUNNING or _CALLING."""
    old, image_of_frame = trace.frames, image_of_frames(trace)
    count = len(old.function)
    start, length = np.arange(count).repeat(2), np.ones(2 * count, np.int64)
    added: list[tuple[int, int, int, int]] = []  # the old frame, and the function, role and line
    for module, overlay in {each.module: each for each in overlays}.items():
        image, rows = trace.modules[module].name, np.flatnonzero(image_of_frame == module)
        for row, offset, role in each_row(rows, old.offset[rows], old.role[rows]):
            last = None
            for use in (_RUNNING, _CALLING):
                chain = overlay.chains.get(offset - use, ())[: 1 if role == Role.FOLDED else None]
                if chain and chain != last:
                    for depth, level in enumerate(chain):
                        number = numbers[image, level.function]
                        added.append((row, number, Role.ADDED if depth else role, level.line or UNKNOWN))
                if last := chain:
                    start[2 * row + use], length[2 * row + use] = count + len(added) - len(chain), len(chain)
    source, function, roles, line = np.array(added, np.int32).reshape(-1, 4).T
    frames = Frames(
        np.append(old.function, function),
        np.append(old.body, old.body[source]),
        np.append(old.address, old.address[source]),
        np.append(old.offset, old.offset[source]),
        np.append(old.role, roles.astype(np.uint8)),
        np.append(old.line, line),
    )
    return frames, Runs(np.arange(len(frames.function), dtype=np.int32), start, length)


def _named_stacks(trace: Trace, runs: Runs) -> tuple[Stacks, Indexes]:
    """Each old stack s becomes row 2s + _RUNNING of a tree, and 2s + _CALLING if it has callees."""
    parent, frame = trace.stacks.parent.astype(np.int64), trace.stacks.frame.astype(np.int64)
    in_kernel = np.append(trace.frames.address < 0, False)[frame]
    is_added = np.append(trace.frames.role == Role.ADDED, False)[frame]
    # Neither the kernel nor a frame that we added was called: what lies below them was interrupted.
    above = 2 * parent + np.where(is_added | (in_kernel & ~in_kernel[parent]), _RUNNING, _CALLING)
    above[ROOT] = -1
    is_needed = np.zeros(2 * len(parent), np.bool_)
    is_needed[above[1:]] = True
    tables = (
        *trace.metrics,
        trace.schedule,
        trace.line_ticks,
        trace.segments,
        trace.pool and trace.pool.waits,
    )
    for column in (column for table in tables for column in _stack_columns(table).values()):
        is_needed[2 * column[column >= 0].astype(np.int64) + _RUNNING] = True
    is_needed[:2] = False
    run = np.where(is_needed, 2 * frame.repeat(2) + np.tile([_RUNNING, _CALLING], len(frame)), -1)
    named = NamedStacks()
    renumbered = named.add_tree(above.repeat(2).astype(np.int32), runs.take(run))[_RUNNING::2]
    return named.tables()[0], renumbered


def _with_stacks(table: _Table, renumbered: Indexes) -> _Table:
    columns = _stack_columns(table).items()
    moved: dict[str, Any] = {name: np.where(old >= 0, renumbered[old], old) for name, old in columns}
    return replace(table, **moved)


def _stack_columns(table: object) -> dict[str, Indexes]:
    names = ("stack", "recorded_stack")
    return {name: column for name in names if (column := getattr(table, name, None)) is not None}
