"""Who calls whom: hot stacks, neighbours and the call tree."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hotlens.binary.columns import Longs, expand_ranges
from hotlens.errors import UsageError
from hotlens.model.stacks import ROOT, CallTree
from hotlens.query.profile import Amount, Cost, Profile, outermost_in_groups


class Stack(NamedTuple):
    functions: list[int]  # outermost first
    amount: Amount
    node: int


class Neighbour(NamedTuple):
    function: int
    amount: Amount  # of the samples whose stack has this call, each counted once


class Neighbours(NamedTuple):
    callers: list[Neighbour]  # hottest first, as are the callees
    callees: list[Neighbour]
    is_recursive: bool


class Call(NamedTuple):
    function: int
    cost: Cost
    depth: int
    child_count: int


def hot_stacks(profile: Profile, limit: int) -> list[Stack]:
    nodes = _heaviest(np.flatnonzero(profile.node_self.samples), profile.node_self.weight, limit)
    return [_stack(profile, node) for node in nodes.tolist()]


def hottest_stack_through(profile: Profile, functions: Sequence[int]) -> Stack | None:
    nodes = profile.nodes_of(functions)
    if len(nodes) == 0:
        return None
    nodes = nodes[outermost_in_groups(profile.tree, nodes, np.zeros_like(nodes))]
    inside = expand_ranges(nodes, profile.tree.end[nodes] - nodes)
    inside = inside[profile.node_self.samples[inside] > 0]
    return _stack(profile, int(inside[profile.node_self.weight[inside].argmax()]))


def neighbours(profile: Profile, functions: Sequence[int]) -> Neighbours:
    tree = profile.tree
    nodes = profile.nodes_of(functions)
    called = nodes[(tree.parent[nodes] != ROOT) & ~np.isin(tree.function[tree.parent[nodes]], functions)]
    children = np.sort(profile.children_of(nodes)[0])
    children = children[~np.isin(tree.function[children], functions)]
    return Neighbours(
        _by_neighbour(profile, called, tree.function[tree.parent[called]].astype(np.int64)),
        _by_neighbour(profile, children, tree.function[children].astype(np.int64)),
        not outermost_in_groups(tree, nodes, np.zeros_like(nodes)).all(),
    )


def call_tree(profile: Profile, path: Sequence[int], depth: int | None, limit: int) -> list[Call]:
    """The `limit` hottest calls below a path of functions, depth first and the hottest sibling first."""
    tree = profile.tree
    top = _node_at(tree, path)
    below = top + 1 + np.flatnonzero(profile.node_total.samples[top + 1 : tree.end[top]])
    child_counts = np.bincount(tree.parent[below], minlength=len(tree.parent))
    if depth is not None:
        closed_before = np.searchsorted(np.sort(tree.end[below]), below, "right")
        below = below[np.arange(len(below)) - closed_before < depth]
    children = defaultdict(list)
    for node in _heaviest(below, profile.node_total.weight, limit)[::-1].tolist():
        children[int(tree.parent[node])].append(node)  # a caller is never lighter, so it is listed too
    calls, pending = [], [(node, 0) for node in children[top]]
    while pending:
        node, level = pending.pop()
        cost = Cost(profile.node_self.at(node), profile.node_total.at(node))
        calls.append(Call(int(tree.function[node]), cost, level, int(child_counts[node])))
        pending += [(child, level + 1) for child in children[node]]
    return calls


def _node_at(tree: CallTree, path: Sequence[int]) -> int:
    node = ROOT
    for function in path:
        subtree = slice(node + 1, tree.end[node])
        found = np.flatnonzero((tree.parent[subtree] == node) & (tree.function[subtree] == function))
        if len(found) == 0:
            raise UsageError("No stack starts with that path of functions")
        node += 1 + int(found[0])
    return node


def _heaviest(nodes: Longs, weight: Longs, limit: int) -> Longs:
    """Ties keep tree order, so a caller comes before its callees."""
    if len(nodes) > limit > 0:
        nodes = nodes[weight[nodes] >= np.partition(weight[nodes], -limit)[-limit]]
    return nodes[np.argsort(-weight[nodes], kind="stable")[:limit]]


def _by_neighbour(profile: Profile, nodes: Longs, neighbour: Longs) -> list[Neighbour]:
    order = np.argsort(neighbour, kind="stable")
    nodes, neighbour = nodes[order], neighbour[order]
    once = outermost_in_groups(profile.tree, nodes, neighbour)
    functions, group = np.unique(neighbour[once], return_inverse=True)
    amounts = profile.node_total.take(nodes[once]).grouped(group, len(functions))
    hottest_first = np.argsort(-amounts.weight, kind="stable").tolist()
    return [Neighbour(int(functions[row]), amounts.at(row)) for row in hottest_first]


def _stack(profile: Profile, leaf: int) -> Stack:
    return Stack(profile.tree.functions_to(leaf), profile.node_self.at(leaf), leaf)
