"""How a function's self cost divides among its compiled bodies."""

from collections.abc import Sequence

import numpy as np

from hotlens.model.stacks import ROOT
from hotlens.model.trace import Metric
from hotlens.query.filter import Scope


def self_by_body(scope: Scope, metric: Metric, functions: Sequence[int]) -> dict[int, int]:
    """Weights by Frames.body, heaviest first. They add up to the functions' self cost."""
    stacks, node_of_stack, rows = scope.trace.stacks, scope.tree.node_of_stack, scope.rows(metric)
    is_own = np.isin(scope.tree.function, functions)[node_of_stack[metric.stack[rows]]]
    stack, weight = metric.stack[rows][is_own], metric.weight[rows][is_own]
    # Frames that the view leaves out share their caller's node.
    while (hidden := (stack != ROOT) & (node_of_stack[stacks.parent[stack]] == node_of_stack[stack])).any():
        stack = np.where(hidden, stacks.parent[stack], stack)
    body = scope.trace.frames.body[stacks.frame[stack]]
    weights = {each: int(weight[body == each].sum()) for each in np.unique(body).tolist()}
    return dict(sorted(weights.items(), key=lambda item: -item[1]))
