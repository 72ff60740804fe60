"""Shorter stacks to draw: a run of unnamed frames of one module is one frame, and start-up frames are cut.

Every sample keeps its innermost function, so no self cost moves. Only a start-up function's total changes,
which is why figures of functions are taken from the whole stacks.
"""

from dataclasses import replace

import numpy as np

from hotlens.binary.columns import Flags
from hotlens.checkpoints import checkpoint
from hotlens.model.stacks import ROOT, CallTree
from hotlens.model.trace import Trace
from hotlens.query.start_up import first_nodes
from hotlens.query.views import keep_nodes, nearest_kept, outermost_nodes


def shortened(trace: Trace, own: Flags, keeps_start_up: bool) -> Trace:
    """The same trace, if there is nothing to shorten. Its raw stacks stay as they are."""
    tree = trace.calls
    is_unnamed = [name.endswith("!?") or name == "[unknown]" for name in trace.functions.names]
    repeats = np.array([*is_unnamed, False])[tree.function] & (tree.function == tree.function[tree.parent])
    if repeats.any():
        tree = keep_nodes(tree, ~repeats)
    if not keeps_start_up and (first := first_nodes(trace, tree, own)).any():
        tree = _moved_to_root(tree, first)
    return trace if tree is trace.calls else replace(trace, calls=tree)


def _moved_to_root(tree: CallTree, moved: Flags) -> CallTree:
    """Each of these nodes takes along what lies under it, down to the next of them."""
    count = len(moved)
    part = nearest_kept(tree.parent, moved).astype(np.int64)
    checkpoint()
    order = np.argsort(part, kind="stable")  # within a part, the order is still depth first
    place = np.empty(count, np.int32)
    place[order] = np.arange(count)
    base = part[order] * (count + 1)
    end = np.searchsorted(base + order, base + tree.end[order]).astype(np.int32)
    checkpoint()
    parent = np.where(moved, np.int32(ROOT), place[tree.parent])[order]
    parent[ROOT], end[ROOT] = -1, count
    tree = CallTree(parent, tree.function[order], end, tree.outermost[order], place[tree.node_of_stack])
    return replace(tree, outermost=outermost_nodes(tree))
