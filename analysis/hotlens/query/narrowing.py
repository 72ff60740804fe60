"""A trace with only the samples and calls of some threads. One process of a machine's trace reaches a small
part of its call tree, so each of the many ranges of a drag then takes far less work."""

from dataclasses import replace

import numpy as np

from hotlens.binary.columns import Flags
from hotlens.model.stacks import ROOT, CallTree
from hotlens.model.trace import Trace
from hotlens.query.filter import Filter, scope_of, with_stacks
from hotlens.query.profile import roll_up

_LARGEST_SHARE = 0.5  # of the samples; a larger copy is not worth its memory


def narrowed(trace: Trace, chosen: Filter) -> Trace:
    """For this filter, which has no range, and for any range within it. Nodes get new numbers."""
    scope = scope_of(trace, chosen)
    if scope.metric is None:
        return trace
    used = (scope.metric.id, scope.metric.part_of)
    rows = {metric.id: scope.rows(metric) for metric in trace.metrics if metric.id in used}
    if len(scope.metric.stack[rows[scope.metric.id]]) > _LARGEST_SHARE * len(scope.metric.stack):
        return trace
    metrics = tuple(each.take(rows[each.id]) if each.id in rows else each for each in trace.metrics)
    is_leaf = np.zeros(len(scope.tree.parent), np.int64)
    for metric in metrics:
        if metric.id in rows and (seen := with_stacks(metric, chosen.raw_stacks)):
            is_leaf[scope.tree.node_of_stack[seen.stack]] = 1
    tree = _pruned(scope.tree, roll_up(scope.tree, is_leaf) > 0)
    return replace(trace, metrics=metrics, calls=tree, raw_calls=tree)


def _pruned(tree: CallTree, kept: Flags) -> CallTree:
    """Each kept node's parent is kept too. The stacks of the others go to the root."""
    kept[ROOT] = True
    nodes, kept_before = np.flatnonzero(kept), np.append(np.int32(0), np.cumsum(kept, dtype=np.int32))
    parent = kept_before[tree.parent[nodes]]
    parent[ROOT] = -1
    node_of_stack = (kept_before[:-1] * kept)[tree.node_of_stack]
    return CallTree(
        parent, tree.function[nodes], kept_before[tree.end[nodes]], tree.outermost[nodes], node_of_stack
    )
