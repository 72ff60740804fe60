"""What a trace's stacks tell of a function, for when its own position does not place it."""

from functools import cached_property

import numpy as np

from hotlens.binary.columns import UNKNOWN, Longs, each_row
from hotlens.model.trace import Trace
from hotlens.source.outline import CodePlace


class Observed:
    def __init__(self, trace: Trace | None) -> None:
        self._trace = trace

    def callees(self, function: int) -> set[str]:
        """The names of the JavaScript functions that it was seen to call."""
        if self._trace is None:
            return set()
        first, last = np.searchsorted(self._calls, (function << 32, function + 1 << 32))
        called = (self._trace.functions[each] for each in (self._calls[first:last] % 2**32).tolist())
        return {each.script.name for each in called if each.script}

    def places(self, function: int) -> list[CodePlace]:
        """Where it was seen running or calling. Empty if the stacks have no lines."""
        if self._trace is None:
            return []
        frames = self._trace.frames
        rows = np.flatnonzero((frames.function == function) & (frames.line != UNKNOWN))
        return [CodePlace(function, 0, *each) for each in each_row(frames.line[rows], frames.offset[rows])]

    @cached_property
    def _calls(self) -> Longs:
        assert self._trace
        tree = self._trace.calls
        return np.unique(tree.function[tree.parent[1:]].astype(np.int64) << 32 | tree.function[1:])
