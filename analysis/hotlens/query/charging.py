"""Charges the cost of libraries and runtimes to the user's code that called them.

With the stacks main;parse;JSON.parse (5 samples) and main;sort;compare (2), of which main, parse and compare
are the user's, parse causes 5, compare 2 and main nothing. Each sample is charged once, so the parts add up.
"""

from collections.abc import Collection

import numpy as np

from hotlens.binary.columns import Flags, Indexes
from hotlens.model.stacks import ROOT, CallTree, Role
from hotlens.model.trace import Trace
from hotlens.query.profile import Amounts, Profile
from hotlens.query.views import nearest_kept

NO_FRAME = -1


def charged_nodes(tree: CallTree, own: Collection[int]) -> Indexes:
    """For each node, the innermost at or above it that is of one of the `own` functions, or else the root."""
    return nearest_kept(tree.parent, np.isin(tree.function, list(own)))


def caused_by_function(profile: Profile, own: Collection[int]) -> Amounts:
    """Each function's self cost, and that of all below it up to the next of `own`. Zero for the others."""
    charged = charged_nodes(profile.tree, own)
    nodes = np.flatnonzero((profile.node_self.samples > 0) & (charged != ROOT))
    functions = profile.tree.function[charged[nodes]]
    return profile.node_self.take(nodes).grouped(functions, len(profile.scope.trace.functions))


def charged_frames(trace: Trace, tree: CallTree, own: Collection[int]) -> Indexes:
    """For each stack, the frame that `charged_nodes` means, or NO_FRAME. A frame has a line."""
    left_out = Role.ADDED if tree is trace.raw_calls and tree is not trace.calls else Role.FOLDED
    is_own: Flags = np.isin(trace.frames.function, list(own)) & (trace.frames.role != left_out)
    stack = nearest_kept(np.maximum(trace.stacks.parent, ROOT), np.append(is_own, False)[trace.stacks.frame])
    # The call tree cuts a continuation from the stack that it ran on, whose frames then did not cause it.
    node = charged_nodes(tree, own)[tree.node_of_stack]
    is_same = (node != ROOT) & (tree.node_of_stack[stack] == node)
    return np.where(is_same, trace.stacks.frame[stack], NO_FRAME).astype(np.int32)
