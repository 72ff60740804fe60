"""Makes one function of several in a call tree, as if they had been one when it was built.

This runs outside the child process, so without numba: it works on one depth of the tree at a time.
"""

from dataclasses import replace

import numpy as np

from hotlens.binary.columns import Indexes, Longs
from hotlens.model.stacks import ROOT, CallTree
from hotlens.query.views import keep_nodes, outermost_nodes


def merge_functions(tree: CallTree, merged_into: Indexes) -> CallTree:
    """`merged_into` gives each function's new id. Where one part of a function calls another, that is no
    recursion, and they become one node."""
    function = np.append(merged_into, np.int32(-1))[tree.function]
    is_same_call = (function == function[tree.parent]) & (tree.function != tree.function[tree.parent])
    tree = _merge_siblings(keep_nodes(replace(tree, function=function), ~is_same_call))
    return replace(tree, outermost=outermost_nodes(tree))


def _merge_siblings(tree: CallTree) -> CallTree:
    count = len(tree.parent)
    depth = np.arange(count) - np.cumsum(np.bincount(tree.end, minlength=count))[:count]
    by_depth = np.split(np.argsort(depth, kind="stable"), np.cumsum(np.bincount(depth))[:-1])
    # The new nodes are numbered depth by depth, and within one depth by parent.
    merged, keys, levels = np.zeros(count, np.int64), [np.zeros(1, np.int64)], [slice(0, 1)]
    for nodes in by_depth[1:]:
        key, row = np.unique(merged[tree.parent[nodes]] << 32 | tree.function[nodes], return_inverse=True)
        merged[nodes] = levels[-1].stop + row
        keys.append(key)
        levels.append(slice(levels[-1].stop, levels[-1].stop + len(key)))
    parent, function = np.divmod(np.concatenate(keys), 2**32)
    place, size = _depth_first(parent, levels[1:])
    order = np.argsort(place)
    columns = [each[order].astype(np.int32) for each in (place[parent], function, place + size)]
    columns[0][ROOT] = columns[1][ROOT] = -1
    node_of_stack = place[merged].astype(np.int32)[tree.node_of_stack]
    return CallTree(columns[0], columns[1], columns[2], np.zeros(len(order), np.bool_), node_of_stack)


def _depth_first(parent: Longs, levels: list[slice]) -> tuple[Longs, Longs]:
    """Each node's place in depth-first order, and the size of its subtree."""
    place, size = np.zeros(len(parent), np.int64), np.ones(len(parent), np.int64)
    for level in reversed(levels):
        np.add.at(size, parent[level], size[level])
    for level in levels:
        above, before = parent[level], np.cumsum(size[level]) - size[level]
        place[level] = place[above] + 1 + before - before[np.searchsorted(above, above)]
    return place, size
