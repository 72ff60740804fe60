"""The frames of a stack that are the user's, by which a request's steps are named and nested."""

import functools
from typing import NamedTuple

from hotlens.model.code import NO_MODULE
from hotlens.model.stacks import ROOT, Role
from hotlens.model.trace import Trace
from hotlens.runtimes.clr.frame_roles import is_applications


class OwnFrames(NamedTuple):
    functions: tuple[int, ...] = ()  # outermost first
    node: int = ROOT  # the stack that ends in the innermost


class OwnFrameFinder:
    """Without source for the trace, all is the user's that is not the runtime's or its framework's."""

    def __init__(self, trace: Trace, in_workspace: frozenset[int]) -> None:
        self._trace, self._in_workspace = trace, in_workspace
        self.of = functools.cache(self._of)
        self._is_own = functools.cache(self._is_own_function)

    def _of(self, stack: int) -> OwnFrames:
        trace, node = self._trace, stack
        if stack < 0:
            return OwnFrames()
        functions = tuple(filter(self._is_own, trace.calls.functions_to(trace.calls.node_of_stack[stack])))
        while node != ROOT and functions:
            frame = trace.stacks.frame[node]
            if trace.frames.function[frame] == functions[-1] and trace.frames.role[frame] != Role.FOLDED:
                break
            node = int(trace.stacks.parent[node])
        return OwnFrames(functions, node) if functions and node != ROOT else OwnFrames()

    def _is_own_function(self, number: int) -> bool:
        if self._in_workspace:
            return number in self._in_workspace
        function = self._trace.functions[number]
        if function.script and function.module != NO_MODULE:
            path = self._trace.modules[function.module].path
            return not path.startswith("node:") and "node_modules" not in path
        return is_applications(function, self._trace.modules)
