"""Merges recorded stacks by function, as they were recorded (raw) or as their authors think of them.

The default view applies each frame's Role. Outermost frame first:

    recorded                                                  in the tree
    Main > Parse > PollGC (FOLDED)                            Main > Parse
    Main > Load > Start (FOLDED) > Load (RESUMED_BODY)        Main > Load
    Read > RunContinuations (HANDOVER) > Run (PLUMBING)       Read > RunContinuations > Run
    the same > Load (RESUMED_BODY)                            [async continuation] > Load

The last matters most. A completing task runs its awaiter's continuation on its own stack, and left there,
Load's cost would be charged to Read, which merely finished.

1. `_merge` finds each stack's node. Parents come first, so a stack is its parent's node and one more frame.
2. `_depth_first` renumbers the nodes, so that a subtree is one run of rows.
3. `_mark_outermost` flags each function's first node on a path, so that recursion counts once.
"""

import numpy as np

from hotlens.binary.columns import Bytes, Flags, Indexes
from hotlens.binary.integers import widened
from hotlens.binary.kernel import lean_kernel
from hotlens.binary.prefix_tree import LABEL, PARENT, Nodes, PrefixTree, child_of, is_full
from hotlens.model.stacks import ROOT, CallTree, Frames, Role, Stacks

# What a stack passes on to its callees: it is past a handover; it ends in a resumed body.
_HANDING_OVER, _IN_BODY = range(2)


def build_call_tree(stacks: Stacks, frames: Frames, continuation_root: int, raw: bool) -> CallTree:
    """`continuation_root` is the function that continuations are put under."""
    roles = np.where(frames.role == Role.ADDED, Role.ADDED, Role.PLAIN) if raw else frames.role
    columns = (stacks.parent, stacks.frame, frames.function, roles.astype(np.uint8))
    node_of_stack = np.zeros(len(stacks.parent), np.int32)
    state = np.zeros((len(stacks.parent), 2), np.bool_)
    tree, done = PrefixTree(), 1
    tree.reserve(len(node_of_stack) + 3)  # the most that there can be
    while done < len(node_of_stack):
        done = _merge(tree.make_room(2), *columns, continuation_root, raw, node_of_stack, state, done)

    parent, function, end, place = (np.empty(len(tree), np.int32) for _ in range(4))
    _depth_first(tree.nodes, np.ones(len(tree), np.int32), place, parent, function, end)
    del tree
    outermost = np.zeros(len(function), np.bool_)
    _mark_outermost(function, end, np.zeros(function.max() + 1, np.int32), outermost)
    return CallTree(parent, function, end, outermost, place[node_of_stack])


@lean_kernel
def _merge(
    nodes: Nodes,
    parents: Indexes,
    frames: Indexes,
    functions: Indexes,
    roles: Bytes,
    continuation_root: int,
    raw: bool,
    node_of_stack: Indexes,
    state: Flags,
    first: int,
) -> int:
    """Goes on until room runs out, and returns how many stacks are done."""
    for stack in range(first, len(parents)):
        if is_full(nodes, 2):
            return stack
        parent = parents[stack]
        function, role = widened(functions[frames[stack]]), roles[frames[stack]]
        node = widened(node_of_stack[parent])
        handing_over, in_body = state[parent, _HANDING_OVER], state[parent, _IN_BODY]
        # An outermost frame has no caller to be charged to.
        is_left_out = (role == Role.FOLDED.value and node != ROOT) or (role == Role.ADDED.value and raw)
        if not is_left_out:
            if role == Role.HANDOVER.value:
                handing_over = True
            elif handing_over and role != Role.PLUMBING.value:
                node, handing_over = child_of(nodes, widened(ROOT), continuation_root), False
            was_in_body, in_body = in_body, role == Role.RESUMED_BODY.value
            follows_own_stub = in_body and not was_in_body and nodes[1][node, LABEL] == function
            if not follows_own_stub:
                node = child_of(nodes, node, function)
        node_of_stack[stack] = node
        state[stack, _HANDING_OVER], state[stack, _IN_BODY] = handing_over, in_body
    return len(parents)


@lean_kernel
def _depth_first(
    nodes: Nodes, size: Indexes, place: Indexes, parent: Indexes, function: Indexes, end: Indexes
) -> None:
    """Finds each node's place in depth-first order, and fills the last three in that order."""
    rows = nodes[1]
    for node in range(len(size) - 1, 0, -1):
        size[rows[node, PARENT]] += size[node]
    place[ROOT], parent[ROOT], function[ROOT], end[ROOT] = ROOT, -1, -1, size[ROOT]
    next_free = size  # once a node has its place
    next_free[ROOT] = 1
    for node in range(1, len(size)):
        above = rows[node, PARENT]
        at = next_free[above]
        place[node], parent[at], function[at], end[at] = at, place[above], rows[node, LABEL], at + size[node]
        next_free[above], next_free[node] = end[at], at + 1


@lean_kernel
def _mark_outermost(function: Indexes, end: Indexes, covered_until: Indexes, outermost: Flags) -> None:
    for node in range(1, len(function)):
        if node >= covered_until[function[node]]:
            outermost[node] = True
            covered_until[function[node]] = end[node]
