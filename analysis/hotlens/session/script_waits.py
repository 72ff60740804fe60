"""Internal. Takes `Atomics.wait` out of the CPU time of a .cpuprofile.

V8 gives that call no frame there, so its samples look like those of a tight loop. Only the source tells
them apart, and the trace does not hold it.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from hotlens.binary.columns import Flags
from hotlens.model.code import NO_MODULE
from hotlens.model.notes import Note, counted
from hotlens.model.stacks import LineTicks
from hotlens.model.trace import Metric, Trace
from hotlens.source.index import SourceIndex
from hotlens.source.languages.javascript.files import Files, path_of
from hotlens.source.languages.javascript.waiting_lines import waiting_lines
from hotlens.source.workspace import Workspace

_FEWEST_TICKS = 5


def without_atomics_waits(trace: Trace, trace_path: Path, workspace: Workspace) -> Trace:
    ticks = trace.line_ticks
    if ticks is None or trace.format != "cpuprofile":
        return trace
    files, is_wait = Files(workspace, trace_path), np.zeros(len(ticks.line), np.bool_)

    @cache
    def lines_of(url: str) -> set[int]:
        """None, unless one local file is that script as it ran: an edit puts other code on the lines."""
        paths = [] if url.startswith("node:") else files.find(path_of(url))
        with suppress(OSError):
            if len(paths) == 1 and paths[0].stat().st_mtime <= trace_path.stat().st_mtime:
                lines = waiting_lines(workspace.text(paths[0]))
                index = SourceIndex(workspace, trace_path, trace.functions, trace.modules) if lines else None
                if index and not any(binding.stale for binding in index.bindings(paths[0])):
                    return lines
        return set()

    for row in np.flatnonzero(ticks.ticks >= _FEWEST_TICKS).tolist():
        function = trace.functions[trace.frames.function[trace.stacks.frame[ticks.stack[row]]]]
        if function.script and function.module != NO_MODULE:
            is_wait[row] = int(ticks.line[row]) in lines_of(trace.modules[function.module].path)
    if not is_wait.any():
        return trace

    cpu, wall = trace.metrics
    kept = _running(cpu, wall, ticks, is_wait)
    if kept.all():
        return trace
    running = replace(
        cpu,
        estimated=True,
        time_ns=cpu.time_ns[kept],
        thread=cpu.thread[kept],
        stack=cpu.stack[kept],
        weight=cpu.weight[kept],
    )
    # Otherwise the waiting line would get its share of what the function did compute.
    shown = ~(is_wait & np.isin(ticks.stack, running.stack))
    return replace(
        trace,
        metrics=(running, wall),
        line_ticks=LineTicks(ticks.stack[shown], ticks.line[shown], ticks.ticks[shown]),
        notes=(*trace.notes, _note(int((~kept).sum()))),
    )


def _running(cpu: Metric, wall: Metric, ticks: LineTicks, is_wait: Flags) -> Flags:
    """Ticks are only sums, so of a stack's samples those in the longest unbroken runs are taken to wait."""
    run = np.cumsum(np.diff(wall.stack, prepend=-1) != 0)
    run_length = np.bincount(run)[run[np.searchsorted(wall.time_ns, cpu.time_ns)]]
    kept = np.ones(len(cpu.stack), np.bool_)
    for stack in np.unique(ticks.stack[is_wait]).tolist():
        rows, own = np.flatnonzero(cpu.stack == stack), ticks.stack == stack
        count = round(len(rows) * ticks.ticks[own & is_wait].sum() / ticks.ticks[own].sum())
        kept[rows[np.argsort(-run_length[rows], kind="stable")[:count]]] = False
    return kept


def _note(count: int) -> Note:
    return Note(
        "estimated-cpu",
        f"CPU time is an estimate: it leaves out {counted(count, 'sample')} on lines that call Atomics.wait.",
        "The wall metric has every sample.",
        count,
    )
