"""The one aggregation that every table, lens and hover is read from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from hotlens.binary.columns import Flags, Indexes, Longs, expand_ranges
from hotlens.checkpoints import checkpoint
from hotlens.model.stacks import CallTree
from hotlens.model.trace import Metric
from hotlens.query.breakdown import Breakdown
from hotlens.query.filter import Scope, find_metric, with_stacks

Sort = Literal["self", "total"]


class Amount(NamedTuple):
    weight: int
    samples: int


class Cost(NamedTuple):
    self: Amount
    total: Amount


@dataclass(frozen=True)
class Amounts:
    """A column of Amount."""

    weight: Longs
    samples: Longs

    def at(self, row: int) -> Amount:
        return Amount(int(self.weight[row]), int(self.samples[row]))

    def take(self, rows: Longs | Flags) -> "Amounts":
        return Amounts(self.weight[rows], self.samples[rows])

    def sum(self) -> Amount:
        return Amount(int(self.weight.sum()), int(self.samples.sum()))

    def grouped(self, group: Indexes | Longs, count: int) -> "Amounts":
        return Amounts(sum_by(group, self.weight, count), sum_by(group, self.samples, count))


def sum_by(group: Indexes | Longs, values: Longs, count: int) -> Longs:
    checkpoint()
    sums = np.zeros(count, np.int64)
    np.add.at(sums, group, values)
    return sums


class Profile:
    """The chosen samples, summed by call-tree node and by function."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.tree = scope.tree

    @cached_property
    def whole(self) -> Amount:
        metric = self.scope.metric
        if metric is None:
            return Amount(0, 0)
        rows = self.scope.rows(metric)
        weight = metric.weight[rows]
        return Amount(
            int(weight.sum()), len(weight) if metric.count is None else int(metric.count[rows].sum())
        )

    @cached_property
    def node_self(self) -> Amounts:
        return _per_node(self.scope, self.scope.metric)

    @cached_property
    def node_total(self) -> Amounts:
        return Amounts(roll_up(self.tree, self.node_self.weight), roll_up(self.tree, self.node_self.samples))

    @cached_property
    def function_self(self) -> Amounts:
        nodes = np.flatnonzero(self.node_self.samples > 0)
        return self.node_self.take(nodes).grouped(self.tree.function[nodes], len(self.scope.trace.functions))

    @cached_property
    def function_total(self) -> Amounts:
        nodes = np.flatnonzero(self.tree.outermost & (self.node_total.samples > 0))
        return self.node_total.take(nodes).grouped(self.tree.function[nodes], len(self.scope.trace.functions))

    @cached_property
    def times_seen(self) -> Longs:
        """Each function's samples, counting those that the metric leaves out, such as waits."""
        metric, tree = self.scope.metric, self.tree
        if metric is None or metric.part_of is None:
            return self.function_total.samples
        whole = with_stacks(find_metric(self.scope.trace, metric.part_of), self.scope.filter.raw_stacks)
        seen = roll_up(tree, _per_node(self.scope, whole).samples)
        sums = sum_by(tree.function[tree.outermost], seen[tree.outermost], len(self.scope.trace.functions))
        return np.maximum(sums, self.function_total.samples)  # time without samples is in no other metric

    @cached_property
    def breakdown(self) -> Breakdown | None:
        """None unless the metric's samples have tags."""
        metric = self.scope.metric
        if metric is None or metric.tags is None:
            return None
        rows = self.scope.rows(metric)
        node, tag = self.tree.node_of_stack[metric.stack[rows]], metric.tags.of_sample[rows]
        return Breakdown(
            self.tree, metric.tags, node.astype(np.int64), tag.astype(np.int64), metric.weight[rows]
        )

    def ranked(self, sort: Sort, limit: int | None = None) -> Longs:
        """Every function that was seen, hottest first, or the first `limit` of them."""
        seen = np.flatnonzero(self.times_seen)
        if limit and limit < len(seen):
            leading = (self.function_self if sort == "self" else self.function_total).weight[seen]
            seen = seen[leading >= np.partition(leading, -limit)[-limit]]
        own, total = self.function_self.weight[seen], self.function_total.weight[seen]
        keys = (-total, -own) if sort == "self" else (-own, -total)
        return seen[np.lexsort((-self.times_seen[seen], *keys))[:limit]]

    def cost(self, functions: Sequence[int]) -> Cost:
        """Of several functions together: a sample that is in two of them counts once."""
        if len(functions) == 1:
            return Cost(self.function_self.at(functions[0]), self.function_total.at(functions[0]))
        nodes = self.nodes_of(functions)
        outermost = nodes[outermost_in_groups(self.tree, nodes, np.zeros_like(nodes))]
        return Cost(self.node_self.take(nodes).sum(), self.node_total.take(outermost).sum())

    def nodes_of(self, functions: Sequence[int]) -> Longs:
        """Those with samples, in tree order."""
        column = self.tree.function
        nodes = np.flatnonzero(column == functions[0] if len(functions) == 1 else np.isin(column, functions))
        return nodes[self.node_total.samples[nodes] > 0]

    def children_of(self, nodes: Longs) -> tuple[Longs, Longs]:
        """Those with samples, each with the place of its parent in `nodes`."""
        first, children = self.tree.children
        counts = first[nodes + 1] - first[nodes]
        found = children[expand_ranges(first[nodes], counts)].astype(np.int64)
        is_sampled = self.node_total.samples[found] > 0
        return found[is_sampled], np.repeat(np.arange(len(nodes)), counts)[is_sampled]


def outermost_in_groups(tree: CallTree, nodes: Longs, group: Longs) -> Flags:
    """Which nodes lie under no other of their group. They are sorted by group, then by node."""
    base = group * (len(tree.end) + 1)
    covered_until = np.maximum.accumulate(base + tree.end[nodes])
    return base + nodes >= np.append(-1, covered_until[:-1])[: len(nodes)]


def _per_node(scope: Scope, metric: Metric | None) -> Amounts:
    count = len(scope.tree.parent)
    if metric is None:
        return Amounts(np.zeros(count, np.int64), np.zeros(count, np.int64))
    rows = scope.rows(metric)
    node = scope.tree.node_of_stack.take(metric.stack[rows]).astype(np.int64)
    return Amounts(sum_by(node, metric.weight[rows], count), metric.samples_by(node, count, rows))


def roll_up(tree: CallTree, own: Longs) -> Longs:
    checkpoint()
    running = np.zeros(len(own) + 1, np.int64)
    np.cumsum(own, out=running[1:])
    totals: Longs = running.take(tree.end)
    totals -= running[:-1]
    return totals
