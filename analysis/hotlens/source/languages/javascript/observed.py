"""What a trace's stacks tell of a function, for when its own position does not place it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs, each_row
from hotlens.model.trace import Trace
from hotlens.query.views import within
from hotlens.source.outline import CodePlace


class Observed:
    def __init__(self, trace: Trace | None) -> None:
        self._trace = trace

    def callees(self, function: int) -> set[str]:
        """The names of the JavaScript functions that it was seen to call."""
        caller, callee = self._calls
        return self._names(callee[caller == function])

    def callers(self, function: int) -> set[str]:
        caller, callee = self._calls
        return self._names(caller[(callee == function) & (caller >= 0)])

    def runs_under(self, function: int, outer: Sequence[int]) -> bool:
        """Whether it was ever on a stack above one of these."""
        if self._trace is None:
            return False
        tree = self._trace.calls
        return bool((within(tree, np.isin(tree.function, outer)) & (tree.function == function)).any())

    def places(self, function: int) -> list[CodePlace]:
        """Where it was seen running or calling. Empty if the stacks have no lines."""
        if self._trace is None:
            return []
        frames = self._trace.frames
        rows = np.flatnonzero((frames.function == function) & (frames.line != UNKNOWN))
        return [CodePlace(function, 0, *each) for each in each_row(frames.line[rows], frames.offset[rows])]

    def _names(self, functions: Longs) -> set[str]:
        found = (self._trace.functions[each] for each in functions.tolist()) if self._trace else ()
        return {each.script.name for each in found if each.script}

    @cached_property
    def _calls(self) -> tuple[Longs, Longs]:
        """Each caller and its callee."""
        pairs = np.zeros(0, np.int64)
        if self._trace:
            tree = self._trace.calls
            pairs = np.unique(tree.function[tree.parent[1:]].astype(np.int64) << 32 | tree.function[1:])
        return pairs >> 32, pairs % 2**32
