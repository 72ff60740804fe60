"""Merging functions in a call tree, against a plain count of the stacks."""

import numpy as np
import pytest

from hotlens.ingest.call_trees import build_call_tree
from hotlens.model.stacks import Frames, Stacks
from hotlens.query.merging import merge_functions


@pytest.mark.parametrize("seed", range(20))
def test_each_stack_keeps_its_functions_and_equal_stacks_share_a_node(seed):
    random, count = np.random.default_rng(seed), 200
    parent = np.array([-1, *(random.integers(row) for row in range(1, count))], np.int32)
    stacks = Stacks(parent, np.array([-1, *random.integers(8, size=count - 1)], np.int32))
    ids, zeros = np.arange(8, dtype=np.int32), np.zeros(8, np.int32)
    frames = Frames(ids, zeros, zeros.astype(np.int64), zeros.astype(np.int64), zeros.astype(np.uint8), zeros)
    tree, into = build_call_tree(stacks, frames, -1, raw=False), random.integers(4, size=8).astype(np.int32)
    merged = merge_functions(tree, into)

    for stack in range(count):
        old = tree.functions_to(tree.node_of_stack[stack])
        calls = zip([None, *old], old, strict=False)
        expected = [into[each] for above, each in calls if above in (None, each) or into[above] != into[each]]
        assert merged.functions_to(merged.node_of_stack[stack]) == expected
    paths = [merged.functions_to(node) for node in range(len(merged.parent))]
    assert len(set(map(tuple, paths))) == len(paths)
    for node, path in enumerate(paths):
        below = [row for row, other in enumerate(paths) if other[: len(path)] == path]
        assert below == list(range(node, merged.end[node]))
        assert merged.outermost[node] == (bool(path) and path[-1] not in path[:-1])
