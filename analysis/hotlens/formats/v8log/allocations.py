"""The allocation samples that `hotlens record` notes in a log.

V8 gives a call tree with the bytes of each node: no times, no lines and no inlined functions. The ticks
supply times, since a function allocates while it runs. In return the bytes tell which of the functions
that ran around a GC is likely to have caused it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from hotlens.binary.columns import Flags, Indexes, Longs
from hotlens.formats.v8log import notes
from hotlens.formats.v8log.isolate import Isolate
from hotlens.formats.v8log.lines import Tick
from hotlens.formats.v8log.symbols import Symbols
from hotlens.ingest.builder import TraceBuilder
from hotlens.ingest.named_stacks import NamedStacks, Runs, nearest_flagged
from hotlens.model.code import NO_MODULE, Tier
from hotlens.model.trace import Metric
from hotlens.runtimes.v8.functions import Functions
from hotlens.runtimes.v8.samples import TRUNCATED_ROOT, Samples

_STACK_CAP = 128  # what the inspector asks V8 for
_Small = Annotated[int, msgspec.Meta(ge=-1, lt=2**31)]


class _Node(NamedTuple):
    parent: _Small  # an earlier row, or -1
    script_id: _Small
    name: str
    line: _Small  # from 1; 0 if V8 had discarded the script
    column: _Small
    size: Annotated[float, msgspec.Meta(ge=0, lt=2**48)]
    samples: _Small


class _Period(NamedTuple):
    start_ns: int
    end_ns: int
    nodes: list[_Node]


def times_of_noting(isolate: Isolate) -> list[tuple[int, float]]:
    """From when until when, on the log's clock, the samples were handed over. That takes a full GC, which is
    no cost of the program."""
    return [
        (stop.time_us, (noted.time_us or 0) if noted else np.inf)
        for stop, noted in zip_longest(isolate.recorder_notes, isolate.recorder_notes[1:])
        if stop.kind == "allocations-stop" and stop.time_us
    ]


def drop_ticks_of_noting(isolate: Isolate) -> None:
    for from_us, until_us in times_of_noting(isolate):
        time_us = isolate.ticks[:, Tick.TIME_US]
        kept = (time_us < from_us) | (time_us > until_us)
        isolate.ticks, isolate.callers = isolate.ticks[kept], isolate.callers[kept]


class Allocations:
    """Make it before `named` is finished, and call `add_metric` after."""

    def __init__(
        self,
        builder: TraceBuilder,
        functions: Functions,
        symbols: Symbols,
        named: NamedStacks,
        threads: Sequence[Isolate],
        samples: Samples,
    ) -> None:
        self._builder, self._functions, self._symbols, self._named = builder, functions, symbols, named
        self._columns: list[Longs] = []
        self.bytes_per_tick: NDArray[np.float64] | None = None
        """For each tick, of the function that it is in."""
        kinds = [[note.kind for note in each.recorder_notes] for each in threads]
        self._unfinished = sum(each.count("allocations-start") > each.count("allocations") for each in kinds)
        if not any("allocations" in each for each in kinds):
            return
        running, innermost, self._callees = self._functions_in_ticks(samples.stack)
        time_ns, rate = samples.times.time_ns, np.zeros(len(running))
        for thread, isolate in enumerate(threads):
            for period in _periods(isolate):
                is_within = (period.start_ns <= time_ns) & (time_ns <= period.end_ns)
                ticks = np.flatnonzero((samples.thread == thread) & is_within)
                ticks = ticks[np.argsort(running[ticks], kind="stable")]
                rate[ticks] = self._add(thread, isolate, period, running[ticks], time_ns[ticks])
        # An inlined function is judged by what it did on its own, as far as it ever ran so.
        own_bytes = np.bincount(running + 1, rate, len(builder.functions) + 1)[innermost + 1]
        own_ticks = np.bincount(running + 1, minlength=len(builder.functions) + 1)[innermost + 1]
        self.bytes_per_tick = np.where(innermost == running, rate, (own_bytes + rate) / (own_ticks + 1))

    def add_metric(self) -> None:
        if self._unfinished:
            self._builder.notes.append(notes.unfinished_allocations(self._unfinished))
        if not self._columns:
            return
        time_ns, thread, stack, size, is_capped = np.concatenate(self._columns, axis=1)
        stack = self._builder.put_under(TRUNCATED_ROOT, stack.astype(np.int32), is_capped > 0)
        self._builder.add_metric(Metric("alloc", "bytes", True, time_ns, thread, stack, size))
        self._builder.notes.append(notes.sampled_allocations(len(time_ns)))

    def _functions_in_ticks(self, stack: Indexes) -> tuple[Indexes, Indexes, dict[int, set[int]]]:
        """Each tick's innermost function or -1, without and with inlined ones; and whom each function
        calls."""
        tree, frames = self._named.tables()
        is_script = self._functions.are_scripts()[frames.function]

        def innermost(counts: Flags) -> Indexes:
            nearest = nearest_flagged(tree.parent, np.append(counts, True)[tree.frame])
            return np.append(frames.function, np.int32(-1))[tree.frame[nearest]]

        function = innermost(is_script & (frames.body != Tier.INLINED))
        callees = defaultdict(set)
        for caller, callee in np.unique(
            np.stack((function[tree.parent[1:]], function[1:])), axis=1
        ).T.tolist():
            callees[caller].add(callee)
        return function[stack], innermost(is_script)[stack], callees

    def _add(
        self, thread: int, isolate: Isolate, period: _Period, running: Indexes, time_ns: Longs
    ) -> NDArray[np.float64]:
        """The period's ticks are by function, then by time. Returns their bytes."""
        found: list[int] = []
        depths: list[int] = []
        for node in period.nodes:
            found.append(self._function(isolate, node, found[node.parent] if node.parent >= 0 else -1))
            depths.append(depths[node.parent] + 1 if node.parent >= 0 else 1)
        function, parent = np.array(found), np.array([node.parent for node in period.nodes], np.int32)
        stack = self._named.add_tree(parent, Runs.single(self._named.frames(function)))
        size = np.array([node.size for node in period.nodes])
        first, end = (np.searchsorted(running, function, side) for side in ("left", "right"))

        # One row for each sample, spread over the ticks of its function, or else over the period.
        count = np.array([max(node.samples, 1) * (node.size > 0) for node in period.nodes])
        count = np.minimum(count, size // 1024 + 1).astype(np.int64)
        row = np.repeat(np.arange(len(count)), count)
        share = (np.arange(len(row)) - (np.cumsum(count) - count)[row] + 0.5) / count[row]
        tick = first[row] + (share * (end - first)[row]).astype(np.int64)
        evenly = period.start_ns + share * (period.end_ns - period.start_ns)
        when = np.where((end > first)[row], np.append(time_ns, 0)[tick], evenly)
        columns = when, np.full(len(row), thread), stack[row], size[row] / count[row]
        if len(row):
            self._columns.append(np.stack((*columns, np.array(depths)[row] >= _STACK_CAP)).astype(np.int64))
        of_function = np.bincount(function, size / np.maximum(end - first, 1), running.max(initial=0) + 1)
        return np.append(of_function, 0)[running]

    def _function(self, isolate: Isolate, node: _Node, caller: int) -> int:
        """Without a place, it is known if it is the only one of its name, or the only one that its caller
        calls."""
        module, candidates = self._symbols.named_in_script(isolate, node.script_id, node.name)
        if module == NO_MODULE:
            return self._functions.without_source(node.name or "(anonymous)")
        if node.line:
            return self._functions.in_script(module, node.name, node.line, node.column)
        if len(candidates) > 1:
            candidates &= self._callees[caller] - {caller}
        if len(candidates) == 1:
            return candidates.pop()
        return self._functions.without_source(node.name or "(anonymous)", module)


def _periods(isolate: Isolate) -> Iterator[_Period]:
    start_ns = 0
    for note in isolate.recorder_notes:
        time_ns = max((note.time_us or 0) + isolate.shift_us, 0) * 1000
        if note.kind == "allocations-start":
            start_ns = time_ns
        elif note.kind == "allocations":
            with suppress(msgspec.ValidationError):
                nodes = msgspec.convert(note.value, list[_Node])
                if nodes and all(node.parent < row for row, node in enumerate(nodes)):
                    yield _Period(start_ns, time_ns, nodes)
