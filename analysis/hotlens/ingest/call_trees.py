"""Merges recorded stacks by function, as they were recorded or as their authors think of them.

The default view applies each frame's Role. Above all, a completing task runs its awaiter's
continuation on its own stack; left there, the continuation's cost would be charged to the method
that merely finished. It is moved under a root of its own instead.
"""

import numpy as np

from hotlens.binary.kernel import kernel
from hotlens.binary.pairs import PairTable, intern_pair, lacks_room, new_pair_table, pair_columns, with_room
from hotlens.model.columns import Bytes, Flags, Indexes, Longs
from hotlens.model.stacks import ROOT, CallTree, Frames, Role, Stacks


def build_call_tree(stacks: Stacks, frames: Frames, continuation_root: int, raw: bool) -> CallTree:
    """`continuation_root` is the function that continuations are put under."""
    roles = np.where(frames.role == Role.ADDED, Role.ADDED, Role.PLAIN) if raw else frames.role
    table, node_of_stack = _merge(
        stacks.parent, stacks.frame, frames.function, roles.astype(np.uint8), continuation_root, raw
    )
    parent, function = pair_columns(table)
    place, size = _depth_first(parent)
    order = np.empty_like(place)
    order[place] = np.arange(len(place))
    parent = np.where(parent >= 0, place[parent], -1)[order]
    function, end = function[order], (place + size)[order]
    return CallTree(
        parent.astype(np.int32),
        function.astype(np.int32),
        end.astype(np.int32),
        _outermost(function, end),
        place[node_of_stack].astype(np.int32),
    )


@kernel
def _merge(
    parents: Indexes, frames: Indexes, functions: Indexes, roles: Bytes, continuation_root: int, raw: bool
) -> tuple[PairTable, Longs]:
    table = new_pair_table(1024)
    intern_pair(table, np.int64(-1), np.int64(-1))  # type: ignore[arg-type]
    node_of_stack = np.zeros(len(parents), np.int64)
    handing_over = np.zeros(len(parents), np.bool_)
    in_body = np.zeros(len(parents), np.bool_)
    for stack in range(1, len(parents)):
        parent = parents[stack]
        function, role = functions[frames[stack]] + 0, roles[frames[stack]]
        node = node_of_stack[parent]
        # An outermost frame has no caller to be charged to.
        if (role == Role.FOLDED.value and node != ROOT) or (role == Role.ADDED.value and raw):
            node_of_stack[stack] = node
            handing_over[stack], in_body[stack] = handing_over[parent], in_body[parent]
            continue
        if lacks_room(table, 2):
            table = with_room(table, 2)
        in_body[stack] = role == Role.RESUMED_BODY.value
        if role == Role.HANDOVER.value or role == Role.PLUMBING.value:
            handing_over[stack] = handing_over[parent] or role == Role.HANDOVER.value
        elif handing_over[parent]:
            node = intern_pair(table, np.int64(ROOT), continuation_root)  # type: ignore[arg-type]
        if in_body[stack] and not in_body[parent] and table[1][node, 1] == function:
            node_of_stack[stack] = node
        else:
            node_of_stack[stack] = intern_pair(table, node, function)
    return table, node_of_stack


@kernel
def _depth_first(parent: Longs) -> tuple[Longs, Longs]:
    """Each node's place in depth-first order, and the size of its subtree."""
    size = np.ones(len(parent), np.int64)
    for node in range(len(parent) - 1, 0, -1):
        size[parent[node]] += size[node]
    place = np.zeros(len(parent), np.int64)
    next_free = np.ones(len(parent), np.int64)
    for node in range(1, len(parent)):
        place[node] = next_free[parent[node]]
        next_free[parent[node]] += size[node]
        next_free[node] = place[node] + 1
    return place, size


@kernel
def _outermost(function: Longs, end: Longs) -> Flags:
    outermost = np.zeros(len(function), np.bool_)
    covered_until = np.zeros(function.max() + 1, np.int64)
    for node in range(1, len(function)):
        if node >= covered_until[function[node]]:
            outermost[node] = True
            covered_until[function[node]] = end[node]
    return outermost
