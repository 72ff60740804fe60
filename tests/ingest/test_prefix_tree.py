import random

import numpy as np
import pytest

from hotlens.binary.grouping import grouped
from hotlens.ingest.raw_stacks import NO_STACK, RawStacks


def addresses_of(nodes, node):
    return (int(nodes.label[node]), *addresses_of(nodes, nodes.parent[node])) if node else ()


@pytest.mark.parametrize("seed", range(3))
def test_equal_stacks_share_a_node_however_the_tree_grew(seed):
    draw, raw, given = random.Random(seed), RawStacks(), []
    for _ in range(20):
        stacks = [tuple(draw.choices((-(2**63), -1, 0, 7), k=draw.randrange(12))) for _ in range(500)]
        addresses = np.array([address for stack in stacks for address in stack], np.int64)
        numbers = raw.intern(addresses, np.array([len(stack) for stack in stacks], np.int64))
        joined = raw.join(numbers[:250], numbers[250:])
        stacks += [inner + outer for inner, outer in zip(stacks[:250], stacks[250:], strict=True)]
        given += zip(stacks, [*numbers, *joined], strict=True)
    for stack, number in given:
        assert (raw.depths()[number], raw.innermost(number)) == (len(stack), (*stack, 0)[0])
        assert (number == NO_STACK) == (not stack)
    nodes, node_of_stack = raw.take_tree()
    assert all(addresses_of(nodes, node_of_stack[number]) == stack for stack, number in given)
    assert len({addresses_of(nodes, node) for node in range(len(nodes))}) == len(nodes)


@pytest.mark.parametrize("count", [0, 1, 1000])
def test_grouping_is_a_stable_sort(count):
    numbers = np.random.default_rng(1).integers(0, 50, count).astype(np.int32)
    rows, bounds = grouped(numbers)
    assert rows.tolist() == np.argsort(numbers, kind="stable").tolist()
    assert np.diff(bounds).tolist() == np.bincount(numbers).tolist()
