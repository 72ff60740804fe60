"""The samples that an export holds, on the stacks of the chosen view."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.checkpoints import checkpoint
from hotlens.model.code import NO_MODULE
from hotlens.model.stacks import ROOT
from hotlens.model.trace import Metric
from hotlens.query.filter import Scope
from hotlens.query.profile import sum_by


class Described(NamedTuple):
    name: str
    module: str
    file: str
    line: int  # 0 if unknown


@dataclass(frozen=True)
class Rows:
    thread: Longs
    node: Longs  # of the call tree
    weight: Longs
    count: Longs

    def merged(self, group: Longs) -> "Rows":
        """The rows of a group must have one node. It gets the thread of the first."""
        _, first, row = np.unique(group, return_index=True, return_inverse=True)
        weight, count = (sum_by(row, column, len(first)) for column in (self.weight, self.count))
        return Rows(self.thread[first], self.node[first], weight, count)

    def by_thread_and_stack(self) -> "Rows":
        return self.merged(self.thread << 32 | self.node)

    def take(self, rows: Longs) -> "Rows":
        return Rows(self.thread[rows], self.node[rows], self.weight[rows], self.count[rows])


class Selection:
    def __init__(self, scope: Scope, metric: Metric, printable: Callable[[str], str]) -> None:
        """Other tools print what they read, so all text from the trace goes through `printable`."""
        self.scope, self.trace, self.metric, self.printable = scope, scope.trace, metric, printable
        chosen = scope.rows(metric)
        weight = metric.weight[chosen]
        self.rows = Rows(
            metric.thread[chosen].astype(np.int64),
            scope.tree.node_of_stack[metric.stack[chosen]].astype(np.int64),
            weight,
            np.ones_like(weight) if metric.count is None else metric.count[chosen],
        )
        self.functions: list[Described] = []
        """Those of the stacks that have been asked for."""
        self._numbers: dict[int, int] = {}
        self._parent, self._function = scope.tree.parent.tolist(), scope.tree.function.tolist()

    def stack(self, node: int) -> list[int]:
        """Indexes into `functions`, outermost first."""
        checkpoint()
        found = []
        while node != ROOT:
            function = self._function[node]
            if function not in self._numbers:
                self._numbers[function] = len(self.functions)
                name, module, file, line = self._describe(function)
                self.functions.append(
                    Described(self.printable(name), self.printable(module), self.printable(file), line)
                )
            found.append(self._numbers[function])
            node = self._parent[node]
        return found[::-1]

    def shown_names(self) -> list[str]:
        """For each of `functions`, a name that needs no file beside it."""
        return [self.printable(self.trace.functions[function].name) for function in self._numbers]

    def _describe(self, number: int) -> Described:
        function = self.trace.functions[number]
        module = None if function.module == NO_MODULE else self.trace.modules[function.module]
        path = module.path or module.name if module else ""
        if (origin := function.origin) and origin.file:
            # A first line would claim for one function the cost of namesakes further down.
            return Described(origin.name, path, origin.file, origin.line * (origin.last_line <= origin.line))
        if function.script:
            return Described(function.name, path, path, function.script.line)
        return Described(function.name, path, "", 0)
